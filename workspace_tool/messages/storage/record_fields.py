"""The rules for the fields of one record: its status, its thread and its resolution."""

from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from workspace_tool.messages.storage.packages import Message, moment_of

Fields = dict[str, Any]

CLOSED = "closed"
_CLOSED_STATUSES = frozenset(
    {CLOSED, "done", "resolved", "complete", "completed", "implemented", "fixed", "archived"}
    | {"declined", "rejected", "cancelled", "canceled", "wontfix", "withdrawn"}
)


def is_closed(status: object) -> bool:
    """Return whether a status, which may have been typed by hand, means that the work is over."""
    return str(status).strip().lower() in _CLOSED_STATUSES


def entries_of(fields: Fields) -> list[Any]:
    """Return the entries of a record's thread, whatever their shape."""
    thread = fields.get("thread") or []
    return thread if isinstance(thread, list) else [thread]


def field_of(entry: object, key: str) -> str:
    """Return one field of a thread entry as text, or ""."""
    return str(entry.get(key) or "") if isinstance(entry, dict) else ""


def in_time_order(entries: Iterable[Any]) -> list[Any]:
    """Sort thread entries, oldest first."""
    return sorted(entries, key=lambda entry: moment_of(field_of(entry, "created_at")))


def last_resolution(entries: Iterable[Any]) -> str | None:
    """Return the resolution of the latest entry that has one."""
    resolving = in_time_order(entry for entry in entries if field_of(entry, "resolution"))
    return field_of(resolving[-1], "resolution") if resolving else None


def with_messages(fields: Fields, messages: Collection[Message]) -> Fields:
    """Return a record with more replies. Only this repo's own resolution closes its record."""
    entries = [*entries_of(fields), *map(msgspec.to_builtins, messages)]
    changed = fields | {"thread": entries}
    own_side = "answerer" if fields.get("source_request_id") else "asker"
    resolving_sides = {message.side for message in messages if message.resolution}
    if resolving_sides:
        changed["resolution"] = last_resolution(entries)
    if own_side in resolving_sides and not is_closed(fields.get("status")):
        changed["status"] = CLOSED
    return changed


def without_messages(fields: Fields, uids: Collection[str]) -> Fields:
    """Return a record without some replies. If they had resolved it, it is open again."""
    entries = [entry for entry in entries_of(fields) if field_of(entry, "uid") not in uids]
    changed = fields | {"thread": entries, "resolution": last_resolution(entries)}
    if fields.get("resolution") and not changed["resolution"] and fields.get("status") == CLOSED:
        changed["status"] = "open"
    return changed
