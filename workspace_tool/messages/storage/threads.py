"""Each request with all that belongs to it, joined by uid from packages and records.

Git rewinds records and cleans packages, so either half of a thread may be missing.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from workspace_tool.messages.storage.folders import MailFile, MailFolders
from workspace_tool.messages.storage.packages import (
    Message,
    Request,
    Side,
    compact_time,
    folder_for,
    moment_of,
)
from workspace_tool.messages.storage.requests_file import RecordSummary, RequestsFile
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo import RepoInfo

_ASKERS_KINDS = ("request", "followup")
_RESOLUTIONS = ("done", "declined", "withdrawn")


class Thread(Struct):
    """One request. `party` is the folder name of the other end, and empty for a local one."""

    uid: str
    side: Side
    peer: str
    request: MailFile | None = None
    replies: list[MailFile] = []
    receipts: list[MailFile] = []
    head: RecordSummary | None = None
    position: int | None = None

    @property
    def receipt(self) -> MailFile | None:
        """The receipt that counts."""
        return max(self.receipts, key=lambda slot: slot.number, default=None)

    @property
    def resolution(self) -> str | None:
        """How it was settled: by the last reply that says so, or else by the record."""
        settled = [slot for slot in self.replies if slot.tag]
        if settled:
            return max(settled, key=lambda slot: slot.time).tag
        recorded = self.head.resolution if self.head else None
        return recorded if recorded in _RESOLUTIONS else None

    @property
    def state(self) -> str:
        """The request's state at its target, as far as this end knows."""
        if self.side == "answerer" and self.request:
            return self.request.location
        if receipt := self.receipt:
            return receipt.tag
        was_acted_on = self.side == "answerer" or self.resolution in ("done", "declined")
        return "actioned" if was_acted_on else "unread"

    @property
    def delivery(self) -> str:
        """Where a request of ours stands."""
        if self.state != "unread":
            return self.state
        is_waiting = self.request is None or self.request.location == "outbox"
        return "held" if is_waiting and not self.receipts else "delivered"

    @property
    def is_open(self) -> bool:
        """A request is open until it is resolved or archived."""
        return self.resolution is None and self.state != "archived"

    @property
    def withdrawn_before_delivery(self) -> bool:
        """Whether it was withdrawn before it could leave, so that its being held is no fault."""
        return self.side == "asker" and self.delivery == "held" and self.resolution == "withdrawn"

    @property
    def is_acknowledged(self) -> bool:
        """Whether the other end has shown any sign of having seen it."""
        return self.state != "unread" or any(slot.kind == "answer" for slot in self.replies)


class Threads:
    """All of a repo's threads. `uncollected` packages count as if they had been collected."""

    def __init__(
        self, boxes: MailFolders, ledger: RequestsFile, uncollected: Iterable[MailFile] = ()
    ) -> None:
        self.boxes = boxes
        self.ledger = ledger
        self.by_uid: dict[str, Thread] = {}
        for uid, position in ledger.positions.items():
            head = ledger.heads[position]
            side: Side = "answerer" if head.source_request_id else "asker"
            other = head.origin_repo if head.source_request_id else head.target_repo
            party = folder_for(str(other)) if other else ""
            self.by_uid[uid] = Thread(uid, side, party, head=head, position=position)
        own = {s.name: s for s in (*boxes.box("outbox"), *boxes.box("sent"))}.values()
        slots = [*boxes.inbox.values(), *own, *uncollected]
        # A receipt or a remark does not tell which end we are, so they join known threads only.
        for slot in sorted(slots, key=lambda slot: slot.kind in ("receipt", "remark")):
            self._add(slot)

    def on_side(self, side: Side) -> list[Thread]:
        """The threads between repos in which we are the asker, or the answerer."""
        return [thread for thread in self.by_uid.values() if thread.side == side and thread.peer]

    def request(self, thread: Thread) -> Request | None:
        """The request as its asker sent it; if only a reply is left, its heading."""
        if thread.request and (package := self.boxes.read(thread.request)):
            return package.request
        if request := self._record(thread):
            if isinstance(request.source_request_id, str):
                request.id = request.source_request_id
            return request
        packages = filter(None, map(self.boxes.read, thread.replies))
        return next((package.request for package in packages), None)

    def messages(self, thread: Thread) -> list[Message]:
        """Every entry on the thread once, oldest first."""
        request = self._record(thread)
        if request is None and thread.request and thread.request.is_third_party:
            request = self.request(thread)
        found = {message.uid: message for message in request.thread} if request else {}
        for slot in thread.replies:
            package = None if slot.uid in found else self.boxes.read(slot)
            if package and package.message:
                found[slot.uid] = package.message
        return sorted(found.values(), key=lambda message: moment_of(message.created_at))

    def has_record_only_entries(self, thread: Thread) -> bool:
        """Whether the record has entries whose packages have gone. It is not parsed to tell."""
        if thread.position is None:
            return False
        recorded = self.ledger.uids_in(thread.position) - {thread.uid}
        return not recorded.issubset(slot.uid for slot in thread.replies)

    def _record(self, thread: Thread) -> Request | None:
        return None if thread.position is None else self.ledger.request(thread.position)

    def _add(self, slot: MailFile) -> None:
        thread = self.by_uid.get(slot.thread)
        if thread is None:
            if slot.kind in ("receipt", "remark"):
                return
            is_answerer = (slot.kind in _ASKERS_KINDS) == slot.is_inbound
            thread = Thread(slot.thread, "answerer" if is_answerer else "asker", slot.peer)
            self.by_uid[slot.thread] = thread
        if slot.kind == "request":
            thread.request, thread.peer = slot, slot.peer
        else:
            (thread.receipts if slot.kind == "receipt" else thread.replies).append(slot)


