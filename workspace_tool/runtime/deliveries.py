"""What waits for a session. Reads, hooks and wakes all take their events from here."""

from collections.abc import Iterable
from typing import Literal

from workspace_tool.runtime.channels import Channel
from workspace_tool.runtime.events import Event, event_from
from workspace_tool.runtime.sessions import Session
from workspace_tool.runtime.transaction import Transaction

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
