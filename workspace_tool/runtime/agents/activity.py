"""What a host's hooks report about a session, and what they tell it in return."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from workspace_tool.core.credentials import Credentials
from workspace_tool.runtime.model.processes import Process
from workspace_tool.runtime.store.auth import authenticate
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.events import Event, waiting_events
from workspace_tool.runtime.store.sessions import Session, sessions_where, update_session

HookEvent = Literal["session-start", "prompt", "stop"]


class Origin(NamedTuple):
    """Where a hook comes from: the host's id for its chat, and `processes.programs_above`."""

    host_session: str | None
    programs: Sequence[Process]
    is_cleared: bool = False

    @property
    def host(self) -> Process | None:
        """The program that ran the hook."""
        return self.programs[0] if self.programs else None


def hooked_session(tx: Transaction, token: str | None, host_session: str | None) -> Session | None:
    """The session that a hook runs for: by its token, or else by the host's id for it."""
    if token is not None:
        return authenticate(tx, Credentials(token)).session
    tied = sessions_where(tx, "host_session = ? AND left_at IS NULL", host_session)
    return next((session for session in reversed(tied) if not session.has_ended), None)


def is_nested(tx: Transaction, session: Session, moment: HookEvent, origin: Origin) -> bool:
    """Whether a hook is that of another agent, which has only inherited the session's token.

    A new id alone does not prove it: a host takes one whenever its chat is cleared.
    """
    if origin.host_session and origin.host_session == session.host_session:
        return False
    if session.host in origin.programs[1:]:
        return True
    if not origin.host_session or not session.host_session:
        return False
    if moment == "stop" or session.has_other_host(origin.host):
        return True
    # An interrupted turn has no `stop`, so a turn does not count for ever.
    return session.in_turn and session.presence(tx.now) == "busy" and not origin.is_cleared


def record_hook(tx: Transaction, session: Session, moment: HookEvent, origin: Origin) -> None:
    """Note that a session has started, begun a turn, or come to the end of one."""
    host_session = origin.host_session or session.host_session
    is_going_on = session.in_turn and host_session == session.host_session
    update_session(
        tx,
        session.id,
        seen_at=tx.now,
        idle_since=None,
        turns=session.turns + (moment == "prompt"),
        in_turn=moment == "prompt" or is_going_on,
        host_session=host_session,
        host=origin.host,
    )


def mark_idle(tx: Transaction, session: Session, input_mark: int | None) -> None:
    """Note that a session waits at its prompt."""
    update_session(tx, session.id, idle_since=tx.now, in_turn=False, input_mark=input_mark)


def pop_unannounced(tx: Transaction, session: Session, limit: int, *, again: bool) -> list[Event]:
    """The newest unread events that no hook has told it of; `again`, told or not.

    They stay unread. A disabled agent is told nothing.
    """
    after = 0 if again else session.told_through
    news = waiting_events(tx, session, limit, after=after, newest=True)
    if not news or not session.agent.enabled:
        return []
    update_session(tx, session.id, told_through=max(news[-1].event, session.told_through))
    return news
