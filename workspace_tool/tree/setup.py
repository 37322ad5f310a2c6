"""`wsctl setup`: take a folder of clones to an unattended loop, with the existing use cases."""

import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from workspace_tool.adopt.batch import has_skipped_edits
from workspace_tool.adopt.dependencies import Dependencies
from workspace_tool.adopt.init import Initialised
from workspace_tool.adopt.init_all import init_all
from workspace_tool.adopt.suggest import suggest_peers
from workspace_tool.audit.run import run_audit
from workspace_tool.core.context import Context
from workspace_tool.install.apply import install_host, next_steps
from workspace_tool.install.check import Check, check_host
from workspace_tool.install.hosts import HOSTS, get_host
from wsctl_graph.model import Inference
from wsctl_manifests.base.findings import Report, first_error
from wsctl_manifests.documents.changes import FileChange

_PROGRAMS = {"claude-code": "claude"}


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


class Setup(Report):
    """The plan, and if it was `applied`, its result. `ok` means that all of it worked."""

    root: str
    repos: list[Initialised]
    dependencies: list[NewDependency]
    hosts: list[HostSetup]
    dry_run: bool
    applied: bool = False
    ok: bool = False
    changes: list[FileChange] = []


def plan_setup(
    context: Context, hosts: Sequence[str] = (), *, wake: bool = False, dry_run: bool = False
) -> Setup:
    """Return what `apply_setup` would do. The default hosts are those on PATH."""
    chosen = [get_host(name) for name in dict.fromkeys(hosts or _hosts_on_path(context))]
    tree = context.without_repo()
    adopted = init_all(tree, dry_run=True)
    return Setup(
        root=tree.root,
        repos=adopted.repos,
        dependencies=_new_dependencies(tree, adopted.repos),
        hosts=[HostSetup(h.name, wake and bool(h.wake), bool(h.allow)) for h in chosen],
        dry_run=dry_run,
        findings=adopted.findings,
    )


def apply_setup(context: Context, plan: Setup, on_step: Callable[[str], None]) -> Setup:
    """Adopt, declare, install and check. `on_step` gets a description before each."""
    tree = context.without_repo()
    on_step("Adopting the repos")
    adopted = init_all(tree)
    on_step("Declaring the dependencies")
    declared = suggest_peers(tree, apply=True, mutual=True)
    changes, findings = adopted.changes + declared.changes, adopted.findings + declared.findings
    hosts = []
    for planned in plan.hosts:
        host = get_host(planned.host)
        on_step(f"Installing for {host.title}, and checking it")
        installed = install_host(
            tree, host.name, all_repos=True, wake=planned.wake or None, allow=planned.allow
        )
        changes += installed.changes
        findings += installed.findings
        steps = [*next_steps(tree, host), *(host.wake_steps if planned.wake else ())]
        failed = _failed_checks(tree.without_repo(), host.name)
        hosts.append(HostSetup(host.name, planned.wake, planned.allow, failed, steps))
    on_step("Auditing the tree")
    findings += (
        finding for finding in run_audit(tree.without_repo()).findings if finding.severity != "info"
    )
    has_failed = first_error(findings) or has_skipped_edits(findings)
    return Setup(
        root=plan.root,
        repos=adopted.repos,
        dependencies=[NewDependency(each.repo, each.provider) for each in declared.suggestions],
        hosts=hosts,
        dry_run=False,
        applied=True,
        ok=not (has_failed or any(h.failed_checks for h in hosts)),
        changes=changes,
        findings=list(dict.fromkeys(findings)),
    )


def _hosts_on_path(context: Context) -> list[str]:
    path = context.env.get("PATH", os.defpath)
    per_repo = (name for name, host in HOSTS.items() if not host.is_per_user)
    return [name for name in per_repo if shutil.which(_PROGRAMS.get(name, name), path=path)]


def _new_dependencies(tree: Context, repos: list[Initialised]) -> list[NewDependency]:
    """Return what `deps suggest` will find once every repo is adopted."""
    ids = {repo.path: repo.id for repo in repos}
    new = {repo.path for repo in repos if repo.outcome == "created"}
    pairs = {(s.repo, s.provider) for s in suggest_peers(tree, mutual=True).suggestions}
    for found in Dependencies(tree.router, Inference()).found if new else ():
        if (ends := {found.source, found.provider}) <= ids.keys() and ends & new:
            pairs.add((ids[found.source], ids[found.provider]))
    return sorted(NewDependency(*pair) for pair in pairs)


def _failed_checks(tree: Context, host: str) -> list[Check]:
    """Check the repos in parallel, because each check starts several processes."""
    places = [tree] if HOSTS[host].is_per_user else list(map(tree.with_repo, tree.scan.repos))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda place: check_host(place, host), places))
    return [check for result in results for check in result.checks if not check.ok]
