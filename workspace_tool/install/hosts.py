"""The hosts. Supporting another one is one more entry here."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from workspace_tool.core.context import ROOT_VARIABLE
from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.install.agents_md import AgentsBlock
from workspace_tool.install.hook_entries import HookEntries
from workspace_tool.install.host_files import ConfigEntry, InstallTarget, content_of
from workspace_tool.install.mcp_entry import DesktopEntry, ServerEntry
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.declarations import HUB_VARIABLE
from wsctl_manifests.documents.editor import Editor


@dataclass(frozen=True)
class Switch:
    """A setting that is off if it is `off`, or is a list that holds it.

    Of several `files`, the first one that has a single value decides. Lists add up.
    """

    files: tuple[str, ...]
    key: str
    off: bool | str

    def why_off(self, site: InstallTarget) -> str | None:
        """The setting and the file that switch it off, if any do."""
        for file in self.files:
            value = self._value_in(os.path.join(site.folder, *file.split("/")))
            if self.off in (value if isinstance(value, list) else [value]):
                return f"it is switched off by {self.key} in {file}"
            if isinstance(value, bool):
                break
        return None

    def _value_in(self, path: str) -> Any:
        with suppress(BadInput):
            value: Any = content_of(Editor(path))
            for key in self.key.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            return value
        return None


# WSCTL_OPERATOR is left out on purpose: a caller over MCP is never the operator.
PASSED_VARIABLES = [
    TOKEN_VARIABLE,
    ROOT_VARIABLE,
    HUB_VARIABLE,
    "TMUX",
    "TMUX_PANE",
    "TMUX_TMPDIR",
]
_CLAUDE_SETTINGS = (".claude/settings.local.json", ".claude/settings.json")


@dataclass(frozen=True)
class Host:
    """What a host needs: its MCP server, its context at the start, and what only a user can do."""

    title: str
    server: ServerEntry
    briefing: HookEntries | AgentsBlock | None
    steps: tuple[str, ...]
    server_switch: Switch | None = None
    hooks_switch: Switch | None = None

    @property
    def parts(self) -> list[ConfigEntry]:
        """One part for each file."""
        return [self.server, self.briefing] if self.briefing else [self.server]

    @property
    def is_per_user(self) -> bool:
        """Whether the host has one setting for the user, and none in a repo."""
        return isinstance(self.server, DesktopEntry)


HOSTS = {
    "claude-code": Host(
        "Claude Code",
        ServerEntry(
            files=(".mcp.json",),
            tables=("mcpServers",),
            entry={"type": "stdio", "command": "wsctl", "args": ["mcp"]},
        ),
        HookEntries(".claude/settings.json"),
        (
            "Start Claude Code in the repo, or restart it.",
            "When it asks, trust the folder and approve the wsctl server.",
        ),
        server_switch=Switch(_CLAUDE_SETTINGS, "disabledMcpjsonServers", off="wsctl"),
        hooks_switch=Switch(_CLAUDE_SETTINGS, "disableAllHooks", off=True),
    ),
    "codex": Host(
        "Codex",
        ServerEntry(
            files=(".codex/config.toml",),
            tables=("mcp_servers",),
            entry={"command": "wsctl", "args": ["mcp"], "env_vars": PASSED_VARIABLES},
        ),
        HookEntries(".codex/hooks.json"),
        (
            "Start Codex in the repo, or restart it, and trust the project.",
            "Approve the three wsctl hooks with /hooks. Codex skips them until you do.",
        ),
        hooks_switch=Switch((".codex/config.toml",), "features.hooks", off=False),
    ),
    "opencode": Host(
        "opencode",
        ServerEntry(
            files=(
                "opencode.json",
                "opencode.jsonc",
                ".opencode/opencode.json",
                ".opencode/opencode.jsonc",
            ),
            # Version 2 keeps its servers one level down.
            tables=("mcp", "mcp.servers"),
            entry={"type": "local", "command": ["wsctl", "mcp"]},
            # opencode adds this key to a file that lacks it.
            blank={"$schema": "https://opencode.ai/config.json"},
            allows_comments=True,
        ),
        AgentsBlock(),
        ("Start opencode in the repo, or restart it.",),
    ),
    "cursor": Host(
        "Cursor",
        ServerEntry(
            files=(".cursor/mcp.json",),
            tables=("mcpServers",),
            # Cursor does not promise to start a server in the project's folder.
            entry={
                "type": "stdio",
                "command": "wsctl",
                "args": ["mcp", "--repo", "${workspaceFolder}"],
            },
            allows_comments=True,
        ),
        AgentsBlock(),
        ("Open the repo's own folder in Cursor, and switch on wsctl in its MCP settings.",),
    ),
    "claude-desktop": Host(
        "Claude Desktop",
        DesktopEntry(files=("claude_desktop_config.json",), tables=("mcpServers",), entry={}),
        None,
        ("Quit Claude Desktop, not only its window, and start it again.",),
    ),
}


def get_host(name: str) -> Host:
    """The table's entry, or `BadInput`."""
    if name not in HOSTS:
        hint = f"{did_you_mean(name, HOSTS)}The hosts are {', '.join(HOSTS)}."
        raise BadInput("host-unknown", f"wsctl knows no host called '{name}'.", hint)
    return HOSTS[name]
