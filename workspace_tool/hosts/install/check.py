"""Check a host's configuration by running the commands in its files.

`check_host` runs whatever the files say, because the user asked for that. `check_own_entries` is
for `setup`, which must not run a clone's code.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.credentials import TOKEN_VARIABLE
from workspace_tool.core.known_hosts import KNOWN_HOSTS
from workspace_tool.core.settings import ENV_DELIMITER, ENV_PREFIX
from workspace_tool.hosts.entries.agents_md import AgentsBlock
from workspace_tool.hosts.entries.hook_entries import HookEntries
from workspace_tool.hosts.entries.host_files import InstallTarget, check_host_can_read
from workspace_tool.hosts.entries.mcp_entry import VARIABLES_KEY, ServerEntry, command_line
from workspace_tool.hosts.host import DisableSetting, Host
from workspace_tool.hosts.install.apply import install_targets, next_steps
from workspace_tool.hosts.install.hook_shell import hook_command
from workspace_tool.hosts.install.placements import Placement, hooks_target, personal_placements
from workspace_tool.hosts.install.probes import ProbeFailed, ProbeSkipped, probe_hook, probe_server
from workspace_tool.hosts.install.scratch_repo import ScratchRepo
from workspace_tool.hosts.registry import get_host
from wsctl_manifests.base import shell
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.documents.editor import Editor

_NOT_INSTALLED = "it is not installed"
_NOT_OWN = "it is not the entry that wsctl writes"


class Check(Struct):
    """The result of one check. `part` is `mcp`, a hook event, `instructions` or `wake`."""

    repo: str | None
    part: str
    file: str
    command: str | None = None
    ok: bool = False
    detail: str = _NOT_INSTALLED
    skipped: bool = False
    """Whether `setup` left the entry unchecked, because wsctl did not write it."""


class HostChecked(Report):
    """The results of all checks, and the steps that only the user can take."""

    host: str
    ok: bool
    checks: list[Check]
    next_steps: list[str]


def check_host(context: Context, name: str, *, all_repos: bool = False) -> HostChecked:
    """Run a host's configured commands, without changing its files."""
    host = get_host(name)
    checks: list[Check] = []
    findings: list[Finding] = []
    tree = _expected_tree(context) if host.is_per_user else None
    for target in install_targets(context, host, all_repos=all_repos):
        checks += _check_target(host, target, tree, findings, None)
    steps = next_steps(context, host)
    if any(check.detail == _NOT_INSTALLED for check in checks):
        steps.insert(0, f"Run `wsctl install {name}{' --all' if all_repos else ''}`.")
    elif host.is_per_user and not checks[0].ok:
        steps.insert(0, f"Run `wsctl install {name}` in the tree that it should serve.")
    return HostChecked(
        host=name,
        ok=all(check.ok for check in checks),
        checks=checks,
        next_steps=steps,
        findings=findings,
    )


def check_own_entries(context: Context, name: str) -> list[Check]:
    """Check every repo's files, but run only entries that are as wsctl writes them."""
    host = get_host(name)
    targets = install_targets(context, host, all_repos=True)
    tree = _expected_tree(context) if host.is_per_user else None
    with tempfile.TemporaryDirectory(prefix="wsctl-check-") as folder:
        scratch = ScratchRepo(Path(folder), context.env, [repo.path for repo in context.scan.repos])
        return [c for target in targets for c in _check_target(host, target, tree, [], scratch)]


def _check_target(
    host: Host,
    target: InstallTarget,
    tree: str | None,
    findings: list[Finding],
    scratch: ScratchRepo | None,
) -> Iterator[Check]:
    """Check one repo. Commands run in `scratch` if there is one, and otherwise in the repo."""
    yield _check_server(host, target, tree, findings, scratch)
    if isinstance(host.context_entry, HookEntries):
        yield from _check_hooks(host.context_entry, host, target, scratch)
    elif host.context_entry:
        yield _check_block(host.context_entry, target)
    yield from _check_waking(host, target)


def _expected_tree(context: Context) -> str | None:
    """Return the folder that a tree-wide server must cover, or None if any tree will do."""
    if context.current_repo and not context.is_root_given:
        return context.current_repo.path
    return context.root if context.is_root_given or context.tree_file else None


def _check_server(
    host: Host,
    target: InstallTarget,
    tree: str | None,
    findings: list[Finding],
    scratch: ScratchRepo | None,
) -> Check:
    server = host.server

    def attempt(check: Check, editor: Editor) -> str:
        check_host_can_read(editor, server.format)
        if (entry := server.find(editor)) is None:
            raise ProbeFailed(_NOT_INSTALLED)
        argv = command_line(entry)
        check.command = shell.join(argv)
        if entry.get("enabled") is False or entry.get("disabled") is True:
            raise ProbeFailed("the entry is disabled")
        _require_enabled(host.disable_server, target)
        if scratch and server.is_edited(editor):
            raise ProbeSkipped(_NOT_OWN)

        def probe(place: InstallTarget) -> str:
            env = _server_env(server, entry, place)
            findings.extend(_withheld_variables(env, place, editor.path))
            words = argv
            if "${workspaceFolder}" in command_line(server.entry):
                words = [word.replace("${workspaceFolder}", place.folder) for word in argv]
            # The repo on another machine may have any id.
            repo = None if place.remote else place.repo
            return probe_server(words, place.folder, env, repo, tree)

        return scratch.run_once("mcp", probe) if scratch and target.repo else probe(target)

    return _run_check(Check(target.repo, "mcp", server.path(target)), attempt)


