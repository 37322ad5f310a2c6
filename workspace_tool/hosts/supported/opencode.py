"""opencode."""

import glob
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

from workspace_tool.hosts.entries.agents_md import AgentsBlock
from workspace_tool.hosts.entries.host_files import FileFormat, parse
from workspace_tool.hosts.entries.mcp_entry import NAME, ServerEntry
from workspace_tool.hosts.entries.text_entries import SKILL, OwnedFile, packaged
from workspace_tool.hosts.headless import Access, Headless, Launch
from workspace_tool.hosts.host import Host, config_folder
from workspace_tool.hosts.output import Activity, Called, EventFormat, Failed, Said
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.programs import wsctl_command
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.paths import self_and_parents

_PLUGIN_NAMES = ("plugin", "plugins")
_CONFIG_FILES = ("opencode.json", "opencode.jsonc")
_RETRY_LINE = r'"stream error".* small=false .*error\.error="(.*)"'


def _user_folder(env: Mapping[str, str]) -> str:
    return os.path.join(config_folder(env), "opencode")


def _launch(access: Access) -> Launch:
    # It has no trust dialog, and one of its plugin loaders ignores both `--pure` and
    # `OPENCODE_DISABLE_PROJECT_CONFIG`.
    plugin = _find_plugin(access.folder)
    if plugin:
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


def _read_event(event: dict[str, Any]) -> list[Activity]:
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


def _find_plugin(folder: str) -> str | None:
    """Return a file that is a plugin or may list one, from `folder` up to its git root."""
    for parent in self_and_parents(folder):
        file = None if parent == os.path.expanduser("~") else next(_plugin_files(parent), None)
        if file:
            return file
        if os.path.lexists(os.path.join(parent, ".git")):
            break
    return None


def _plugin_files(folder: str) -> Iterator[str]:
    own = os.path.join(folder, ".opencode")
    for name in _PLUGIN_NAMES:
        yield from glob.glob(os.path.join(glob.escape(own), name, "*.[jt]s"), include_hidden=True)
    configs = (os.path.join(*parts) for parts in product((folder, own), _CONFIG_FILES))
    yield from filter(_may_list_plugins, configs)


def _may_list_plugins(path: str) -> bool:
    try:
        config = parse(Editor(path))
    except BadInput:
        return True
    return any(config.get(key) for key in _PLUGIN_NAMES)


HOST = Host(
    name="opencode",
    title="opencode",
    user_folder=_user_folder,
    server=ServerEntry(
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
    context_entry=AgentsBlock(),
    steps=("Start opencode in the repo, or restart it.",),
    skill=SKILL,
    wake=OwnedFile("plugins/wsctl-wake.js", packaged(__file__, "opencode_wake.js")),
    wake_steps=("Send any prompt. opencode has no session to wake before that.",),
    without_allow="opencode runs MCP tools without asking, unless its settings say otherwise.",
    hidden_rules_hint=(
        'To have opencode load both, add "instructions": ["CLAUDE.md"] to opencode.json.'
    ),
    headless=Headless(_launch, EventFormat(_read_event, _RETRY_LINE)),
)
