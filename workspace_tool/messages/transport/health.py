"""The state of one repo's transport, for `wsctl status` and the audit. This only reads."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.timestamps import age, parse_timestamp
from workspace_tool.messages.storage.folders import MailFile, MailFolders
from workspace_tool.messages.storage.packages import Side
from workspace_tool.messages.storage.records import is_closed
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread, Threads
from workspace_tool.messages.transport.collect import find_waiting
from workspace_tool.messages.transport.remote import RemoteRepos, mail_locations
from workspace_tool.waking.findings import unread_hint
from wsctl_graph.route_errors import route_finding
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.repo import RepoInfo


class Awaiting(Struct):
    """Our open requests to one repo, and how many of them it has not seen or not got."""

    open: int = 0
    unacknowledged: int = 0
    held: int = 0


class Inbound(Struct):
    """Unread requests and replies from one repo, and its requests that we have not resolved."""

    unread: int = 0
    open: int = 0


class WaitingMail(Struct, frozen=True):
    """A repo's mail in three numbers."""

    unread: int
    open: int
    held: int


def waiting_mail(repo: RepoInfo) -> WaitingMail:
    """What lies in a repo's own inbox and outbox."""
    boxes = MailFolders(repo.id, [repo.paths])
    unread = sum(slot.location == "unread" for slot in boxes.inbox.values())
    received = Threads(boxes, RequestsFile(repo)).on_side("answerer") if boxes.inbox else []
    return WaitingMail(unread, sum(thread.is_open for thread in received), len(boxes.box("outbox")))


def transport_findings(context: Context) -> list[Finding]:
    """What is wrong with the acting repo's mail."""
    return Health(context).findings() if context.repo.paths.may_have_mail() else []


