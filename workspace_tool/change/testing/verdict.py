"""Decide what a change does to one dependant, by comparing trials."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import UNNAMED, without_values
from workspace_tool.change.testing.plan import Plan, describe_unlinkable
from workspace_tool.change.testing.repos import Repos
from workspace_tool.change.testing.results import PASSING, Verdict
from workspace_tool.change.testing.trial import Setup, Trial, Trials
from workspace_tool.change.testing.workbench import InstallFailed

# These stand in a list of tests for a failure that is not a test's.
_BUILD = "(the build)"
_COMMAND = "(the test command)"
_FEW_FAILURES = 3


class Judgement(NamedTuple):
    """A verdict, and the trial with the working copy on which it rests."""

    verdict: Verdict
    reason: str | None
    trial: Trial
    setup: Setup
    new_failures: Sequence[str] = ()
    blocked_by: Sequence[str] = ()


class Judge:
    """Runs as few trials as it takes. Its methods raise `Untested` if one cannot finish.

    `bases` has the base commit of each changed repo.
    """

    def __init__(
        self, repos: Repos, plan: Plan, bases: Mapping[str, str | None], trials: Trials
    ) -> None:
        self._repos = repos
        self._plan = plan
        self._bases = bases
        self._trials = trials

    def judge(self, broken_siblings: Sequence[str], linkable_siblings: Sequence[str]) -> Judgement:
        """Return the verdict. Both lists hold siblings between the dependant and the change."""
        alone, together = self._setup(), self._setup(linkable_siblings)
        try:
            trial = self._trials.get(alone, "working copy")
        except InstallFailed:
            if not linkable_siblings:
                raise
            alone = together  # A sibling may never have been released.
            trial = self._trials.get(alone, "with siblings")
        if not trial.is_ok and broken_siblings:
            reason = f"fails, and depends on {', '.join(broken_siblings)}"
            return Judgement("blocked", reason, trial, alone, blocked_by=broken_siblings)
        retry = None
        if not trial.is_ok and alone != together:
            with suppress(Untested):  # A sibling that does not build cannot help.
                retry = self._trials.get(together, "with siblings")
        if retry and retry.is_ok:
            return self._compare(retry, together)
        judgement = self._compare(trial, alone)
        # In a suite that has old failures, the siblings can only mend the new ones.
        if retry and judgement.verdict not in PASSING and _regressions(trial, retry):
            second = self._compare(retry, together)
            if second.verdict in PASSING:
                return second
        return judgement

    def lost_tests(self, judgement: Judgement) -> list[str]:
        """Return the tests that passed before the dependant's own edits, and no longer run."""
        is_edited = bool(self._bases.get(self._plan.repo))
        if not is_edited or judgement.verdict not in (*PASSING, "not-exercised"):
            return []
        try:
            own_base = self._at_base(judgement.setup, with_dependant=True)
            before = self._trials.get(own_base, "its own base")
        except Untested:  # `change status` compares the test files too.
            return []
        return judgement.trial.outcomes.lost_since(before.outcomes)

    def _setup(self, siblings: Sequence[str] = ()) -> Setup:
        plan = self._plan
        providers = sorted({*plan.linked, *plan.by_path, *siblings})
        working_copy = self._repos.working_copy
        return Setup(working_copy(plan.repo), [working_copy(each) for each in providers])

    def _compare(self, trial: Trial, setup: Setup) -> Judgement:
        statuses = trial.outcomes.statuses.values()
        if trial.is_ok and "skipped" not in statuses:
            return self._require_evidence(Judgement("passes", None, trial, setup))
        base = self._baseline(trial, setup)
        note, first_failures = None, _regressions(trial, base)
        if first_failures:
            again = self._trials.get(structs.replace(setup, attempt=2), "working copy again")
            second_failures = set(map(without_values, _regressions(again, base)))
            confirmed = [name for name in first_failures if without_values(name) in second_failures]
            if confirmed and self._are_flaky_at_base(confirmed, setup):
                reason = f"{confirmed[0]} is flaky at the base too, so the change cannot be blamed"
                return Judgement("untested", reason, trial, setup)
            if confirmed:
                return _blame("broken", trial, setup, confirmed)
            if second_failures:
                reason = "different tests fail in each run, so the change cannot be blamed"
                return Judgement("untested", reason, trial, setup)
            trial, note = again, f"{first_failures[0]} failed once, and then passed"
        if not trial.is_ok:
            return self._explain_old_failures(trial, setup, base)
        return self._require_evidence(Judgement("passes", note, trial, setup))

    def _are_flaky_at_base(self, names: list[str], setup: Setup) -> bool:
        """Return whether a few tests that passed at the base fail in a second run there.

        A test that fails in most runs would often fail twice, and pass once at the base.
        """
        if len(names) <= _FEW_FAILURES and _BUILD not in names and _COMMAND not in names:
            with suppress(Untested):
                second = structs.replace(self._at_base(setup), attempt=2)
                return self._trials.get(second, "base again").outcomes.messages.keys() >= set(names)
        return False

    def _baseline(self, trial: Trial, setup: Setup) -> Trial:
        """Return the trial at the base, or with the releases if the base cannot be tested."""
        try:
            at_base = self._at_base(setup)
            base = self._trials.get(at_base, "base")
            # A stored failure may have had a passing cause, such as a database that was down.
            if _fails_differently(trial, base):
                base = self._trials.get(at_base, "base", is_fresh=True)
        except Untested as error:
            released = self._with_releases(setup)
            if released is None:
                now = "it passes with skipped tests" if trial.is_ok else _describe_failure(trial)
                raise Untested(
                    f"{now}; there is no base to compare with: {error}", trial.log
                ) from None
            return released
        return base

    def _explain_old_failures(self, trial: Trial, setup: Setup, base: Trial) -> Judgement:
        """Judge a trial that fails, though nothing in it is known to pass at the base."""
        released = self._with_releases(setup)
        since_release = _regressions(trial, released) if released else []
        is_named = not trial.has_unnamed_failure
        is_same = is_named or without_values(trial.failure or "") == without_values(
            base.failure or ""
        )
        unexplained = _not_failing_in(trial, base)
        if since_release and is_same and not unexplained:
            return _blame("broken-earlier", trial, setup, since_release)
        if released and not since_release:
            unexplained = [name for name in unexplained if name in _not_failing_in(trial, released)]
        if self._bases.get(self._plan.repo):
            # It is part of the change, and its own edits may fail with any version of the rest.
            with suppress(Untested):
                own_base = self._at_base(setup, with_dependant=True)
                before = self._trials.get(own_base, "its own base")
                own = _not_failing_in(trial, before)
                if own and not before.has_unnamed_failure:
                    return _blame("broken", trial, setup, own)
        if not is_named:
            cause = base.failure or trial.failure
            reason = f"it fails at the base too, and names no failing test: {cause}"
        elif trial.outcomes.stopped_early or base.outcomes.stopped_early:
            reason = f"its runner stops at an old failure: {_describe_failure(trial)}"
        elif unexplained:
            reason = f"{unexplained[0]} fails, and does not run at the base"
        else:
            failing = len(trial.outcomes.messages)
            what = [f"{failing:,} failing"] * bool(failing) + ["its build fails"] * bool(
                trial.build_failure
            )
            reason = f"{' and '.join(what)}, as at the base"
            return self._require_evidence(Judgement("already-failing", reason, trial, setup))
        return Judgement("untested", reason, trial, setup)

    def _require_evidence(self, judgement: Judgement) -> Judgement:
        """Let a green verdict stand only if a test passed, and each changed repo was loaded."""
        trial, plan = judgement.trial, self._plan
        statuses = trial.outcomes.statuses.values()
        if "passed" not in statuses and (statuses or trial.failure):
            cause = f": {_describe_failure(trial)}" if not trial.is_ok else ""
            return judgement._replace(verdict="untested", reason=f"none of its tests passed{cause}")
        if trial.outcomes.stopped_early:
            return judgement._replace(verdict="untested", reason="its runner did not finish")
        unloaded = [each for each in plan.changed if not self._is_loaded(each, judgement)]
        if unloaded:
            reason = f"its tests never load {', '.join(unloaded)}"
            return judgement._replace(verdict="not-exercised", reason=reason)
        if plan.unlinkable:
            reason = describe_unlinkable(self._repos, plan.repo, plan.unlinkable)
            reason = f"it passes with {', '.join(plan.linked)}, but {reason}"
            return judgement._replace(verdict="untested", reason=reason)
        return judgement

    def _is_loaded(self, provider: str, judgement: Judgement) -> bool:
        trial, setup = judgement.trial, judgement.setup
        if provider in trial.loaded:
            return True
        step = f"checking that it loads {provider}"
        sabotaged = self._trials.get(structs.replace(setup, sabotaged=provider), step)
        could_not_sabotage = sabotaged.is_ok and not sabotaged.outcomes.statuses
        if could_not_sabotage or not _regressions(sabotaged, trial):
            return False
        if sabotaged.shows_sabotage:
            return True
        # The failure does not show its cause, so make sure that a second run would have passed.
        again = self._trials.get(structs.replace(setup, attempt=2), "working copy again")
        return not _regressions(again, trial)

    def _at_base(self, setup: Setup, *, with_dependant: bool = False) -> Setup:
        sources = []
        for source in [setup.dependant, *setup.providers]:
            is_changed = source.repo in self._bases and (
                with_dependant or source is not setup.dependant
            )
            base = self._bases.get(source.repo)
            if is_changed and base is None:
                raise Untested(f"{source.repo} has no commit yet")
            sources.append(
                self._repos.at_commit(source.repo, base) if is_changed and base else source
            )
        return Setup(sources[0], sources[1:])

    def _with_releases(self, setup: Setup) -> Trial | None:
        """Return the trial with what the dependant pins, if there are such releases."""
        plan = self._plan
        without_release = {*plan.by_path, *plan.by_command}
        kept = [source for source in setup.providers if source.repo in without_release]
        with suppress(Untested):
            return self._trials.get(self._at_base(Setup(setup.dependant, kept)), "pinned release")
        return None


