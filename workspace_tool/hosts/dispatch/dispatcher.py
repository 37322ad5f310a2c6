"""Start agents until no selected repo has work that may be tried."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.credentials import ANONYMOUS
from workspace_tool.core.stdout import is_closed_pipe
from workspace_tool.core.timestamps import format_timestamp
from workspace_tool.hosts.dispatch import goals
from workspace_tool.hosts.dispatch.agent_run import (
    BUSY,
    DEFAULT_TIMEOUT_SECONDS,
    Agent,
    AgentRun,
    Progress,
    describe_run,
    reason_against,
)
from workspace_tool.hosts.dispatch.mail_changes import MailChanges
from workspace_tool.hosts.dispatch.pending_work import (
    Work,
    find_work,
    goal_item,
    prompt_id,
    unanswered_requests,
)
from workspace_tool.hosts.dispatch.queue import Providers, WorkQueue
from workspace_tool.hosts.output import Obstacle
from workspace_tool.messages.dispatch_history import MAX_TRIES, gave_up, gave_up_findings
from workspace_tool.messages.storage.journal.files import may_have_mail
from workspace_tool.messages.transport.health import Health
from workspace_tool.messages.transport.remote import RemoteCache
from workspace_tool.waking.run_files import Run, RunHistory, Tries
from workspace_tool.waking.watchers import is_watched
from wsctl_manifests.base.errors import Refused, TryAgain, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.git import GitError
from wsctl_manifests.base.locks import locked
from wsctl_manifests.base.process_guard import Guard
from wsctl_manifests.base.runner import Ended, Event, Runner, open_runner
from wsctl_manifests.base.text import one_line, pluralize
from wsctl_manifests.repo.info import RepoInfo

# Goals, sessions and settings change without moving any mail.
_RESCAN_SECONDS, _GOALS_RESCAN_SECONDS = 10, 2
# While agents run, each scan is followed by a pause of this many times its own length. Every reply
# moves mail, so without the pause the cost would be quadratic in the number of repos.
_PAUSE_PER_SCAN = 10


class Options(Struct, frozen=True, kw_only=True):
    """The options of `wsctl dispatch`."""

    host: str | None = None
    command: Sequence[str] = ()
    watch: bool = False
    jobs: int = 4
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    max_runs: int = 20
    edit: bool = False
    allowed_commands: Sequence[str] = ()
    goals: bool = False
    retry: bool = False
    dry_run: bool = False


class Targets(Struct, frozen=True):
    """The selected repos, by the path of their main checkout."""

    folders: dict[str, str]
    """The checkout in which each repo's agent runs."""
    providers: Providers
    uncommitted_files: Callable[[str], list[str]]
    """Lists the user's uncommitted work in a checkout, or raises `GitError`."""


class Unanswered(Struct, frozen=True):
    """A request that `repo` has not replied to."""

    repo: str
    id: str


class Dispatched(Report):
    """The runs in the order of their start, then the skipped repos."""

    runs: list[Run]
    unanswered: list[Unanswered]
    dry_run: bool
    interrupted: bool = False


