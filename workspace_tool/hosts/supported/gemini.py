"""Gemini CLI."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.hosts.entries.approvals import APPROVED_TOOLS
from workspace_tool.hosts.entries.hook_entries import TIMEOUT_SECONDS, HookEntries
from workspace_tool.hosts.entries.host_files import FileFormat, InstallTarget
from workspace_tool.hosts.entries.mcp_entry import NAME, ServerEntry
from workspace_tool.hosts.entries.text_entries import MARKER, SKILL, OwnedFile
from workspace_tool.hosts.headless import Access, Headless, Launch
from workspace_tool.hosts.host import DisableSetting, Host, home_folder
from workspace_tool.hosts.output import Activity, Called, EventFormat, Failed, Said
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.documents.editor import Editor

_FORMAT = FileFormat(allows_comments=True, allows_byte_order_mark=False)
_READ_TOOLS = ["glob", "grep_search", "list_directory", "read_file"]


# The shapes that it requires of its files.


class _Hook(Struct):
    type: str
    command: str = ""
    timeout: float = 0


class _HookGroup(Struct):
    """An item of a hook event's list in Gemini CLI's settings."""

    hooks: list[_Hook]
    matcher: str = ""


def _user_folder(env: Mapping[str, str]) -> str:
    return os.path.join(env.get("GEMINI_CLI_HOME") or home_folder(env), ".gemini")


def _policy() -> str:
    """Return the policy file that pre-approves wsctl's tools."""
    rule = {"mcpName": NAME, "toolName": APPROVED_TOOLS, "decision": "allow", "priority": 100}
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in rule.items())
    return f"# {MARKER}\n[[rule]]\n{''.join(lines)}"


def _launch(access: Access) -> Launch:
    import tomlkit

    # It has no option that adds a server, so the one that `install` wrote is used.
    server = HOST.server
    path = server.path(InstallTarget(None, access.folder, access.folder, access.env))
    if not server.is_installed(Editor(path)):
        message = "Gemini CLI has no wsctl server here; run `wsctl install gemini` in the repo"
        raise Refused("host-not-installed", message)
    if "," in access.scratch:  # It would split the path of the policy, and run without one.
        message = "Gemini CLI cannot use a temporary folder with a comma in its path; set TMPDIR"
        raise Refused("host-unusable", message)
    allowed: list[dict[str, Any]] = [
        {"mcpName": NAME, "toolName": access.tools},
        {"toolName": _READ_TOOLS + (["replace", "write_file"] if access.edit else [])},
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


def _read_event(event: dict[str, Any]) -> list[Activity]:
    if event["type"] == "message" and event["role"] == "assistant":
        return [Said(event["content"], is_partial=True)]
    if event["type"] == "tool_use":
        return [Called(event["tool_name"], event["parameters"])]
    if event["type"] == "error":
        return [Failed(event["message"])]
    if event["type"] == "result":  # An empty text ends the model's last line.
        return [Failed(event["error"]["message"]) if "error" in event else Said("")]
    return []


HOST = Host(
    name="gemini",
    title="Gemini CLI",
    user_folder=_user_folder,
    server=ServerEntry(
        files=(".gemini/settings.json",),
        tables=("mcpServers",),
        # Gemini CLI withholds a variable that is named like a secret, unless it is listed.
        entry={
            "command": "wsctl",
            "args": ["mcp"],
            "env": {TOKEN_VARIABLE: f"${TOKEN_VARIABLE}"},
        },
        format=_FORMAT,
    ),
    context_entry=HookEntries(
        ".gemini/settings.json",
        _FORMAT,
        _HookGroup,
        {"SessionStart": "session-start", "BeforeAgent": "prompt", "AfterAgent": "stop"},
        {"timeout": TIMEOUT_SECONDS * 1000},
        user_files=("settings.json",),
    ),
    steps=("Start Gemini CLI in the repo, or restart it, and trust the folder.",),
    disable_server=DisableSetting((".gemini/settings.json",), "mcp.excluded", off="wsctl"),
    disable_hooks=DisableSetting((".gemini/settings.json",), "hooksConfig.enabled", off=False),
    skill=SKILL,
    allow=OwnedFile("policies/wsctl.toml", _policy),
    headless=Headless(
        _launch,
        EventFormat(_read_event, r"^(Attempt \d+ failed.*)"),
        untrusted_exit_code=55,
        login_exit_code=41,
    ),
)
