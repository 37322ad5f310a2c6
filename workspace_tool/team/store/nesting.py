"""Tell a session's own agent from one that it started, which inherits its token."""

import itertools

from workspace_tool.core.credentials import TOKEN_VARIABLE, Credentials
from workspace_tool.core.known_hosts import HOST_PROGRAMS
from workspace_tool.team.store.auth import hashed
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import events_about
from workspace_tool.team.store.sessions import Session
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.processes import ancestor_processes, is_named


def nested_subject(session: Session, host_session: str) -> str:
    """Return the subject of the event that records a nested chat."""
    return f"nested:{session.id}:{hashed(host_session)}"


def is_known_nested(tx: Transaction, session: Session, host_session: str) -> bool:
    """Return whether a hook has found that this chat is not the session's own."""
    is_other = host_session != session.host_session
    return is_other and bool(events_about(tx, nested_subject(session, host_session)))


def require_own_agent(tx: Transaction, session: Session, credentials: Credentials) -> None:
    """Raise `Refused` if the caller is a nested agent, whose reads the session would miss."""
    chat = credentials.daemon_chat or credentials.host_session
    if (chat and is_known_nested(tx, session, chat)) or _is_below_another_host(session):
        message = f"You have inherited the token of {session.handle}, whose messages are its own."
        hint = Hint(
            "Read with ",
            wsctl("chat log"),
            f", or unset {TOKEN_VARIABLE} and join under a new name.",
        )
        raise Refused("not-permitted", message, hint)


def _is_below_another_host(session: Session) -> bool:
    """This catches a nested agent that runs no hooks."""
    ancestors = ancestor_processes() if session.host else []
    between = itertools.takewhile(lambda process: process != session.host, ancestors)
    return session.host in ancestors and any(is_named(each, HOST_PROGRAMS) for each in between)
