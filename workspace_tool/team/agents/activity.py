"""Track a session's activity from its host's hooks."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from workspace_tool.core.credentials import Credentials
from workspace_tool.team.store.auth import WSCTL, authenticate
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import Event, append_event, waiting_events
from workspace_tool.team.store.nesting import is_known_nested, nested_subject
from workspace_tool.team.store.sessions import (
    Session,
    present_sessions,
    session_of_host,
    update_session,
)
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.processes import Process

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
    tx: Transaction, token: str | None, origin: Origin, repo: str
) -> Session | None:
    """Return the session that a hook belongs to, by the host's session id or else by its token.

    Codex's shared daemon gives every chat the environment of the first. So a token that has
    expired, or that belongs to another repo, yields to a session that was started in this repo.
    """
    if (bound := session_of_host(tx, origin.host_session)) or token is None:
        return bound
    started_here = (
        session
        for session in reversed(present_sessions(tx))
        if session.agent.repo == repo and session.process and not session.host_session
    )
    other = next((s for s in started_here if origin.host_session and not s.has_ended), None)
    try:
        session = authenticate(tx, Credentials(token)).require_session()
    except Refused:
        if other is None:
            raise
        return other
    if session.agent.repo == repo:
        return session
    if other is None and session.host_session and origin.host_session:
        record_nested(tx, session, origin.host_session)
        return None
    return other or session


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


def record_nested(tx: Transaction, session: Session, host_session: str | None) -> None:
    """Record that a chat has only inherited the session's token."""
    if host_session and not is_known_nested(tx, session, host_session):
        body = f"Another agent has inherited the token of {session.handle}."
        subject = nested_subject(session, host_session)
        append_event(tx, WSCTL, "system", "nested-agent", body, subject=subject)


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
