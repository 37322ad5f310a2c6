"""The log. Every event is appended here, with its deliveries, under the agents' policy."""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from workspace_tool.core.timestamps import format_timestamp
from workspace_tool.runtime.model.channels import CONVERSATION, Channel
from workspace_tool.runtime.store.auth import Caller
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.sessions import Session
from wsctl_manifests.base.errors import Refused

SkipReason = Literal["disabled", "not-listening", "gone", "no-session", "role-missing", "self"]
MAX_NUMBER = 2**63 - 1


class Event(Struct, frozen=True):
    """One thing that happened. `from` is a handle, `operator`, `anonymous` or `wsctl`."""

    event: int
    channel: Channel
    sender: str = field(name="from")
    body: str
    kind: str
    at: str
    reply_to: int | None
    data: dict[str, Any]


class Skip(Struct, frozen=True):
    """Someone who was addressed and gets no delivery."""

    handle: str
    reason: SkipReason


class Appended(Struct, frozen=True):
    """A new event's number, and who got it."""

    event: int
    recipients: list[str]
    skipped: list[Skip]


def append_event(
    tx: Transaction,
    caller: Caller,
    channel: Channel,
    kind: str,
    body: str,
    *,
    to: Iterable[Session] = (),
    subject: str | None = None,
    reply_to: int | None = None,
    key: str | None = None,
    data: Mapping[str, Any] | None = None,
    finishing: bool = False,
) -> Appended:
    """Append an event and deliver it to those of `to` whose policy allows it.

    Speech is refused if the caller's policy forbids it. `finishing` lets a disabled agent report
    on work that it already held. `subject` files the event for `events_about`.
    """
    if channel in CONVERSATION and not finishing:
        require_can_post(caller, channel)
    author = (caller.session.agent.key, caller.session.id) if caller.session else (None, None)
    details = subject, reply_to, key, msgspec.json.encode(data or {}).decode()
    event = tx.db.execute(
        "INSERT INTO events (at, channel, kind, sender, body, agent, session,"
        " subject, reply_to, key, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (tx.now, channel, kind, caller.name, body, *author, *details),
    ).lastrowid
    assert event
    appended = Appended(event, [], [])
    for session in {session.id: session for session in to}.values():
        if reason := why_not_delivered(tx, session, channel):
            appended.skipped.append(Skip(session.handle, reason))
        else:
            tx.db.execute(
                "INSERT INTO deliveries (event, session) VALUES (?, ?)", (event, session.id)
            )
            appended.recipients.append(session.handle)
    return appended


def require_can_post(caller: Caller, channel: Channel) -> None:
    """Refuse a caller who may not speak in a channel."""
    caller.require_enabled()
    if channel == "lobby" and caller.agent and not caller.agent.reply:
        hint = "Do not retry. The other channels and goals are still open to it."
        raise Refused("agent-muted", f"{caller.agent.name} may not speak in the lobby.", hint)


def why_not_delivered(tx: Transaction, session: Session, channel: Channel) -> SkipReason | None:
    """What keeps an event from a session, as things stand at this point of the transaction."""
    left_at, enabled, listening = tx.db.execute(
        "SELECT left_at, enabled, listening FROM sessions JOIN agents ON key = agent WHERE id = ?",
        (session.id,),
    ).fetchone()
    if left_at is not None:
        return "gone"
    if not enabled:
        return "disabled"
    return "not-listening" if channel == "lobby" and not listening else None


def find_event(tx: Transaction, number: int) -> Event | None:
    """The event with this number."""
    if not 0 < number <= MAX_NUMBER:
        return None
    row = tx.db.execute("SELECT * FROM events WHERE id = ?", (number,)).fetchone()
    return event_from(row) if row else None


def events_about(tx: Transaction, subject: str) -> list[Event]:
    """The history of one subject, oldest first."""
    rows = tx.db.execute("SELECT * FROM events WHERE subject = ? ORDER BY id", (subject,))
    return [event_from(row) for row in rows]


def last_event(tx: Transaction) -> int:
    """The newest event's number, or 0."""
    return int(tx.db.execute("SELECT ifnull(max(id), 0) FROM events").fetchone()[0])


def event_from(row: sqlite3.Row) -> Event:
    """The event in a row of `events`."""
    told = row["id"], row["channel"], row["sender"], row["body"], row["kind"]
    return Event(*told, time_of(row["at"]), row["reply_to"], msgspec.json.decode(row["data"]))


def time_of(seconds: float) -> str:
    """A stored time as results give it."""
    return format_timestamp(datetime.fromtimestamp(seconds, UTC))


# Left to choose, SQLite may start from `events`, and then the cost grows with the log.
_WAITING = (
    "FROM deliveries INDEXED BY deliveries_waiting CROSS JOIN events ON events.id = event"
    " WHERE deliveries.session = ? AND state = 'waiting'"
)


def waiting_events(
    tx: Transaction, session: Session, limit: int, *, after: int = 0, newest: bool = False
) -> list[Event]:
    """The oldest, or the newest, of a session's unread events after a number, in order."""
    order = "DESC" if newest else "ASC"
    query = f"SELECT events.* {_WAITING} AND event > ? ORDER BY event {order} LIMIT ?"
    events = map(event_from, tx.db.execute(query, (session.id, after, limit)))
    return sorted(events, key=lambda event: event.event)


def mark(
    tx: Transaction, session: Session, events: Iterable[Event], state: Literal["read", "waiting"]
) -> None:
    """Mark these for this session, and for no other."""
    update = "UPDATE deliveries SET state = ? WHERE event = ? AND session = ?"
    tx.db.executemany(update, [(state, event.event, session.id) for event in events])


def withdraw(tx: Transaction, session: Session, channel: Channel, kind: str) -> list[int]:
    """Take back a session's unread events of one kind, and give their numbers."""
    query = f"SELECT event {_WAITING} AND channel = ? AND kind = ?"
    events = [event for [event] in tx.db.execute(query, (session.id, channel, kind))]
    update = "UPDATE deliveries SET state = 'withdrawn' WHERE event = ? AND session = ?"
    tx.db.executemany(update, [(event, session.id) for event in events])
    return events
