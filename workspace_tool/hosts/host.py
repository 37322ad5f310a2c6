"""What wsctl needs to know about an agent host. Each file in `supported/` fills this in."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from workspace_tool.hosts.entries.agents_md import AgentsBlock
from workspace_tool.hosts.entries.hook_entries import HookEntries
from workspace_tool.hosts.entries.host_files import ConfigEntry, InstallTarget, parse
from workspace_tool.hosts.entries.mcp_entry import ServerEntry
from workspace_tool.hosts.entries.text_entries import OwnedFile
from workspace_tool.hosts.headless import Headless
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.documents.editor import Editor

WAKE_EXIT_CODE = 2


@dataclass(frozen=True)
class DisableSetting:
    """A host setting that disables a feature if it equals `off`, or is a list containing it.

    The first of `files` that has a boolean value decides. Lists from all files apply.
    """

    files: tuple[str, ...]
    key: str
    off: bool | str

    def disabled_reason(self, target: InstallTarget) -> str | None:
        """Return which setting in which file disables the feature, or None."""
        for file in self.files:
            value = self._read(os.path.join(target.folder, *file.split("/")))
            if self.off in (value if isinstance(value, list) else [value]):
                return f"it is disabled by {self.key} in {file}"
            if isinstance(value, bool):
                break
        return None

    def _read(self, path: str) -> Any:
        with suppress(BadInput):
            value: Any = parse(Editor(path))
            for key in self.key.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            return value
        return None


def _exit_with_text(session_id: str, folder: str, text: str) -> int:
    print(text, file=sys.stderr, flush=True)
    return WAKE_EXIT_CODE


@dataclass(frozen=True)
class Waker:
    """How `wsctl hook watch` starts a turn in a session."""

    start_turn: Callable[[str, str, str], int] = _exit_with_text
    """Takes the session's id, its folder and the prompt, and returns the hook's exit code."""
    is_headless: Callable[[str], bool] = lambda session_id: False
    """Whether the session that runs the hook ends after one turn, and so must not be watched."""


@dataclass(frozen=True, kw_only=True)
class Host:
    """One host. Only the fields without a default are needed to install wsctl into it."""

    name: str
    title: str
    user_folder: Callable[[Mapping[str, str]], str]
    """Returns the folder of the user's own settings, given the environment."""

    # `install`, `uninstall` and `install --check`
    server: ServerEntry
    context_entry: HookEntries | AgentsBlock | None
    """What tells its agent about waiting mail."""
    steps: tuple[str, ...]
    """What is left for the user to do."""
    is_per_user: bool = False
    """Whether it is configured once for a user, and not once for each repo."""
    skill: OwnedFile | None = None
    disable_server: DisableSetting | None = None
    disable_hooks: DisableSetting | None = None
    reads_hooks_from_main: bool = False
    """Whether a worktree uses the hooks of the main checkout."""
    runs_identical_hooks_once: bool = False
    git_bash_variable: str | None = None
    """Set if it runs hooks with Git Bash on Windows, and not PowerShell. It can name that shell."""
    hidden_rules_hint: str | None = None
    """Set if it reads `CLAUDE.md` only where there is no `AGENTS.md`: how to have it read both."""

    # `install --allow`, `install --wake` and `install --remote`
    private_file: str | None = None
    """The untracked file in a repo for `wake` and `allow`. Without one, they are user-level."""
    remote_variable: ConfigEntry | None = None
    """What sets `WSCTL_REMOTE` in `private_file`."""
    allow: ConfigEntry | None = None
    without_allow: str = "This host keeps its approvals itself, so approve the tools there."
    wake: HookEntries | OwnedFile | None = None
    """What makes it run `wsctl hook watch`."""
    wake_steps: tuple[str, ...] = ()
    waker: Waker = field(default_factory=Waker)

    # `dispatch`
    headless: Headless | None = None

    # `agents run`
    session_options: Callable[[str, Sequence[str], Mapping[str, str]], list[str]] | None = None
    """Returns the options to add, given its program's path, the command and the environment."""


def home_folder(env: Mapping[str, str]) -> str:
    """Return the user's home folder."""
    return env.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def config_folder(env: Mapping[str, str]) -> str:
    """Return the user's XDG folder for settings."""
    return env.get("XDG_CONFIG_HOME") or os.path.join(home_folder(env), ".config")
