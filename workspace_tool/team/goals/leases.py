"""`wsctl goals claim|renew|release|handoff`: who holds a goal."""

from workspace_tool.core.context import Context
from workspace_tool.team.access import open_workspace
from workspace_tool.team.goal_state.history import holder_of, record
from workspace_tool.team.goal_state.notifications import announce_ready, withdraw_ready
from workspace_tool.team.goal_state.rows import GoalRow, claimable_goals, get_goal, save
from workspace_tool.team.goal_state.transitions import (
    Verb,
    allows,
    apply,
    refusal,
    require_leaf,
    state_of,
)
from workspace_tool.team.goal_state.upstream import GoalWithUpstream, load_with_upstream
from workspace_tool.team.goal_state.validation import (
    validate_text,
)
from workspace_tool.team.goal_state.views import GoalDetail, load_goal_detail
from workspace_tool.team.store.agents import Agent, find_agent
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import time_of
from workspace_tool.team.store.names import suggest_name
from workspace_tool.team.store.operator import holder_session
from workspace_tool.team.store.sessions import Session, find_session, present_sessions
from wsctl_manifests.base.errors import BadInput, NotFound, Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name, one_line

DEFAULT_TTL = 3600
MAX_TTL = 30 * 24 * 3600


def claim(context: Context, id: str | None = None, *, ttl: int = DEFAULT_TTL) -> GoalWithUpstream:
    """Claim a ready leaf: by default, the first one assigned to the caller or in its repo."""
    with open_workspace(context) as (tx, caller):
        caller.require_enabled()
        session, repo = holder_session(tx, caller), working_repo(context, tx, caller)
        goal = _next_goal(tx, session.agent, repo) if id is None else get_goal(tx, id)
        _require_free(tx, goal, session)
        previous_holder = holder_of(tx, goal)
        _lease(tx, goal, "claim", session, ttl)
        after = (
            f", after the lease of {previous_holder[0].handle} expired" if previous_holder else ""
        )
        record(
            tx,
            caller,
            goal,
            "claimed",
            f"was claimed by {session.handle}{after}",
            to=previous_holder,
        )
        if caller.session and goal.repo != repo and not goal.assignee:
            message = f"{goal.id} is work in {goal.repo}, and you joined in {session.agent.repo}"
            hint = Hint("If that was a mistake, run ", wsctl("goals release", goal.id), ".")
            tx.findings.append(Finding("goal-elsewhere", "warning", None, message, hint))
        return load_with_upstream(tx, goal.id)


def working_repo(context: Context, tx: Transaction, caller: Caller) -> str | None:
    """Return the repo whose tasks the caller takes. For the operator, that is the current one."""
    if caller.agent:
        return caller.agent.repo
    member = tx.contract.member(context.current_repo.id) if context.current_repo else None
    return member.id if member else None


def renew(
    context: Context,
    id: str,
    *,
    ttl: int = DEFAULT_TTL,
    attempt: int | None = None,
) -> GoalDetail:
    """Extend the caller's lease to `ttl` seconds from now."""
    with open_workspace(context) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        if caller.agent and caller.agent.enabled and allows(goal, "reinstate"):
            apply(goal, "reinstate")  # wsctl 1.0 left the request in place on enabling an agent.
        apply(goal, "renew", free_at=_lease_end(tx, ttl))
        save(tx, goal)
        record(tx, caller, goal, "renewed", f"is held until {time_of(goal.free_at)}")
        return load_goal_detail(tx, goal.id)


def release(
    context: Context,
    id: str,
    *,
    note: str = "",
    attempt: int | None = None,
) -> GoalDetail:
    """Release a goal so that anyone can claim it. Its evidence is kept."""
    with open_workspace(context) as (tx, caller):
        goal, note = held_goal(tx, caller, id, attempt), validate_text(note)
        apply(goal, "release", assignee=None, note=note or goal.note)
        save(tx, goal)
        record(tx, caller, goal, "released", f"was released by {caller.name}", note)
        announce_ready(tx, [goal], skip=caller.session)
        return load_goal_detail(tx, goal.id)


def handoff(
    context: Context,
    id: str,
    to: str,
    *,
    note: str = "",
    ttl: int = DEFAULT_TTL,
    attempt: int | None = None,
) -> GoalDetail:
    """Hand a goal to a session, which holds it at once, or to an agent, which must claim it."""
    with open_workspace(context) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        if normalize_name(to.strip().removeprefix("@")) in (
            normalize_name(caller.name),
            goal.session,
        ):
            message = f"{caller.name} already holds {goal.id}."
            raise BadInput(
                "usage", message, Hint("Choose another name from ", wsctl("agents list"), ".")
            )
        reassign(tx, caller, goal, to, "handed-off", note, ttl)
        return load_goal_detail(tx, goal.id)


