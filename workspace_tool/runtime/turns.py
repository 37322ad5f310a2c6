"""What a host's hooks report about a session, and what they tell it in return."""

from typing import Literal

from workspace_tool.runtime.callers import Credentials, authenticate
from workspace_tool.runtime.deliveries import waiting_events
from workspace_tool.runtime.events import Event
from workspace_tool.runtime.sessions import Session, sessions_where, update_session
from workspace_tool.runtime.transaction import Transaction

Moment = Literal["session-start", "prompt", "stop"]


def hooked_session(tx: Transaction, token: str | None, host_session: str | None) -> Session | None:
    """The session that a hook runs for: by its token, or else by the host's id for it."""
    if token is not None:
        return authenticate(tx, Credentials(token)).session
    tied = sessions_where(tx, "host_session = ? AND left_at IS NULL", host_session)
    return next((session for session in reversed(tied) if not session.has_ended), None)


def report(tx: Transaction, session: Session, moment: Moment) -> None:
    """Note that a session has started, begun a turn, or come to rest at its prompt."""
    idle_since = tx.now if moment == "stop" else None
    turns = session.turns + (moment == "prompt")
    update_session(tx, session.id, seen_at=tx.now, idle_since=idle_since, turns=turns)


def take_news(tx: Transaction, session: Session, limit: int, *, again: bool) -> list[Event]:
    """The newest unread events that no hook has told it of; `again`, told or not.

    They stay unread. A disabled agent is told nothing.
    """
    after = 0 if again else session.told_through
    news = waiting_events(tx, session, limit, after=after, newest=True)
    if not news or not session.agent.enabled:
        return []
    update_session(tx, session.id, told_through=max(news[-1].event, session.told_through))
    return news
