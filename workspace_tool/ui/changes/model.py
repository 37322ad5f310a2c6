"""A change as the page shows it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, structs

from workspace_tool.change.plan.plan import plan_of
from workspace_tool.change.plan.results import Edit, LockFile, RepoRelease
from workspace_tool.change.release.advice import latest_run
from workspace_tool.change.release.assessment import Dependant
from workspace_tool.change.release.model import Base, Release
from workspace_tool.change.release.rules import Basis, State
from workspace_tool.change.release.status import ChangeStatus, RepoStatus
from workspace_tool.change.symbols.results import Reach
from workspace_tool.change.testing.results import Verdict
from workspace_tool.change.testing.store import read_progress
from workspace_tool.map.graph_selection import portable
from workspace_tool.ui.page.actions import Action, action
from workspace_tool.waking.run_files import Run, Status
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.base.findings import Finding


class Row(Struct, kw_only=True):
    """A row of `change status`, with what is going on there now."""

    repo: str
    state: State
    basis: Basis | None
    reason: str | None
    """None in an export, because it can quote a log or a message."""
    next: str | None
    reach: Reach
    verdict: Verdict | None
    answer: str | None
    path: str | None
    via: str | None
    """For an indirect dependant, the repo before it."""
    uses: int
    failures: int
    testing: str | None
    """The step that a run of `wsctl test` has reached."""
    agent: Status | None
    """The status of the last agent that was started for it."""


class Plan(Struct, kw_only=True):
    """The result of `change plan`."""

    stages: list[list[RepoRelease]]
    edits: list[Edit]
    lock_files: list[LockFile]
    no_release: list[str]
    findings: list[Finding]
    action: Action | None


class Unmerged(Struct):
    """A member whose branch is still to be merged."""

    repo: str
    uncommitted: bool


class ShownChange(Struct, kw_only=True):
    """A change, or a notice that no listed change covers. The counts ignore any filter."""

    id: str
    title: str
    libraries: list[str]
    branch: str | None = None
    notice: str | None = None
    ready: bool = False
    withdrawn: bool = False
    is_finished: bool = False
    """Whether nothing is left to do, not even a release."""
    total: int = 0
    in_the_way: int = 0
    proved: int = 0
    files: int = 0
    trees: list[str] = []
    """The ids of the changed repos' files. An edit that alters no state still renews a diff."""
    repos: list[Row] = []
    bases: list[Base] = []
    unmerged: list[Unmerged] = []
    spared: list[str] = []
    """The dependants that the changed files do not reach."""
    plan: Plan | None = None
    findings: list[Finding] = []
    action: Action | None = None


def show_status(
    id: str, release: Release, status: ChangeStatus, dependants: dict[str, Dependant]
) -> ShownChange:
    """Return a change's entry, without its plan."""
    vias = {each.id: each.via for each in release.effect.affected}
    rows = [_show_row(row, dependants[row.repo], vias) for row in status.repos]
    library = release.changes.get(release.libraries[0])
    return ShownChange(
        id=id,
        title=release.name if release.name and release.has_own_branch else release.libraries[0],
        libraries=release.libraries,
        branch=release.name,
        ready=status.ready,
        total=len(rows),
        in_the_way=sum(row.state != "ready" for row in rows),
        proved=sum(row.basis == "tests" for row in rows),
        files=len(library.files) if library else 0,
        trees=[change.tree_id for change in release.changes.values()],
        repos=rows,
        bases=status.bases,
        unmerged=[Unmerged(each.repo, each.uncommitted) for each in status.unmerged],
        spared=[each.id for each in status.spared],
        findings=[portable(finding, release.tree.scan) for finding in status.findings],
    )


def show_plan(release: Release) -> Plan:
    """Return the release plan. If there can be none, its finding says why."""
    scan, since = release.tree.scan, next(reversed(release.given_since), None)
    try:
        plan = plan_of(release, since=since)
    except WsctlError as error:
        finding = Finding(error.code, "warning", None, error.message, error.full_hint)
        findings = [portable(finding, scan)]
        return Plan(
            stages=[], edits=[], lock_files=[], no_release=[], findings=findings, action=None
        )
    step = None
    if release.has_own_branch and any(edit.to and not edit.by_hand for edit in plan.edits):
        words = "change", "plan", "--apply", *release.given_since
        step = action("Make these edits on the branch", release.home, *words)
    return Plan(
        stages=plan.stages,
        edits=[structs.replace(edit, file=scan.relative(edit.file)) for edit in plan.edits],
        lock_files=[structs.replace(e, file=scan.relative(e.file)) for e in plan.lock_files],
        no_release=plan.no_release,
        findings=[portable(f, scan) for f in plan.findings if f not in release.effect.findings],
        action=step,
    )


def for_export(change: ShownChange, is_kept: Callable[[str], bool]) -> ShownChange:
    """Return a change with only these repos, and with no text from source, a log or a message."""
    rows = [structs.replace(r, reason=None, testing=None) for r in change.repos if is_kept(r.repo)]
    plan = change.plan
    if plan:
        plan = Plan(
            stages=[[each for each in stage if is_kept(each.repo)] for stage in plan.stages],
            edits=[],
            lock_files=[each for each in plan.lock_files if is_kept(each.repo)],
            no_release=[repo for repo in plan.no_release if is_kept(repo)],
            findings=[],
            action=None,
        )
    return structs.replace(
        change,
        repos=rows,
        plan=plan,
        unmerged=[each for each in change.unmerged if is_kept(each.repo)],
        spared=list(filter(is_kept, change.spared)),
        findings=[each for each in change.findings if not each.repo or is_kept(each.repo)],
    )


def last_agent_run(dependant: Dependant) -> Run | None:
    """Return the last run of an agent for any notice that a dependant got."""
    runs = filter(None, (latest_run(dependant, asked) for asked in dependant.asked.values()))
    return max(runs, key=lambda run: run.started_at or "", default=None)


def has_ended(row: Row, dependant: Dependant) -> bool:
    """Return whether the test or the agent that a row shows at work is so no longer."""
    if row.testing and not read_progress(dependant.release.repos, row.repo):
        return True
    run = last_agent_run(dependant) if row.agent == "running" else None
    return run is not None and run.status != "running"


def _show_row(row: RepoStatus, dependant: Dependant, vias: dict[str, str]) -> Row:
    release, result, run = dependant.release, dependant.tests.result, last_agent_run(dependant)
    is_indirect = dependant.is_known and not release.is_direct(row.repo)
    path = None
    with suppress(ValueError):  # A worktree outside the root has a path of this machine.
        path = row.path and Path(row.path).relative_to(release.tree.root).as_posix()
    return Row(
        repo=row.repo,
        state=row.state,
        basis=row.basis,
        reason=row.reason,
        next=row.command.relative_to(release.tree.root).line if row.command else None,
        reach=row.reach,
        verdict=row.verdict,
        answer=row.answer,
        path=path,
        via=vias.get(row.repo) if is_indirect else None,
        uses=len(dependant.uses.uses),
        failures=len(result.new_failures) if result else 0,
        testing=read_progress(release.repos, row.repo) if dependant.is_known else None,
        agent=run.status if run else None,
    )
