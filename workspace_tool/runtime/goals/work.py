"""`wsctl goals progress|block|unblock|evidence|complete`."""

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.runtime.access import open_workspace
from workspace_tool.runtime.goals.state.history import holder_of, record
from workspace_tool.runtime.goals.state.plan_tree import affected_by, propagate_completion
from workspace_tool.runtime.goals.state.rows import GoalRow, claimable_goals, get_goal, save
from workspace_tool.runtime.goals.state.transitions import (
    Verb,
    allows,
    apply,
    refusal,
    require_leaf,
    state_of,
)
from workspace_tool.runtime.goals.state.validation import (
    format_list,
    name_key,
    validate_names,
    validate_text,
)
from workspace_tool.runtime.goals.state.views import GoalDetail, load_goal_detail
from workspace_tool.runtime.store.agents import ORCHESTRATOR, Agent, find_agent
from workspace_tool.runtime.store.auth import Caller
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.events import append_event, time_of
from workspace_tool.runtime.store.names import suggest_name
from workspace_tool.runtime.store.sessions import Session, find_session, present_sessions
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, closest_match
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name, one_line

DEFAULT_TTL = 3600
MAX_TTL = 30 * 24 * 3600
_OTHERS = "See `wsctl goals ready`."


def claim(context: Context, id: str | None = None, *, ttl: int = DEFAULT_TTL) -> GoalDetail:
    """Take a ready leaf: by default the first that is assigned to the caller, or in its repo."""
    with open_workspace(context) as (tx, caller):
        session = caller.require_session()
        caller.require_enabled()
        goal = _next_for(tx, session.agent) if id is None else get_goal(tx, id)
        _require_free(tx, goal, session)
        late = holder_of(tx, goal)
        _lease(tx, goal, "claim", session, ttl)
        after = f", after the lease of {late[0].handle} ran out" if late else ""
        record(tx, caller, goal, "claimed", f"was claimed by {session.handle}{after}", to=late)
        if goal.repo != session.agent.repo and not goal.assignee:
            message = f"{goal.id} is work in {goal.repo}, and you joined in {session.agent.repo}"
            hint = f"If that was a slip, run `wsctl goals release {goal.id}`."
            tx.findings.append(Finding("goal-elsewhere", "warning", None, message, hint))
        return load_goal_detail(tx, goal.id)


def renew(
    context: Context,
    id: str,
    *,
    ttl: int = DEFAULT_TTL,
    attempt: int | None = None,
) -> GoalDetail:
    """Make the caller's lease end `ttl` seconds from now."""
    with open_workspace(context) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        apply(goal, "renew", free_at=_end_of_lease(tx, ttl))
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
    """Give a goal back to anyone. Its evidence stays for the next holder."""
    with open_workspace(context) as (tx, caller):
        goal, note = held_goal(tx, caller, id, attempt), validate_text(note)
        apply(goal, "release", assignee=None, note=note or goal.note)
        save(tx, goal)
        record(tx, caller, goal, "released", f"was released by {caller.name}", note)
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
    """Pass a goal to a session, which holds it at once, or to an agent, which then claims it."""
    with open_workspace(context) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        if normalize_name(to.strip().removeprefix("@")) in (
            normalize_name(caller.name),
            goal.session,
        ):
            message = f"{caller.name} already holds {goal.id}."
            raise BadInput("usage", message, "Name another from `wsctl agents list`.")
        reassign(tx, caller, goal, to, "handed-off", note, ttl)
        return load_goal_detail(tx, goal.id)


def held_goal(tx: Transaction, caller: Caller, name: str, attempt: int | None) -> GoalRow:
    """A goal that the caller holds. Its lease may have run out, as long as no one came after."""
    session, goal = caller.require_session(), get_goal(tx, name)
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


def reassign(
    tx: Transaction, caller: Caller, goal: GoalRow, to: str | None, kind: str, note: str, ttl: int
) -> None:
    """Supersede a goal's holder. A session gets the lease, and an agent the sole right to claim."""
    told, note = holder_of(tx, goal), validate_text(note)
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


