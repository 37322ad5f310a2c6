"""Read the history of dispatch runs: the latest runs, and what dispatch has given up on."""

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.packages import NOTICE_KIND
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.health import Health
from workspace_tool.waking.run_files import KEPT_RUNS, Run, RunHistory, Tries
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl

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


def is_notice(mail: Health, thread: Thread) -> bool:
    """Return whether a thread's request is a change notice."""
    request = mail.threads.request(thread)
    return request is not None and request.kind == NOTICE_KIND


def needs_agent(mail: Health, thread: Thread, *, was_tried: bool) -> bool:
    """Return whether a request to this repo is work for dispatch, however many tries it has had.

    An ordinary request is left to whoever has read it. A notice holds up its sender's release, so
    it is work until it is resolved, imported or archived. `change fix` sees to a quiet one itself.
    """
    request = mail.threads.request(thread) if thread.is_open else None
    if not thread.is_open or (request and request.quiet):
        return False
    if is_notice(mail, thread):
        return thread.state != "actioned" and thread.record is None
    return (thread.state == "unread" or was_tried) and not count_answers(thread)


def awaited_threads(mail: Health, tries: Tries) -> list[Thread]:
    """Return the requests that earlier runs sent, and that are still open."""
    return [t for uid in tries.waits_for if (t := mail.threads.by_uid.get(uid)) and t.is_open]


def gave_up_findings(mail: Health) -> list[Finding]:
    """Return a finding for each request that has used up its tries, and still needs an agent."""
    repo = mail.store.repo
    history = RunHistory(repo.paths)
    spent = [
        thread
        for uid, tries in history.read_tries().items()
        if tries.count >= MAX_TRIES and not awaited_threads(mail, tries)
        if (thread := mail.threads.by_uid.get(uid)) and needs_agent(mail, thread, was_tried=True)
    ]
    if not spent or history.is_running():
        return []
    findings = []
    for thread in spent:
        problem = "is not resolved" if count_answers(thread) else "has no reply"
        findings.append(gave_up(repo.id, f"{mail.ids.of_thread(thread)} {problem}"))
    return findings


def gave_up(repo: str, problem: str) -> Finding:
    """Return the finding that dispatch starts no more runs for something."""
    retry = wsctl("dispatch --only", repo, "--retry", "--host", "HOST", complete=False)
    hint = Hint("To try again, run ", retry, ".")
    return Finding("dispatch-gave-up", "warning", repo, f"{problem} after {MAX_TRIES} runs", hint)
