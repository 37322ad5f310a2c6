"""The append-only event log, and the delivery of events under each agent's policy."""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from workspace_tool.core.timestamps import format_timestamp
from workspace_tool.team.model.channels import CONVERSATION, ROLES, Channel
from workspace_tool.team.model.policy import place_of
from workspace_tool.team.store.agents import agent_from
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.sessions import Session
from wsctl_manifests.base.errors import Refused

SkipReason = Literal["disabled", "not-listening", "gone", "no-session", "role-missing", "self"]
MAX_NUMBER = 2**63 - 1


class Event(Struct, frozen=True):
    """An entry in the log. `from` is a handle, `operator`, `anonymous` or `wsctl`."""

    event: int
    channel: Channel
    sender: str = field(name="from")
    body: str
    kind: str
    at: str
    reply_to: int | None
    data: dict[str, Any]


class Skip(Struct, frozen=True):
    """An addressee that did not receive an event, and the reason."""

    handle: str
    reason: SkipReason


class Appended(Struct, frozen=True):
    """A new event's number and recipients."""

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
    """Append an event, and deliver it to the sessions in `to` whose policy allows it.

    Raise `Refused` if the caller may not post in this channel. `finishing` lets it report
    all the same on work that it had already claimed. `subject` is the key for `events_about`.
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
    """Raise `Refused` if the caller may not post in this channel."""
    caller.require_enabled()
    if channel in ROLES and caller.agent and not caller.agent.in_channel(channel).reply:
        hint = "Do not retry. This does not affect its goals or the other channels."
        message = f"{caller.agent.name} may not post in {place_of(channel)}."
        raise Refused("agent-muted", message, hint)


def why_not_delivered(tx: Transaction, session: Session, channel: Channel) -> SkipReason | None:
    """Return the reason that a session cannot receive an event now, or None."""
    query = "SELECT left_at, agents.* FROM sessions JOIN agents ON key = agent WHERE id = ?"
    row = tx.db.execute(query, (session.id,)).fetchone()
    if row["left_at"] is not None:
        return "gone"
    agent = agent_from(row)
    if not agent.enabled:
        return "disabled"
    if channel in ROLES and not agent.in_channel(channel).listening:
        return "not-listening"
    return None


def find_event(tx: Transaction, number: int) -> Event | None:
    """Return the event with this number, or None."""
    if not 0 < number <= MAX_NUMBER:
        return None
    row = tx.db.execute("SELECT * FROM events WHERE id = ?", (number,)).fetchone()
    return event_from(row) if row else None


def events_about(tx: Transaction, subject: str) -> list[Event]:
    """Return the events about one subject, oldest first."""
    rows = tx.db.execute("SELECT * FROM events WHERE subject = ? ORDER BY id", (subject,))
    return [event_from(row) for row in rows]


def last_event(tx: Transaction) -> int:
    """Return the newest event's number, or 0."""
    return int(tx.db.execute("SELECT ifnull(max(id), 0) FROM events").fetchone()[0])


def event_from(row: sqlite3.Row) -> Event:
    """Build an event from a row of `events`."""
    return Event(
        event=row["id"],
        channel=row["channel"],
        sender=row["sender"],
        body=row["body"],
        kind=row["kind"],
        at=time_of(row["at"]),
        reply_to=row["reply_to"],
        data=msgspec.json.decode(row["data"]),
    )


def time_of(seconds: float) -> str:
    """Format a stored Unix time for a result."""
    return format_timestamp(datetime.fromtimestamp(seconds, UTC))


# Without the hints, SQLite may scan `events` first, and the cost then grows with the log.
_WAITING = (
    "FROM deliveries INDEXED BY deliveries_waiting CROSS JOIN events ON events.id = event"
    " WHERE deliveries.session = ? AND state = 'waiting'"
)


def waiting_events(
    tx: Transaction,
    session: Session,
    limit: int,
    *,
    after: int = 0,
    newest: bool = False,
    channel: Channel | None = None,
) -> list[Event]:
    """Return a session's oldest (or newest) unread events after event `after`, oldest first."""
    order = "DESC" if newest else "ASC"
    filters = "event > ? AND channel = ifnull(?, channel)"
    query = f"SELECT events.* {_WAITING} AND {filters} ORDER BY event {order} LIMIT ?"
    events = map(event_from, tx.db.execute(query, (session.id, after, channel, limit)))
    return sorted(events, key=lambda event: event.event)


def mark(
    tx: Transaction, session: Session, events: Iterable[Event], state: Literal["read", "waiting"]
) -> None:
    """Set the read state of events for this session only."""
    update = "UPDATE deliveries SET state = ? WHERE event = ? AND session = ?"
    tx.db.executemany(update, [(state, event.event, session.id) for event in events])


def withdraw(tx: Transaction, session: Session, channel: Channel, kind: str) -> list[int]:
    """Withdraw a session's unread events of one kind, and return their numbers."""
    query = f"SELECT event {_WAITING} AND channel = ? AND kind = ?"
    events = [event for [event] in tx.db.execute(query, (session.id, channel, kind))]
    update = "UPDATE deliveries SET state = 'withdrawn' WHERE event = ? AND session = ?"
    tx.db.executemany(update, [(event, session.id) for event in events])
    return events
