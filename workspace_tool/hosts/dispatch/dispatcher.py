"""Start agents until no selected repo has work that may be tried."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from msgspec import Struct

from workspace_tool.change.diff import uncommitted_files
from workspace_tool.change.selectors import Selectors, select_repos_to_run_in
from workspace_tool.core.context import Context
from workspace_tool.core.credentials import ANONYMOUS
from workspace_tool.core.stdout import is_closed_pipe
from workspace_tool.hosts.dispatch import goals
from workspace_tool.hosts.dispatch.agent_run import Agent, AgentRun, describe_run
from workspace_tool.hosts.dispatch.hosts import choose_host
from workspace_tool.hosts.dispatch.mail_changes import MailChanges
from workspace_tool.hosts.dispatch.work import (
    Work,
    find_work,
    goal_item,
    prompt_id,
    unanswered_requests,
)
from workspace_tool.messages.dispatch_history import MAX_TRIES, gave_up, gave_up_findings
from workspace_tool.messages.reply import UNATTENDED_VARIABLE
from workspace_tool.messages.storage.journal.files import may_have_mail
from workspace_tool.messages.transport.health import Health
from workspace_tool.messages.transport.remote import RemoteCache
from workspace_tool.waking.run_files import Run, RunHistory, Tries
from workspace_tool.waking.watchers import is_watched
from wsctl_manifests.base.errors import BadInput, Refused, TryAgain, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.git import GitError
from wsctl_manifests.base.locks import locked
from wsctl_manifests.base.runner import Ended, Event, Output, Runner, Started, open_runner
from wsctl_manifests.base.text import one_line, pluralize
from wsctl_manifests.repo.info import RepoInfo

_BUSY = "another dispatcher's agent is running there"
# Goals, sessions and settings change without moving any mail.
_RESCAN_SECONDS, _GOALS_RESCAN_SECONDS = 10, 2


class Options(Struct, frozen=True, kw_only=True):
    """The options of `wsctl dispatch`."""

    host: str | None = None
    command: Sequence[str] = ()
    watch: bool = False
    jobs: int = 4
    timeout: float = 900
    max_runs: int = 20
    edit: bool = False
    allowed_commands: Sequence[str] = ()
    goals: bool = False
    retry: bool = False
    dry_run: bool = False


class Progress(Struct, frozen=True):
    """Callbacks for a run that starts, ends or is skipped, and for lines of a repo's output."""

    on_run: Callable[[Run], None]
    on_output: Callable[[str, list[str]], None]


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


def dispatch(
    context: Context, selectors: Selectors, options: Options, progress: Progress
) -> Dispatched:
    """Run an agent in each selected repo that has mail to answer, until nothing is left."""
    host = choose_host(options.host, options.command, context.cwd)
    _validate(context, options)
    selected = select_repos_to_run_in(context, selectors)
    nodes = selected.graph.nodes
    folders = {nodes[k]["info"].path: f for k, f in selected.folders.items()}
    agent = Agent(host, options.edit, options.allowed_commands, options.timeout)
    dispatcher = _Dispatcher(context, folders, agent, options, progress)
    result = dispatcher.run()
    for key, reason in selected.skipped.items():
        result.runs.append(Run(repo=key, messages=[], status="skipped", reason=reason))
        progress.on_run(result.runs[-1])
    result.findings = list(dict.fromkeys(selected.findings + result.findings))
    return result


def _validate(context: Context, options: Options) -> None:
    if context.env.get(UNATTENDED_VARIABLE):
        message = "An agent that dispatch started cannot dispatch others."
        raise Refused("dispatch-nested", message, "Send a request. The dispatcher picks it up.")
    if not 0 < options.timeout < 10**6:
        raise BadInput("usage", f"--timeout is {options.timeout:g}.", "Pass 1 to 999,999 seconds.")
    for command in options.allowed_commands:
        if not command.strip() or not command.isprintable() or set(command) & set("*?"):
            message = f"--allow-command '{one_line(command)}' is not one exact command."
            raise BadInput("usage", message, "Use one line, without the wildcards * and ?.")


