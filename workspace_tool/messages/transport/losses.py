"""Find sent mail that the other end lacks, and decide what may be sent again unasked.

An open request that was never imported is delivered again. A record is only a last resort: it is
turned back into a package if this clone wrote it, or if the clone has no journal yet.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from workspace_tool.messages.storage.filenames import parse_all
from workspace_tool.messages.storage.folders import Box
from workspace_tool.messages.storage.packages import (
    Message,
    Package,
    reply_package,
    request_package,
    seal,
)
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread, Threads
from workspace_tool.messages.transport.collect import repos_to_poll
from workspace_tool.messages.transport.remote import RemoteRepos


class Loss(NamedTuple):
    """A request, or with `message` a reply, that is missing from one end."""

    kind: Literal["vanished", "record-only", "copy-missing"]
    """`vanished` from the target; left only on record; or delivered, but with no copy here."""
    thread: Thread
    is_automatic: bool
    message: Message | None = None


class Recovery:
    """The losses among a repo's threads, as they are when it is created."""

    def __init__(self, store: MailStore, remotes: RemoteRepos) -> None:
        self._store = store
        self._remotes = remotes
        self._threads: Threads = store.threads

    def losses(self) -> list[Loss]:
        """Return every loss. This only reads."""
        return [loss for thread in self._threads.by_uid.values() for loss in self.losses_in(thread)]

    def losses_in(self, thread: Thread) -> Iterator[Loss]:
        """Yield the losses of one thread, the request first."""
        if thread.peer and thread.side == "asker":
            yield from self._lost_request(thread)
        if thread.peer and thread.record:
            yield from self._lost_replies(thread)

    def requeue(self, loss: Loss) -> None:
        """Put what was lost in the outbox, or only restore the copy of what was delivered."""
        store, thread = self._store, loss.thread
        if loss.message is None and thread.request:
            for receipt in thread.receipts:
                store.discard(receipt)
            store.move(thread.request, "outbox")
        elif request := self._threads.request(thread):
            message = loss.message
            package = reply_package(request, message) if message else request_package(request)
            self._rebuild(thread, package, "sent" if loss.kind == "copy-missing" else "outbox")

    def true_thread(self, message: Message) -> str | None:
        """Return the thread of a reply according to its package, here or in another repo."""
        if file := self._threads.reply_files.get(message.uid):
            return file.thread
        remotes = map(self._remotes.of, repos_to_poll(self._threads, self._remotes))
        copies = (remote.folders.inbox.get(message.uid) for remote in remotes)
        return next((copy.thread for copy in copies if copy), None)

    def _lost_request(self, thread: Thread) -> Iterator[Loss]:
        if thread.request is None:
            yield from self._lost_package(thread)
            return
        if thread.request.location != "sent":
            return
        # The declaration may now mean another repo, while the first one still has the request.
        candidates = self._remotes.named(thread.peer)
        if any(r.has_package(thread.uid) or r.folders.is_partly_unreadable for r in candidates):
            return
        target = self._remotes.router.route(self._store.repo, thread.peer).target
        if target is None or target is self._store.repo:
            return
        was_accepted = thread.state == "actioned" or thread.resolution in ("done", "declined")
        if was_accepted or any(remote.has_received(thread.uid) for remote in candidates):
            yield Loss("vanished", thread, is_automatic=False)
        elif thread.is_open:
            yield Loss("vanished", thread, is_automatic=True)

    def _lost_package(self, thread: Thread) -> Iterator[Loss]:
        if not thread.record or not (thread.is_open or thread.withdrawn_before_delivery):
            return
        if self._remotes.with_thread(thread.peer, thread.uid) or thread.state == "actioned":
            yield Loss("copy-missing", thread, is_automatic=True)
        elif thread.is_open and (request := self._threads.request(thread)):
            yield Loss("record-only", thread, self._may_rebuild(request.uid, request.origin_seal))

    def _lost_replies(self, thread: Thread) -> Iterator[Loss]:
        recorded = self._threads.record_only_messages(thread)
        own = [m for m in recorded if m.side == thread.side and m.visibility == "shared"]
        if not own:
            return
        ends = self._remotes.with_thread(thread.peer, thread.uid)
        is_on_its_way = thread.side == "asker" and thread.is_open and not ends
        for message in own:
            is_missing = is_on_its_way or any(not end.has_received(message.uid) for end in ends)
            if is_missing and self.true_thread(message) in (None, thread.uid):
                is_automatic = self._may_rebuild(message.uid, message.origin_seal or None)
                yield Loss(
                    "record-only", thread, is_automatic and self._is_unique(message), message
                )

    def _may_rebuild(self, uid: str, origin_seal: str | None) -> bool:
        journal = self._store.journal
        return not (journal and journal.was_synced) or origin_seal == seal(
            uid, self._store.repo.path
        )

    def _is_unique(self, message: Message) -> bool:
        """Return False if a bad merge put a reply under two requests: either may be wrong."""
        return self._threads.records.uids[message.uid] <= 1

    def _rebuild(self, thread: Thread, package: Package, box: Box) -> None:
        originals = (end.folders.inbox.get(thread.uid) for end in self._remotes.named(thread.peer))
        if box == "sent" and (original := next(filter(None, originals), None)):
            self._store.copy(original, box, thread.peer)
        elif parse_all([package.file_name]):
            self._store.put(box, thread.peer, package)
