"""`change status`: can the change be released, and if not, who is in the way?"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import get_args

from msgspec import Struct

from workspace_tool.change.base_commit import is_default_branch
from workspace_tool.change.branch_history import default_refs, has_merged
from workspace_tool.change.release.advice import advise
from workspace_tool.change.release.assessment import Dependant, assess
from workspace_tool.change.release.merges import (
    changes_elsewhere,
    find_branches,
    lagging_libraries,
    unmerged_branches,
)
from workspace_tool.change.release.model import Base, Release, read_release, release_tree
from workspace_tool.change.release.requests import Requests, find_requests
from workspace_tool.change.release.rules import Basis, State
from workspace_tool.change.release.verdicts import ResultsFile, read_results
from workspace_tool.change.spared import Spared
from workspace_tool.change.symbols.results import Reach
from workspace_tool.change.testing.results import Verdict
from workspace_tool.core.context import Context
from wsctl_graph.model import Infer
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.git import GitError
from wsctl_manifests.base.hints import SuggestedCommand


class RepoStatus(Struct, frozen=True):
    """One dependant. `next` is the command that moves it on, if one does."""

    repo: str
    state: State
    basis: Basis | None
    reason: str
    next: str | None
    reach: Reach
    verdict: Verdict | None
    answer: str | None
    """Its state in the tally of the latest notice that it got, such as `waiting` or `stale`."""
    path: str | None
    """The checkout that was read."""
    command: SuggestedCommand | None = None
    """`next` as data."""


class Unmerged(Struct, frozen=True):
    """A member whose branch has work that its default branch lacks."""

    repo: str
    path: str
    uncommitted: bool


class ChangeStatus(Report):
    """The repos that are in the way come first."""

    name: str | None
    ready: bool
    repos: list[RepoStatus]
    bases: list[Base]
    unmerged: list[Unmerged]
    spared: list[Spared]
    """The dependants that the changed files cannot reach. They have no row."""


def change_status(
    context: Context,
    *,
    since: str | None = None,
    allow_untested: bool = False,
    results: Sequence[str] = (),
    infer: Infer = None,
) -> ChangeStatus:
    """Read the state of each dependant. `results` are files or folders from CI. Nothing runs."""
    from_ci = read_results(results)
    release = read_release(release_tree(context, infer), since)
    return status_of(release, from_ci=from_ci, allow_untested=allow_untested)[0]


def status_of(
    release: Release,
    *,
    from_ci: Sequence[ResultsFile] = (),
    allow_untested: bool = False,
    known: Mapping[str, Dependant] | None = None,
) -> tuple[ChangeStatus, dict[str, Dependant]]:
    """Return the status of a change that was read, and the facts behind each of its rows."""
    requests = find_requests(release, [*release.libraries, *release.dependants])
    dependants, findings = assess(
        release, requests, from_ci=from_ci, allow_untested=allow_untested, known=known
    )
    rows = rows_of(dependants.values(), requests)
    lagging = lagging_libraries(release)
    is_checked = release.is_known and not release.is_empty and not lagging
    is_ready = is_checked and all(row.state == "ready" for row in rows)
    findings += (finding for each in dependants.values() for finding in each.uses.findings)
    findings += [*lagging, *changes_elsewhere(release)]
    findings += [] if release.has_own_branch else unmerged_branches(find_branches(release))
    # Each repo that cannot be read has a row, which takes the place of that summary.
    findings += (f for f in release.effect.findings if f.code != "answer-incomplete")
    status = ChangeStatus(
        release.name, is_ready, rows, release.bases, _unmerged(release), release.effect.spared
    )
    status.findings = list(dict.fromkeys(findings))
    return status, dependants


def rows_of(dependants: Iterable[Dependant], requests: Requests) -> list[RepoStatus]:
    """Return a row for each dependant. Those that are in the way come first."""
    rows = (_describe(dependant, requests) for dependant in dependants)
    return sorted(rows, key=lambda row: get_args(State).index(row.state))


def _describe(dependant: Dependant, requests: Requests) -> RepoStatus:
    """Return a dependant's row."""
    advice, result = advise(dependant, requests), dependant.tests.result
    answers = [asked.state for asked in dependant.asked.values()]
    return RepoStatus(
        repo=dependant.repo,
        state=dependant.state,
        basis=dependant.basis,
        reason=advice.reason,
        next=advice.next.line if advice.next else None,
        reach=dependant.uses.reach,
        verdict=result.verdict if result else None,
        answer=next(iter(answers), None),
        path=dependant.release.repos.folders.get(dependant.repo),
        command=advice.next,
    )


def _unmerged(release: Release) -> list[Unmerged]:
    found: list[Unmerged] = []
    if release.name is None:
        return found
    for repo in release.members:
        folder, change = release.repos.folders.get(repo), release.changes.get(repo)
        with suppress(GitError):
            if folder and not is_default_branch(folder, release.name):
                is_dirty = bool(change and change.dirty)
                ref = f"refs/heads/{release.name}"
                if is_dirty or not any(has_merged(folder, ref, at) for at in default_refs(folder)):
                    found.append(Unmerged(repo, folder, is_dirty))
    return found
