"""Read the history of dispatch runs: the latest runs, and what dispatch has given up on."""

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.health import Health
from workspace_tool.waking.run_files import KEPT_RUNS, Run, RunHistory, Tries
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.shell import quote

MAX_TRIES = 2


def recent_runs(context: Context, limit: int = KEPT_RUNS) -> list[Run]:
    """List the tree's dispatch runs: the running ones, then the newest. This writes nothing."""
    tree = context if context.checkout is None else context.without_repo()
    runs = [run for repo in tree.scan.repos for run in RunHistory(repo.paths).runs(limit)]
    runs.sort(key=lambda run: (run.status == "running", run.started_at or ""), reverse=True)
    return runs[:limit]


def count_answers(thread: Thread) -> int:
    """Count the replies to a request that its recipient has written."""
    return sum(file.kind == "answer" for file in thread.replies)


def awaited_threads(mail: Health, tries: Tries) -> list[Thread]:
    """Return the requests that earlier runs sent, and that are still open."""
    return [t for uid in tries.waits_for if (t := mail.threads.by_uid.get(uid)) and t.is_open]


def gave_up_findings(mail: Health) -> list[Finding]:
    """Return a finding for each request that has used up its tries, and has no reply."""
    repo = mail.store.repo
    history = RunHistory(repo.paths)
    spent = [
        thread
        for uid, tries in history.read_tries().items()
        if tries.count >= MAX_TRIES and not awaited_threads(mail, tries)
        if (thread := mail.threads.by_uid.get(uid)) and thread.is_open and not count_answers(thread)
    ]
    if not spent or history.is_running():
        return []
    return [gave_up(repo.id, f"{mail.ids.of_thread(thread)} has no reply") for thread in spent]


def gave_up(repo: str, problem: str) -> Finding:
    """Return the finding that dispatch starts no more runs for something."""
    hint = f"To try again, add `--only {quote(repo)} --retry` to `wsctl dispatch`."
    return Finding("dispatch-gave-up", "info", repo, f"{problem} after {MAX_TRIES} runs", hint)
