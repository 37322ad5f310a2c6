"""Claude Code."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from workspace_tool.core.known_hosts import KNOWN_HOSTS
from workspace_tool.hosts.entries.approvals import APPROVED_TOOLS, ApprovalLists
from workspace_tool.hosts.entries.hook_entries import EVENTS, WATCH_TIMEOUT_SECONDS, HookEntries
from workspace_tool.hosts.entries.host_files import FileFormat
from workspace_tool.hosts.entries.mcp_entry import NAME, ServerEntry
from workspace_tool.hosts.entries.remote_entry import RemoteVariable
from workspace_tool.hosts.entries.text_entries import SKILL
from workspace_tool.hosts.headless import Access, Headless, Launch, own_server
from workspace_tool.hosts.host import DisableSetting, Host, Waker, home_folder
from workspace_tool.hosts.output import Activity, Called, EventFormat, Failed, Said

_LOCAL = ".claude/settings.local.json"
_SETTINGS_FILES = (_LOCAL, ".claude/settings.json")
_RULES = ("permissions", "allow")
_PERMISSION_RULES = [f"mcp__{NAME}__{tool}" for tool in APPROVED_TOOLS]
_OBSTACLES: dict[str, Literal["limit", "login"]] = {
    "rate_limit": "limit",
    "billing_error": "limit",
    "authentication_failed": "login",
}


# The shapes that it requires of its files.


class _Hook(Struct, kw_only=True, tag_field="type", rename="camel"):
    timeout: Annotated[float, Meta(gt=0)] = 1
    is_async: bool = field(default=False, name="async")
    async_rewake: bool = False
    once: bool = False
    status_message: str = ""


class _CommandHook(_Hook, tag="command"):
    command: str


class _PromptHook(_Hook, tag="prompt"):
    prompt: str


class _AgentHook(_PromptHook, tag="agent"):
    pass


class _HttpHook(_Hook, tag="http"):
    url: str


class _ToolHook(_Hook, tag="mcp_tool"):
    pass


class _HookGroup(Struct):
    """An item of a hook event's list in Claude Code's settings."""

    hooks: list[_CommandHook | _PromptHook | _AgentHook | _HttpHook | _ToolHook]
    matcher: str = ""


class _Permissions(Struct, rename="camel"):
    allow: list[Any] = []
    ask: list[Any] = []
    deny: list[Any] = []
    additional_directories: list[str] = []
    default_mode: Literal[
        "acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"
    ] = "default"


class _Settings(Struct, rename="camel"):
    """Claude Code's `settings.json` and `settings.local.json`, apart from their hooks."""

    api_key_helper: str = ""
    attribution: dict[str, Any] = {}
    cleanup_period_days: int = 0
    disable_all_hooks: bool = False
    enable_all_project_mcp_servers: bool = False
    enabled_plugins: dict[str, Any] = {}
    env: dict[str, Any] = {}
    include_co_authored_by: bool = False
    model: str = ""
    output_style: str = ""
    permissions: _Permissions = field(default_factory=_Permissions)
    sandbox: dict[str, Any] = {}
    status_line: dict[str, Any] = {}


_FORMAT = FileFormat(_Settings)


def _user_folder(env: Mapping[str, str]) -> str:
    return env.get("CLAUDE_CONFIG_DIR") or os.path.join(home_folder(env), ".claude")


def _is_headless(session_id: str) -> bool:
    """`claude -p` waits for every hook to exit, so a watcher would hang it."""
    is_own = os.environ.get(KNOWN_HOSTS[HOST.name].chat_variable) == session_id
    return is_own and os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _launch(access: Access) -> Launch:
    tools = ["Read", "Glob", "Grep"]
    tools += ["Edit", "Write"] if access.edit else []
    tools += ["Bash"] if access.commands else []
    allowed = [f"mcp__{NAME}__{tool}" for tool in access.tools]
    allowed += [f"Bash({command})" for command in access.commands]
    # --add-dir would make these folders writable too.
    allowed += [f"Read(/{_as_pattern(folder)}/**)" for folder in access.readable]
    settings = {"disableAllHooks": True, "permissions": {"allow": allowed}}
    options = {
        "--setting-sources": "user",
        "--settings": access.write("settings.json", json.dumps(settings)),
        "--mcp-config": access.write("mcp.json", json.dumps({"mcpServers": {NAME: own_server()}})),
        "--permission-mode": "acceptEdits" if access.edit else "dontAsk",
        "--tools": ",".join(tools),
        "--output-format": "stream-json",
    }
    words = (word for option in options.items() for word in option)
    return Launch(["claude", "-p", "--verbose", "--strict-mcp-config", *words])


def _as_pattern(path: str) -> str:
    """Return a path in the syntax of Claude Code's rules, which is that of `.gitignore`."""
    drive, rest = os.path.splitdrive(path)
    posix = (f"/{drive[0].lower()}" if drive.endswith(":") else drive) + rest.replace(os.sep, "/")
    return re.sub(r"[][*?]", r"\\\g<0>", posix)


def _read_event(event: dict[str, Any]) -> list[Activity]:
    if event.get("subtype") == "api_retry":
        message = f"{event['error']} (status {event['error_status']}), trying again"
        return [Failed(message, _OBSTACLES.get(event["error"]))]
    if event["type"] != "assistant":
        return []
    activities: list[Activity] = []
    for block in event["message"]["content"]:
        if block["type"] == "tool_use":
            activities.append(Called(block["name"], block["input"]))
        elif event.get("error"):
            activities.append(Failed(block["text"], _OBSTACLES.get(event["error"])))
        elif block["type"] == "text":
            activities.append(Said(block["text"]))
    return activities


HOST = Host(
    name="claude-code",
    title="Claude Code",
    user_folder=_user_folder,
    server=ServerEntry(
        files=(".mcp.json",),
        tables=("mcpServers",),
        entry={"type": "stdio", "command": "wsctl", "args": ["mcp"]},
        may_be_flat=True,
    ),
    context_entry=HookEntries(
        ".claude/settings.json",
        _FORMAT,
        _HookGroup,
        other_files=(_LOCAL,),
        user_files=("settings.json",),
    ),
    steps=(
        "Start Claude Code in the repo, or restart it.",
        "When it asks, trust the folder and approve the wsctl server.",
    ),
    disable_server=DisableSetting(_SETTINGS_FILES, "disabledMcpjsonServers", off="wsctl"),
    disable_hooks=DisableSetting(_SETTINGS_FILES, "disableAllHooks", off=True),
    git_bash_variable="CLAUDE_CODE_GIT_BASH_PATH",
    skill=replace(SKILL, file=".claude/skills/wsctl/SKILL.md"),
    wake=HookEntries(
        _LOCAL,
        _FORMAT,
        _HookGroup,
        dict.fromkeys(EVENTS, "watch"),
        {"asyncRewake": True, "timeout": WATCH_TIMEOUT_SECONDS},
    ),
    allow=ApprovalLists(
        _LOCAL,
        _FORMAT,
        {("enabledMcpjsonServers",): [NAME], _RULES: _PERMISSION_RULES},
        # The host adds single rules by itself, but hardly one for every mail tool.
        evidence={_RULES: [rule for rule in _PERMISSION_RULES if "__messages_" in rule]},
    ),
    private_file=_LOCAL,
    remote_variable=RemoteVariable(_LOCAL, _FORMAT),
    runs_identical_hooks_once=True,
    waker=Waker(is_headless=_is_headless),
    headless=Headless(_launch, EventFormat(_read_event)),
)
