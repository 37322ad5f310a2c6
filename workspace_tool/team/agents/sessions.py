"""`wsctl agents join|leave|list`."""

import secrets
from collections.abc import Sequence

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.team.access import end_session, open_workspace
from workspace_tool.team.enforcement import apply_agent_policy
from workspace_tool.team.model.channels import KINDS, Role
from workspace_tool.team.model.policy import Switches
from workspace_tool.team.store.agents import ORCHESTRATOR, Agent, find_agent
from workspace_tool.team.store.auth import Caller, hashed
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import append_event, time_of, withdraw
from workspace_tool.team.store.names import (
    next_handle,
    suggest_name,
    validate_name,
    validate_roles,
)
from workspace_tool.team.store.nesting import require_own_agent
from workspace_tool.team.store.sessions import (
    Presence,
    Session,
    find_session,
    present_sessions,
    sessions_where,
    update_session,
)
from wsctl_manifests.base.errors import NotFound, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.processes import Pane, Process
from wsctl_manifests.base.text import normalize_name

GONE_LISTED_SECONDS = 24 * 3600


class Joined(Report):
    """A new session. Its token is not shown again."""

    agent: str
    handle: str
    session_id: str
    token: str
    repo: str
    workspace: str
    roles: list[str]
    policy: Switches
    channels: dict[Role, Switches]
    """The switches that are off in channels other than the lobby."""


def join(
    context: Context,
    name: str | None = None,
    roles: Sequence[str] = (),
    *,
    host_session: str | None = None,
    process: Process | None = None,
    pane: Pane | None = None,
) -> Joined:
    """Start a session of an agent in the current repo. With `process`, it ends when that exits.

    Joining again with the same `host_session` restores the earlier handle and its deliveries.
    """
    token = "wsctl_" + secrets.token_urlsafe(32)
    with open_workspace(context) as (tx, caller):
        repo = tx.contract.member(context.repo.id)
        name = validate_name(context.repo.id if name is None else name)
        agent = _register_agent(
            tx, caller, name, repo.id if repo else context.repo.id, validate_roles(roles)
        )
        session = _reopen_session(tx, agent, host_session) or _create_session(tx, agent, token)
        columns = {"host_session": host_session, "process": process, "pane": pane}
        update_session(tx, session.id, token_hash=hashed(token), seen_at=tx.now, **columns)
        _take_over_messages(tx, session)
        body, data = f"{session.handle} joined in {agent.repo}.", {"handle": session.handle}
        append_event(tx, Caller("session", session), "system", "session-joined", body, data=data)
    return _join_result(tx, session, token)


def rejoin(
    context: Context,
    token: str,
    name: str | None,
    roles: Sequence[str],
    host_session: str | None,
    host: Process | None,
) -> Joined:
    """Continue the session of `token` under a new host session id, as after a cleared chat.

    Pass `host` if the token is inherited, so that a nested agent cannot take over the session.
    """
    credentials = structs.replace(context.credentials, token=token)
    with open_workspace(context.with_credentials(credentials)) as (tx, caller):
        session = caller.require_session()
        if name is not None and normalize_name(name.strip()) != session.agent.key:
            message = f"This is already the session {session.handle}."
            raise Refused("already-joined", message, "Continue as that session, or leave first.")
        if roles and validate_roles(roles) != session.agent.roles:
            caller.require_operator(f"change the roles of {session.agent.name}")
        if host_session and not session.has_other_host(host):
            update_session(tx, session.id, host_session=host_session)
    return _join_result(tx, session, token)


def _register_agent(
    tx: Transaction, caller: Caller, name: str, repo: str, roles: tuple[str, ...]
) -> Agent:
    existing = find_agent(tx, name)
    _require_unique_name(tx, name, repo, existing)
    if existing and roles and roles != existing.roles:
        caller.require_operator(f"change the roles of {existing.name}")
    agent = (
        structs.replace(existing, repo=repo)
        if existing
        else Agent(normalize_name(name), name, repo)
    )
    agent = structs.replace(agent, roles=roles or agent.roles)
    is_itself = caller.agent is not None and caller.agent.key == agent.key
    if ORCHESTRATOR in agent.roles and not is_itself:
        caller.require_operator("start a session of an orchestrator")
    description = f"in {repo}, with the roles: {', '.join(agent.roles) or 'none'}"
    kind = "agent-changed" if existing else "agent-created"
    return apply_agent_policy(tx, caller, agent, kind, description, data={"roles": agent.roles})


def _require_unique_name(tx: Transaction, name: str, repo: str, existing: Agent | None) -> None:
    """Raise `Refused` unless the name identifies only this agent in the workspace."""
    owner = tx.contract.member(existing.repo if existing else name)
    if owner and owner.id != repo:
        message = f"The name '{name}' belongs to the repo {owner.id}."
    elif find_session(tx, name):
        message = f"'{name}' is a session's handle."
    else:
        return
    raise Refused(
        "name-taken",
        message,
        Hint("Choose another: ", wsctl("agents join NAME", complete=False), "."),
    )