class _Dispatcher:
    """One invocation. Repos are keyed by the path of their main checkout."""

    def __init__(
        self,
        context: Context,
        folders: dict[str, str],
        agent: Agent,
        options: Options,
        progress: Progress,
    ) -> None:
        self._context = context.with_credentials(ANONYMOUS)
        self._folders, self._agent = folders, agent
        self._options, self._progress = options, progress
        self._runs: list[Run] = []
        self._active: dict[str, AgentRun] = {}
        self._skipped: dict[str, Run] = {}
        self._abandoned: set[str] = set()
        self._own_changes: dict[str, set[str]] = {}
        self._to_retry = set(folders) if options.retry else set()
        self._findings: dict[Finding, None] = {}

    def run(self) -> Dispatched:
        is_interrupted = False
        try:
            with open_runner() as runner:
                self._loop(runner)
        except KeyboardInterrupt:
            is_interrupted = True
        finally:
            for key in list(self._active):
                self._finish(key, None)
        unanswered = self._list_unanswered()
        runs, findings = [*self._runs, *self._skipped.values()], list(self._findings)
        return Dispatched(
            runs, unanswered, self._options.dry_run, is_interrupted, findings=findings
        )

    def _loop(self, runner: Runner) -> None:
        options = self._options
        while True:
            tree = self._context.without_repo()
            seconds = _GOALS_RESCAN_SECONDS if options.goals else _RESCAN_SECONDS
            changes = MailChanges((repo.paths for repo in tree.scan.repos), seconds)
            self._start_runs(tree, runner)
            may_wait = options.watch and not options.dry_run and len(self._runs) < options.max_runs
            if not self._active and not may_wait:
                return
            while not self._handle(runner.next_event()) and not changes.is_due():
                pass

    def _handle(self, event: Event | None) -> bool:
        """Return whether the event is the end of a run."""
        if isinstance(event, Started):
            with self._reporting_errors(self._active[event.key].run.repo):
                self._active[event.key].track(event.pid)
        elif isinstance(event, Output):
            active = self._active[event.key]
            self._progress.on_output(active.run.repo, active.log(event.lines))
        elif isinstance(event, Ended):
            self._finish(event.key, event)
        return isinstance(event, Ended)

    def _start_runs(self, tree: Context, runner: Runner) -> None:
        repos, findings = self._selected(tree), list[Finding]()
        if self._options.goals and not self._options.dry_run:
            findings += goals.exchange_goal_mail(tree, repos)
        ready = goals.ready_goals(tree, repos, findings) if self._options.goals else {}
        self._findings |= dict.fromkeys(findings)
        has_mail, cache = any(map(may_have_mail, tree.scan.repos)), RemoteCache()
        # With few runs left, a first try in one repo comes before a second in another.
        started = [run.repo for run in self._runs]
        for repo in sorted(repos, key=lambda repo: started.count(repo.id)):
            if len(self._active) >= self._options.jobs:
                return
            is_free = repo.path not in self._active and repo.path not in self._abandoned
            if is_free and (has_mail or repo.id in ready):
                with self._reporting_errors(repo.id):
                    mail = Health(tree.with_repo(repo), cache)
                    self._consider(mail, ready.get(repo.id, []), runner)

    def _consider(self, mail: Health, ready: list[str], runner: Runner) -> None:
        repo = mail.store.repo
        work, earlier = self._find_work(mail, ready), self._skipped.pop(repo.path, None)
        if not work.items:
            return
        if reason := self._reason_to_skip(repo) or self._start(mail.store.context, ready, runner):
            self._skipped[repo.path] = run = describe_run(repo.id, work, "skipped", reason)
            if run != earlier:
                self._progress.on_run(run)

    def _find_work(self, mail: Health, ready: list[str]) -> Work:
        repo = mail.store.repo
        tries = self._tries_of(repo)
        work = find_work(mail, tries)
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
        if repo.is_broken:
            return "its manifest or config has an error; see `wsctl audit`"
        if not repo.config.allows_dispatch:
            return "its config sets requests.dispatch to false"
        if is_watched(repo.paths):
            return "a session there is watching"
        if RunHistory(repo.paths).is_running():
            return _BUSY
        if len(self._runs) >= options.max_runs:
            return f"the limit of {pluralize(options.max_runs, 'run')} is reached (--max-runs)"
        if options.edit and (reason := self._uncommitted_work(repo)):
            return reason
        return "dry run" if options.dry_run else None

    def _uncommitted_work(self, repo: RepoInfo) -> str | None:
        try:
            files = uncommitted_files(self._folders[repo.path])
        except GitError as error:
            return f"--edit needs git to tell your work from the agent's: {error}"
        if others := [file for file in files if file not in self._own_changes.get(repo.path, ())]:
            return f"it has uncommitted work, such as {one_line(others[0], 100)}"
        return None

    def _start(self, context: Context, ready: list[str], runner: Runner) -> str | None:
        """Start a run under the repo's lock, or return why not."""
        repo, history = context.repo, RunHistory(context.repo.paths)
        history.create()
        with ExitStack() as resources:
            try:
                resources.enter_context(locked(history.lock_file, timeout=0))
            except TryAgain:
                return _BUSY
            if repo.path in self._to_retry:
                history.save_tries(self._tries_of(repo))
                self._to_retry.remove(repo.path)
            # Another dispatcher may have done the work since it was found.
            mail = Health(context)
            if ready:
                ready = goals.ready_goals(context, [repo], []).get(repo.id, [])
            if not (work := self._find_work(mail, ready)).items:
                return None
            try:
                active = AgentRun(mail, self._folders[repo.path], work, self._agent, resources)
            except Refused as refusal:
                self._abandoned.add(repo.path)
                return refusal.message
            active.resources = resources.pop_all()
        self._active[repo.path] = active
        self._runs.append(active.run)
        self._progress.on_run(active.run)
        runner.start(active.job)
        return None

    def _finish(self, key: str, ended: Ended | None) -> None:
        active = self._active.pop(key)
        with self._reporting_errors(active.run.repo), active.resources:
            active.finish(ended)
        if active.run.status == "running":
            active.run.status, active.run.reason = "failed", "its mail could not be read"
        if not active.has_started:
            self._abandoned.add(key)
        if self._options.edit:
            with suppress(GitError):
                self._own_changes[key] = set(uncommitted_files(self._folders[key]))
        self._progress.on_run(active.run)

    def _list_unanswered(self) -> list[Unanswered]:
        tree, cache = self._context.without_repo(), RemoteCache()
        unanswered: list[Unanswered] = []
        for repo in self._selected(tree):
            with self._reporting_errors(repo.id):
                mail = Health(tree.with_repo(repo), cache)
                threads = unanswered_requests(mail, self._tries_of(repo))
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
            self._findings[Finding("dispatch-failed", "error", repo, str(error), error.hint)] = None
