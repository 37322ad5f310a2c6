"""One run of one repo's agent, from counting its try to judging it by the mail."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

from msgspec import Struct

from workspace_tool.core import credentials
from workspace_tool.core.context import ROOT_VARIABLE, Context
from workspace_tool.core.known_hosts import CHAT_VARIABLES
from workspace_tool.core.timestamps import format_timestamp
from workspace_tool.hosts.dispatch.goals import has_advanced
from workspace_tool.hosts.dispatch.pending_work import Work, prompt_id
from workspace_tool.hosts.dispatch.prompt import build_prompt
from workspace_tool.hosts.headless import Access, Headless
from workspace_tool.hosts.output import Obstacle, OutputReader
from workspace_tool.hosts.registry import choose_host
from workspace_tool.messages.dispatch_history import count_answers
from workspace_tool.messages.reply import UNATTENDED_VARIABLE
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.health import Health
from workspace_tool.team.agents.run import leave_after_command
from workspace_tool.team.agents.sessions import join
from workspace_tool.waking.run_files import INTERRUPTED, Run, RunHistory, Status, Tries
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.git import clean_environment
from wsctl_manifests.base.process_guard import Guard
from wsctl_manifests.base.processes import identify
from wsctl_manifests.base.runner import Ended, Job, Output, Started
from wsctl_manifests.base.text import one_line
from wsctl_manifests.repo.info import RepoInfo

BUSY = "another dispatcher's agent is running there"
DEFAULT_TIMEOUT_SECONDS = 900
MAX_LOG_BYTES = 8 * 2**20
MAX_SHOWN_LINES = 2000
# The agent must not act as the person or the session that started dispatch.
_CALLER_VARIABLES = (
    credentials.TOKEN_VARIABLE,
    credentials.OPERATOR_VARIABLE,
    *CHAT_VARIABLES,
    "TMUX_PANE",
)


class Agent(Struct, frozen=True):
    """What to start in each repo, and what it may do."""

    host: Headless
    edit: bool
    commands: Sequence[str]
    timeout: float


class Progress(Struct, frozen=True):
    """Callbacks for a run that starts, ends or is skipped, and for lines of a repo's output."""

    on_run: Callable[[Run], None]
    on_output: Callable[[str, list[str]], None]


def choose_agent(
    context: Context,
    host: str | None,
    command: Sequence[str] = (),
    *,
    edit: bool = False,
    allowed_commands: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
) -> Agent:
    """Check the user's options, and return the host or the command that they name."""
    headless = choose_host(host, command, context.cwd)
    if context.env.get(UNATTENDED_VARIABLE):
        message = "An agent that dispatch started cannot dispatch others."
        raise Refused("dispatch-nested", message, "Send a request. The dispatcher picks it up.")
    if not 0 < timeout < 10**6:
        raise BadInput("usage", f"--timeout is {timeout:g}.", "Pass 1 to 999,999 seconds.")
    for allowed in allowed_commands:
        if not allowed.strip() or not allowed.isprintable() or set(allowed) & set("*?"):
            message = f"--allow-command '{one_line(allowed)}' is not one exact command."
            raise BadInput("usage", message, "Use one line, without the wildcards * and ?.")
    return Agent(headless, edit, allowed_commands, timeout)


def reason_against(repo: RepoInfo) -> str | None:
    """Return why no agent may be started in a repo now, whoever asks."""
    if repo.is_broken:
        return "its manifest or config has an error; see `wsctl audit`"
    if not repo.config.allows_dispatch:
        return "its config sets requests.dispatch to false"
    return BUSY if RunHistory(repo.paths).is_running() else None


