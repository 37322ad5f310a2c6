"""Find the verdict that counts for a dependant, among local runs and the results from CI."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from workspace_tool.change.base_commit import is_ancestor
from workspace_tool.change.release.model import Release
from workspace_tool.change.testing import store
from workspace_tool.change.testing.errors import NothingToTest, Untested
from workspace_tool.change.testing.plan import Plan, describe_unlinkable, make_plan
from workspace_tool.change.testing.results import PASSING, LinkedRepo, RepoVerdict, Verdict
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.document import read_bytes, text_of
from wsctl_manifests.documents.errors import ParseError

MAX_RESULTS_BYTES = 32 * 2**20
_WORST_FIRST: tuple[Verdict, ...] = (
    "broken",
    "broken-earlier",
    "blocked",
    "untested",
    "not-exercised",
    "already-failing",
    "passes",
)


class ResultsFile(Struct):
    """What one `wsctl test --json` printed."""

    linked: list[LinkedRepo]
    results: list[RepoVerdict]
    dry_run: bool = False
    path: str = ""


class Tests(Struct, frozen=True):
    """What testing says about a dependant."""

    result: RepoVerdict | None = None
    untestable: str | None = None
    """Why no run can give it a verdict, if none can."""
    why_ignored: str | None = None
    """Why its last result does not count, if it has results and none does."""
    findings: list[Finding] = []
    failures: dict[str, str] = {}
    """Why each failing test failed, if `result` is from a run on this machine."""


def read_results(paths: Sequence[str]) -> list[ResultsFile]:
    """Read files that `wsctl test --json` wrote. A folder stands for the JSON files below it."""
    found: list[ResultsFile] = []
    for path in map(Path, paths):
        files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        if not files:
            raise _invalid(path, "the folder holds no JSON file")
        found += map(_read_results_file, files)
    return found


def find_tests(release: Release, repo: str, from_ci: Sequence[ResultsFile] = ()) -> Tests:
    """Return the worst verdict for the present files, from the repo's configured command."""
    changed = {*release.libraries, *release.changes}
    try:
        plan = make_plan(release.repos, repo, changed, set(release.members) - changed)
    except NothingToTest as error:
        return Tests(untestable=str(error))
    except Untested as error:  # Its settings need mending. It may well have tests.
        return Tests(RepoVerdict(repo=repo, verdict="untested", reason=str(error)))
    local = store.read_verdict(release.repos, repo, plan.linked)
    results, findings = [], []
    other_base = _why_other_base(release, plan, local.result, local.bases) if local else None
    if local and not other_base:
        results.append(local.result)
    for file in from_ci:
        for result in (each for each in file.results if each.repo == repo):
            cause = _why_ignored(release, plan, file, result)
            if cause:
                message = f"its result was ignored, because {cause}"
                hint = "Test the present files, and pass those results."
                findings.append(
                    Finding("result-ignored", "warning", repo, message, hint, file.path)
                )
            else:
                results.append(result)
    worst = min(results, key=lambda r: (_WORST_FIRST.index(r.verdict), r.proven), default=None)
    untestable = _why_untestable(release, plan, worst) if worst else release.spared.get(repo)
    why_ignored = None
    if not worst and (findings or store.has_verdicts(release.repos, repo)):
        why_ignored = other_base or "it is for other files"
    failures = local.failures if local and worst is local.result else {}
    return Tests(worst, untestable, why_ignored, findings, failures)


def _why_untestable(release: Release, plan: Plan, result: RepoVerdict) -> str | None:
    """Return why another run would prove no more than this one did."""
    if result.verdict == "not-exercised":
        return result.reason or "its tests never load the library"
    if not plan.unlinkable:
        return None
    # A run gives this reason only if the tests passed with the changes that can be linked.
    unlinkable = describe_unlinkable(release.repos, plan.repo, plan.unlinkable)
    return unlinkable if unlinkable in (result.reason or "") else None


def _why_ignored(
    release: Release, plan: Plan, file: ResultsFile, result: RepoVerdict
) -> str | None:
    if file.dry_run:
        return "it is from a dry run"
    if not result.configured or result.command not in (None, plan.describe_command()):
        return "it did not come from the repo's configured command"
    trees = {each.repo: each.tree for each in file.linked} | result.trees
    bases = {each.repo: each.base for each in file.linked if each.base}
    for name in plan.linked:
        if name not in trees:
            return f"{name} was not linked"
    used = {name: trees.get(name) for name in (*plan.linked, *result.needs, *result.trees)}
    for name, id in {**used, plan.repo: result.tree}.items():
        present = None
        with suppress(Untested):
            present = release.repos.working_copy(name).id
        if present is None or id != present:
            return f"it is for other files of {name}"
    return _why_other_base(release, plan, result, bases)


def _why_other_base(
    release: Release, plan: Plan, result: RepoVerdict, bases: Mapping[str, str | None]
) -> str | None:
    """Return why a green verdict does not cover all that the libraries have not released."""
    for base in release.bases if result.verdict in PASSING else ():
        if base.repo not in plan.linked:
            continue
        if base.repo not in bases:  # Then nothing checked that the tests load it.
            return f"that run saw no change in {base.repo}"
        # The run may have found no release to install. Then only its base told old from new.
        if result.verdict == "already-failing" and base.commit:
            folder, tested_since = release.repos.folder(base.repo), bases[base.repo] or ""
            if not is_ancestor(folder, tested_since, base.commit):
                return (
                    f"its failures are as old as that run's base, but not as {base.repo}'s release"
                )
    return None


def _read_results_file(path: Path) -> ResultsFile:
    try:
        text = text_of(read_bytes(str(path), MAX_RESULTS_BYTES))
        file = msgspec.json.decode(text, type=ResultsFile)
    except FileNotFoundError:
        raise _invalid(path, "it does not exist") from None
    except (ParseError, msgspec.DecodeError, RecursionError) as error:
        raise _invalid(path, str(error)) from None
    file.path = str(path.resolve())
    return file


def _invalid(path: Path, cause: str) -> BadInput:
    hint = "Pass what `wsctl test --json` printed, or a folder of such files."
    return BadInput("file-invalid", f"{path} has no test results: {cause}.", hint)
