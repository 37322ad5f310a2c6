"""How to run each host headlessly, with wsctl's own server and permissions and not the repo's."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

import tomlkit
from msgspec import Struct

from workspace_tool.hosts.dispatch.opencode_plugins import find_plugin
from workspace_tool.hosts.entries.host_files import InstallTarget, parse
from workspace_tool.hosts.entries.mcp_entry import NAME
from workspace_tool.hosts.host import HOSTS
from workspace_tool.hosts.output import Activity, Called, EventFormat, Failed, Said
from workspace_tool.waking.consent import user_settings_folder
from wsctl_manifests.base.errors import BadInput, Refused, did_you_mean
from wsctl_manifests.base.programs import find_program, wsctl_command
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.declarations import HUB_VARIABLE

# messages_wait is left out: a run that waits could hold the slot that its answer needs.
_MAIL_TOOLS = (
    *("destinations", "route", "status", "dependencies"),
    *(f"messages_{verb}" for verb in ("check", "show", "reply", "send", "sent", "status", "tally")),
)
_GOAL_TOOLS = ("goals_view", "goals_work", "chat_read")
_GEMINI_READ_TOOLS = ["glob", "grep_search", "list_directory", "read_file"]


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


class HeadlessHost(Struct, frozen=True):
    """A host, or with no `events` a user's command, whose output is shown as it is."""

    launch: Callable[[Access], Launch]
    events: EventFormat | None = None
    untrusted_exit_code: int | None = None
    """Set for a host that runs only in folders that its user has trusted."""
    login_exit_code: int | None = None
    """Set for a host that prints no event if it has no login."""


def _server() -> dict[str, Any]:
    program, *arguments = wsctl_command()
    return {"command": program, "args": [*arguments, "mcp"]}


def _claude_code(access: Access) -> Launch:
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
        "--mcp-config": access.write("mcp.json", json.dumps({"mcpServers": {NAME: _server()}})),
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


_CLAUDE_OBSTACLES: dict[str, Literal["limit", "login"]] = {
    "rate_limit": "limit",
    "billing_error": "limit",
    "authentication_failed": "login",
}


def _read_claude_event(event: dict[str, Any]) -> list[Activity]:
    if event.get("subtype") == "api_retry":
        message = f"{event['error']} (status {event['error_status']}), trying again"
        return [Failed(message, _CLAUDE_OBSTACLES.get(event["error"]))]
    if event["type"] != "assistant":
        return []
    activities: list[Activity] = []
    for block in event["message"]["content"]:
        if block["type"] == "tool_use":
            activities.append(Called(block["name"], block["input"]))
        elif event.get("error"):
            activities.append(Failed(block["text"], _CLAUDE_OBSTACLES.get(event["error"])))
        elif block["type"] == "text":
            activities.append(Said(block["text"]))
    return activities


