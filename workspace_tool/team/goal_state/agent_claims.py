"""The goal operations that the rest of the runtime uses: list or revoke an agent's claims."""

from collections import defaultdict

from workspace_tool.team.goal_state.history import record
from workspace_tool.team.goal_state.notifications import announce_ready
from workspace_tool.team.goal_state.rows import (
    UNFINISHED,
    GoalRow,
    claimable_goals,
    held_by,
    save,
    select,
)
from workspace_tool.team.goal_state.transitions import allows, apply, state_of
from workspace_tool.team.store.agents import ORCHESTRATOR, Agent
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.sessions import Session
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import format_list

MAX_NAMED = 3
_NEEDS_ATTENTION = ("blocked", "expired", "in-review", "unsent")


def request_release(tx: Transaction, caller: Caller, agent: Agent, force: bool) -> None:
    """Ask a disabled agent to release its goals. With `force`, revoke claims and assignments."""
    held = held_by(tx, agent.key)
    if force and held:
        message = f"taken from {agent.name}: {format_list([goal.id for goal in held])}"
        tx.findings.append(Finding("goal-revoked", "info", None, message, "Others can claim them."))
    for goal in held:
        if force:
            summary = f"was taken from {goal.holder}, whose agent was suspended"
            apply(goal, "revoke", assignee=None)
            _save_and_record(tx, caller, goal, "revoked", summary)
        elif allows(goal, "request-release"):
            apply(goal, "request-release")
            summary = f"should be released by {goal.holder}, whose agent was disabled"
            _save_and_record(tx, caller, goal, "release-requested", summary)
    if force:
        for goal in select(tx, "WHERE assignee = ?", agent.key):
            apply(goal, "reserve", assignee=None)
            _save_and_record(tx, caller, goal, "revoked", f"is no longer assigned to {agent.name}")


def cancel_release_requests(tx: Transaction, caller: Caller, agent: Agent) -> None:
    """Let an agent that was enabled again continue with the goals that it still holds."""
    for goal in held_by(tx, agent.key):
        if allows(goal, "reinstate"):
            apply(goal, "reinstate")
            summary = f"stays with {goal.holder}, whose agent was enabled again"
            _save_and_record(tx, caller, goal, "reinstated", summary)


def follow_renames(tx: Transaction, renamed: dict[str, str]) -> None:
    """Update the repo of each goal, given a mapping from old repo ids to new ones."""
    pairs = [(new, old) for old, new in renamed.items()]
    tx.db.executemany("UPDATE goals SET repo = ? WHERE repo = ?", pairs)
    tx.db.executemany("UPDATE goals SET request_from = ? WHERE request_from = ?", pairs)
    tx.db.executemany("UPDATE goal_requests SET repo = ? WHERE repo = ?", pairs)


def goals_summary(tx: Transaction, agent: Agent) -> str:
    """Return one line about the goals of an agent that has been enabled again."""
    return " ".join(_describe_goals(tx, agent, held_by(tx, agent.key)))


def goals_briefing(tx: Transaction, session: Session) -> list[str]:
    """Describe what a session holds and can claim. Use ids only, never text from a plan."""
    held = select(tx, "WHERE session = ? ORDER BY +plan, position", session.id)
    sentences = _describe_goals(tx, session.agent, held)
    how = "See `wsctl goals show ID` and `wsctl goals claim`, or call goals_view and goals_work."
    lines = [" ".join([*sentences, how])] if sentences else []
    return _orchestrator_briefing(tx) + lines if ORCHESTRATOR in session.agent.roles else lines


def _orchestrator_briefing(tx: Transaction) -> list[str]:
    role = (
        "You are an orchestrator: you compile plans, and assign, accept and reopen their tasks "
        "(`wsctl goals`, or goals_direct and goals_review). "
        "`wsctl goals wait` returns when something needs you."
    )
    roots = select(tx, f"WHERE parent IS NULL AND stage IN {UNFINISHED} ORDER BY id")
    lines = [_describe_plan(tx, root.id) for root in roots[:MAX_NAMED]]
    if len(roots) > MAX_NAMED:
        lines.append(f"`wsctl goals tree --depth 0` lists all {len(roots):,} unfinished plans.")
    return [role, *(lines or ["No plan is unfinished."])]


def _describe_plan(tx: Transaction, plan: str) -> str:
    by_state = defaultdict(list)
    for goal in select(
        tx, "WHERE plan = ? AND leaf AND stage != 'retired' ORDER BY position", plan
    ):
        by_state[state_of(goal, tx.now)].append(goal.id)
    parts = [
        f"{len(ids):,} {state}" + (f" ({format_list(ids, 2)})" if state in _NEEDS_ATTENTION else "")
        for state, ids in sorted(by_state.items())
    ]
    return f"Plan {plan}: {', '.join(parts)}."


def _describe_goals(tx: Transaction, agent: Agent, held: list[GoalRow]) -> list[str]:
    sentences = []
    if held:
        states = [f"{goal.id} ({state_of(goal, tx.now)})" for goal in held]
        sentences.append(f"Goals you hold: {format_list(states, MAX_NAMED)}.")
    ready = claimable_goals(tx, agent.key, agent.repo, MAX_NAMED + 1) if agent.enabled else []
    if ready:
        more = ", and more" if len(ready) > MAX_NAMED else ""
        sentences.append(f"Ready for you: {', '.join(g.id for g in ready[:MAX_NAMED])}{more}.")
    return sentences


def _save_and_record(
    tx: Transaction, caller: Caller, goal: GoalRow, kind: str, summary: str
) -> None:
    save(tx, goal)
    record(tx, caller, goal, kind, summary)
    if goal.session is None:
        announce_ready(tx, [goal])
