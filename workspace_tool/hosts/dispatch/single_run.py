"""Run an agent once for one notice, for a caller that decides by itself whether to try again."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.credentials import ANONYMOUS
from workspace_tool.hosts.dispatch.agent_run import (
    BUSY,
    Agent,
    AgentRun,
    Progress,
    describe_run,
    reason_against,
)
from workspace_tool.hosts.dispatch.pending_work import work_on_request
from workspace_tool.messages.transport.health import Health
from workspace_tool.waking.run_files import Run, RunHistory
from wsctl_manifests.base.errors import Refused, TryAgain
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.locks import locked
from wsctl_manifests.base.process_guard import Guard
from wsctl_manifests.base.runner import Ended, open_runner
from wsctl_manifests.repo.info import RepoInfo


class SingleRun(Struct, frozen=True):
    """A run that has ended or was skipped."""

    run: Run
    is_try: bool = False
    """Whether the agent could work. If not, another run in this repo would fare no better."""
    stopped: Finding | None = None
    """Set if the host met a usage limit or could not log in, which holds for every repo."""


def run_for_notice(
    tree: Context,
    repo: RepoInfo,
    folder: str,
    notice: str,
    agent: Agent,
    progress: Progress,
    *,
    instructions: str = "",
    readable: Sequence[str] = (),
) -> SingleRun:
    """Start an agent in `folder`, a checkout of `repo`, for the notice with that id, and wait.

    It runs even if the notice is resolved or has had its tries, if a session watches the repo, and
    if `folder` has uncommitted work. `instructions` ends the prompt, so any text from a repo or a
    log in it must be marked as data. The agent can also read the `readable` folders. On Ctrl-C the
    agent is ended, the run is recorded, and `KeyboardInterrupt` is raised.
    """
    context = tree.with_credentials(ANONYMOUS).with_repo(repo)
    mail, history = Health(context), RunHistory(repo.paths)
    work = work_on_request(mail, notice)
    work.instructions = instructions
    work.senders = list(dict.fromkeys([*work.senders, *readable]))

    def skip(reason: str) -> SingleRun:
        run = describe_run(repo.id, work, "skipped", reason)
        progress.on_run(run)
        return SingleRun(run)

    history.end_stray_agent()
    reason = reason_against(repo)
    if reason:
        return skip(reason)
    history.create()
    with closing(Guard()) as guard, ExitStack() as resources:
        try:
            resources.enter_context(locked(history.lock_file, timeout=0))
            active = AgentRun(mail, folder, work, agent, guard, resources)
        except TryAgain:
            return skip(BUSY)
        except Refused as refusal:
            return skip(refusal.message)
        _run_to_end(active, context, progress)
    stopped = active.obstacle.as_finding() if active.obstacle else None
    return SingleRun(active.run, active.has_started and not stopped, stopped)


def _run_to_end(active: AgentRun, context: Context, progress: Progress) -> None:
    ended = None
    try:
        with open_runner() as runner:
            progress.on_run(active.run)
            runner.start(active.job)
            while ended is None:
                event = runner.next_event()
                if isinstance(event, Ended):
                    ended = event
                elif event:
                    active.handle(event, progress)
    finally:
        active.finish(ended, Health(context))
    progress.on_run(active.run)
