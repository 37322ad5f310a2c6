"""Decide who receives a goal event, and announce ready tasks and expired leases."""

from collections import defaultdict
from collections.abc import Iterable

from workspace_tool.team.goal_state.history import record
from workspace_tool.team.goal_state.rows import GoalRow, row_of
from workspace_tool.team.goal_state.transitions import allows, state_of
from workspace_tool.team.store.agents import ORCHESTRATOR
from workspace_tool.team.store.auth import WSCTL
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import append_event
from workspace_tool.team.store.sessions import Session, present_sessions, sessions_where

READY = "goal-ready"
"""The kind of event that several sessions receive, and only one of them needs to act on."""
MAX_ANNOUNCED = 10

# The event's key records that this lease was reported. Renewing a lease changes its key.
_UNREPORTED_EXPIRIES = """
    SELECT id, 'lease-expired ' || id || ' ' || attempt || ' ' || free_at AS lease
    FROM goals INDEXED BY goals_held WHERE session IS NOT NULL AND free_at <= ?
    AND NOT EXISTS (SELECT 1 FROM events WHERE events.key = lease)
"""


def orchestrators(tx: Transaction) -> list[Session]:
    """Return the present sessions of the orchestrators."""
    return [session for session in present_sessions(tx) if ORCHESTRATOR in session.agent.roles]


def last_holder(tx: Transaction, goal: GoalRow) -> list[Session]:
    """Return the session that holds or last held a goal. If it has left, return its agent's."""
    latest = "SELECT session FROM goal_attempts WHERE goal = ? ORDER BY attempt DESC LIMIT 1"
    for session in sessions_where(tx, f"id = ({latest})", goal.id):
        return [session] if session.left_at is None else present_sessions(tx, session.agent)
    return []


def is_offered(goal: GoalRow, now: float) -> bool:
    """Return True if a goal is a leaf that someone can claim, or a request to send, now."""
    if goal.request:
        return state_of(goal, now) == "unsent"
    return goal.leaf and goal.free_at <= now and allows(goal, "claim")


def announce_ready(tx: Transaction, goals: Iterable[GoalRow], skip: Session | None = None) -> None:
    """Notify the sessions, other than `skip`, that can now claim any of these goals.

    Each task is one event, up to `MAX_ANNOUNCED` per repo or assignee. The last counts the rest.
    """
    groups: dict[tuple[str | None, str | None], list[GoalRow]] = defaultdict(list)
    for goal in goals:
        if is_offered(goal, tx.now):
            groups[goal.assignee, goal.request_from or goal.repo].append(goal)
    present = [s for s in present_sessions(tx) if s.agent.enabled] if groups else []
    present = [session for session in present if not skip or session.id != skip.id]
    for (assignee, repo), ready in groups.items():
        to = [s for s in present if (s.agent.key == assignee if assignee else s.agent.repo == repo)]
        for count, goal in enumerate(ready[:MAX_ANNOUNCED] if to else [], start=1):
            more = len(ready) - count if count == MAX_ANNOUNCED else 0
            others = f", and so are {more:,} more" if more else ""
            body = f"{goal.id} is ready{others}. {_next_step(goal)}"
            data = {
                "goal": goal.id,
                "state": state_of(goal, tx.now),
                "repo": goal.repo,
                "more": more,
            }
            append_event(tx, WSCTL, "goals", READY, body, to=to, subject=_subject(goal), data=data)


def withdraw_ready(tx: Transaction, goal: GoalRow) -> None:
    """Withdraw the unread announcements of a goal that was taken, so that they wake no one."""
    tx.db.execute(
        "UPDATE deliveries SET state = 'withdrawn' WHERE state = 'waiting'"
        " AND event IN (SELECT id FROM events WHERE subject = ?)",
        (_subject(goal),),
    )


def has_unreported_expiry(tx: Transaction) -> bool:
    """Return True if `report_expired_leases` has work to do."""
    return tx.db.execute(_UNREPORTED_EXPIRIES, (tx.now,)).fetchone() is not None


def report_expired_leases(tx: Transaction) -> None:
    """Notify the orchestrators of each expired lease once, and offer its goal again."""
    expired = []
    for goal_id, key in tx.db.execute(_UNREPORTED_EXPIRIES, (tx.now,)).fetchall():
        expired.append(goal := row_of(tx, goal_id))
        summary = f"is no longer leased to {goal.holder}: the lease expired"
        record(tx, WSCTL, goal, "expired", summary, to=orchestrators(tx), key=key)
    announce_ready(tx, expired)


def _next_step(goal: GoalRow) -> str:
    if goal.request:
        return f"It is a request: `wsctl goals wait` in {goal.request_from} sends it."
    return f"Take it with `wsctl goals claim {goal.id}`."


def _subject(goal: GoalRow) -> str:
    return f"ready:{goal.id}"
