"""`change fix`: test, have an agent fix each broken dependant in turn, and test its work."""

from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec import Struct, structs

from workspace_tool.change.branches import add_member
from workspace_tool.change.fix import notices, worktree
from workspace_tool.change.fix.prompt import describe_problem, instructions
from workspace_tool.change.fix.steps import Step, needs_fix, plan_step
from workspace_tool.change.release import agents
from workspace_tool.change.release.assessment import Dependant, assess
from workspace_tool.change.release.model import Release, read_release, release_tree
from workspace_tool.change.release.requests import find_requests
from workspace_tool.change.release.status import ChangeStatus, status_of
from workspace_tool.change.testing import run as testing
from workspace_tool.change.testing.results import PASSING
from workspace_tool.core.context import Context
from workspace_tool.core.secrets import check_for_secrets
from workspace_tool.core.validation import validate_subject
from workspace_tool.hosts.dispatch.agent_run import DEFAULT_TIMEOUT_SECONDS, Progress, choose_agent
from workspace_tool.hosts.dispatch.dispatcher import Options as DispatchOptions
from workspace_tool.hosts.dispatch.single_run import run_for_notice
from workspace_tool.waking.run_files import Run
from wsctl_graph.dependencies.queries import stages
from wsctl_manifests.base.errors import BadInput, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.locks import locked
from wsctl_manifests.base.text import format_list, pluralize
from wsctl_manifests.repo.git_layout import find_layout


class Options(Struct, frozen=True, kw_only=True):
    """The options of `wsctl change fix`."""

    host: str | None = None
    command: Sequence[str] = ()
    subject: str | None = None
    since: str | None = None
    tries: int = 2
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    max_runs: int = DispatchOptions().max_runs
    allowed_commands: Sequence[str] = ()
    yes: bool = False
    dry_run: bool = False
    allow_secret: bool = False


class Fixed(ChangeStatus, kw_only=True):
    """The status at the end, with the plan, the agents' runs, and the commit in each repo."""

    steps: list[Step]
    runs: list[Run]
    commits: dict[str, str]
    dry_run: bool


class Listener:
    """Hears how the work goes. This one says nothing, and allows nothing."""

    def __init__(self) -> None:
        self.tests = testing.Listener()
        self.agents = Progress(lambda run: None, lambda repo, lines: None)

    def confirm(self, steps: list[Step]) -> bool:
        """Return whether the plan may be carried out."""
        return False

    def planned(self, steps: list[Step]) -> None:
        """The plan is about to be confirmed."""

    def judged(self, repo: str, outcome: str, *, is_fixed: bool) -> None:
        """An agent's work has been tested."""


def fix_change(context: Context, options: Options, listener: Listener | None = None) -> Fixed:
    """Fix what the change breaks. Run again, it goes on from where it stopped."""
    fixer = _Fixer(context, options, listener or Listener())
    layout = find_layout(fixer.release.home)
    assert layout  # It has a branch.
    if options.dry_run:
        return fixer.result(fixer.plan())
    with locked(str(Path(layout.common, "wsctl-fix.lock")), timeout=0):
        return fixer.result(fixer.run())