class Dispatcher:
    """One invocation. Repos are keyed by the path of their main checkout."""

    def __init__(
        self,
        context: Context,
        targets: Targets,
        agent: Agent,
        options: Options,
        progress: Progress,
    ) -> None:
        self._context = context.with_credentials(ANONYMOUS)
        self._targets, self._folders, self._agent = targets, targets.folders, agent
        self._options, self._progress = options, progress
        self._tree = self._context.without_repo()
        self._remotes = RemoteCache()
        self._repos: dict[str, RepoInfo] = {}
        self._queue, self._guard = WorkQueue(targets.providers), Guard()
        self._obstacle: Obstacle | None = None
        self._tried: dict[str, set[str]] = defaultdict(set)
        self._replied: dict[str, set[str]] = defaultdict(set)
        self._runs: list[Run] = []
        self._active: dict[str, AgentRun] = {}
        self._skipped: dict[str, Run] = {}
        self._abandoned: set[str] = set()
        self._own_changes: dict[str, set[str]] = {}
        self._to_retry = set(targets.folders) if options.retry else set()
        self._findings: dict[Finding, None] = {}

    def run(self) -> Dispatched:
        """Start agents until nothing is left, or until Ctrl-C."""
        is_interrupted = False
        try:
            with open_runner() as runner:
                self._loop(runner)
        except KeyboardInterrupt:
            is_interrupted = True
        finally:
            for key in list(self._active):
                self._finish(key, None)
            self._guard.close()
        unanswered = self._list_unanswered()
        runs, findings = [*self._runs, *self._skipped.values()], list(self._findings)
        return Dispatched(
            runs, unanswered, self._options.dry_run, is_interrupted, findings=findings
        )

    def _loop(self, runner: Runner) -> None:
        options = self._options
        while True:
            started_at, runs_before = time.monotonic(), len(self._runs) - len(self._active)
            changes = self._scan()
            pause_ends = time.monotonic() + _PAUSE_PER_SCAN * (time.monotonic() - started_at)
            self._start_runs(runner)
            while self._active:
                has_ended = self._handle(runner.next_event())
                has_room = len(self._active) < options.jobs
                if has_room and time.monotonic() > pause_ends and changes.is_due():
                    break
                if has_ended:
                    self._start_runs(runner)
            if len(self._runs) > runs_before:  # A run may have made work for another repo.
                continue
            may_start = len(self._runs) < options.max_runs and not self._obstacle
            if not options.watch or options.dry_run or not may_start:
                return
            while not changes.is_due():
                runner.next_event()

    def _handle(self, event: Event | None) -> bool:
        """Return whether the event is the end of a run."""
        if isinstance(event, Ended):
            self._finish(event.key, event)
        elif event:
            active = self._active[event.key]
            with self._reporting_errors(active.run.repo):
                active.handle(event, self._progress)
        return isinstance(event, Ended)

    def _scan(self) -> MailChanges:
        """Read the tree again, and queue every selected repo that has work."""
        options = self._options
        self._tree = tree = self._context.without_repo()
        seconds = _GOALS_RESCAN_SECONDS if options.goals else _RESCAN_SECONDS
        changes = MailChanges((repo.paths for repo in tree.scan.repos), seconds)
        repos, findings = self._selected(tree), list[Finding]()
        self._repos |= {repo.path: repo for repo in repos}
        if options.goals and not options.dry_run:
            findings += goals.exchange_goal_mail(tree, repos)
        ready = goals.ready_goals(tree, repos, findings) if options.goals else {}
        self._findings |= dict.fromkeys(findings)
        has_mail, self._remotes = any(map(may_have_mail, tree.scan.repos)), RemoteCache()
        self._queue.clear()
        # With few runs left, a first try in one repo comes before a second in another.
        started = Counter(run.repo for run in self._runs)
        for repo in sorted(repos, key=lambda repo: started[repo.id]):
            if repo.path in self._active or repo.path in self._abandoned:
                continue
            with self._reporting_errors(repo.id):
                if not options.dry_run:
                    RunHistory(repo.paths).end_stray_agent()
                if has_mail or repo.id in ready:
                    self._enqueue(self._read_mail(repo), ready.get(repo.id, []))
        return changes

    def _read_mail(self, repo: RepoInfo) -> Health:
        """Read a repo's own mail afresh. What others keep for it is read once for each scan."""
        return Health(self._tree.with_repo(repo), self._remotes)

    def _enqueue(self, mail: Health, ready: list[str]) -> None:
        path, work = mail.store.repo.path, self._find_work(mail, ready)
        self._queue.add(path, work)
        if not work.items:
            self._skipped.pop(path, None)

    def _start_runs(self, runner: Runner) -> None:
        while len(self._active) < self._options.jobs:
            taken = self._queue.take()
            if taken is None:
                return
            path, work = taken
            with self._reporting_errors(self._repos[path].id):
                self._start_or_skip(self._repos[path], work, runner)
            if path not in self._active:
                self._queue.release(path)

    def _start_or_skip(self, repo: RepoInfo, work: Work, runner: Runner) -> None:
        earlier = self._skipped.pop(repo.path, None)
        reason = self._reason_to_skip(repo) or self._start(repo, bool(work.goals), runner)
        if reason:
            self._skipped[repo.path] = run = describe_run(repo.id, work, "skipped", reason)
            if run != earlier:
                self._progress.on_run(run)
                if not self._options.dry_run:
                    RunHistory(repo.paths).save_skipped(run, format_timestamp(self._tree.clock()))

    def _find_work(self, mail: Health, ready: list[str]) -> Work:
        repo = mail.store.repo
        tries = self._tries_of(repo)
        work = find_work(mail, tries, self._replied[repo.path])
        for goal in map(goal_item, ready):
            if tries.get(goal.key, Tries()).count < MAX_TRIES:
                work.goals.append(goal)
            else:
                self._findings[gave_up(repo.id, f"the task {goal.id} is not finished")] = None
        return work

    def _tries_of(self, repo: RepoInfo) -> dict[str, Tries]:
        tries = RunHistory(repo.paths).read_tries()
        if repo.path in self._to_retry:
            return {key: Tries(has_failed=each.has_failed) for key, each in tries.items()}
        return tries

    def _reason_to_skip(self, repo: RepoInfo) -> str | None:
        options = self._options
        reason = reason_against(repo)
        if reason:
            return reason
        if is_watched(repo.paths):
            return "a session there is watching"
        if self._obstacle:
            return self._obstacle.cause
        if len(self._runs) >= options.max_runs:
            return f"the limit of {pluralize(options.max_runs, 'run')} is reached (--max-runs)"
        reason = self._uncommitted_work(repo) if options.edit else None
        return reason or ("dry run" if options.dry_run else None)

    def _uncommitted_work(self, repo: RepoInfo) -> str | None:
        try:
            files = self._targets.uncommitted_files(self._folders[repo.path])
        except GitError as error:
            return f"--edit needs git to tell your work from the agent's: {error}"
        if others := [file for file in files if file not in self._own_changes.get(repo.path, ())]:
            return f"it has uncommitted work, such as {one_line(others[0], 100)}"
        return None

    def _start(self, repo: RepoInfo, has_goals: bool, runner: Runner) -> str | None:
        """Start a run under the repo's lock, or return why not."""
        context, history = self._tree.with_repo(repo), RunHistory(repo.paths)
        history.create()
        with ExitStack() as resources:
            try:
                resources.enter_context(locked(history.lock_file, timeout=0))
            except TryAgain:
                return BUSY
            if repo.path in self._to_retry:
                history.save_tries(self._tries_of(repo))
                self._to_retry.remove(repo.path)
            # Another dispatcher may have done the work since it was found.
            mail = self._read_mail(repo)
            ready = goals.ready_goals(context, [repo], []).get(repo.id, []) if has_goals else []
            work = self._find_work(mail, ready)
            if not work.items:
                return None
            folder = self._folders[repo.path]
            try:
                active = AgentRun(mail, folder, work, self._agent, self._guard, resources)
            except Refused as refusal:
                self._abandoned.add(repo.path)
                return refusal.message
            active.resources = resources.pop_all()
        self._active[repo.path] = active
        self._tried[repo.path].update(item.key for item in work.messages)
        self._runs.append(active.run)
        self._progress.on_run(active.run)
        runner.start(active.job)
        return None

    def _finish(self, key: str, ended: Ended | None) -> None:
        active = self._active.pop(key)
        self._queue.release(key)
        with self._reporting_errors(active.run.repo), active.resources:
            mail = self._read_mail(self._repos[key])
            active.finish(ended, mail)
            self._replied[key] |= active.replied
            if not active.has_started or active.obstacle:
                self._abandoned.add(key)
            else:  # Its next try is queued now, so that its consumers go on waiting.
                self._enqueue(mail, [])
        if active.run.status == "running":
            active.run.status, active.run.reason = "failed", "its mail could not be read"
        if active.obstacle and not self._obstacle:
            self._obstacle = active.obstacle
            self._findings[active.obstacle.as_finding()] = None
        if self._options.edit:
            with suppress(GitError):
                self._own_changes[key] = set(self._targets.uncommitted_files(self._folders[key]))
        self._progress.on_run(active.run)

    def _list_unanswered(self) -> list[Unanswered]:
        tree, cache = self._context.without_repo(), RemoteCache()
        unanswered: list[Unanswered] = []
        for repo in self._selected(tree):
            with self._reporting_errors(repo.id):
                mail = Health(tree.with_repo(repo), cache)
                threads = unanswered_requests(mail, self._tries_of(repo), self._tried[repo.path])
                ids = sorted(prompt_id(mail, thread) for thread in threads)
                unanswered += (Unanswered(repo.id, id) for id in ids)
                spent = [] if repo.path in self._to_retry else gave_up_findings(mail)
                self._findings |= dict.fromkeys(mail.store.findings + spent)
        return unanswered

    def _selected(self, tree: Context) -> list[RepoInfo]:
        return [repo for repo in tree.scan.repos if repo.path in self._folders]

    @contextmanager
    def _reporting_errors(self, repo: str) -> Iterator[None]:
        """Turn an error into a finding on one repo, so that the others go on."""
        try:
            yield
        except (WsctlError, OSError) as cause:
            if is_closed_pipe(cause):
                raise
            error = as_wsctl_error(cause)
            self._findings[
                Finding("dispatch-failed", "error", repo, str(error), error.full_hint)
            ] = None
