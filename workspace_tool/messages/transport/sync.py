"""`messages sync`: bring everything up to date with the packages. It is safe to repeat or kill."""

from collections.abc import Iterator
from contextlib import contextmanager

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.records import record_replies
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.collect import collect, preview_sync, repos_to_poll
from workspace_tool.messages.transport.delivery import Courier
from workspace_tool.messages.transport.journal_health import journal_findings
from workspace_tool.messages.transport.losses import Recovery
from workspace_tool.messages.transport.moved_mail import absorb_moved_mail
from workspace_tool.messages.transport.outbox import (
    expand_groups,
    failure_as_warning,
    process_outbox,
)
from workspace_tool.messages.transport.receipts import drop_duplicates, issue_receipts, mark
from workspace_tool.messages.transport.remote import RemoteCache, RemoteRepos
from workspace_tool.messages.transport.worktree_mail import absorb_worktrees
from wsctl_manifests.base.findings import Report

_COUNTS = ("delivered", "parked", "collected", "recorded", "pruned")
_MAX_ROUNDS = 3


class Synced(Report):
    """How many packages were moved, and how many are still `held`."""

    repos: int = 1
    delivered: int = 0
    parked: int = 0
    held: int = 0
    collected: int = 0
    recorded: int = 0
    pruned: int = 0


def sync(context: Context) -> Synced:
    """Retry held mail, collect pending mail, record the replies, and prune."""
    store = MailStore(context, "add")
    with store.locked():
        result = sync_store(store)
    result.findings = list(dict.fromkeys(store.findings + journal_findings(store)))
    return result


def sync_all(context: Context) -> Synced:
    """Sync each repo in turn, until what one parks or collects has reached the others."""
    tree = context.without_repo()
    total = Synced(repos=len(tree.scan.repos))
    for _ in range(_MAX_ROUNDS):
        cache = RemoteCache()
        results = [_sync_one(tree.with_repo(repo), cache) for repo in tree.scan.repos]
        moved = {name: sum(getattr(result, name) for result in results) for name in _COUNTS}
        for name, count in moved.items():
            setattr(total, name, getattr(total, name) + count)
        total.held = sum(result.held for result in results)
        total.findings = [finding for result in results for finding in result.findings]
        if not any(moved.values()):
            break
    return total


def sync_first(store: MailStore) -> None:
    """Sync before reading. If that fails it is a finding, and what is here can still be read."""
    with failure_as_warning(store, "sync-failed", "mail may be out of date"), store.locked():
        sync_store(store)
        return
    store.include_journal(store.locations)


@contextmanager
def ready_to_write(store: MailStore, *, dry_run: bool) -> Iterator[None]:
    """Sync and hold the lock. For a dry run, only see what a sync would bring."""
    if dry_run:
        preview_sync(store, RemoteRepos(store))
        store.requests_file.require_valid()
        yield
        return
    sync_first(store)
    with store.locked():
        store.requests_file.require_valid()
        yield


def sync_store(store: MailStore, cache: RemoteCache | None = None) -> Synced:
    """Sync, with the lock held."""
    remotes, result = RemoteRepos(store, cache), Synced()
    store.reconcile_journal()
    absorb_worktrees(store)
    if store.journal and store.journal.layout.inside != "." and not store.journal.layout.is_linked:
        absorb_moved_mail(store)
    result.pruned = drop_purged(store) + drop_duplicates(store)
    expand_groups(store, check_sent=True)
    result.collected = collect(store, remotes)
    _requeue_lost(store, remotes)
    for outcome in process_outbox(store, remotes, _worth_retrying(store, remotes)).values():
        if outcome != "local":
            setattr(result, outcome, getattr(result, outcome) + 1)
    result.recorded = record_replies(store, store.threads.reply_files.values())
    _mark_imported(store)
    issue_receipts(store, store.folders.inbox.values())
    result.pruned += _prune_mailboxes(store, remotes)
    remotes.save_watch_list(repos_to_poll(store.threads, remotes), written_to=[], replace=True)
    if store.journal:
        store.journal.mark_synced()
    return result


def drop_purged(store: MailStore) -> int:
    """Delete every remaining copy of what was purged, and return how many there were."""
    folders = store.folders
    if not (purged := folders.purged):
        return 0
    files = folders.inbox_files + folders.box("outbox") + folders.box("sent")
    files += folders.box("mailboxes")
    copies = [f for f in files if (f.thread if f.kind == "receipt" else f.uid) in purged]
    for file in copies:
        store.discard(file)
    return len(copies)


def _sync_one(context: Context, cache: RemoteCache) -> Synced:
    store, result = MailStore(context, "add"), Synced()
    # A repo that has never agreed to receive mail is left without an inbox.
    has_journal = store.journal and store.journal.exists()
    if store.repo.paths.has_inbox() or store.folders.box("outbox") or has_journal:
        with failure_as_warning(store, "sync-failed", "it could not be synced"), store.locked():
            result = sync_store(store, cache)
        cache.pop(store.repo, None)
    result.findings = list(dict.fromkeys(store.findings + journal_findings(store)))
    return result


def _requeue_lost(store: MailStore, remotes: RemoteRepos) -> None:
    recovery = Recovery(store, remotes)
    for loss in recovery.losses():
        if loss.is_automatic:
            recovery.requeue(loss)


def _worth_retrying(store: MailStore, remotes: RemoteRepos) -> list[MailFile]:
    """Return the outbox, without withdrawn requests that still have no route."""
    withdrawn = (t for t in store.threads.by_uid.values() if t.withdrawn_before_delivery)
    stuck = {t.uid for t in withdrawn if remotes.router.route(store.repo, t.peer).status != "ok"}
    return [file for file in store.folders.box("outbox") if file.thread not in stuck]


def _mark_imported(store: MailStore) -> None:
    """Mark an imported request as actioned, if its read state was lost or never set."""
    imported = (t for t in store.threads.on_side("answerer") if t.record and not t.receipts)
    unread = (t.request for t in imported if t.request and t.state == "unread")
    if files := [file for file in unread if not file.is_third_party]:
        mark(store, files, "actioned")


def _prune_mailboxes(store: MailStore, remotes: RemoteRepos) -> int:
    """Delete the parked mail that has been collected, or that can now be delivered."""
    courier = Courier(store, remotes)

    def has_arrived(file: MailFile) -> bool:
        ends = remotes.with_thread(file.peer, file.thread)
        if file.kind == "receipt":
            return any(file.name in e.receipts or file.thread in e.folders.purged for e in ends)
        if any(end.has_received(file.uid) for end in ends):
            return True
        package = store.folders.read(file) if ends else None
        return package is not None and courier.deliver_reply(file, package)

    done = [
        file for file in store.folders.box("mailboxes") if store.owns(file) and has_arrived(file)
    ]
    for file in done:
        store.discard(file)
    return len(done)
