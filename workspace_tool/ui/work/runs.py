"""The dispatch runs, and whether what each one left undone is still to be done."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.hosts.dispatch.agent_run import reason_against
from workspace_tool.messages.dispatch_history import needs_agent, recent_runs
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.health import Health
from workspace_tool.ui.page.actions import Action, dispatch_action
from workspace_tool.waking.run_files import Run
from workspace_tool.waking.watchers import is_watched
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.repo.info import RepoInfo


class ShownRun(Struct):
    """A dispatch run. It `needs_attention` until a later run or a reply has made up for it."""

    run: Run
    needs_attention: bool = False
    action: Action | None = None


def read_runs(tree: Context, free_goals: Collection[str]) -> list[ShownRun]:
    """Return the latest runs, newest first. `free_goals` are the ids of those that nobody has."""
    shown, mail = [], dict[str, Health]()
    tried_later: set[tuple[str, str]] = set()
    for run in recent_runs(tree):
        item = ShownRun(structs.replace(run, log=run.log and tree.scan.relative(run.log)))
        shown.append(item)
        messages = [id for id in run.messages if (run.repo, id) not in tried_later]
        goals = [id for id in run.goals if (run.repo, id) not in tried_later and id in free_goals]
        tried_later.update((run.repo, id) for id in (*run.messages, *run.goals))
        repo = _repo_of(tree, run)
        if run.status in ("answered", "running") or repo is None or not (messages or goals):
            continue
        if repo.path not in mail:
            mail[repo.path] = Health(tree.with_repo(repo))
        health = mail[repo.path]
        threads = list(_open_requests(health, messages))
        if goals or any(needs_agent(health, thread, was_tried=True) for thread in threads):
            item.needs_attention = not is_watched(repo.paths)
        if item.needs_attention and not reason_against(repo):
            options = ["--retry", "--goals"] if goals else ["--retry"]
            item.action = dispatch_action(tree, "Start an agent again", repo.id, *options)
        # Neither dispatch nor a session takes up a notice of `change fix`. Changes has its command.
        item.needs_attention |= any(r and r.quiet for r in map(health.threads.request, threads))
    return shown


def _repo_of(tree: Context, run: Run) -> RepoInfo | None:
    named = tree.scan.by_name(run.repo)
    return next((r for r in named if Path(run.log or "").is_relative_to(r.paths.local)), None)


def _open_requests(mail: Health, ids: list[str]) -> Iterator[Thread]:
    for id in ids:
        with suppress(WsctlError):  # It has been purged.
            thread = mail.ids.find(id, prefer=lambda thread: thread.side == "answerer").thread
            if thread.side == "answerer" and thread.is_open:
                yield thread
