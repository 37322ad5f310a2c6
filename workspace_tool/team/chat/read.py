"""`wsctl chat read|log`."""

import time
from collections.abc import Iterator

from workspace_tool.core.context import Context
from workspace_tool.team.access import mark_read, open_workspace
from workspace_tool.team.model.channels import CHANNELS, CONVERSATION, Channel
from workspace_tool.team.store.auth import Caller, authenticate
from workspace_tool.team.store.database import Transaction, connect, store_path, transaction
from workspace_tool.team.store.events import (
    MAX_NUMBER,
    Event,
    event_from,
    last_event,
    mark,
    waiting_events,
    why_not_delivered,
)
from workspace_tool.team.store.nesting import require_own_agent
from workspace_tool.team.store.substrate import embedded_workspace
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.findings import Report
from wsctl_manifests.documents.fields import normalize_key

PAGE = 50
MAX_PAGE = 1_000_000
# Hosts truncate long output, and the truncated events would be marked as read unseen.
MAX_READ_CHARACTERS = 24_000
FOLLOW_PAUSE_SECONDS = 0.2
_OWN_DIRECT = (
    " AND (events.session = :session"
    " OR EXISTS (SELECT 1 FROM deliveries WHERE event = id AND deliveries.session = :session))"
)


class Read(Report):
    """A session's new events, now marked as read, and how many more are waiting."""

    handle: str
    events: list[Event]
    remaining: int


class Log(Report):
    """A page of history, oldest first. `more` is true if the limit left events out."""

    events: list[Event]
    more: bool


def read(context: Context, *, limit: int = PAGE) -> Read:
    """Return the caller's oldest unread events, and mark only those as read."""
    with open_workspace(context) as (tx, caller):
        session = caller.require_session()
        require_own_agent(tx, session, context.credentials)
        events: list[Event] = []
        available = MAX_READ_CHARACTERS
        for event in waiting_events(tx, session, _validate_limit(limit)):
            available -= len(event.body)
            if available < 0 and events:
                break
            events.append(event)
        mark_read(context, tx, session, events)
    return Read(session.handle, events, session.waiting - len(events), findings=tx.findings)


def mark_unread(context: Context, events: list[Event]) -> None:
    """Mark events as unread again, after a read whose result could not be shown."""
    with open_workspace(context) as (tx, caller):
        session = caller.require_session()
        restorable = [
            e for e in events if why_not_delivered(tx, session, e.channel) != "not-listening"
        ]
        mark(tx, session, restorable, "waiting")


def log(
    context: Context,
    *,
    channel: str | None = None,
    since: int | None = None,
    limit: int = PAGE,
) -> Log:
    """Return the newest events, or the first ones after event `since`. Mark nothing as read."""
    with open_workspace(context, write=False) as (tx, caller):
        return _page(tx, caller, _channels(channel), since, _validate_limit(limit))


def follow(
    context: Context,
    *,
    channel: str | None = None,
    since: int | None = None,
    limit: int = PAGE,
) -> Iterator[Event]:
    """Yield the events that `log` returns, then each new event, indefinitely."""
    channels = _channels(channel)
    with open_workspace(context, write=False) as (tx, caller):
        page, newest = _page(tx, caller, channels, since, _validate_limit(limit)), last_event(tx)
    is_behind = page.more and since is not None
    with connect(store_path(context, embedded_workspace(context))) as db:
        tx = Transaction(db, tx.now, tx.contract)
        while True:
            yield from page.events
            since = page.events[-1].event if is_behind else max(newest, since or 0)
            if not is_behind:
                time.sleep(FOLLOW_PAUSE_SECONDS)
            with transaction(db, write=False):
                page = _page(tx, authenticate(tx, context.credentials), channels, since, PAGE)
                is_behind, newest = page.more, last_event(tx)


def _page(
    tx: Transaction, caller: Caller, channels: tuple[Channel, ...], since: int | None, limit: int
) -> Log:
    """Query each channel separately, so that a busy channel does not slow down a quiet one."""
    order = "DESC" if since is None else "ASC"
    values = {
        "since": min(max(since or 0, 0), MAX_NUMBER),
        "limit": limit + 1,
        "session": caller.session and caller.session.id,
    }
    rows = []
    for channel in channels:
        private = _OWN_DIRECT if channel == "direct" and caller.kind != "operator" else ""
        rows += tx.db.execute(
            f"SELECT * FROM events WHERE channel = :channel AND id > :since{private}"
            f" ORDER BY id {order} LIMIT :limit",
            values | {"channel": channel},
        ).fetchall()
    rows.sort(key=lambda row: row["id"])
    selected = rows[-limit:] if since is None else rows[:limit]
    return Log([event_from(row) for row in selected], len(rows) > limit, findings=tx.findings)


def _channels(name: str | None) -> tuple[Channel, ...]:
    if name is None:
        return CONVERSATION
    found = tuple(
        known for known in CHANNELS if normalize_key(name) in ("all", normalize_key(known))
    )
    if not found:
        hint = f"{did_you_mean(name, CHANNELS)}Use one of {', '.join(CHANNELS)}, or all."
        raise BadInput("channel-unknown", f"'{name}' is not a channel role.", hint)
    return found


def _validate_limit(limit: int) -> int:
    if limit < 1:
        raise BadInput("usage", f"The limit is {limit}.", "Pass 1 or more.")
    return min(limit, MAX_PAGE)
