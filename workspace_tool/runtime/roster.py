"""`wsctl agents list|leave`."""

from msgspec import Struct

from workspace_tool.runtime.access import end_session, entered
from workspace_tool.runtime.callers import Credentials
from workspace_tool.runtime.events import time_of
from workspace_tool.runtime.names import suggest_name
from workspace_tool.runtime.policy import Switches
from workspace_tool.runtime.sessions import (
    Presence,
    Session,
    find_session,
    present_sessions,
    sessions_where,
)
from workspace_tool.runtime.transaction import Transaction
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.base.findings import Report

GONE_LISTED_SECONDS = 24 * 3600


class Left(Report):
    """A session that has ended, and how many deliveries it left unread."""

    handle: str
    session_id: str
    unread: int


class ListedSession(Struct):
    """One session, as others see it."""

    handle: str
    agent: str
    repo: str
    presence: Presence
    session_id: str
    roles: list[str]
    policy: Switches
    unread: int
    last_seen: str


class SessionList(Report):
    """The sessions that are here, and those that left in the last day."""

    workspace: str
    sessions: list[ListedSession]


def leave(context: Context, credentials: Credentials, handle: str | None = None) -> Left:
    """End the caller's session. The operator and orchestrators can end another, by its handle."""
    with entered(context, credentials) as (tx, caller):
        session = _session_called(tx, handle) if handle else caller.require_session()
        is_own = session.handle == caller.name
        if not is_own:
            caller.require_governor("end another session")
        if session.left_at is None:
            end_session(tx, caller, session, "it said so" if is_own else f"{caller.name} ended it")
    return Left(session.handle, session.id, session.waiting, findings=tx.findings)


def list_sessions(context: Context, credentials: Credentials) -> SessionList:
    """Who is here, with each one's presence and switches."""
    with entered(context, credentials, write=False) as (tx, _):
        gone = sessions_where(tx, "left_at > ?", tx.now - GONE_LISTED_SECONDS)
        listed = [_listed(session, tx.now) for session in present_sessions(tx) + gone]
    return SessionList(tx.contract.workspace, listed, findings=tx.findings)


def _session_called(tx: Transaction, handle: str) -> Session:
    if session := find_session(tx, handle.removeprefix("@")):
        return session
    hint = f"{suggest_name(tx, handle)}See `wsctl agents list`."
    raise NotFound("session-unknown", f"No session has the handle '{handle}'.", hint)


def _listed(session: Session, now: float) -> ListedSession:
    agent = session.agent
    who = session.handle, agent.name, agent.repo, session.presence(now), session.id
    return ListedSession(
        *who, list(agent.roles), agent.switches, session.waiting, time_of(session.seen_at)
    )
