"""The state of what is in the inbox, and the receipts that tell the asker about it."""

from collections.abc import Iterable
from typing import cast

from workspace_tool.messages.storage.folders import Slot
from workspace_tool.messages.storage.packages import Receipt, State, precise_stamp, receipt_package
from workspace_tool.messages.storage.store import Desk


def mark(desk: Desk, slots: Iterable[Slot], state: State) -> None:
    """Move inbox items to a state, and park a receipt for each request among them."""
    drop_duplicates(desk)
    inbox = desk.boxes.inbox
    current = [inbox[slot.uid] for slot in slots if slot.uid in inbox]
    issue_receipts(desk, [desk.move(slot, state) for slot in current])


def drop_duplicates(desk: Desk) -> int:
    """A sender's look races with a reader's move, so the receiver is the last judge."""
    inbox = desk.boxes.inbox
    kept = [(slot, inbox[slot.uid]) for slot in desk.boxes.arrivals if desk.owns(slot)]
    extra = [slot for slot, winner in kept if winner is not slot and desk.owns(winner)]
    for slot in extra:
        desk.discard(slot)
    return len(extra)


def issue_receipts(desk: Desk, slots: Iterable[Slot]) -> int:
    """Park a receipt for each request whose state is not the one that we last reported."""
    earlier: dict[str, list[Slot]] = {}
    for slot in desk.boxes.box("sent") + desk.boxes.box("mailboxes"):
        if slot.kind == "receipt":
            earlier.setdefault(slot.thread, []).append(slot)
    requests = (slot for slot in slots if slot.kind == "request" and not slot.is_foreign)
    return sum(_issue(desk, slot, earlier.get(slot.thread, [])) for slot in requests)


def _issue(desk: Desk, slot: Slot, earlier: list[Slot]) -> bool:
    last = max(earlier, key=lambda receipt: (receipt.number, receipt.place == "sent"), default=None)
    # The copy in `sent` is written last, so without it the receipt may not have been finished.
    reported = (last.tag if last.place == "sent" else None) if last else "unread"
    if reported == slot.place:
        return False
    package = desk.boxes.read(slot)
    if package is None:
        return False
    now = desk.context.clock()
    # Counting from the clock keeps the numbers rising after `git clean` has taken the last one.
    number = max(last.number + 1 if last else 0, int(now.timestamp() * 1000))
    receipt = Receipt(number, cast(State, slot.place), precise_stamp(now))
    parked = desk.put("mailboxes", slot.party, receipt_package(package.request, receipt))
    desk.copy(parked, "sent")
    for old in earlier:
        desk.discard(old)
    return True
