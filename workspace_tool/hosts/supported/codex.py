"""Codex."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from workspace_tool.core.context import ROOT_VARIABLE
from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.core.known_hosts import HOST_PROGRAMS
from workspace_tool.core.remotes import REMOTE_VARIABLE
from workspace_tool.hosts.entries.hook_entries import WATCH_TIMEOUT_SECONDS, HookEntries
from workspace_tool.hosts.entries.host_files import FileFormat, parse
from workspace_tool.hosts.entries.mcp_entry import NAME, ServerEntry
from workspace_tool.hosts.entries.text_entries import SKILL
from workspace_tool.hosts.headless import Access, Headless, Launch, own_server
from workspace_tool.hosts.host import DisableSetting, Host, Waker, home_folder
from workspace_tool.hosts.output import Activity, Called, EventFormat, Failed, Said
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.processes import ancestor_processes, arguments_of, is_named
from wsctl_manifests.base.programs import command_line, find_program
from wsctl_manifests.base.text import one_line
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.declarations import HUB_VARIABLE

# WSCTL_OPERATOR is omitted on purpose: an MCP caller is never the operator.
_PASSED_VARIABLES = [
    TOKEN_VARIABLE,
    ROOT_VARIABLE,
    REMOTE_VARIABLE,
    HUB_VARIABLE,
    "TMUX",
    "TMUX_PANE",
    "TMUX_TMPDIR",
]
_NO_DAEMON = "--no-daemon"
_HELP_TIMEOUT_SECONDS = 10
_QUEUE_TIMEOUT_SECONDS = 60


# The shapes that it requires of its files.


class _Hook(Struct, rename="camel"):
    type: Literal["command", "mcp_tool", "prompt", "agent"]
    command: str | None = None
    timeout: Annotated[int, Meta(ge=0)] | None = None
    is_async: bool = field(default=False, name="async")
    status_message: str | None = None

    def __post_init__(self) -> None:
        if self.type == "command" and self.command is None:
            raise ValueError("Object missing required field `command`")


class _HookGroup(Struct):
    """An item of a hook event's list in Codex's `hooks.json` or `config.toml`."""

    hooks: list[_Hook] = []
    matcher: str | None = None


class _HooksFile(Struct, forbid_unknown_fields=True):
    """Codex's `hooks.json`."""

    description: str | None = None
    hooks: Any = None


class _Server(Struct):
    # A project may add keys to a server of the user's own settings, so none is required.
    command: str = ""
    url: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    env_vars: list[Any] = []
    enabled: bool = True


class _Config(Struct):
    """Codex's `config.toml`. Codex does not start if it is wrong."""

    model: str = ""
    features: dict[str, Any] = {}
    mcp_servers: dict[str, _Server] = {}


_HOOKS_FORMAT = FileFormat(_HooksFile, allows_byte_order_mark=False)


def _user_folder(env: Mapping[str, str]) -> str:
    return env.get("CODEX_HOME") or os.path.join(home_folder(env), ".codex")


