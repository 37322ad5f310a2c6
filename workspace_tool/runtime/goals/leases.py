"""`wsctl goals claim|renew|release|handoff`: who holds a goal, and until when."""

from workspace_tool.runtime.access import entered
from workspace_tool.runtime.agents import Agent, find_agent
from workspace_tool.runtime.callers import Caller, Credentials
from workspace_tool.runtime.events import time_of
from workspace_tool.runtime.goals.journal import holder_of, record
from workspace_tool.runtime.goals.rows import Row, goal_named, offered, save
from workspace_tool.runtime.goals.transitions import Verb, apply, refusal, require_leaf, state_of
from workspace_tool.runtime.goals.views import ShownGoal, shown
from workspace_tool.runtime.goals.wording import checked_text
from workspace_tool.runtime.names import suggest_name
from workspace_tool.runtime.sessions import Session, find_session, present_sessions
from workspace_tool.runtime.transaction import Transaction
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import BadInput, NotFound, Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import fold, one_line

DEFAULT_TTL = 3600
LONGEST_TTL = 30 * 24 * 3600
_OTHERS = "See `wsctl goals ready`."


def claim(
    context: Context, credentials: Credentials, id: str | None = None, *, ttl: int = DEFAULT_TTL
) -> ShownGoal:
    """Take a ready leaf: by default the first that is assigned to the caller, or in its repo."""
    with entered(context, credentials) as (tx, caller):
        session = caller.require_session()
        caller.require_enabled()
        goal = _next_for(tx, session.agent) if id is None else goal_named(tx, id)
        _require_free(tx, goal, session)
        late = holder_of(tx, goal)
        _lease(tx, goal, "claim", session, ttl)
        after = f", after the lease of {late[0].handle} ran out" if late else ""
        record(tx, caller, goal, "claimed", f"was claimed by {session.handle}{after}", to=late)
        if goal.repo != session.agent.repo and not goal.assignee:
            message = f"{goal.id} is work in {goal.repo}, and you joined in {session.agent.repo}"
            hint = f"If that was a slip, run `wsctl goals release {goal.id}`."
            tx.findings.append(Finding("goal-elsewhere", "warning", None, message, hint))
        return shown(tx, goal.id)


def renew(
    context: Context,
    credentials: Credentials,
    id: str,
    *,
    ttl: int = DEFAULT_TTL,
    attempt: int | None = None,
) -> ShownGoal:
    """Make the caller's lease end `ttl` seconds from now."""
    with entered(context, credentials) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        apply(goal, "renew", free_at=_end_of_lease(tx, ttl))
        save(tx, goal)
        record(tx, caller, goal, "renewed", f"is held until {time_of(goal.free_at)}")
        return shown(tx, goal.id)


def release(
    context: Context,
    credentials: Credentials,
    id: str,
    *,
    note: str = "",
    attempt: int | None = None,
) -> ShownGoal:
    """Give a goal back to anyone. Its evidence stays for the next holder."""
    with entered(context, credentials) as (tx, caller):
        goal, note = held_goal(tx, caller, id, attempt), checked_text(note)
        apply(goal, "release", assignee=None, note=note or goal.note)
        save(tx, goal)
        record(tx, caller, goal, "released", f"was released by {caller.name}", note)
        return shown(tx, goal.id)


def handoff(
    context: Context,
    credentials: Credentials,
    id: str,
    to: str,
    *,
    note: str = "",
    ttl: int = DEFAULT_TTL,
    attempt: int | None = None,
) -> ShownGoal:
    """Pass a goal to a session, which holds it at once, or to an agent, which then claims it."""
    with entered(context, credentials) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        if fold(to.strip().removeprefix("@")) in (fold(caller.name), goal.session):
            message = f"{caller.name} already holds {goal.id}."
            raise BadInput("usage", message, "Name another from `wsctl agents list`.")
        pass_on(tx, caller, goal, to, "handed-off", note, ttl)
        return shown(tx, goal.id)


