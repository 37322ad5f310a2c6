"""Each request with all that belongs to it, joined by uid from packages and records.

Git rewinds records and cleans packages, so either half of a thread may be missing.
"""

from collections.abc import Iterable

from msgspec import Struct

from workspace_tool.messages.boxes import Boxes, Slot
from workspace_tool.messages.ledger import Head, Ledger
from workspace_tool.messages.packages import Message, Request, Side, folder_for, moment_of

_ASKERS_KINDS = ("request", "followup")
_RESOLUTIONS = ("done", "declined", "withdrawn")


class Thread(Struct):
    """One request. `party` is the folder name of the other end, and empty for a local one."""

    uid: str
    side: Side
    party: str
    request: Slot | None = None
    replies: list[Slot] = []
    receipts: list[Slot] = []
    head: Head | None = None
    position: int | None = None

    @property
    def receipt(self) -> Slot | None:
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
            return self.request.place
        if receipt := self.receipt:
            return receipt.tag
        was_acted_on = self.side == "answerer" or self.resolution in ("done", "declined")
        return "actioned" if was_acted_on else "unread"

    @property
    def delivery(self) -> str:
        """Where a request of ours stands."""
        if self.state != "unread":
            return self.state
        is_waiting = self.request is None or self.request.place == "outbox"
        return "held" if is_waiting and not self.receipts else "delivered"

    @property
    def is_open(self) -> bool:
        """A request is open until it is resolved or archived."""
        return self.resolution is None and self.state != "archived"

    @property
    def is_moot(self) -> bool:
        """Whether it was withdrawn before it could leave, so that its being held is no fault."""
        return self.side == "asker" and self.delivery == "held" and self.resolution == "withdrawn"

    @property
    def is_acknowledged(self) -> bool:
        """Whether the other end has shown any sign of having seen it."""
        return self.state != "unread" or any(slot.kind == "answer" for slot in self.replies)


class Threads:
    """All of a repo's threads. `uncollected` packages count as if they had been collected."""

    def __init__(self, boxes: Boxes, ledger: Ledger, uncollected: Iterable[Slot] = ()) -> None:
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
        return [thread for thread in self.by_uid.values() if thread.side == side and thread.party]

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
        if request is None and thread.request and thread.request.is_foreign:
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

    def _add(self, slot: Slot) -> None:
        thread = self.by_uid.get(slot.thread)
        if thread is None:
            if slot.kind in ("receipt", "remark"):
                return
            is_answerer = (slot.kind in _ASKERS_KINDS) == slot.is_inbound
            thread = Thread(slot.thread, "answerer" if is_answerer else "asker", slot.party)
            self.by_uid[slot.thread] = thread
        if slot.kind == "request":
            thread.request, thread.party = slot, slot.party
        else:
            (thread.receipts if slot.kind == "receipt" else thread.replies).append(slot)