def _own_server_options(program: str, command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Keep Codex off its shared daemon, which would give this token to every later session."""
    if any(word.startswith((_NO_DAEMON, "--remote")) for word in command):
        return []
    with suppress(OSError, subprocess.SubprocessError):
        usage = subprocess.run(
            command_line(program, ["--help"]),
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_HELP_TIMEOUT_SECONDS,
            check=False,
        )
        return [_NO_DAEMON] if _NO_DAEMON.encode() in usage.stdout else []
    return []


def _is_headless(session_id: str) -> bool:
    """`codex exec` would claim an item, and exit before it had read it."""
    hosts = (process for process in ancestor_processes()[:1] if is_named(process, HOST_PROGRAMS))
    return any(not {"exec", "e"}.isdisjoint(arguments_of(host)) for host in hosts)


def _queue_turn(session_id: str, folder: str, text: str) -> int:
    program = find_program("codex", folder, os.environ)
    if sys.platform == "win32":  # npm installs a batch file, which cannot take a line break.
        text = text.replace("\n", " / ")
    process = subprocess.run(
        command_line(program, ["queue", "--thread", session_id, "--message", text]),
        # This may start the shared daemon, which would pass a token on to every session.
        env={name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_QUEUE_TIMEOUT_SECONDS,
        check=False,
    )
    if process.returncode:
        cause = one_line(process.stderr.decode(errors="replace"), 300)
        raise OSError(f"`codex queue` exited with {process.returncode}: {cause}")
    return 0


def _launch(access: Access) -> Launch:
    servers: dict[str, Any] = {name: {"enabled": False} for name in _users_servers(access.env)}
    servers[NAME] = own_server() | {
        "enabled": True,
        "required": True,
        # On a busy machine the default is too short, and each repo would use up its tries.
        "startup_timeout_sec": 180,
        "env_vars": access.server_variables,
        "enabled_tools": access.tools,
    }
    settings = {
        "mcp_servers": servers,
        "projects": {access.folder: {"trust_level": "untrusted"}},
        "approval_policy": "never",
        "features.hooks": False,
        "web_search": "disabled",
    }
    # A rule that allows a command would run it outside the sandbox.
    command = ["codex", "exec", "--skip-git-repo-check", "--ignore-rules", "--json"]
    command += ["--sandbox", "workspace-write" if access.edit else "read-only"]
    for key, value in settings.items():
        command += ["-c", f"{key}={_inline_toml(value)}"]
    return Launch([*command, "-"])


def _read_event(event: dict[str, Any]) -> list[Activity]:
    if event["type"] == "error":
        return [Failed(event["message"])]
    item = event.get("item", {})
    step = event["type"], item.get("type")
    if step == ("item.completed", "agent_message"):
        return [Said(item["text"])]
    if step == ("item.started", "mcp_tool_call"):
        return [Called(item["tool"], item["arguments"])]
    if step == ("item.started", "command_execution"):
        return [Called("shell", item["command"])]
    if step == ("item.completed", "file_change"):
        return [Called("edit", [change["path"] for change in item["changes"]])]
    return []


def _users_servers(env: Mapping[str, str]) -> list[str]:
    """Return the user's own MCP servers. Codex itself reports a file that it cannot read."""
    with suppress(BadInput):
        config = parse(Editor(os.path.join(_user_folder(env), "config.toml")))
        if isinstance(config, dict) and isinstance(config.get("mcp_servers"), dict):
            return list(config["mcp_servers"])
    return []


def _inline_toml(value: object) -> str:
    import tomlkit

    array = tomlkit.array()  # A table inside an array is written on one line.
    array.append(value)
    return array.as_string()[1:-1]


HOST = Host(
    name="codex",
    title="Codex",
    user_folder=_user_folder,
    server=ServerEntry(
        files=(".codex/config.toml",),
        tables=("mcp_servers",),
        entry={
            "command": "wsctl",
            "args": ["mcp"],
            "env_vars": _PASSED_VARIABLES,
        },
        format=FileFormat(_Config),
    ),
    context_entry=HookEntries(
        ".codex/hooks.json",
        _HOOKS_FORMAT,
        _HookGroup,
        other_files=(".codex/config.toml",),
        user_files=("hooks.json", "config.toml"),
    ),
    steps=(
        "Start Codex in the repo, or restart it, and trust the project.",
        "Approve wsctl's hooks with /hooks. Codex skips them until you do.",
    ),
    disable_hooks=DisableSetting((".codex/config.toml",), "features.hooks", off=False),
    reads_hooks_from_main=True,
    skill=SKILL,
    # Codex runs SessionStart only with the first prompt, so it would add nothing.
    wake=HookEntries(
        "hooks.json",
        _HOOKS_FORMAT,
        _HookGroup,
        dict.fromkeys(("UserPromptSubmit", "Stop"), "watch --host codex"),
        {"async": True, "timeout": WATCH_TIMEOUT_SECONDS},
    ),
    wake_steps=("Send any prompt. Codex can be woken only after its first turn.",),
    without_allow="Codex runs wsctl's tools without asking, except the destructive ones.",
    waker=Waker(_queue_turn, _is_headless),
    headless=Headless(_launch, EventFormat(_read_event)),
    session_options=_own_server_options,
)