class _Fixer:
    """One invocation. `release` is read again whenever the files may have changed."""

    def __init__(self, context: Context, options: Options, listener: Listener) -> None:
        self._context, self._options, self._listener = context, options, listener
        self._agent = choose_agent(
            context,
            options.host,
            options.command,
            edit=True,
            allowed_commands=options.allowed_commands,
            timeout=options.timeout,
        )
        self.release = self._read()
        _require_branch_and_change(self.release)
        libraries = ", ".join(self.release.libraries)
        self._subject = validate_subject(options.subject or f"Adapt to a change in {libraries}")
        self._findings = check_for_secrets(
            self._subject, "the subject", allow=options.allow_secret, repo=self.release.libraries[0]
        )
        self._runs: list[Run] = []
        self._commits: dict[str, str] = {}
        self._broken: set[str] = set()
        self._stop_reason: str | None = None

    def plan(self) -> list[Step]:
        """Return a step for each repo that needs an agent, or may once others are fixed."""
        dependants, steps = self._assess(), []
        for each in (dependants[repo] for repo in self._order()):
            is_untested = each.state == "needs-test"
            if (
                needs_fix(each)
                or each.state == "blocked"
                or (is_untested and self._options.dry_run)
            ):
                steps.append(plan_step(each))
            elif is_untested:
                cause = f": {each.tests.result.reason}" if each.tests.result else ""
                steps.append(Step(each.repo, each.state, None, f"its tests gave no verdict{cause}"))
        return steps

    def run(self) -> list[Step]:
        """Test, ask, and then take the repos in dependency order."""
        self._test()
        steps = self.plan()
        if any(not step.skipped for step in steps):
            self._listener.planned(steps)
            if not self._options.yes and not self._listener.confirm(steps):
                message = "change fix spends tokens, and runs the code that its agents write."
                raise BadInput(
                    "not-confirmed", message, "No agent was started. Add --yes to go on."
                )
            # An agent's worktree finds the library by its mark.
            for key in self.release.libraries:
                library = str(self.release.repos.main_checkout(key))
                add_member(self.release.tree, library, self.release.name or "")
        taken: set[str] = set()
        while dependant := self._next(taken):
            taken.add(dependant.repo)
            self._take(dependant)
        return steps

    def result(self, steps: list[Step]) -> Fixed:
        """Return the status as it is now."""
        status = status_of(self._read())[0]
        status.findings = self._findings + status.findings
        return Fixed(
            **structs.asdict(status),
            steps=steps,
            runs=self._runs,
            commits=self._commits,
            dry_run=self._options.dry_run,
        )

    def _next(self, taken: Collection[str]) -> Dependant | None:
        dependants = self._assess()
        waiting = (dependants[repo] for repo in self._order() if repo not in taken)
        return next(filter(needs_fix, waiting), None)

    def _take(self, dependant: Dependant) -> None:
        """Fix one repo. A failure here is that repo's alone."""
        repo, step = dependant.repo, plan_step(dependant)
        reason = step.skipped or self._reason_to_stop()
        if reason or not step.notice_from:
            self._runs.append(Run(repo=repo, messages=[], status="skipped", reason=reason))
            self._listener.agents.on_run(self._runs[-1])
            return
        try:
            folder = worktree.prepare(self.release, repo)
            self._work_in(repo, folder, step.notice_from)
        except GitError as error:
            hint = Hint("Correct that, and run ", wsctl("change fix", complete=False), " again.")
            message = f"git failed, so its work is not committed: {error}"
            self._findings.append(Finding("fix-failed", "error", repo, message, hint))
        except (WsctlError, OSError) as cause:
            failure = as_wsctl_error(cause)
            self._findings.append(
                Finding("fix-failed", "error", repo, failure.message, failure.full_hint)
            )
        self.release = self._read()
        agents.unmark_if_clean(self.release, repo)
        # The repos that it blocked can be judged now. A commit hook may have changed its files.
        behind = [key for key in self.release.dependants if repo in self.release.providers_of(key)]
        self._test([repo, *behind] if repo in self._commits else behind)

    def _work_in(self, repo: str, folder: str, sender: str) -> None:
        dependant = self._retest(repo)
        has_tried = agents.has_agents_work(self.release, repo)
        for _ in range(self._options.tries):
            if _is_settled(dependant, has_tried) or self._reason_to_stop():
                break
            notice = notices.ensure_notice(dependant, sender, self._subject)
            providers = set(self.release.members) & self.release.providers_of(repo).keys()
            folders = {key: self.release.repos.folders[key] for key in sorted(providers)}
            single = run_for_notice(
                self.release.tree,
                self.release.effect.graph.nodes[repo]["info"],
                folder,
                notice,
                self._agent,
                self._listener.agents,
                instructions=instructions(dependant, folders, is_retry=has_tried),
                readable=list(folders.values()),
            )
            self._runs.append(single.run)
            agents.mark(self.release, repo)  # An agent with a shell may have made a commit.
            if single.stopped:
                self._findings.append(single.stopped)
                self._stop_reason = single.stopped.message
            if not single.is_try:
                return
            dependant, has_tried = self._retest(repo), True
            if not _is_settled(dependant, has_tried):
                self._listener.judged(repo, describe_problem(dependant), is_fixed=False)
        if _has_passed(dependant):
            self._conclude(dependant, has_tried)

    def _conclude(self, dependant: Dependant, has_tried: bool) -> None:
        """Commit the work, and answer for an agent that fixed the repo but did not say so."""
        repo, commit, committed = dependant.repo, None, ""
        if agents.has_agents_work(self.release, repo):
            proof = "pass with the change" if dependant.facts.is_proven else "still pass"
            message = f"{self._subject}\n\nAn agent wrote this, and the tests {proof}.\n"
            commit = self._commits[repo] = worktree.commit(self.release, repo, message)
            added = format_list(worktree.new_files(self.release, repo))
            committed = f"; committed {commit[:8]}" + (f", which adds {added}" if added else "")
        if _is_fixed(dependant, has_tried):
            for asked in dependant.asked.values():
                # An open request may be about earlier files, if a provider has been fixed since.
                if asked.row.id and (
                    asked.is_open or (asked.is_current and not asked.is_signed_off)
                ):
                    notices.answer_done(self.release, repo, asked.row.id, commit)
            self._listener.judged(repo, f"its tests pass{committed}", is_fixed=True)
        elif commit and dependant.state == "ready":
            outcome = f"its tests pass, but prove nothing about the change{committed}"
            self._listener.judged(repo, outcome, is_fixed=True)
        elif commit:
            outcome = f"its tests pass, but do not clear it{committed}"
            self._listener.judged(repo, outcome, is_fixed=False)

    def _reason_to_stop(self) -> str | None:
        limit = self._options.max_runs
        if sum(run.status != "skipped" for run in self._runs) >= limit:
            return f"the limit of {pluralize(limit, 'run')} is reached (--max-runs)"
        return self._stop_reason

    def _read(self) -> Release:
        return read_release(release_tree(self._context.reloaded()), self._options.since)

    def _order(self) -> list[str]:
        """Return the dependants in dependency order. In a cycle, the nearest comes first."""
        nearness = {repo: at for at, repo in enumerate(self.release.dependants)}
        return [
            repo
            for stage in stages(self.release.repos.shipped_graph)
            for repo in sorted(nearness.keys() & stage, key=nearness.__getitem__)
        ]

    def _assess(self) -> dict[str, Dependant]:
        requests = find_requests(self.release, [*self.release.libraries, *self.release.dependants])
        return assess(self.release, requests)[0]

    def _retest(self, repo: str) -> Dependant:
        self.release = self._read()
        self._test([repo])
        # The branch can have other dependencies than the main checkout.
        return self._assess().get(repo) or Dependant(self.release, repo, {})

    def _test(self, only: Collection[str] | None = None) -> None:
        release = self.release
        if only is not None:
            if not only:
                return
            # A run tells `blocked` from `broken` only if it includes the providers that are broken.
            providers = {key for repo in only for key in release.providers_of(repo)}
            only = {*only, *(providers & self._broken)}
        tested = testing.run_tests_for(
            release.tree,
            release.effect,
            testing.Options(yes=self._options.yes),
            only=only,
            also_link=release.members,
            trusted=release.libraries,
            listener=self._listener.tests,
        )
        self._broken -= {each.repo for each in tested.results}
        self._broken |= {each.repo for each in tested.results if each.verdict == "broken"}