def _codex(access: Access) -> Launch:
    servers: dict[str, Any] = {name: {"enabled": False} for name in _codex_servers(access.env)}
    servers[NAME] = _server() | {
        "enabled": True,
        "required": True,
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


def _read_codex_event(event: dict[str, Any]) -> list[Activity]:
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


def _codex_servers(env: Mapping[str, str]) -> list[str]:
    """Return the user's own MCP servers. Codex itself reports a file that it cannot read."""
    with suppress(BadInput):
        config = parse(Editor(os.path.join(user_settings_folder("codex", env), "config.toml")))
        if isinstance(config, dict) and isinstance(config.get("mcp_servers"), dict):
            return list(config["mcp_servers"])
    return []


def _inline_toml(value: object) -> str:
    array = tomlkit.array()  # A table inside an array is written on one line.
    array.append(value)
    return array.as_string()[1:-1]


def _opencode(access: Access) -> Launch:
    if plugin := find_plugin(access.folder):
        name = os.path.relpath(plugin, access.folder)
        message = f"opencode cannot be kept from running the plugins in {name}; use another host"
        raise Refused("host-runs-repo-code", message)

    def only(patterns: Sequence[str]) -> dict[str, str]:
        return {"*": "deny", **dict.fromkeys(patterns, "allow")}

    # The last rule that matches decides. Edits are matched by their path from the git root.
    permission: dict[str, Any] = only(["read", "glob", "grep", "list"])
    permission |= {f"{NAME}_{tool}": "allow" for tool in access.tools}
    permission["read"] = {"*": "allow", "*.env": "deny", "*.env.*": "deny"}
    permission["bash"] = only(access.commands)
    permission["external_directory"] = only([os.path.join(f, "*") for f in access.readable])
    permission["edit"] = {"*": "allow", "../*": "deny"} if access.edit else "deny"
    agent = "wsctl-dispatch"
    server = {"type": "local", "command": [*wsctl_command(), "mcp"]}
    config = {
        "mcp": {NAME: server | {"enabled": True}},
        "agent": {agent: {"mode": "primary", "permission": permission}},
        # These would run programs that the repo's files name.
        "formatter": False,
        "lsp": False,
    }
    with suppress(ValueError, TypeError):
        config = json.loads(access.env.get("OPENCODE_CONFIG_CONTENT", "")) | config
    env = {"OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_CONFIG_CONTENT": json.dumps(config)}
    # It prints no event while it waits for a limit to end, but it logs the error.
    logging = ["--print-logs", "--log-level", "ERROR"]
    return Launch(["opencode", "run", "--agent", agent, "--format", "json", *logging], env)


def _read_opencode_event(event: dict[str, Any]) -> list[Activity]:
    if event["type"] == "text":
        return [Said(event["part"]["text"])]
    if event["type"] == "tool_use":
        return [Called(event["part"]["tool"], event["part"]["state"].get("input"))]
    if event["type"] != "error":
        return []
    name, details = event["error"]["name"], event["error"].get("data", {})
    message, status = details.get("message", name), details.get("statusCode")
    if name == "ProviderAuthError" or status == 401:
        return [Failed(message, "login")]
    return [Failed(message, "limit" if status in (402, 429) else None)]


def _gemini(access: Access) -> Launch:
    # It has no option that adds a server, so the one that `install` wrote is used.
    server = HOSTS["gemini"].server
    path = server.path(InstallTarget(None, access.folder, access.folder, access.env))
    if not server.is_installed(Editor(path)):
        message = "Gemini CLI has no wsctl server here; run `wsctl install gemini` in the repo"
        raise Refused("host-not-installed", message)
    if "," in access.scratch:  # It would split the path of the policy, and run without one.
        message = "Gemini CLI cannot use a temporary folder with a comma in its path; set TMPDIR"
        raise Refused("host-unusable", message)
    allowed: list[dict[str, Any]] = [
        {"mcpName": NAME, "toolName": access.tools},
        {"toolName": _GEMINI_READ_TOOLS + (["replace", "write_file"] if access.edit else [])},
    ]
    for command in access.commands:
        pattern = re.sub(r"[^\w ]", r"\\\g<0>", json.dumps(command)[1:], flags=re.ASCII)
        allowed.append({"toolName": "run_shell_command", "commandRegex": pattern})
    rules = [rule | {"decision": "allow", "priority": 999} for rule in allowed]
    rules.append({"toolName": "*", "decision": "deny", "priority": 998})
    words = ["gemini", "--policy", access.write("policy.toml", tomlkit.dumps({"rule": rules}))]
    words += ["--approval-mode", "auto_edit" if access.edit else "default"]
    words += ["--allowed-mcp-server-names", NAME, "--output-format", "stream-json"]
    if not access.edit:  # It could write to these folders too.
        for number, folder in enumerate(access.readable):
            # It splits the value at commas and trims it, so such a folder is given as a link.
            if "," not in folder and folder == folder.strip():
                words += ["--include-directories", folder]
                continue
            link = os.path.join(access.scratch, f"sender-{number}")
            with suppress(OSError):  # Windows may forbid links. The agent then cannot read it.
                os.symlink(folder, link, target_is_directory=True)
                words += ["--include-directories", link]
    return Launch(words)


def _read_gemini_event(event: dict[str, Any]) -> list[Activity]:
    if event["type"] == "message" and event["role"] == "assistant":
        return [Said(event["content"], is_partial=True)]
    if event["type"] == "tool_use":
        return [Called(event["tool_name"], event["parameters"])]
    if event["type"] == "error":
        return [Failed(event["message"])]
    if event["type"] == "result":  # An empty text ends the model's last line.
        return [Failed(event["error"]["message"]) if "error" in event else Said("")]
    return []


HEADLESS_HOSTS = {
    "claude-code": HeadlessHost(_claude_code, EventFormat(_read_claude_event)),
    "codex": HeadlessHost(_codex, EventFormat(_read_codex_event)),
    "opencode": HeadlessHost(
        _opencode,
        EventFormat(_read_opencode_event, r'"stream error".* small=false .*error\.error="(.*)"'),
    ),
    "gemini": HeadlessHost(
        _gemini,
        EventFormat(_read_gemini_event, r"^(Attempt \d+ failed.*)"),
        untrusted_exit_code=55,
        login_exit_code=41,
    ),
}


def choose_host(name: str | None, command: Sequence[str], cwd: str) -> HeadlessHost:
    """Return the host of that name, or one that runs the command that the user typed in `cwd`."""
    names = ", ".join(HEADLESS_HOSTS)
    if (name is None) == (not command):
        message = "Pass either --host HOST, or a command after `--`."
        raise BadInput("usage", message, f"The hosts are {names}.")
    if name is None:
        program, *arguments = command
        if os.path.dirname(program):
            with suppress(BadInput):  # If it is not here, each repo may have its own.
                program = find_program(program, cwd, {})
        return HeadlessHost(lambda _: Launch([program, *arguments]))
    if name not in HEADLESS_HOSTS:
        hint = f"{did_you_mean(name, HEADLESS_HOSTS)}Use one of {names}, or a command after `--`."
        raise BadInput("host-unknown", f"dispatch cannot start the host '{name}'.", hint)
    return HEADLESS_HOSTS[name]
