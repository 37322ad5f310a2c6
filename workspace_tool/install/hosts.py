"""The supported hosts. To add one, add an entry to `HOSTS`."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from workspace_tool.core.context import ROOT_VARIABLE
from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.install.agents_md import AgentsBlock
from workspace_tool.install.hook_entries import HookEntries
from workspace_tool.install.host_files import ConfigEntry, InstallTarget, parse
from workspace_tool.install.mcp_entry import DesktopEntry, ServerEntry
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.declarations import HUB_VARIABLE
from wsctl_manifests.documents.editor import Editor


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


# WSCTL_OPERATOR is omitted on purpose: an MCP caller is never the operator.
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
    """A host's MCP entry, the entry that gives its agent context, and the user's manual steps."""

    title: str
    server: ServerEntry
    context_entry: HookEntries | AgentsBlock | None
    steps: tuple[str, ...]
    disable_server: DisableSetting | None = None
    disable_hooks: DisableSetting | None = None

    @property
    def entries(self) -> list[ConfigEntry]:
        """The entries to install, one per file."""
        return [self.server, self.context_entry] if self.context_entry else [self.server]

    @property
    def is_per_user(self) -> bool:
        """Whether the host is configured once per user instead of once per repo."""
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
        disable_server=DisableSetting(_CLAUDE_SETTINGS, "disabledMcpjsonServers", off="wsctl"),
        disable_hooks=DisableSetting(_CLAUDE_SETTINGS, "disableAllHooks", off=True),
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
        disable_hooks=DisableSetting((".codex/config.toml",), "features.hooks", off=False),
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
        ("Open the repo's own folder in Cursor, and enable wsctl in its MCP settings.",),
    ),
    "claude-desktop": Host(
        "Claude Desktop",
        DesktopEntry(files=("claude_desktop_config.json",), tables=("mcpServers",), entry={}),
        None,
        ("Quit Claude Desktop (closing its window is not enough) and start it again.",),
    ),
}


def get_host(name: str) -> Host:
    """Return a host by name, or raise `BadInput`."""
    if name not in HOSTS:
        hint = f"{did_you_mean(name, HOSTS)}The hosts are {', '.join(HOSTS)}."
        raise BadInput("host-unknown", f"Unknown host '{name}'.", hint)
    return HOSTS[name]
