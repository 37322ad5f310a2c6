"""Track a session's activity from its host's hooks."""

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
    """The source of a hook call: the host's session id, and the hook's ancestor processes."""

    host_session: str | None
    ancestors: Sequence[Process]
    is_cleared: bool = False

    @property
    def host(self) -> Process | None:
        """The program that ran the hook."""
        return self.ancestors[0] if self.ancestors else None


def find_hook_session(
    tx: Transaction, token: str | None, host_session: str | None
) -> Session | None:
    """Return the session that a hook belongs to, by its token or else by the host's session id."""
    if token is not None:
        return authenticate(tx, Credentials(token)).session
    matches = sessions_where(tx, "host_session = ? AND left_at IS NULL", host_session)
    return next((session for session in reversed(matches) if not session.has_ended), None)


def is_nested(tx: Transaction, session: Session, event: HookEvent, origin: Origin) -> bool:
    """Return whether a hook comes from another agent that only inherited the session's token.

    A different session id is not enough: a host assigns a new one whenever its chat is cleared.
    """
    if origin.host_session and origin.host_session == session.host_session:
        return False
    if session.host in origin.ancestors[1:]:
        return True
    if not origin.host_session or not session.host_session:
        return False
    if event == "stop" or session.has_other_host(origin.host):
        return True
    # An interrupted turn has no `stop`, so `in_turn` counts only while the session is busy.
    return session.in_turn and session.presence(tx.now) == "busy" and not origin.is_cleared


def record_hook(tx: Transaction, session: Session, event: HookEvent, origin: Origin) -> None:
    """Record that a session has started, begun a turn or ended one."""
    host_session = origin.host_session or session.host_session
    is_same_turn = session.in_turn and host_session == session.host_session
    update_session(
        tx,
        session.id,
        seen_at=tx.now,
        idle_since=None,
        turns=session.turns + (event == "prompt"),
        in_turn=event == "prompt" or is_same_turn,
        host_session=host_session,
        host=origin.host,
    )


def mark_idle(tx: Transaction, session: Session, input_mark: int | None) -> None:
    """Record that a session is waiting at its prompt."""
    update_session(tx, session.id, idle_since=tx.now, in_turn=False, input_mark=input_mark)


def pop_unannounced(tx: Transaction, session: Session, limit: int, *, again: bool) -> list[Event]:
    """Return the newest unread events that no hook has announced, and mark them announced.

    With `again`, include those announced before. The events stay unread. A disabled agent gets
    none.
    """
    after = 0 if again else session.told_through
    events = waiting_events(tx, session, limit, after=after, newest=True)
    if not events or not session.agent.enabled:
        return []
    update_session(tx, session.id, told_through=max(events[-1].event, session.told_through))
    return events