def _create_session(tx: Transaction, agent: Agent, token: str) -> Session:
    session_id, handle = f"s-{secrets.token_hex(8)}", next_handle(tx, agent)
    tx.db.execute(
        "INSERT INTO sessions (id, agent, handle, handle_key, token_hash, joined_at, seen_at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (session_id, agent.key, handle, normalize_name(handle), hashed(token), tx.now, tx.now),
    )
    return sessions_where(tx, "id = ?", session_id)[0]


def _reopen_session(tx: Transaction, agent: Agent, host_session: str | None) -> Session | None:
    ended = "host_session = ? AND agent = ? AND left_at IS NOT NULL"
    if not (matches := sessions_where(tx, ended, host_session, agent.key)):
        return None
    session = matches[-1]
    update_session(tx, session.id, left_at=None, in_turn=False, host=None)
    for channel, kind in KINDS.items():
        if not agent.in_channel(channel).listening:
            withdraw(tx, session, channel, kind)
    return session


def _take_over_messages(tx: Transaction, session: Session) -> None:
    """Deliver the direct messages that the agent's ended sessions never saw."""
    stranded = tx.db.execute(
        "SELECT event, sessions.id FROM sessions"
        " CROSS JOIN deliveries INDEXED BY deliveries_waiting ON deliveries.session = sessions.id"
        " CROSS JOIN direct USING (event) WHERE sessions.agent = ? AND left_at IS NOT NULL"
        " AND deliveries.state = 'waiting' AND NOT (pasted AND direct.state = 'delivered')",
        (session.agent.key,),
    ).fetchall()
    for event, previous in stranded:
        withdraw_copy = "UPDATE deliveries SET state = 'withdrawn' WHERE event = ? AND session = ?"
        tx.db.execute(withdraw_copy, (event, previous))
        tx.db.execute(
            "INSERT INTO deliveries (event, session) VALUES (?, ?)"
            " ON CONFLICT (event, session) DO UPDATE SET state = 'waiting'",
            (event, session.id),
        )
        requeue = "UPDATE direct SET target = ?, state = 'queued' WHERE event = ?"
        tx.db.execute(requeue, (session.id, event))


def _join_result(tx: Transaction, session: Session, token: str) -> Joined:
    agent = session.agent
    return Joined(
        agent=agent.name,
        handle=session.handle,
        session_id=session.id,
        token=token,
        repo=agent.repo,
        workspace=tx.contract.workspace,
        roles=list(agent.roles),
        policy=agent.switches,
        channels=agent.muted_channels,
        findings=tx.findings,
    )


class Left(Report):
    """A session that has ended, and how many deliveries it left unread."""

    handle: str
    session_id: str
    unread: int


class ListedSession(Struct):
    """One session in a listing."""

    handle: str
    agent: str
    repo: str
    presence: Presence
    session_id: str
    roles: list[str]
    policy: Switches
    unread: int
    last_seen: str
    channels: dict[Role, Switches]
    """The switches that are off in channels other than the lobby."""


class SessionList(Report):
    """The present sessions, and those that ended in the last 24 hours."""

    workspace: str
    sessions: list[ListedSession]


def leave(context: Context, handle: str | None = None) -> Left:
    """End the caller's session. The operator and orchestrators can end another by its handle."""
    with open_workspace(context) as (tx, caller):
        session = _get_session(tx, handle) if handle else caller.require_session()
        is_own = session.handle == caller.name
        if not is_own:
            caller.require_orchestrator("end another session")
        else:
            require_own_agent(tx, session, context.credentials)
        if session.left_at is None:
            end_session(
                tx, caller, session, "at its own request" if is_own else f"{caller.name} ended it"
            )
    return Left(session.handle, session.id, session.waiting, findings=tx.findings)


def list_sessions(context: Context) -> SessionList:
    """List the sessions, with their presence and switches."""
    with open_workspace(context, write=False) as (tx, _):
        gone = sessions_where(tx, "left_at > ?", tx.now - GONE_LISTED_SECONDS)
        listed = [_to_listed_session(session, tx.now) for session in present_sessions(tx) + gone]
    return SessionList(tx.contract.workspace, listed, findings=tx.findings)


def _get_session(tx: Transaction, handle: str) -> Session:
    if session := find_session(tx, handle.removeprefix("@")):
        return session
    hint = Hint(f"{suggest_name(tx, handle)}See ", wsctl("agents list"), ".")
    raise NotFound("session-unknown", f"No session has the handle '{handle}'.", hint)


def _to_listed_session(session: Session, now: float) -> ListedSession:
    agent = session.agent
    return ListedSession(
        handle=session.handle,
        agent=agent.name,
        repo=agent.repo,
        presence=session.presence(now),
        session_id=session.id,
        roles=list(agent.roles),
        policy=agent.switches,
        unread=session.waiting,
        last_seen=time_of(session.seen_at),
        channels=agent.muted_channels,
    )