class AgentRun:
    """A run whose `job` is ready to start. `resources` holds the repo's lock until it ends."""

    def __init__(
        self,
        mail: Health,
        folder: str,
        work: Work,
        agent: Agent,
        guard: Guard,
        resources: ExitStack,
    ) -> None:
        self._context = context = mail.store.context
        self._work, self._agent, self.resources = work, agent, resources
        self._guard, self._output = guard, OutputReader(agent.host.events)
        self._history = RunHistory(context.repo.paths)
        self._answers = {uid: count_answers(t) for uid, t in mail.threads.by_uid.items()}
        self._shown_lines, self._last_line = 0, ""
        self.has_started = True
        self.obstacle: Obstacle | None = None
        """Once the run has ended, what kept the host from working."""
        self.replied: set[str] = set()
        """Once the run has ended, the uids of the requests that it replied to or closed."""
        self.job = self._prepare(folder)
        self.run = describe_run(context.repo.id, work, "running")
        self.run.started_at = format_timestamp(context.clock())
        self._log = resources.enter_context(self._history.open_next_log())
        self.run.log = self._log.name
        self._history.save(self.run, identify(os.getpid()))
        # The try is counted first, so that a killed dispatcher cannot exceed the bound.
        self._tries_before = self._history.read_tries()
        self._tries = dict(self._tries_before)
        for item in work.items:
            before = self._tries.get(item.key, Tries())
            self._tries[item.key] = Tries(before.count + 1, waits_for=list(before.waits_for))
        self._history.save_tries(self._tries)

    def handle(self, event: Started | Output, progress: Progress) -> None:
        """Take note of what the running job reports."""
        if isinstance(event, Started):
            self._track(event.pid)
        else:
            progress.on_output(self.run.repo, self._log_lines(event.lines))

    def finish(self, ended: Ended | None, mail: Health) -> None:
        """Judge the run by the mail as it is now. `ended` is None if dispatch was interrupted."""
        run, untrusted = self.run, self._agent.host.untrusted_exit_code
        run.ended_at = format_timestamp(self._context.clock())
        if ended and ended.exit_code in (None, untrusted):  # Nothing was spent, so it is no try.
            self.has_started, self._tries = False, self._tries_before
            run.status, run.reason = "failed", ended.failure
            if ended.exit_code is not None:
                run.status = "skipped"
                run.reason = "the host does not trust this folder; start it there once and trust it"
        else:
            self.obstacle = self._output.obstacle
            if ended and ended.exit_code == self._agent.host.login_exit_code:
                self.obstacle = Obstacle("login", self._last_line)
            run.status, run.reason = self._judge(ended, mail)
        with suppress(OSError):
            self._log.write(
                f"wsctl: {': '.join(filter(None, (run.status, run.reason)))}\n".encode()
            )
        self._history.save_tries(self._tries)
        self._history.save(run, None)

    def _track(self, pid: int) -> None:
        """Record the agent's process, so that it can be ended if the dispatcher is killed."""
        process = identify(pid)
        if process:
            self._guard.add(process)
            self._history.save(self.run, process, self._guard.marker)

    def _log_lines(self, lines: list[str]) -> list[str]:
        """Add output to the log, and return the lines to show."""
        room = MAX_LOG_BYTES - self._log.tell()
        if room > 0:
            data = "".join(f"{line}\n" for line in lines).encode()
            if len(data) >= room:
                data = data[:room] + b"\nwsctl: the log is full\n"
            with suppress(OSError):  # A full disk must not end a run that has been paid for.
                self._log.write(data)
        shown = [text for line in lines for text in self._output.read(line) if text.strip()]
        self._last_line = shown[-1] if shown else self._last_line
        room, self._shown_lines = (
            MAX_SHOWN_LINES - self._shown_lines,
            self._shown_lines + len(shown),
        )
        if 0 <= room < len(shown):
            return [*shown[:room], "wsctl: the rest is only in the log"]
        return shown if room > 0 else []

    def _prepare(self, folder: str) -> Job:
        context, agent, work = self._context, self._agent, self._work
        env = {
            k: v for k, v in clean_environment(context.env).items() if k not in _CALLER_VARIABLES
        }
        env[UNATTENDED_VARIABLE] = "edit" if agent.edit else "answer"
        env["WSCTL_MESSAGES"] = " ".join(item.id for item in work.messages)
        if context.is_root_given or ROOT_VARIABLE in env:
            env[ROOT_VARIABLE] = context.root
        if work.goals:
            env[credentials.TOKEN_VARIABLE] = self._join()
        scratch = self.resources.enter_context(tempfile.TemporaryDirectory(prefix="wsctl-"))
        launch = agent.host.launch(
            Access(folder, agent.edit, agent.commands, work.senders, bool(work.goals), env, scratch)
        )
        prompt = build_prompt(work, edit=agent.edit, commands=agent.commands).encode()
        env.update(launch.env)
        env.update(self._guard.start())
        key = context.repo.path
        return Job(key, launch.command, folder, env, prompt, agent.timeout, ends_daemons=True)

    def _join(self) -> str:
        joined = join(self._context, process=identify(os.getpid()))
        self.resources.callback(leave_after_command, self._context, joined)
        if not joined.policy["enabled"]:
            message = f"The agent {joined.agent} is disabled."
            hint = f"`wsctl agents policy {joined.agent}` says why."
            raise Refused("agent-disabled", message, hint)
        return joined.token

    def _judge(self, ended: Ended | None, mail: Health) -> tuple[Status, str | None]:
        """Compare the mail and the goals with what they were, and update the tries."""
        work = self._work
        asked = [t for t in mail.threads.on_side("asker") if t.uid not in self._answers]
        self._update_tries(asked, has_failed=ended is None or ended.failure is not None)
        self.replied = self._find_replied(mail)
        problems = self._missing_replies()
        if any(has_advanced(mail.store.context, goal.id) for goal in work.goals):
            for goal in work.goals:
                del self._tries[goal.key]
        elif work.goals:
            problems.append("it finished no task")
        if not problems:
            return "answered", None
        if self.obstacle:
            return "failed", self.obstacle.describe()
        if ended is None:
            return "failed", INTERRUPTED
        if ended.timed_out:
            return "timed-out", ended.failure
        if ended.failure:
            return "failed", ": ".join(
                filter(None, (ended.failure, one_line(self._last_line, 200)))
            )
        if asked:
            return "unanswered", f"it waits for {', '.join(prompt_id(mail, t) for t in asked)}"
        return "unanswered", "; ".join(problems)

    def _update_tries(self, asked: list[Thread], *, has_failed: bool) -> None:
        for item in self._work.items:
            tries = self._tries[item.key]
            tries.has_failed = has_failed or self.obstacle is not None
            tries.waits_for += [thread.uid for thread in asked]
            if self.obstacle:  # The host could not work, so this was no try.
                tries.count -= 1

    def _find_replied(self, mail: Health) -> set[str]:
        replied = set()
        for uid in self._work.owed:
            thread = mail.threads.by_uid.get(uid)
            if not thread or not thread.is_open or count_answers(thread) > self._answers[uid]:
                replied.add(uid)
        return replied

    def _missing_replies(self) -> list[str]:
        work = self._work
        requests = [item.key for item in work.messages if item.key in work.owed]
        missing = [work.owed[uid] for uid in requests if uid not in self.replied]
        problems = [f"no reply to {', '.join(missing)}"] if missing else []
        if work.messages and not requests and not self.replied:
            problems.append("it replied to no request")
        return problems


def describe_run(repo: str, work: Work, status: Status, reason: str | None = None) -> Run:
    """Return the result for a repo's work."""
    messages, goals = [item.id for item in work.messages], [item.id for item in work.goals]
    return Run(repo=repo, messages=messages, goals=goals, status=status, reason=reason)