def _regressions(now: Trial, before: Trial) -> list[str]:
    """Return what worked `before` and does not `now`: failing tests first, then missing ones."""
    lost = now.outcomes.lost_since(before.outcomes)
    statuses = before.outcomes.statuses
    # A test that did not run before is to blame only if nothing else explains that.
    blames_new = bool(lost) or not (before.failure or before.outcomes.messages)
    failing = [name for name in _not_failing_in(now, before) if blames_new or name in statuses]
    found = [_BUILD] if now.build_failure and not before.build_failure else []
    found += failing + lost
    if now.failure and not before.failure and not failing:
        found.append(_COMMAND)
    return found


def _not_failing_in(now: Trial, before: Trial) -> list[str]:
    """Return the tests that fail `now`, and did not fail `before` under any form of their name."""
    old = before.outcomes
    renamed = {without_values(name) for name in old.messages if name not in now.outcomes.statuses}
    return [
        name
        for name in now.outcomes.messages
        if name not in old.messages
        and (name in old.statuses or without_values(name) not in renamed)
    ]


def _fails_differently(now: Trial, before: Trial) -> bool:
    def causes(trial: Trial) -> dict[str, str | None]:
        unnamed = trial.failure if trial.has_unnamed_failure else None
        return {**trial.outcomes.messages, _BUILD: trial.build_failure, _COMMAND: unnamed}

    old = causes(before)
    return any(
        cause and old.get(name) and without_values(cause) != without_values(old[name] or "")
        for name, cause in causes(now).items()
    )


def _blame(verdict: Verdict, trial: Trial, setup: Setup, names: list[str]) -> Judgement:
    tests = [name for name in names if name not in (_BUILD, _COMMAND)]
    failing = [name for name in tests if name in trial.outcomes.messages]
    if _BUILD in names:
        reason = f"it no longer builds: {trial.build_failure}"
    elif failing:
        reason = trial.outcomes.messages[failing[0]] or f"{failing[0]} fails"
    elif not tests or (trial.has_unnamed_failure and not trial.outcomes.named("skipped")):
        reason = trial.failure or ""
    elif len(tests) == 1:
        reason = f"{tests[0]} no longer runs"
    else:
        reason = f"{len(tests):,} tests no longer run, such as {tests[0]}"
    if verdict == "broken-earlier":
        reason = f"passes with its pinned release, but not at the base: {reason}"
    never_started = _BUILD in names and not trial.outcomes.statuses  # They may well pass.
    named = [name for name in tests if not (never_started or name.startswith(UNNAMED))]
    return Judgement(verdict, reason, trial, setup, named)


def _describe_failure(trial: Trial) -> str:
    for name, message in trial.outcomes.messages.items():
        return f"{name} fails" + (f" with {message}" if message else "")
    return trial.failure or trial.build_failure or ""