PIECE_LENGTH = 6


class IdEntry(NamedTuple):
    """One name for a request or a message. They sort oldest first."""

    time: str
    uid: str
    origin: str
    label: str
    thread: Thread


def display_id(origin: str, label: str, uid: str, first_uid: str) -> str:
    """The oldest holder of a number keeps the plain id; a later one adds a piece of its uid."""
    return f"{origin}:{label}" + ("" if uid == first_uid else f"@{uid[-PIECE_LENGTH:]}")


class IdIndex:
    """Every id that a repo knows."""

    def __init__(self, repo: RepoInfo, threads: Threads) -> None:
        self._repo = repo
        self._threads = threads
        self._by_label: dict[str, list[IdEntry]] = defaultdict(list)
        for thread in threads.by_uid.values():
            for handle in self._handles(thread):
                self._by_label[_plain(handle.label)].append(handle)

    def printed(self, origin: str, label: str, uid: str) -> str:
        """The id to print."""
        twins = self._with_origin(origin, self._by_label.get(_plain(label), []))
        return display_id(origin, label, uid, min(twins, key=_age).uid if twins else uid)

    def find(self, typed: str, prefer: Callable[[Thread], bool] | None = None) -> IdEntry:
        """What a typed id means. `prefer` settles a short form by what the command is for."""
        typed = typed.strip()
        name, _, piece = (
            typed.rpartition("@") if re.search("@[0-9a-f]+$", typed) else (typed, "", "")
        )
        origin, label = name.split(":", 1) if ":" in name else ("", name)
        found = [h for h in self._by_label.get(_plain(label), []) if h.uid.endswith(piece)]
        if origin:
            found = sorted(self._with_origin(origin, found), key=_age)[:1]
        preferred = [handle for handle in found if prefer and prefer(handle.thread)]
        choices = list({handle.uid: handle for handle in preferred or found}.values())
        if len(choices) > 1:
            names = ", ".join(sorted(self.printed(h.origin, h.label, h.uid) for h in choices)[:8])
            raise BadInput("id-ambiguous", f"'{typed}' could be {names}.", "Give the full id.")
        if not choices:
            raise self._unknown(typed, origin, label)
        return choices[0]

    def _with_origin(self, origin: str, handles: list[IdEntry]) -> list[IdEntry]:
        names = {folder_for(origin), origin}
        if self._repo.answers_to(origin) and all(h.origin not in names for h in handles):
            names = {self._repo.key, *map(normalize_name, self._repo.manifest.aliases)}
        own = self._repo.key
        return [
            h for h in handles if h.origin in names or (h.origin == own and self._was(origin, h))
        ]

    def _was(self, origin: str, handle: IdEntry) -> bool:
        """Whether this repo went by `origin` when it wrote something."""
        slots = (handle.thread.request, *handle.thread.replies)
        slot = next((s for s in slots if s and s.uid == handle.uid and not s.is_inbound), None)
        package = self._threads.boxes.read(slot) if slot else None
        return package is not None and normalize_name(package.sender) == normalize_name(origin)

    def _handles(self, thread: Thread) -> Iterator[IdEntry]:
        own, head = self._repo.key, thread.head
        slots = [slot for slot in (thread.request, *thread.replies) if slot]
        for slot in slots:
            yield IdEntry(
                slot.time, slot.uid, slot.peer if slot.is_inbound else own, slot.display_id, thread
            )
        if head is None or thread.position is None:
            if thread.request is None and (request := self._threads.request(thread)):
                yield IdEntry("", thread.uid, folder_for(request.origin_repo), request.id, thread)
            return
        time = compact_time(str(head.created_at))
        yield IdEntry(time, thread.uid, own, str(head.id), thread)
        if thread.request is None:
            label = str(head.source_request_id or head.id)
            yield IdEntry(time, thread.uid, folder_for(str(head.origin_repo)), label, thread)
        if self._threads.has_record_only_entries(thread):
            for message in self._threads.messages(thread):
                time, origin = compact_time(message.created_at), folder_for(message.origin_repo)
                yield IdEntry(time, message.uid, origin, message.id, thread)

    def _unknown(self, typed: str, origin: str, label: str) -> NotFound:
        same_label = self._by_label.get(_plain(label))
        handles = same_label or [handle for group in self._by_label.values() for handle in group]
        known = [f"{h.origin}:{h.label}" for h in sorted(handles, key=_age)[-500:]]
        guess = did_you_mean(
            typed if origin or not known else f"{known[-1].split(':')[0]}:{label}", known
        )
        return NotFound(
            "id-unknown",
            f"{self._repo.id} has no request or message '{typed}'.",
            f"{guess}`wsctl messages check` and `wsctl messages sent` list the ids.",
        )


def _age(handle: IdEntry) -> tuple[str, str]:
    return handle.time, handle.uid


def _plain(label: str) -> str:
    """`req-7` and `REQ-007` are one label."""
    return re.sub("-0+(?=[0-9])", "-", label.casefold())