def held_goal(tx: Transaction, caller: Caller, name: str, attempt: int | None) -> GoalRow:
    """Return a goal that the caller holds. An expired lease counts until someone else claims."""
    session, goal = holder_session(tx, caller), get_goal(tx, name)
    query = "SELECT attempt FROM goal_attempts WHERE goal = ? AND session = ?"
    last = tx.db.execute(query, (goal.id, session.id)).fetchone()
    own_attempt = last and (last[0] if attempt is None else attempt)
    if last and own_attempt != goal.attempt:
        current = f"is held by {goal.holder}" if goal.holder else f"is {state_of(goal, tx.now)}"
        message = (
            f"Attempt {own_attempt} was superseded: {goal.id} {current}, in attempt {goal.attempt}."
        )
        raise Refused(
            "stale-attempt", message, Hint("Stop this work, and do not retry. ", _see_ready())
        )
    if goal.session is None:
        require_leaf(goal)
        raise refusal(goal, "request" if goal.request else "open")
    if goal.session != session.id:
        message = f"{goal.id} is held by {goal.holder}, not by {session.handle}."
        raise Refused("not-holder", message, _see_ready())
    return goal


def reassign(
    tx: Transaction, caller: Caller, goal: GoalRow, to: str | None, kind: str, note: str, ttl: int
) -> None:
    """Replace a goal's holder. A session gets the lease; an agent gets the sole right to claim."""
    recipients, note = holder_of(tx, goal), validate_text(note)
    goal.note, goal.assignee = note or goal.note, None
    target = None if to is None else _resolve_target(tx, to)
    if isinstance(target, Session):
        _lease(tx, goal, "give", target, ttl)
        recipients, summary = [*recipients, target], f"to {target.handle}, who now holds it"
    else:
        apply(goal, "reserve", assignee=target and target.key)
        save(tx, goal)
        withdraw_ready(tx, goal)
        recipients += present_sessions(tx, target) if target else []
        summary = (
            f"to {target.name}, to claim when it is ready" if target else "to whoever claims it"
        )
    record(tx, caller, goal, kind, f"was {kind.replace('-', ' ')} {summary}", note, to=recipients)
    if target is None:
        announce_ready(tx, [goal])


def _resolve_target(tx: Transaction, name: str) -> Session | Agent:
    name = one_line(name, 200).removeprefix("@")
    session = find_session(tx, name)
    agent = session.agent if session else find_agent(tx, name)
    if agent is None:
        hint = Hint(f"{suggest_name(tx, name)}See ", wsctl("agents list"), ".")
        raise NotFound("target-unknown", f"No agent or session is named '{name}'.", hint)
    if not agent.enabled:
        hint = Hint("Choose another. ", wsctl("agents policy", agent.name), " says why.")
        raise Refused("target-disabled", f"{agent.name} is disabled.", hint)
    if session and session.has_ended:
        hint = Hint(f"Use its agent, {agent.name}, or a session from ", wsctl("agents list"), ".")
        raise Refused("target-gone", f"{session.handle} has left.", hint)
    return session or agent


def _next_goal(tx: Transaction, agent: Agent, repo: str | None) -> GoalRow:
    for goal in claimable_goals(tx, agent.key, repo, 1):
        return goal
    hint = Hint(
        wsctl("goals ready"),
        " lists what is ready in any repo, and ",
        wsctl("goals tree"),
        " the rest.",
    )
    message = f"No goal is ready for {agent.name} in {repo or 'any repo'}."
    raise NotFound("nothing-ready", message, hint)


def _require_free(tx: Transaction, goal: GoalRow, session: Session) -> None:
    require_leaf(goal)
    if goal.free_at > tx.now:
        message = f"{goal.id} is held by {goal.holder} until {time_of(goal.free_at)}."
        renew_hint = Hint("That is you. For more time, run ", wsctl("goals renew", goal.id), ".")
        raise Refused(
            "goal-held", message, renew_hint if goal.session == session.id else _see_ready()
        )
    if goal.assignee not in (None, session.agent.key):
        raise Refused("goal-assigned", f"{goal.id} is assigned to {goal.assignee}.", _see_ready())


def _lease(tx: Transaction, goal: GoalRow, verb: Verb, session: Session, ttl: int) -> None:
    apply(goal, verb, session=session.id, holder=session.handle, free_at=_lease_end(tx, ttl))
    save(tx, goal)
    withdraw_ready(tx, goal)
    tx.db.execute(
        "REPLACE INTO goal_attempts VALUES (?, ?, ?)", (goal.id, session.id, goal.attempt)
    )


def _lease_end(tx: Transaction, ttl: int) -> float:
    if not 0 < ttl <= MAX_TTL:
        hint = f"Pass 1 to {MAX_TTL:,} seconds (30 days)."
        raise BadInput("usage", f"A lease cannot last {ttl} seconds.", hint)
    return tx.now + ttl


def _see_ready() -> Hint:
    return Hint("See ", wsctl("goals ready"), ".")
