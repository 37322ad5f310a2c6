"""Test one dependant, and turn whatever happens into its verdict."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from workspace_tool.change.testing import cache, store
from workspace_tool.change.testing.builds import Builds
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import Outcomes
from workspace_tool.change.testing.plan import Plan
from workspace_tool.change.testing.repos import Repos
from workspace_tool.change.testing.results import PASSING, ExcludingRange, RepoVerdict
from workspace_tool.change.testing.session import Session
from workspace_tool.change.testing.trial import Trials
from workspace_tool.change.testing.verdict import Judge, Judgement
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.base.git import GitError
from wsctl_manifests.base.text import one_line


def judge_dependant(
    session: Session,
    builds: Builds,
    plan: Plan,
    bases: Mapping[str, str | None],
    *,
    broken_siblings: Sequence[str],
    linkable_siblings: Sequence[str],
    is_configured: bool,
    on_step: Callable[[str], None],
) -> RepoVerdict:
    """Return the verdict, and store it. A failure here is this repo's alone."""
    repos, start = session.repos, time.monotonic()
    area = repos.cache_folder(plan.repo) / "work"
    result = RepoVerdict(
        repo=plan.repo,
        verdict="untested",
        command=plan.describe_command(),
        configured=is_configured,
        linked=sorted(plan.linked),
    )
    involved, outcomes = [plan.repo, *plan.linked, *plan.by_path], Outcomes()

    def report(step: str) -> None:
        store.write_progress(area, step)
        on_step(step)

    try:
        result = structs.replace(result, tree=repos.working_copy(plan.repo).id)
        if cache.is_in_use(area):
            on_step("waiting for another run of wsctl")
        with cache.using(area, session.cancelled):
            trials = Trials(session, builds, plan, area, report)
            try:
                judge = Judge(repos, plan, bases, trials)
                judgement = judge.judge(broken_siblings, linkable_siblings)
                result = _with_judgement(result, judgement, repos, plan)
                if str(repos.main_checkout(plan.repo)) in repos.tree.members.folders:
                    result = structs.replace(result, lost_tests=judge.lost_tests(judgement))
                involved += [source.repo for source in judgement.setup.providers]
                outcomes = judgement.trial.outcomes
            finally:
                if result.verdict == "untested" and not session.cancelled.is_set():
                    trials.forget()
                store.write_progress(area, None)
            result = structs.replace(result, cached=trials.all_were_stored)
    except Untested as error:
        result = structs.replace(result, reason=str(error), log=error.log)
    except (OSError, GitError, WsctlError) as error:  # a full disk, or a clone that is damaged
        result = structs.replace(result, verdict="untested", reason=str(error), proven=False)
    reason = result.reason and one_line(_without_cache_paths(result.reason, area), 500)
    result = structs.replace(result, reason=reason, seconds=round(time.monotonic() - start, 3))
    with suppress(OSError, Untested):  # Without a record, the repo counts as not yet tested.
        trees = {name: repos.working_copy(name).id for name in involved}
        linked_bases = {name: base for name, base in bases.items() if name in result.linked}
        settings = store.settings_id(repos, trees)
        stored = store.StoredVerdict(
            result, trees, settings, linked_bases, outcomes.statuses, outcomes.messages
        )
        store.write_verdict(repos, stored)
    return result


def _with_judgement(
    result: RepoVerdict, judgement: Judgement, repos: Repos, plan: Plan
) -> RepoVerdict:
    trial, notes = judgement.trial, [judgement.reason]
    siblings = [each.repo for each in judgement.setup.providers if each.repo in plan.between]
    if plan.by_command:
        notes.append(f"not proven, because test.link linked {', '.join(plan.by_command)}")
    if plan.without_tests:
        notes.append(f"no tests were found in {', '.join(plan.without_tests)}")
    statuses = trial.outcomes.statuses.values()
    return structs.replace(
        result,
        verdict=judgement.verdict,
        reason="; ".join(filter(None, notes)) or None,
        tests_run=sum(status != "skipped" for status in statuses) if statuses else None,
        new_failures=list(judgement.new_failures),
        blocked_by=list(judgement.blocked_by),
        needs=siblings if judgement.verdict in PASSING else [],
        linked=sorted({*plan.linked, *siblings}),
        trees={source.repo: source.id for source in judgement.setup.providers},
        excluded_by=_excluding_ranges(repos, plan, judgement),
        proven=not plan.by_command and judgement.verdict not in ("untested", "not-exercised"),
        log=trial.log,
    )


def _excluding_ranges(repos: Repos, plan: Plan, judgement: Judgement) -> list[ExcludingRange]:
    found = []
    ecosystems = {each.ecosystem.name: each.ecosystem for each in plan.projects}
    for artifact in judgement.trial.artifacts:
        edge = repos.graph[plan.repo].get(artifact.package.repo)
        for each in edge["requirements"] if edge and artifact.version else ():
            ecosystem = ecosystems.get(each.ecosystem)
            if (
                ecosystem
                and ecosystem.normalize(each.package) == ecosystem.normalize(artifact.package.name)
                and not ecosystem.allows(each.constraint, artifact.version)
            ):
                place = each.file, each.line
                found.append(
                    ExcludingRange(*place, each.constraint, each.package, artifact.version)
                )
    return list(dict.fromkeys(found))


def _without_cache_paths(reason: str, area: Path) -> str:
    """Shorten the paths in a test's message to those that the user knows."""
    return re.sub(re.escape(str(area)) + r"[\\/](\S*site-packages|tree)[\\/]", "", reason)