def _require_branch_and_change(release: Release) -> None:
    release.require_own_branch("the fixes")
    for finding in release.effect.findings:
        if finding.code == "base-is-head":
            raise BadInput(finding.code, f"In {finding.repo}, {finding.message}.", finding.hint)


def _has_passed(dependant: Dependant) -> bool:
    """Return whether a repo's tests pass, and ask for no less than they did."""
    facts = dependant.facts
    # A fix can also end the repo's use of the library. Then its tests pass without loading it.
    passes = facts.verdict in (*PASSING, "not-exercised")
    return passes and not facts.has_weakened_tests and not facts.has_declined


def _is_fixed(dependant: Dependant, has_tried: bool) -> bool:
    """Return whether the tests alone clear a repo. A notice of the user's gets an agent first."""
    is_own_notice = all(asked.is_quiet for asked in dependant.asked.values())
    is_cleared = _has_passed(dependant) and dependant.facts.is_proven
    return is_cleared and not dependant.facts.uses_removed and (has_tried or is_own_notice)


def _is_settled(dependant: Dependant, has_tried: bool) -> bool:
    """Return whether another try could achieve nothing."""
    if not dependant.is_known or dependant.state in ("ready", "blocked"):
        return True
    return dependant.declines_present_files or _is_fixed(dependant, has_tried)
