"""Bring `requests.json` up to date with the packages."""

from collections.abc import Iterable
from typing import Any

import msgspec

from workspace_tool.messages.boxes import Slot
from workspace_tool.messages.desk import Desk
from workspace_tool.messages.numbering import advance_registry
from workspace_tool.messages.packages import Message, Request, moment_of

CLOSED = "closed"
_CLOSED_WORDS = frozenset(
    {CLOSED, "done", "resolved", "complete", "completed", "implemented", "fixed", "archived"}
    | {"declined", "rejected", "cancelled", "canceled", "wontfix", "withdrawn"}
)


def is_closed(status: object) -> bool:
    """Whether a status, perhaps typed by hand, says that the work is over."""
    return str(status).strip().lower() in _CLOSED_WORDS


def record_requests(desk: Desk, requests: list[Request]) -> None:
    """File new requests. Raises `OSError` or `Refused` if they could not be filed."""
    if not desk.is_main or not requests:
        return
    desk.ledger.require_sound()
    for request in requests:
        advance_registry(desk, request.id)
        desk.ledger.append(request)
    desk.save_ledger()


def record_replies(desk: Desk, slots: Iterable[Slot]) -> int:
    """Add replies to the threads that have a record, and give the number that were new."""
    replies = sorted(slots, key=lambda slot: slot.time)
    if not desk.is_main or not replies:
        return 0
    ledger, count = desk.ledger, 0
    for slot in replies:
        position = ledger.positions.get(slot.thread)
        is_new = position is not None and slot.uid not in ledger.uids
        if is_new or (slot.place == "outbox" and position is None):
            package = desk.boxes.read(slot)
            if package and package.message and not slot.is_inbound:
                advance_registry(desk, package.message.id)
            if package and package.message and position is not None:
                fields = with_message(
                    ledger.fields(position), package.message, ours=not slot.is_inbound
                )
                ledger.replace(position, fields)
                count += 1
    if count:
        desk.save_ledger()
    return count


def with_message(fields: dict[str, Any], message: Message, *, ours: bool) -> dict[str, Any]:
    """A record with one more entry. Only this repo's own resolution closes its record."""
    thread = fields.get("thread") or []
    entries = [*(thread if isinstance(thread, list) else [thread]), msgspec.to_builtins(message)]
    changed = fields | {"thread": entries}
    settled = [entry for entry in entries if isinstance(entry, dict) and entry.get("resolution")]
    if message.resolution:
        last = max(settled, key=lambda entry: moment_of(str(entry.get("created_at"))))
        changed["resolution"] = last["resolution"]
        if ours and not is_closed(fields.get("status")):
            changed["status"] = CLOSED
    return changed
