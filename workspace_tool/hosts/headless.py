"""What it takes to run a host headlessly, with wsctl's own server and permissions."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from workspace_tool.hosts.output import EventFormat
from wsctl_manifests.base.programs import wsctl_command
from wsctl_manifests.repo.declarations import HUB_VARIABLE

# messages_wait is left out: a run that waits could hold the slot that its answer needs.
_MAIL_TOOLS = (
    *("destinations", "route", "status", "dependencies"),
    *(f"messages_{verb}" for verb in ("check", "show", "reply", "send", "sent", "status", "tally")),
)
_GOAL_TOOLS = ("goals_view", "goals_work", "chat_read")


class Access(Struct, frozen=True):
    """What one run may do. `scratch` is a private folder for the host's settings files."""

    folder: str
    edit: bool
    commands: Sequence[str]
    readable: Sequence[str]
    goals: bool
    env: Mapping[str, str]
    scratch: str

    @property
    def tools(self) -> list[str]:
        """The MCP tools that it may call."""
        imports = ["messages_import"] if self.edit else []
        return [*_MAIL_TOOLS, *imports, *(_GOAL_TOOLS if self.goals else ())]

    @property
    def server_variables(self) -> list[str]:
        """The names of the variables that must reach the MCP server."""
        return sorted(n for n in self.env if n.startswith("WSCTL_") or n == HUB_VARIABLE)

    def write(self, name: str, text: str) -> str:
        """Write a settings file for this run, and return its path."""
        path = os.path.join(self.scratch, name)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
        return path


class Launch(Struct, frozen=True):
    """A command that reads its prompt from stdin, and the variables to add for it."""

    command: Sequence[str]
    env: Mapping[str, str] = {}


class Headless(Struct, frozen=True):
    """How to start a host, or with no `events` a user's command, whose output is shown as it is."""

    launch: Callable[[Access], Launch]
    events: EventFormat | None = None
    untrusted_exit_code: int | None = None
    """Set for a host that runs only in folders that its user has trusted."""
    login_exit_code: int | None = None
    """Set for a host that prints no event if it has no login."""


def own_server() -> dict[str, Any]:
    """Return the MCP server entry that starts this very wsctl."""
    program, *arguments = wsctl_command()
    return {"command": program, "args": [*arguments, "mcp"]}
