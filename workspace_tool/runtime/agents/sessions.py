"""`wsctl agents list|leave`."""

import secrets
from collections.abc import Sequence

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.core.credentials import Credentials
from workspace_tool.runtime.access import end_session, open_workspace
from workspace_tool.runtime.enforcement import apply_agent_policy
from workspace_tool.runtime.model.policy import Switches
from workspace_tool.runtime.model.processes import Pane, Process
from workspace_tool.runtime.store.agents import ORCHESTRATOR, Agent, find_agent
from workspace_tool.runtime.store.auth import Caller, hashed
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.events import append_event, time_of, withdraw
from workspace_tool.runtime.store.names import (
    next_handle,
    suggest_name,
    validate_name,
    validate_roles,
)
from workspace_tool.runtime.store.sessions import (
    Presence,
    Session,
    find_session,
    present_sessions,
    sessions_where,
    update_session,
)
from wsctl_manifests.base.errors import NotFound, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.text import normalize_name


class Joined(Report):
    """A new session. This is the only time that its token is shown."""

    agent: str
    handle: str
    session_id: str
    token: str
    repo: str
    workspace: str
    roles: list[str]
    policy: Switches


def join(
    context: Context,
    name: str | None = None,
    roles: Sequence[str] = (),
    *,
    host_session: str | None = None,
    process: Process | None = None,
    pane: Pane | None = None,
) -> Joined:
    """Start a session of an agent in the acting repo. It ends when `process` does, if given.

    A host that comes back with the same `host_session` gets its handle and deliveries again.
    """
    token = "wsctl_" + secrets.token_urlsafe(32)
    with open_workspace(context) as (tx, caller):
        repo = tx.contract.member(context.repo.id)
        name = validate_name(context.repo.id if name is None else name)
        agent = _admit(
            tx, caller, name, repo.id if repo else context.repo.id, validate_roles(roles)
        )
        session = _reopen(tx, agent, host_session) or _open(tx, agent, token)
        ties = {"host_session": host_session, "process": process, "pane": pane}
        update_session(tx, session.id, token_hash=hashed(token), seen_at=tx.now, **ties)
        body, data = f"{session.handle} joined in {agent.repo}.", {"handle": session.handle}
        append_event(tx, Caller("session", session), "system", "session-joined", body, data=data)
    return _joined(tx, session, token)


def rejoin(
    context: Context,
    token: str,
    name: str | None,
    roles: Sequence[str],
    host_session: str | None,
    host: Process | None,
) -> Joined:
    """Go on as the session of `token`. Hosts change their own id for it when a chat is cleared.

    Give `host` with an inherited token: a nested agent must not make its hooks the session's.
    """
    with open_workspace(context.with_credentials(Credentials(token))) as (tx, caller):
        session = caller.require_session()
        if name is not None and normalize_name(name.strip()) != session.agent.key:
            message = f"This is already the session {session.handle}."
            raise Refused("already-joined", message, "Go on as that, or leave first.")
        if roles and validate_roles(roles) != session.agent.roles:
            caller.require_operator(f"change the roles of {session.agent.name}")
        if host_session and not session.has_other_host(host):
            update_session(tx, session.id, host_session=host_session)
    return _joined(tx, session, token)


def _admit(tx: Transaction, caller: Caller, name: str, repo: str, roles: tuple[str, ...]) -> Agent:
    known = find_agent(tx, name)
    _require_free(tx, name, repo, known)
    if known and roles and roles != known.roles:
        caller.require_operator(f"change the roles of {known.name}")
    agent = structs.replace(known, repo=repo) if known else Agent(normalize_name(name), name, repo)
    agent = structs.replace(agent, roles=roles or agent.roles)
    is_itself = caller.agent is not None and caller.agent.key == agent.key
    if ORCHESTRATOR in agent.roles and not is_itself:
        caller.require_operator("start a session of an orchestrator")
    what = f"in {repo}, with the roles: {', '.join(agent.roles) or 'none'}"
    kind = "agent-changed" if known else "agent-created"
    return apply_agent_policy(tx, caller, agent, kind, what, data={"roles": agent.roles})


def _require_free(tx: Transaction, name: str, repo: str, known: Agent | None) -> None:
    """A name must reach one agent in the whole workspace."""
    owner = tx.contract.member(known.repo if known else name)
    if owner and owner.id != repo:
        message = f"The name '{name}' belongs to the repo {owner.id}."
    elif find_session(tx, name):
        message = f"'{name}' is a session's handle."
    else:
        return
    raise Refused("name-taken", message, "Choose another: `wsctl agents join NAME`.")


def _open(tx: Transaction, agent: Agent, token: str) -> Session:
    session_id, handle = f"s-{secrets.token_hex(8)}", next_handle(tx, agent)
    tx.db.execute(
        "INSERT INTO sessions (id, agent, handle, handle_key, token_hash, joined_at, seen_at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (session_id, agent.key, handle, normalize_name(handle), hashed(token), tx.now, tx.now),
    )
    return sessions_where(tx, "id = ?", session_id)[0]


def _reopen(tx: Transaction, agent: Agent, host_session: str | None) -> Session | None:
    ended = "host_session = ? AND agent = ? AND left_at IS NOT NULL"
    for session in sessions_where(tx, ended, host_session, agent.key)[-1:]:
        update_session(tx, session.id, left_at=None, in_turn=False, host=None)
        if not agent.listening:
            withdraw(tx, session, "lobby", "chat")
        return session
    return None


def _joined(tx: Transaction, session: Session, token: str) -> Joined:
    agent = session.agent
    where = agent.repo, tx.contract.workspace, list(agent.roles), agent.switches
    return Joined(agent.name, session.handle, session.id, token, *where, findings=tx.findings)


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


def leave(context: Context, handle: str | None = None) -> Left:
    """End the caller's session. The operator and orchestrators can end another, by its handle."""
    with open_workspace(context) as (tx, caller):
        session = _session_called(tx, handle) if handle else caller.require_session()
        is_own = session.handle == caller.name
        if not is_own:
            caller.require_orchestrator("end another session")
        if session.left_at is None:
            end_session(tx, caller, session, "it said so" if is_own else f"{caller.name} ended it")
    return Left(session.handle, session.id, session.waiting, findings=tx.findings)


def list_sessions(context: Context) -> SessionList:
    """Who is here, with each one's presence and switches."""
    with open_workspace(context, write=False) as (tx, _):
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