class Health:
    """A repo's threads as they will be once it has collected what waits for it."""

    def __init__(self, context: Context) -> None:
        self._desk = desk = MailStore(context)
        desk.folders.locations = mail_locations(desk.repo)
        self._neighbours = RemoteRepos(desk)
        waiting = find_waiting(desk, self._neighbours)
        self._uncollected = [found.destination for found in waiting if found.destination]
        self.threads = Threads(desk.folders, desk.requests_file, self._uncollected)

    def awaiting(self) -> dict[str, Awaiting]:
        """By target."""
        counts: dict[str, Awaiting] = defaultdict(Awaiting)
        for thread in self._open("asker"):
            count, is_held = counts[self._name(thread.peer)], self._is_held(thread)
            count.open += 1
            count.held += is_held
            count.unacknowledged += not is_held and not thread.is_acknowledged
        return dict(sorted(counts.items()))

    def inbound(self) -> dict[str, Inbound]:
        """By origin."""
        counts: dict[str, Inbound] = defaultdict(Inbound)
        for slot in self._unread():
            if self._desk.folders.read(slot):
                counts[self._name(slot.peer)].unread += 1
        for thread in self._open("answerer"):
            if not thread.request or thread.request.path not in self._desk.folders.findings:
                counts[self._name(thread.peer)].open += 1
        return dict(sorted(counts.items()))

    def findings(self) -> list[Finding]:
        """Every transport finding for the repo."""
        boxes = self._desk.folders
        for slot in (*self._unread(), *boxes.box("outbox"), *boxes.box("mailboxes")):
            boxes.read(slot)
        found = [*self._held(), *self._unacknowledged(), *self._unsent(), *self._parked()]
        return self._desk.findings + found

    def _held(self) -> Iterator[Finding]:
        router, repo = self._neighbours.router, self._desk.repo
        moot = {
            uid for uid, thread in self.threads.by_uid.items() if thread.withdrawn_before_delivery
        }
        outbox = (slot for slot in self._desk.folders.box("outbox") if slot.thread not in moot)
        held = [slot for slot in outbox if not self._has_arrived(slot)]
        for party, slots in _by_party(held).items():
            reason = route_finding(router.route(repo, party), router)
            why = reason.message if reason else "the last attempt did not get through"
            hint = reason.hint if reason else "Run `wsctl messages sync` in either repo."
            message = f"{self._some(slots)} not reached {self._name(party)}: {why}"
            yield Finding("delivery-held", "warning", repo.id, message, hint, slots[0].folder)

    def _unacknowledged(self) -> Iterator[Finding]:
        silent = (t for t in self._open("asker") if not t.is_acknowledged and not self._is_held(t))
        for party, slots in _by_party([t.request for t in silent if t.request]).items():
            name, gone = self._name(party), [s for s in slots if not self._has_arrived(s)]
            if gone and self._neighbours.by_name(party):
                message = f"{self._some(gone)} gone from the inbox of {name}, unread"
                hint = f"`wsctl messages sync` in {self._desk.repo.id} delivers it again."
            else:
                message = f"{self._some(slots)} been delivered to {name}, and not read"
                hint = unread_hint(self._neighbours.by_name(party), name, self._desk.repo.id)
            yield Finding("delivery-unacknowledged", "info", self._desk.repo.id, message, hint)

    def _unsent(self) -> Iterator[Finding]:
        for thread in self.threads.on_side("answerer"):
            if (head := thread.head) and is_closed(head.status) and not thread.resolution:
                asked = f"{head.origin_repo}:{head.source_request_id}"
                message = f"{head.id} is closed here, but no resolution of {asked} was sent"
                hint = f"Send one with `wsctl requests close {head.id}`."
                place = self._desk.requests_file.path
                yield Finding(
                    "resolution-unsent", "warning", self._desk.repo.id, message, hint, place
                )

    def _parked(self) -> Iterator[Finding]:
        repo_id = self._desk.repo.id
        for party, slots in _by_party(self._desk.folders.box("mailboxes")).items():
            replies = [s for s in slots if s.kind != "receipt" and not self._has_arrived(s)]
            is_claimed = any(self._neighbours.with_thread(party, slot.thread) for slot in slots)
            if not is_claimed and not self._neighbours.by_name(party):
                message = f"mail is parked for '{party}', and no repo in the tree will collect it"
                hint = "It stays. If that repo is gone for good, delete this folder."
                yield Finding(
                    "mailbox-orphaned", "warning", repo_id, message, hint, slots[0].folder
                )
            elif replies:
                message = f"{self._some(replies)} not been collected by {self._name(party)}"
                hint = f"The next `wsctl messages check` in {self._name(party)} collects it."
                yield Finding("reply-uncollected", "info", repo_id, message, hint)

    def _open(self, side: Side) -> list[Thread]:
        return [thread for thread in self.threads.on_side(side) if thread.is_open]

    def _unread(self) -> list[MailFile]:
        slots = (*self._desk.folders.inbox.values(), *self._uncollected)
        return [slot for slot in slots if slot.location == "unread"]

    def _is_held(self, thread: Thread) -> bool:
        return thread.delivery == "held" and not self._has_arrived(thread)

    def _has_arrived(self, sent: MailFile | Thread) -> bool:
        """The other end may have collected it since we last synced."""
        repos = self._neighbours.by_name(sent.peer)
        return any(self._neighbours.of(repo).has_received(sent.uid) for repo in repos)

    def _name(self, party: str) -> str:
        """Today's id of the repo that a folder is named after."""
        repos = sorted(self._neighbours.by_name(party), key=lambda repo: repo.key != party)
        return next((repo.id for repo in repos if repo.answers_to(party)), party)

    def _some(self, slots: list[MailFile]) -> str:
        """`REQ-001 (3 h old) has`, or `REQ-001 (3 h old) and 2 others have`."""
        oldest, now = min(slots, key=lambda slot: slot.time), self._desk.context.clock()
        since = parse_timestamp(oldest.time[:15]) or now
        first = f"{oldest.display_id} ({age((now - since).total_seconds())} old)"
        return (
            f"{first} and {pluralize(len(slots) - 1, 'other')} have"
            if slots[1:]
            else f"{first} has"
        )


def _by_party(slots: list[MailFile]) -> dict[str, list[MailFile]]:
    groups = defaultdict(list)
    for slot in sorted(slots, key=lambda slot: slot.peer):
        groups[slot.peer].append(slot)
    return groups