def _next_for(tx: Transaction, agent: Agent) -> GoalRow:
    for goal in claimable_goals(tx, agent.key, agent.repo, 1):
        return goal
    hint = "`wsctl goals ready` lists what is ready in any repo, and `wsctl goals tree` the rest."
    raise NotFound("nothing-ready", f"No goal is ready for {agent.name} in {agent.repo}.", hint)


def _require_free(tx: Transaction, goal: GoalRow, session: Session) -> None:
    require_leaf(goal)
    if goal.free_at > tx.now:
        message = f"{goal.id} is held by {goal.holder} until {time_of(goal.free_at)}."
        own = f"That is you. For more time, run `wsctl goals renew {goal.id}`."
        raise Refused("goal-held", message, own if goal.session == session.id else _OTHERS)
    if goal.assignee not in (None, session.agent.key):
        raise Refused("goal-assigned", f"{goal.id} is assigned to {goal.assignee}.", _OTHERS)


def _lease(tx: Transaction, goal: GoalRow, verb: Verb, session: Session, ttl: int) -> None:
    apply(goal, verb, session=session.id, holder=session.handle, free_at=_end_of_lease(tx, ttl))
    save(tx, goal)
    tx.db.execute(
        "REPLACE INTO goal_attempts VALUES (?, ?, ?)", (goal.id, session.id, goal.attempt)
    )


def _end_of_lease(tx: Transaction, ttl: int) -> float:
    if not 0 < ttl <= MAX_TTL:
        hint = f"Give 1 to {MAX_TTL:,} seconds (30 days)."
        raise BadInput("usage", f"A lease cannot last {ttl} seconds.", hint)
    return tx.now + ttl


MAX_LISTED = 100


class Completed(GoalDetail, kw_only=True):
    """A finished leaf, the parents that `finished` with it, and up to 100 goals `now_ready`.

    `duplicate` means that this session had completed it before, and nothing is new.
    """

    finished: list[str]
    now_ready: list[str]
    duplicate: bool


def report_progress(
    context: Context, id: str, note: str, *, attempt: int | None = None
) -> GoalDetail:
    """Say how the work stands. The figure `progress` comes from evidence alone."""
    with open_workspace(context) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        caller.require_enabled()
        goal.note = validate_text(note, required=True)
        save(tx, goal)
        record(tx, caller, goal, "progress", f"has a note from {caller.name}", goal.note)
        return load_goal_detail(tx, goal.id)


def block(context: Context, id: str, reason: str, *, attempt: int | None = None) -> GoalDetail:
    """Say what stops a leaf. It keeps its holder, and no one can claim or complete it."""
    with open_workspace(context) as (tx, caller):
        caller.require_enabled()
        goal = get_goal(tx, id) if _governs(caller) else held_goal(tx, caller, id, attempt)
        require_leaf(goal)
        reason = validate_text(reason, "reason", required=True)
        apply(goal, "block", blocked=reason)
        save(tx, goal)
        record(tx, caller, goal, "blocked", "is blocked", reason, to=holder_of(tx, goal))
        return load_goal_detail(tx, goal.id)


def unblock(
    context: Context,
    id: str,
    *,
    note: str = "",
    attempt: int | None = None,
) -> GoalDetail:
    """Lift a block. While a lease runs, only its holder and orchestrators may."""
    with open_workspace(context) as (tx, caller):
        goal, note = get_goal(tx, id), validate_text(note)
        is_anothers = goal.free_at > tx.now and not _governs(caller)
        if goal.holder == caller.name or is_anothers:
            goal = held_goal(tx, caller, id, attempt)
        else:
            caller.require_enabled()
        require_leaf(goal)
        if goal.blocked:
            apply(goal, "unblock", blocked=None)
            save(tx, goal)
            record(tx, caller, goal, "unblocked", "was unblocked", note, to=holder_of(tx, goal))
        return load_goal_detail(tx, goal.id)