def _check_hooks(
    hooks: HookEntries, host: Host, target: InstallTarget, scratch: ScratchRepo | None
) -> Iterator[Check]:
    source = hooks_target(host, target)

    def attempt(check: Check, editor: Editor) -> str:
        hooks.check_host_can_read(editor)
        found = [(editor.path, command) for command in hooks.find(editor, check.part)]
        found += hooks.find_elsewhere(source, check.part)
        if not found:
            raise ProbeFailed(_NOT_INSTALLED)
        check.file, check.command = found[0]
        runs = {command for _, command in found} if host.runs_identical_hooks_once else found
        if len(runs) > 1:
            raise ProbeFailed(f"it runs twice, because {found[-1][0]} has it too")
        _require_enabled(host.disable_hooks, target)
        if scratch and any(hooks.is_event_edited(Editor(path), check.part) for path, _ in found):
            raise ProbeSkipped(_NOT_OWN)

        def probe(place: InstallTarget) -> str:
            env = _probe_env(place)
            # The caller may itself run in a host, whose project the hook would otherwise prefer.
            for known in KNOWN_HOSTS.values():
                if known.project_variable:
                    env[known.project_variable] = place.folder
            command = hook_command(found[0][1], env, host.git_bash_variable)
            return probe_hook(command, check.part, place.folder, env)

        return scratch.run_once(check.part, probe) if scratch else probe(target)

    path = hooks.path(source)
    return (_run_check(Check(target.repo, event, path), attempt) for event in hooks.events)


def _check_waking(host: Host, target: InstallTarget) -> Iterator[Check]:
    """Check the files of `--wake`, if it is on. The watcher is not run, because it would wait."""
    placements = personal_placements(host, target, "wake")
    consent = placements[0] if placements else None
    if consent is None or not _is_installed(consent):
        return
    placement = next(placement for placement in placements if placement.entry is host.wake)

    def attempt(check: Check, editor: Editor) -> str:
        if isinstance(host.wake, HookEntries):
            host.wake.check_host_can_read(editor)
            _require_enabled(host.disable_hooks, target)
        if not (placement.entry.is_installed(editor) or placement.entry.is_edited(editor)):
            raise ProbeFailed("it is missing; install with --wake again")
        return "idle sessions are woken"

    yield _run_check(Check(target.repo, "wake", placement.path), attempt)


def _is_installed(placement: Placement) -> bool:
    try:
        return placement.entry.is_installed(Editor(placement.path))
    except BadInput:
        return False


def _check_block(block: AgentsBlock, target: InstallTarget) -> Check:
    def attempt(check: Check, editor: Editor) -> str:
        if not block.is_installed(editor):
            raise ProbeFailed(_NOT_INSTALLED)
        return "AGENTS.md contains wsctl's block"

    return _run_check(Check(target.repo, "instructions", block.path(target)), attempt)


def _require_enabled(setting: DisableSetting | None, target: InstallTarget) -> None:
    if setting and (cause := setting.disabled_reason(target)):
        raise ProbeFailed(cause)


def _run_check(check: Check, attempt: Callable[[Check, Editor], str]) -> Check:
    try:
        check.detail, check.ok = attempt(check, Editor(check.file)), True
    except ProbeSkipped as error:
        check.detail, check.skipped = str(error), True
    except (ProbeFailed, BadInput) as error:
        check.detail = str(error)
    return check


def _probe_env(target: InstallTarget) -> dict[str, str]:
    # With the token, the stop hook would mark the caller's own session as idle.
    return {name: value for name, value in target.env.items() if name != TOKEN_VARIABLE}


def _server_env(
    server: ServerEntry, entry: dict[str, Any], target: InstallTarget
) -> dict[str, str]:
    """Return the server's environment. Some hosts do not pass on the shell's."""
    env = _probe_env(target)
    if VARIABLES_KEY in server.entry or target.repo is None:
        listed = entry.get(VARIABLES_KEY)
        passed = ["PATH", "HOME", "USERPROFILE", *(listed if isinstance(listed, list) else ())]
        env = {name: value for name, value in env.items() if name in passed}
    overrides = entry.get("env") or entry.get("environment")
    return (
        env | {name: str(overrides[name]) for name in overrides if name != TOKEN_VARIABLE}
        if isinstance(overrides, dict)
        else env
    )


def _withheld_variables(env: dict[str, str], target: InstallTarget, file: str) -> Iterator[Finding]:
    for name in sorted(target.env.keys() - env.keys()):
        if name.startswith(ENV_PREFIX) and ENV_DELIMITER in name:
            message = f"{name} is set here, but the host does not pass it on to the server."
            hint = Hint(
                "Put the setting in wsctl.toml with ",
                wsctl("config set KEY VALUE", complete=False),
                ".",
            )
            yield Finding("host-variable-withheld", "warning", target.repo, message, hint, file)
