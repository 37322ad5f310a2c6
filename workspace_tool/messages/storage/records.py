"""Bring `requests.json` up to date with the packages."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import msgspec

from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.packages import Message, Request, moment_of
from workspace_tool.messages.storage.store import MailStore

if TYPE_CHECKING:
    from wsctl_manifests.documents.editor import Editor


def next_label(desk: MailStore, prefix: str) -> str:
    """One after the highest that is on record or was sent, or what the registry says is next."""
    slots = desk.folders.box("outbox") + desk.folders.box("sent")
    labels = (slot.display_id.partition("-") for slot in slots if slot.kind != "receipt")
    used = (int(digits) for kind, _, digits in labels if kind == prefix)
    highest = max(desk.requests_file.highest(prefix), *used, 0)
    registry = _registry(desk)
    reserved = _number(registry.get(("next", prefix))) if registry else 0
    return f"{prefix}-{max(highest + 1, reserved):03}"


def advance_registry(desk: MailStore, label: str) -> None:
    """Move another tool's table of next numbers past a label that is now in use."""
    registry, prefix = _registry(desk), label.partition("-")[0]
    if registry is None or _number(old := registry.get(("next", prefix))) > _number(label):
        return
    from wsctl_manifests.base.atomic import replace_file

    following = _number(label) + 1
    is_text = isinstance(old, str)
    new = (
        re.sub("[0-9]+$", lambda n: str(following).zfill(len(n[0])), old) if is_text else following
    )
    registry.set(("next", prefix), new)
    replace_file(registry.path, registry.after)


def _registry(desk: MailStore) -> "Editor | None":
    if not os.path.exists(desk.repo.paths.id_registry):
        return None
    from wsctl_manifests.documents.editor import Editor

    editor = Editor(desk.repo.paths.id_registry)
    return editor if isinstance(editor.get(("next",)), dict) else None


def _number(label: object) -> int:
    digits = re.search("[0-9]{1,15}$", str(label))
    return int(digits[0]) if digits else 0


CLOSED = "closed"
_CLOSED_WORDS = frozenset(
    {CLOSED, "done", "resolved", "complete", "completed", "implemented", "fixed", "archived"}
    | {"declined", "rejected", "cancelled", "canceled", "wontfix", "withdrawn"}
)


def is_closed(status: object) -> bool:
    """Whether a status, perhaps typed by hand, says that the work is over."""
    return str(status).strip().lower() in _CLOSED_WORDS


def record_requests(desk: MailStore, requests: list[Request]) -> None:
    """File new requests. Raises `OSError` or `Refused` if they could not be filed."""
    if not desk.is_main or not requests:
        return
    desk.requests_file.require_valid()
    for request in requests:
        advance_registry(desk, request.id)
        desk.requests_file.append(request)
    desk.save_requests_file()


def record_replies(desk: MailStore, slots: Iterable[MailFile]) -> int:
    """Add replies to the threads that have a record, and give the number that were new."""
    replies = sorted(slots, key=lambda slot: slot.time)
    if not desk.is_main or not replies:
        return 0
    ledger, count = desk.requests_file, 0
    for slot in replies:
        position = ledger.positions.get(slot.thread)
        is_new = position is not None and slot.uid not in ledger.uids
        if is_new or (slot.location == "outbox" and position is None):
            package = desk.folders.read(slot)
            if package and package.message and not slot.is_inbound:
                advance_registry(desk, package.message.id)
            if package and package.message and position is not None:
                fields = with_message(
                    ledger.fields(position), package.message, ours=not slot.is_inbound
                )
                ledger.replace(position, fields)
                count += 1
    if count:
        desk.save_requests_file()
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
