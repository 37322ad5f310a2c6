"""Find and fetch the mail that other repos keep for us."""

from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.packages import folder_for, seal
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Threads
from workspace_tool.messages.transport.remote import RemoteMail, RemoteRepos, own_folder_names
from workspace_tool.messages.transport.routing import route_of
from wsctl_manifests.base import atomic
from wsctl_manifests.repo import RepoInfo


class PendingMail(NamedTuple):
    """A package in another repo. `bound_for` is the same file, labelled as it will be here."""

    source: RepoInfo
    slot: MailFile
    destination: MailFile | None
    """None if we have it already."""


def repos_to_poll(threads: Threads, neighbours: RemoteRepos) -> list[RepoInfo]:
    """The repos to look in."""
    between = [thread for thread in threads.by_uid.values() if thread.peer]
    awaited = {t.peer for t in between if t.side == "asker" and t.delivery != "held" and t.is_open}
    return neighbours.repos_to_poll({thread.peer for thread in between}, awaited=awaited)


def find_waiting(desk: MailStore, neighbours: RemoteRepos) -> list[PendingMail]:
    """All that is ours in other repos' outboxes and mailboxes. This only reads."""
    finder = _Finder(desk, neighbours)
    for repo in repos_to_poll(desk.threads, neighbours):
        finder.look_in(neighbours.of(repo))
    return finder.found


def collect(desk: MailStore, neighbours: RemoteRepos) -> int:
    """Fetch what waits, and clear it from the mailboxes of repos that we may write to."""
    count = 0
    for keeper, slot, bound_for in find_waiting(desk, neighbours):
        if bound_for:
            with suppress(FileNotFoundError):
                desk.copy(slot, bound_for.location, bound_for.peer)
                count += 1
        # An outbox is left to its owner, who may not have recorded the package yet.
        if slot.location == "mailboxes" and neighbours.router.declares(desk.repo, keeper):
            with suppress(OSError):
                atomic.remove(slot.path)
    for thread in desk.threads.on_side("asker"):
        for receipt in thread.receipts:
            if receipt is not thread.receipt:
                desk.discard(receipt)
    return count


class _Finder:
    def __init__(self, desk: MailStore, neighbours: RemoteRepos) -> None:
        self.found: list[PendingMail] = []
        self._desk = desk
        self._router = neighbours.router
        self._threads = desk.threads.by_uid
        self._our_names = own_folder_names(desk.repo)
        self._have = {*desk.folders.inbox}
        self._received = {thread.uid for thread in desk.threads.on_side("answerer")}
        self._receipts = {uid: t.receipt.number for uid, t in self._threads.items() if t.receipt}

    def look_in(self, other: RemoteMail) -> None:
        # Its own copies in `sent` make up for what `git clean` took, here or from its mailboxes.
        copies = other.folders.box("sent", self._our_names)
        slots = other.folders.box("outbox") + other.folders.box("mailboxes") + copies
        for slot in sorted(slots, key=lambda slot: slot.kind != "request"):
            if not self._is_ours(other, slot):
                continue
            is_new = self._is_new(slot)
            bound_for = self._as_collected(slot) if is_new else None
            if bound_for or not is_new:
                self.found.append(PendingMail(other.repo, slot, bound_for))

    def _is_ours(self, other: RemoteMail, slot: MailFile) -> bool:
        if slot.kind == "request":
            return slot.location == "outbox" and self._passes_gate(other, slot)
        if slot.kind == "followup":
            return slot.thread in self._received
        if thread := self._threads.get(slot.thread):
            return slot.kind != "remark" and thread.side == "asker"
        return slot.kind == "answer" and slot.peer in self._our_names and self._was_asked(slot)

    def _was_asked(self, answer: MailFile) -> bool:
        """Whether we asked, though we have no trace of it: git took it, or another tool sent it."""
        package = self._desk.folders.read(answer)
        if package is None:
            return False
        request = package.request
        if request.origin_seal:
            return request.origin_seal == seal(request.uid, self._desk.repo.path)
        records = self._desk.requests_file.heads
        return any(head.id == request.id and not head.is_ours for head in records)

    def _passes_gate(self, other: RemoteMail, slot: MailFile) -> bool:
        route = self._router.route(other.repo, slot.peer)
        if route.target is not self._desk.repo and (package := other.folders.read(slot)):
            route = route_of(self._router, other.repo, package.request)
        # Our own inbox is no obstacle: collecting makes it.
        return route.target is self._desk.repo and route.status in ("ok", "target-no-inbox")

    def _is_new(self, slot: MailFile) -> bool:
        if slot.kind == "receipt":
            return slot.number > self._receipts.get(slot.thread, -1)
        if slot.uid in self._have:
            return False
        is_recorded = slot.kind != "request" and slot.uid in self._desk.requests_file.uids
        return not is_recorded or self._awaits_us(slot)

    def _awaits_us(self, reply: MailFile) -> bool:
        """Git took it, and its state with it. If it was the last word, both ends would wait."""
        thread = self._threads.get(reply.thread)
        messages = self._desk.threads.messages(thread) if thread and thread.is_open else []
        shared = [message.uid for message in messages if message.visibility == "shared"]
        return shared[-1:] == [reply.uid]

    def _as_collected(self, slot: MailFile) -> MailFile | None:
        package = self._desk.folders.read(slot)
        if package is None:
            return None
        if slot.kind == "receipt":
            self._receipts[slot.thread] = slot.number
            return structs.replace(slot, location="sent", peer=self._threads[slot.thread].peer)
        self._have.add(slot.uid)
        if slot.kind == "request":
            self._received.add(slot.thread)
        return structs.replace(slot, location="unread", peer=folder_for(package.sender))
