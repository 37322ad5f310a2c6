"""Prove that a host's set-up works, by running what its files say."""

import shlex
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from workspace_tool.hosts.install.agents_file import AgentsBlock
from workspace_tool.hosts.install.hook_entries import EVENTS, HookEntries
from workspace_tool.hosts.install.host_file import check_host_can_read
from workspace_tool.hosts.install.part import Site
from workspace_tool.hosts.install.probes import Failed, probe_hook, probe_server
from workspace_tool.hosts.install.server_entry import VARIABLES_KEY, ServerEntry, command_line
from workspace_tool.hosts.install.setup import next_steps
from workspace_tool.hosts.install.sites import sites_of
from workspace_tool.hosts.install.switches import Switch
from workspace_tool.hosts.install.table import Host, host_named
from workspace_tool.runtime.callers import TOKEN_VARIABLE
from workspace_tool.tree.context import Context
from workspace_tool.tree.settings import ENV_DELIMITER, ENV_PREFIX
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.documents.editor import Editor

_MISSING = "it is not installed"
# With the token, the stop hook would report the caller's own session as idle.


class Check(Struct):
    """One thing that was tried. `part` is `mcp`, a hook's event, or `instructions`."""

    repo: str | None
    part: str
    file: str
    command: str | None = None
    ok: bool = False
    detail: str = _MISSING


class HostChecked(Report):
    """Whether all that is configured runs, and what only the user can do."""

    host: str
    ok: bool
    checks: list[Check]
    next_steps: list[str]


def check_host(context: Context, name: str, *, all_repos: bool = False) -> HostChecked:
    """Run a host's configured commands. No file of the host is changed."""
    host = host_named(name)
    checks: list[Check] = []
    findings: list[Finding] = []
    tree = _tree_meant(context) if host.is_per_user else None
    for site in sites_of(context, host, all_repos=all_repos):
        checks.append(_check_server(host, site, tree, findings))
        if isinstance(host.briefing, HookEntries):
            checks += _check_hooks(host.briefing, host.hooks_switch, site)
        elif host.briefing:
            checks.append(_check_block(host.briefing, site))
    steps = next_steps(context, host)
    if any(check.detail == _MISSING for check in checks):
        steps.insert(0, f"Run `wsctl install {name}{' --all' if all_repos else ''}`.")
    elif host.is_per_user and not checks[0].ok:
        steps.insert(0, f"Run `wsctl install {name}` in the tree that it should serve.")
    return HostChecked(name, all(check.ok for check in checks), checks, steps, findings=findings)


def _tree_meant(context: Context) -> str | None:
    """What a server for a whole tree has to cover. Asked from nowhere special, any tree will do."""
    if context.acting_repo and not context.is_root_given:
        return context.acting_repo.path
    return context.root if context.is_root_given or context.tree_file else None


def _check_server(host: Host, site: Site, tree: str | None, findings: list[Finding]) -> Check:
    server = host.server

    def attempt(check: Check, editor: Editor) -> str:
        check_host_can_read(editor, allows_comments=server.allows_comments)
        if (entry := server.configured(editor)) is None:
            raise Failed(_MISSING)
        words = command_line(entry)
        check.command = shlex.join(words)
        if entry.get("enabled") is False or entry.get("disabled") is True:
            raise Failed("the entry is switched off")
        _check_is_on(host.server_switch, site)
        env = _server_env(server, entry, site)
        findings.extend(_withheld(env, site, editor.path))
        if "${workspaceFolder}" in command_line(server.entry):
            words = [word.replace("${workspaceFolder}", site.folder) for word in words]
        return probe_server(words, site.folder, env, site.repo, tree)

    return _tried(Check(site.repo, "mcp", server.path(site)), attempt)


def _check_hooks(hooks: HookEntries, switch: Switch | None, site: Site) -> Iterator[Check]:
    def attempt(check: Check, editor: Editor) -> str:
        check_host_can_read(editor)
        check.command = hooks.configured(editor, check.part)
        if check.command is None:
            raise Failed(_MISSING)
        _check_is_on(switch, site)
        env = {**_env(site), "CLAUDE_PROJECT_DIR": site.folder}
        return probe_hook(check.command, check.part, site.folder, env)

    return (_tried(Check(site.repo, event, hooks.path(site)), attempt) for event in EVENTS)


def _check_block(block: AgentsBlock, site: Site) -> Check:
    def attempt(check: Check, editor: Editor) -> str:
        if not block.is_in(editor):
            raise Failed(_MISSING)
        return "AGENTS.md has wsctl's block"

    return _tried(Check(site.repo, "instructions", block.path(site)), attempt)


def _check_is_on(switch: Switch | None, site: Site) -> None:
    if switch and (cause := switch.why_off(site)):
        raise Failed(cause)


def _tried(check: Check, attempt: Callable[[Check, Editor], str]) -> Check:
    try:
        check.detail, check.ok = attempt(check, Editor(check.file)), True
    except (Failed, BadInput) as failure:
        check.detail = str(failure)
    return check


def _env(site: Site) -> dict[str, str]:
    return {name: value for name, value in site.env.items() if name != TOKEN_VARIABLE}


def _server_env(server: ServerEntry, entry: dict[str, Any], site: Site) -> dict[str, str]:
    """Codex passes on only the variables that it is told to, and a desktop app has no shell's."""
    env = _env(site)
    if VARIABLES_KEY in server.entry or site.repo is None:
        named = entry.get(VARIABLES_KEY)
        passed = ["PATH", *(named if isinstance(named, list) else ())]
        env = {name: value for name, value in env.items() if name in passed}
    own = entry.get("env") or entry.get("environment")
    return env | {name: str(own[name]) for name in own} if isinstance(own, dict) else env


def _withheld(env: dict[str, str], site: Site, file: str) -> Iterator[Finding]:
    for name in sorted(site.env.keys() - env.keys()):
        if name.startswith(ENV_PREFIX) and ENV_DELIMITER in name:
            message = f"{name} is set here, but the host does not pass it on to the server."
            hint = "Put the setting in wsctl.toml with `wsctl config set`."
            yield Finding("host-variable-withheld", "warning", site.repo, message, hint, file)