def add_evidence(
    context: Context,
    id: str,
    name: str,
    ref: str,
    *,
    attempt: int | None = None,
) -> GoalDetail:
    """Record a validation or a piece of evidence. The same name and `ref` count once."""
    with open_workspace(context) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        [name], ref = validate_names([name]), validate_text(ref, "ref", required=True)
        before = load_goal_detail(tx, goal.id)
        if not any((name_key(e.name), e.ref) == (name_key(name), ref) for e in before.entries):
            entry = goal.id, name, ref, caller.name, goal.attempt, tx.now
            tx.db.execute("INSERT INTO goal_entries VALUES (?, ?, ?, ?, ?, ?)", entry)
            record(
                tx, caller, goal, "evidence", f"has an entry for {name}", ref, name=name, ref=ref
            )
        _warn_of_slip(tx, before, name)
        return load_goal_detail(tx, goal.id)


def complete(
    context: Context,
    id: str,
    *,
    note: str = "",
    attempt: int | None = None,
) -> Completed:
    """Finish a leaf that has all its entries, and post that to the work log."""
    with open_workspace(context) as (tx, caller):
        session, goal, note = caller.require_session(), get_goal(tx, id), validate_text(note)
        is_own = goal.completed_by == session.handle and attempt in (None, goal.attempt)
        if goal.stage == "done" and is_own:
            return _completed(tx, goal, [], duplicate=True)
        goal = held_goal(tx, caller, id, attempt)
        standing = load_goal_detail(tx, goal.id)
        apply(goal, "complete", completed_by=caller.name, finished_at=tx.now, note=note or None)
        _require_entries(standing)
        save(tx, goal)
        what = f"was completed by {caller.name}"
        record(tx, caller, goal, "completed", what, note, title=goal.title, repo=goal.repo)
        _post_completion(tx, caller, standing, note)
        return _completed(
            tx, goal, propagate_completion(tx, affected_by(tx, goal)), duplicate=False
        )


def _governs(caller: Caller) -> bool:
    return caller.agent is None or ORCHESTRATOR in caller.agent.roles


def _warn_of_slip(tx: Transaction, goal: GoalDetail, name: str) -> None:
    asked = map(name_key, (*goal.validations, *goal.evidence, *goal.missing))
    if name_key(name) not in asked and (meant := closest_match(name, goal.missing)):
        message = f"{goal.id} does not ask for '{name}', and still needs '{meant}'"
        hint = "The entry is kept. If that was a slip, record it again under the other name."
        tx.findings.append(Finding("entry-near-miss", "warning", None, message, hint))


def _require_entries(goal: GoalDetail) -> None:
    if goal.missing:
        raise Refused(
            "evidence-missing",
            f"{goal.id} has no entry for {format_list([repr(name) for name in goal.missing])}.",
            f"Record each with `wsctl goals evidence {goal.id} --name NAME --ref TEXT`.",
        )


def _post_completion(tx: Transaction, caller: Caller, goal: GoalDetail, note: str) -> None:
    latest = {entry.name: entry.ref for entry in goal.entries[-MAX_LISTED:]}
    proof = [one_line(f"{name}: {ref}", 200) for name, ref in latest.items()]
    body = "\n".join(filter(None, [f"Completed {goal.id}: {goal.title}", note, *proof]))
    data = {"goal": goal.id, "attempt": goal.attempt}
    append_event(tx, caller, "work-log", "completion", body, data=data, finishing=True)


def _completed(
    tx: Transaction, goal: GoalRow, changed: list[GoalRow], *, duplicate: bool
) -> Completed:
    ready = [g.id for g in changed if g.leaf and g.session is None and allows(g, "claim")]
    return Completed(
        **structs.asdict(load_goal_detail(tx, goal.id)),
        finished=[g.id for g in changed if g.stage == "done" and not g.leaf],
        now_ready=ready[:MAX_LISTED],
        duplicate=duplicate,
    )
