"""The supported hosts. To add one, add an entry to `_HOSTS`."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from workspace_tool.core.context import ROOT_VARIABLE
from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.hosts.entries.agents_md import AgentsBlock
from workspace_tool.hosts.entries.approvals import ClaudeApprovals, gemini_policy
from workspace_tool.hosts.entries.hook_entries import EVENTS, TIMEOUT_SECONDS, HookEntries
from workspace_tool.hosts.entries.host_files import ConfigEntry, FileFormat, InstallTarget, parse
from workspace_tool.hosts.entries.mcp_entry import DesktopEntry, ServerEntry
from workspace_tool.hosts.entries.text_entries import OwnedFile, packaged
from workspace_tool.hosts.install import schemas
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.declarations import HUB_VARIABLE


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
_CLAUDE_LOCAL = ".claude/settings.local.json"
_CLAUDE_SETTINGS = (_CLAUDE_LOCAL, ".claude/settings.json")
_CLAUDE_FORMAT = FileFormat(schemas.ClaudeSettings)
_CODEX_HOOKS_FORMAT = FileFormat(schemas.CodexHooksFile, allows_byte_order_mark=False)
_GEMINI_FORMAT = FileFormat(allows_comments=True, allows_byte_order_mark=False)
_SKILL = OwnedFile(".agents/skills/wsctl/SKILL.md", packaged("SKILL.md"))
# About 23 days. Claude Code's timers overflow at 2**31 milliseconds.
_WATCH_TIMEOUT_SECONDS = 2_000_000
_WAKE_COST = "Each wake starts a turn, which spends your tokens. `--no-wake` turns it off."


@dataclass(frozen=True)
class Host:
    """A host's MCP entry, the entry that gives its agent context, and the user's manual steps."""

    name: str
    title: str
    server: ServerEntry
    context_entry: HookEntries | AgentsBlock | None
    steps: tuple[str, ...]
    disable_server: DisableSetting | None = None
    disable_hooks: DisableSetting | None = None
    reads_hooks_from_main: bool = False
    """Whether a worktree uses the hooks of the main checkout."""
    prefers_git_bash: bool = False
    """Whether it runs hooks with Git Bash on Windows. Otherwise it uses PowerShell."""
    skill: OwnedFile | None = None
    wake: HookEntries | OwnedFile | None = None
    wake_steps: tuple[str, ...] = ()
    allow: ConfigEntry | None = None
    without_allow: str = "This host keeps its approvals itself, so approve the tools there."
    private_file: str | None = None
    """The untracked file in a repo for `wake` and `allow`. Without one, they are user-level."""

    @property
    def is_per_user(self) -> bool:
        """Whether the host is configured once per user instead of once per repo."""
        return isinstance(self.server, DesktopEntry)


_HOSTS = (
    Host(
        "claude-code",
        "Claude Code",
        ServerEntry(
            files=(".mcp.json",),
            tables=("mcpServers",),
            entry={"type": "stdio", "command": "wsctl", "args": ["mcp"]},
            may_be_flat=True,
        ),
        HookEntries(
            ".claude/settings.json",
            _CLAUDE_FORMAT,
            schemas.ClaudeHookGroup,
            other_files=(_CLAUDE_LOCAL,),
            user_files=("settings.json",),
        ),
        (
            "Start Claude Code in the repo, or restart it.",
            "When it asks, trust the folder and approve the wsctl server.",
        ),
        disable_server=DisableSetting(_CLAUDE_SETTINGS, "disabledMcpjsonServers", off="wsctl"),
        disable_hooks=DisableSetting(_CLAUDE_SETTINGS, "disableAllHooks", off=True),
        prefers_git_bash=True,
        skill=replace(_SKILL, file=".claude/skills/wsctl/SKILL.md"),
        wake=HookEntries(
            _CLAUDE_LOCAL,
            _CLAUDE_FORMAT,
            schemas.ClaudeHookGroup,
            dict.fromkeys(EVENTS, "watch"),
            {"asyncRewake": True, "timeout": _WATCH_TIMEOUT_SECONDS},
        ),
        wake_steps=(_WAKE_COST,),
        allow=ClaudeApprovals(_CLAUDE_LOCAL, _CLAUDE_FORMAT),
        private_file=_CLAUDE_LOCAL,
    ),
    Host(
        "codex",
        "Codex",
        ServerEntry(
            files=(".codex/config.toml",),
            tables=("mcp_servers",),
            entry={
                "command": "wsctl",
                "args": ["mcp"],
                "env_vars": PASSED_VARIABLES,
            },
            format=FileFormat(schemas.CodexConfig),
        ),
        HookEntries(
            ".codex/hooks.json",
            _CODEX_HOOKS_FORMAT,
            schemas.CodexHookGroup,
            other_files=(".codex/config.toml",),
            user_files=("hooks.json", "config.toml"),
        ),
        (
            "Start Codex in the repo, or restart it, and trust the project.",
            "Approve wsctl's hooks with /hooks. Codex skips them until you do.",
        ),
        disable_hooks=DisableSetting((".codex/config.toml",), "features.hooks", off=False),
        reads_hooks_from_main=True,
        skill=_SKILL,
        # Codex runs SessionStart only with the first prompt, so it would add nothing.
        wake=HookEntries(
            "hooks.json",
            _CODEX_HOOKS_FORMAT,
            schemas.CodexHookGroup,
            dict.fromkeys(("UserPromptSubmit", "Stop"), "watch --host codex"),
            {"async": True, "timeout": _WATCH_TIMEOUT_SECONDS},
        ),
        wake_steps=("Send any prompt. Codex can be woken only after its first turn.", _WAKE_COST),
        without_allow="Codex runs wsctl's tools without asking, except the destructive ones.",
    ),
    Host(
        "opencode",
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
            format=FileFormat(allows_comments=True),
        ),
        AgentsBlock(),
        ("Start opencode in the repo, or restart it.",),
        skill=_SKILL,
        wake=OwnedFile("plugins/wsctl-wake.js", packaged("wsctl-wake.js")),
        wake_steps=("Send any prompt. opencode has no session to wake before that.", _WAKE_COST),
        without_allow="opencode runs MCP tools without asking, unless its settings say otherwise.",
    ),
    Host(
        "gemini",
        "Gemini CLI",
        ServerEntry(
            files=(".gemini/settings.json",),
            tables=("mcpServers",),
            # Gemini CLI withholds a variable that is named like a secret, unless it is listed.
            entry={
                "command": "wsctl",
                "args": ["mcp"],
                "env": {TOKEN_VARIABLE: f"${TOKEN_VARIABLE}"},
            },
            format=_GEMINI_FORMAT,
        ),
        HookEntries(
            ".gemini/settings.json",
            _GEMINI_FORMAT,
            schemas.GeminiHookGroup,
            {"SessionStart": "session-start", "BeforeAgent": "prompt", "AfterAgent": "stop"},
            {"timeout": TIMEOUT_SECONDS * 1000},
            user_files=("settings.json",),
        ),
        ("Start Gemini CLI in the repo, or restart it, and trust the folder.",),
        disable_server=DisableSetting((".gemini/settings.json",), "mcp.excluded", off="wsctl"),
        disable_hooks=DisableSetting((".gemini/settings.json",), "hooksConfig.enabled", off=False),
        skill=_SKILL,
        allow=OwnedFile("policies/wsctl.toml", gemini_policy),
    ),
    Host(
        "cursor",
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
            format=FileFormat(allows_comments=True),
        ),
        AgentsBlock(),
        ("Open the repo's own folder in Cursor, and enable wsctl in its MCP settings.",),
        skill=_SKILL,
    ),
    Host(
        "claude-desktop",
        "Claude Desktop",
        DesktopEntry(
            files=("claude_desktop_config.json",),
            tables=("mcpServers",),
            entry={},
        ),
        None,
        ("Quit Claude Desktop (closing its window is not enough) and start it again.",),
    ),
)
HOSTS = {host.name: host for host in _HOSTS}


def get_host(name: str) -> Host:
    """Return a host by name, or raise `BadInput`."""
    if name not in HOSTS:
        hint = f"{did_you_mean(name, HOSTS)}The hosts are {', '.join(HOSTS)}."
        raise BadInput("host-unknown", f"Unknown host '{name}'.", hint)
    return HOSTS[name]