def held_goal(tx: Transaction, caller: Caller, name: str, attempt: int | None) -> Row:
    """A goal that the caller holds. Its lease may have run out, as long as no one came after."""
    session, goal = caller.require_session(), goal_named(tx, name)
    query = "SELECT attempt FROM goal_attempts WHERE goal = ? AND session = ?"
    last = tx.db.execute(query, (goal.id, session.id)).fetchone()
    mine = last and (last[0] if attempt is None else attempt)
    if last and mine != goal.attempt:
        now = f"is held by {goal.holder}" if goal.holder else f"is {state_of(goal, tx.now)}"
        message = f"Attempt {mine} was superseded: {goal.id} {now}, in attempt {goal.attempt}."
        raise Refused("stale-attempt", message, f"Stop this work, and do not retry. {_OTHERS}")
    if goal.session is None:
        require_leaf(goal)
        raise refusal(goal, "open")
    if goal.session != session.id:
        message = f"{goal.id} is held by {goal.holder}, not by {session.handle}."
        raise Refused("not-holder", message, _OTHERS)
    return goal


def pass_on(
    tx: Transaction, caller: Caller, goal: Row, to: str | None, kind: str, note: str, ttl: int
) -> None:
    """Supersede a goal's holder. A session gets the lease, and an agent the sole right to claim."""
    told, note = holder_of(tx, goal), checked_text(note)
    goal.note, goal.assignee = note or goal.note, None
    target = None if to is None else _target(tx, to)
    if isinstance(target, Session):
        _lease(tx, goal, "give", target, ttl)
        told, what = [*told, target], f"to {target.handle}, who now holds it"
    else:
        apply(goal, "reserve", assignee=target and target.key)
        save(tx, goal)
        told += present_sessions(tx, target) if target else []
        what = f"to {target.name}, to claim when it is ready" if target else "to whoever claims it"
    record(tx, caller, goal, kind, f"was {kind.replace('-', ' ')} {what}", note, to=told)


def _target(tx: Transaction, name: str) -> Session | Agent:
    name = one_line(name, 200).removeprefix("@")
    session = find_session(tx, name)
    agent = session.agent if session else find_agent(tx, name)
    if agent is None:
        hint = f"{suggest_name(tx, name)}See `wsctl agents list`."
        raise NotFound("target-unknown", f"No agent or session is called '{name}'.", hint)
    if not agent.enabled:
        hint = f"Choose another. `wsctl agents policy {agent.name}` says why."
        raise Refused("target-disabled", f"{agent.name} is disabled.", hint)
    if session and session.has_ended:
        hint = f"Name its agent, {agent.name}, or a session from `wsctl agents list`."
        raise Refused("target-gone", f"{session.handle} has left.", hint)
    return session or agent


def _next_for(tx: Transaction, agent: Agent) -> Row:
    for goal in offered(tx, agent.key, agent.repo, 1):
        return goal
    hint = "`wsctl goals ready` lists what is ready in any repo, and `wsctl goals tree` the rest."
    raise NotFound("nothing-ready", f"No goal is ready for {agent.name} in {agent.repo}.", hint)


def _require_free(tx: Transaction, goal: Row, session: Session) -> None:
    require_leaf(goal)
    if goal.free_at > tx.now:
        message = f"{goal.id} is held by {goal.holder} until {time_of(goal.free_at)}."
        own = f"That is you. For more time, run `wsctl goals renew {goal.id}`."
        raise Refused("goal-held", message, own if goal.session == session.id else _OTHERS)
    if goal.assignee not in (None, session.agent.key):
        raise Refused("goal-assigned", f"{goal.id} is assigned to {goal.assignee}.", _OTHERS)


def _lease(tx: Transaction, goal: Row, verb: Verb, session: Session, ttl: int) -> None:
    apply(goal, verb, session=session.id, holder=session.handle, free_at=_end_of_lease(tx, ttl))
    save(tx, goal)
    tx.db.execute(
        "REPLACE INTO goal_attempts VALUES (?, ?, ?)", (goal.id, session.id, goal.attempt)
    )


def _end_of_lease(tx: Transaction, ttl: int) -> float:
    if not 0 < ttl <= LONGEST_TTL:
        hint = f"Give 1 to {LONGEST_TTL:,} seconds (30 days)."
        raise BadInput("usage", f"A lease cannot last {ttl} seconds.", hint)
    return tx.now + ttl
