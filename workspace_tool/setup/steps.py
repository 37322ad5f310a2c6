"""`wsctl setup`: take a folder of clones to an unattended loop, with the existing use cases."""

import os
import shutil
from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from workspace_tool.audit.run import run_audit
from workspace_tool.core import merge_driver
from workspace_tool.core.batch import has_skipped_edits
from workspace_tool.core.context import Context
from workspace_tool.core.known_hosts import KNOWN_HOSTS
from workspace_tool.hosts.install.apply import HostChanged, install_host, next_steps, wake_steps
from workspace_tool.hosts.install.check import Check, check_own_entries
from workspace_tool.hosts.registry import HOSTS, get_host
from workspace_tool.setup.dev_peers import connect_dev_consumers, unconnected_dev_consumers
from workspace_tool.setup.init import Initialised
from workspace_tool.setup.init_all import init_all
from workspace_tool.setup.suggest import suggest_dependencies
from wsctl_graph.dependencies.matching import Dependencies
from wsctl_graph.model import Inference
from wsctl_manifests.base.findings import Finding, Report, first_error
from wsctl_manifests.documents.changes import FileChange


class NewDependency(Struct, frozen=True, order=True):
    """A dependency that package files state, and that is not declared at both ends."""

    repo: str
    provider: str


class HostSetup(Struct):
    """One host. `next_steps` are the confirmations that only the user can give."""

    host: str
    wake: bool
    allow: bool
    failed_checks: list[Check] = []
    next_steps: list[str] = []
    was_installed: bool = False
    """Whether every repo had all of it before this run."""
    skipped_checks: list[Check] = []
    """The entries that were not run, because wsctl did not write them."""


class Setup(Report):
    """The plan, and if it was `applied`, its result. `ok` means that all of it worked.

    `up_to_date` means that the plan has nothing to write.
    """

    root: str
    repos: list[Initialised]
    dependencies: list[NewDependency]
    hosts: list[HostSetup]
    dry_run: bool
    applied: bool = False
    ok: bool = False
    changes: list[FileChange] = []
    up_to_date: bool = False
    peers: list[NewDependency] = []
    """The `dev` and `ci` consumers that become peers of their providers."""


def plan_setup(
    context: Context, hosts: Sequence[str] = (), *, wake: bool = False, dry_run: bool = False
) -> Setup:
    """Return what `apply_setup` would do. The default hosts are those on PATH."""
    chosen = [get_host(name) for name in dict.fromkeys(hosts or _hosts_on_path(context))]
    tree = context.without_repo()
    adopted = init_all(tree, dry_run=True)
    dependencies = _new_dependencies(tree, adopted.repos)
    peers = _new_peers(tree, adopted.repos)
    planned = [HostSetup(h.name, wake and bool(h.wake), bool(h.allow)) for h in chosen]
    warnings: list[Finding] = []
    if all(repo.outcome != "created" for repo in adopted.repos):
        for host in planned:
            preview = _install(tree, host, dry_run=True)
            host.was_installed = not (preview.changes or _has_failed(preview.findings))
            warnings += [f for f in preview.findings if f.code == "host-entry-unapproved"]
    clones = filter(None, (merge_driver.clone_of(repo.path) for repo in adopted.repos))
    return Setup(
        root=tree.root,
        repos=adopted.repos,
        dependencies=dependencies,
        peers=peers,
        hosts=planned,
        dry_run=dry_run,
        up_to_date=not (adopted.changes or dependencies or peers or _has_failed(adopted.findings))
        and all(host.was_installed for host in planned)
        and all(map(merge_driver.is_registered, clones)),
        findings=adopted.findings + warnings,
    )


def apply_setup(context: Context, plan: Setup, on_step: Callable[[str], None]) -> Setup:
    """Adopt, declare, install and check. `on_step` gets a description before each."""
    tree = context.without_repo()
    on_step("Adopting the repos")
    adopted = init_all(tree)
    on_step("Declaring the dependencies")
    declared = suggest_dependencies(tree, apply=True, mutual=True)
    connected = connect_dev_consumers(tree)
    changes = adopted.changes + declared.changes + connected.changes
    findings = adopted.findings + declared.findings + connected.findings
    hosts = []
    for planned in plan.hosts:
        host = get_host(planned.host)
        on_step(f"Installing for {host.title}, and checking it")
        installed = _install(tree, planned)
        changes += installed.changes
        findings += installed.findings
        steps = [*next_steps(tree, host), *(wake_steps(host) if planned.wake else ())]
        checks = check_own_entries(tree.without_repo(), host.name)
        failed = [check for check in checks if not (check.ok or check.skipped)]
        skipped = [check for check in checks if check.skipped]
        hosts.append(
            structs.replace(planned, failed_checks=failed, skipped_checks=skipped, next_steps=steps)
        )
    on_step("Auditing the tree")
    findings += (
        finding for finding in run_audit(tree.without_repo()).findings if finding.severity != "info"
    )
    return Setup(
        root=plan.root,
        repos=adopted.repos,
        dependencies=[
            NewDependency(each.repo, each.provider)
            for each in declared.suggestions
            if each.confirmed
        ],
        peers=plan.peers,
        hosts=hosts,
        dry_run=False,
        applied=True,
        ok=not (_has_failed(findings) or any(h.failed_checks for h in hosts)),
        up_to_date=plan.up_to_date,
        changes=changes,
        findings=list(dict.fromkeys(findings)),
    )


def _install(tree: Context, host: HostSetup, *, dry_run: bool = False) -> HostChanged:
    return install_host(
        tree, host.host, all_repos=True, dry_run=dry_run, wake=host.wake or None, allow=host.allow
    )


def _has_failed(findings: list[Finding]) -> bool:
    return bool(first_error(findings) or has_skipped_edits(findings))


def _hosts_on_path(context: Context) -> list[str]:
    path = context.env.get("PATH", os.defpath)
    per_repo = (name for name, host in HOSTS.items() if not host.is_per_user)
    return [name for name in per_repo if shutil.which(KNOWN_HOSTS[name].program or name, path=path)]


def _new_dependencies(tree: Context, repos: list[Initialised]) -> list[NewDependency]:
    """Return what `deps suggest` will find once every repo is adopted."""
    ids = {repo.path: repo.id for repo in repos}
    new = {repo.path for repo in repos if repo.outcome == "created"}
    suggestions = suggest_dependencies(tree, mutual=True).suggestions
    pairs = {(each.repo, each.provider) for each in suggestions if each.confirmed}
    for found in Dependencies(tree.router, Inference()).found if new else ():
        if (ends := {found.source, found.provider}) <= ids.keys() and ends & new:
            pairs.add((ids[found.source], ids[found.provider]))
    return sorted(NewDependency(*pair) for pair in pairs)


def _new_peers(tree: Context, repos: list[Initialised]) -> list[NewDependency]:
    ids = {repo.path: repo.id for repo in repos}
    return sorted(
        NewDependency(ids[consumer], ids[provider])
        for consumer, provider in unconnected_dev_consumers(tree)
        if consumer in ids and provider in ids
    )
