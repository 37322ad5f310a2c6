"""The state of what is in the inbox, and the receipts that tell the asker about it."""

from collections.abc import Iterable
from typing import cast

from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.packages import Receipt, State, precise_stamp, receipt_package
from workspace_tool.messages.storage.store import MailStore


def mark(desk: MailStore, slots: Iterable[MailFile], state: State) -> None:
    """Move inbox items to a state, and park a receipt for each request among them."""
    drop_duplicates(desk)
    inbox = desk.folders.inbox
    current = [inbox[slot.uid] for slot in slots if slot.uid in inbox]
    issue_receipts(desk, [desk.move(slot, state) for slot in current])


def drop_duplicates(desk: MailStore) -> int:
    """A sender's look races with a reader's move, so the receiver is the last judge."""
    inbox = desk.folders.inbox
    kept = [(slot, inbox[slot.uid]) for slot in desk.folders.inbox_files if desk.owns(slot)]
    extra = [slot for slot, winner in kept if winner is not slot and desk.owns(winner)]
    for slot in extra:
        desk.discard(slot)
    return len(extra)


def issue_receipts(desk: MailStore, slots: Iterable[MailFile]) -> int:
    """Park a receipt for each request whose state is not the one that we last reported."""
    earlier: dict[str, list[MailFile]] = {}
    for slot in desk.folders.box("sent") + desk.folders.box("mailboxes"):
        if slot.kind == "receipt":
            earlier.setdefault(slot.thread, []).append(slot)
    requests = (slot for slot in slots if slot.kind == "request" and not slot.is_third_party)
    return sum(_issue(desk, slot, earlier.get(slot.thread, [])) for slot in requests)


def _issue(desk: MailStore, slot: MailFile, earlier: list[MailFile]) -> bool:
    last = max(
        earlier, key=lambda receipt: (receipt.number, receipt.location == "sent"), default=None
    )
    # The copy in `sent` is written last, so without it the receipt may not have been finished.
    reported = (last.tag if last.location == "sent" else None) if last else "unread"
    if reported == slot.location:
        return False
    package = desk.folders.read(slot)
    if package is None:
        return False
    now = desk.context.clock()
    # Counting from the clock keeps the numbers rising after `git clean` has taken the last one.
    number = max(last.number + 1 if last else 0, int(now.timestamp() * 1000))
    receipt = Receipt(number, cast(State, slot.location), precise_stamp(now))
    parked = desk.put("mailboxes", slot.peer, receipt_package(package.request, receipt))
    desk.copy(parked, "sent")
    for old in earlier:
        desk.discard(old)
    return True
