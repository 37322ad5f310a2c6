"""`messages sync`: roll everything forward from the packages. It is safe to repeat or to kill."""

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.records import record_replies
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.collect import collect, repos_to_poll
from workspace_tool.messages.transport.delivery import (
    deliver_reply,
    failure_as_warning,
    process_outbox,
)
from workspace_tool.messages.transport.receipts import drop_duplicates, issue_receipts, mark
from workspace_tool.messages.transport.recovery import absorb_worktrees, requeue_lost
from workspace_tool.messages.transport.remote import RemoteRepos
from wsctl_manifests.base.findings import Report

_COUNTS = ("delivered", "parked", "collected", "recorded", "pruned")


class Synced(Report):
    """How many packages were moved on, and how many are still `held`."""

    repos: int = 1
    delivered: int = 0
    parked: int = 0
    held: int = 0
    collected: int = 0
    recorded: int = 0
    pruned: int = 0


def sync(context: Context) -> Synced:
    """Retry what is held, collect what waits, record the answers, and prune."""
    desk = MailStore(context)
    with desk.locked():
        result = sync_store(desk)
    result.findings = desk.findings
    return result


def sync_all(context: Context) -> Synced:
    """Sync each repo in turn, until what one parks or collects has reached the others."""
    tree = context.without_repo()
    total = Synced(repos=len(tree.scan.repos))
    for _ in range(3):
        results = [_sync_one(tree.acting_as(repo)) for repo in tree.scan.repos]
        moved = {name: sum(getattr(result, name) for result in results) for name in _COUNTS}
        for name, count in moved.items():
            setattr(total, name, getattr(total, name) + count)
        total.held = sum(result.held for result in results)
        total.findings = [finding for result in results for finding in result.findings]
        if not any(moved.values()):
            break
    return total


def sync_first(desk: MailStore) -> None:
    """Sync before reading. If that fails it is a finding, and what is here can still be read."""
    with failure_as_warning(desk, "sync-failed", "mail may be out of date"), desk.locked():
        sync_store(desk)


def sync_store(desk: MailStore) -> Synced:
    """Sync, with the lock held."""
    neighbours, result = RemoteRepos(desk), Synced()
    absorb_worktrees(desk)
    result.pruned = drop_duplicates(desk)
    result.collected = collect(desk, neighbours)
    requeue_lost(desk, neighbours)
    for outcome in process_outbox(desk, neighbours, _worth_retrying(desk, neighbours)).values():
        if outcome != "local":
            setattr(result, outcome, getattr(result, outcome) + 1)
    replies = (slot for thread in desk.threads.by_uid.values() for slot in thread.replies)
    result.recorded = record_replies(desk, replies)
    _restore_marks(desk)
    issue_receipts(desk, desk.folders.inbox.values())
    result.pruned += _prune_mailboxes(desk, neighbours)
    neighbours.remember(repos_to_poll(desk.threads, neighbours), written_to=[], replace=True)
    return result


def _sync_one(context: Context) -> Synced:
    desk, result = MailStore(context), Synced()
    # A repo that has never agreed to mail is left without an inbox.
    if desk.repo.paths.has_inbox() or desk.folders.box("outbox"):
        with failure_as_warning(desk, "sync-failed", "it could not be synced"), desk.locked():
            result = sync_store(desk)
    result.findings = desk.findings
    return result


def _worth_retrying(desk: MailStore, neighbours: RemoteRepos) -> list[MailFile]:
    """The outbox, but for withdrawn requests that are on record and still have no way out."""
    moot = (
        thread
        for thread in desk.threads.by_uid.values()
        if thread.withdrawn_before_delivery and thread.head
    )
    stuck = {t.uid for t in moot if neighbours.router.route(desk.repo, t.peer).status != "ok"}
    return [slot for slot in desk.folders.box("outbox") if slot.thread not in stuck]


def _restore_marks(desk: MailStore) -> None:
    """An imported request that was delivered again after `git clean` is not new."""
    imported = (thread for thread in desk.threads.on_side("answerer") if thread.head)
    again = [t.request for t in imported if t.request and t.state == "unread" and not t.receipts]
    if ours := [slot for slot in again if not slot.is_third_party]:
        mark(desk, ours, "actioned")


def _prune_mailboxes(desk: MailStore, neighbours: RemoteRepos) -> int:
    """Drop what has been collected, or what can now be delivered."""
    parked = [slot for slot in desk.folders.box("mailboxes") if desk.owns(slot)]
    done = [slot for slot in parked if _has_arrived(desk, neighbours, slot)]
    for slot in done:
        desk.discard(slot)
    return len(done)


def _has_arrived(desk: MailStore, neighbours: RemoteRepos, slot: MailFile) -> bool:
    others = neighbours.with_thread(slot.peer, slot.thread)
    if slot.kind == "receipt":
        return any(slot.name in other.receipts for other in others)
    if any(other.has_received(slot.uid) for other in others):
        return True
    package = desk.folders.read(slot) if others else None
    return package is not None and deliver_reply(desk, neighbours, slot, package)
