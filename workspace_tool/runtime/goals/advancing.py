"""What follows when a goal is done: its parent may finish, and others may stop waiting."""

from collections.abc import Iterable

from workspace_tool.runtime.callers import WSCTL
from workspace_tool.runtime.goals.journal import record
from workspace_tool.runtime.goals.rows import LIVE, Row, row_of, save
from workspace_tool.runtime.goals.transitions import allows, apply
from workspace_tool.runtime.transaction import Transaction

_UNMET = "SELECT 1 FROM goal_needs JOIN goals ON id = needs WHERE goal = ? AND stage != 'done'"


def advance(tx: Transaction, suspects: Iterable[str]) -> list[Row]:
    """Look again at these goals, and at all that a change to them touches. Gives what changed.

    Goals only move forward here, so the order in which they are looked at does not matter.
    """
    changed: dict[str, Row] = {}
    wave = dict.fromkeys(suspects)
    while wave:
        following: list[str] = []
        for goal_id in wave:
            goal = row_of(tx, goal_id)
            if goal.waiting and not _must_wait(tx, goal):
                apply(goal, "wait", waiting=False)
                save(tx, changed.setdefault(goal.id, goal))
                following += _ids(tx, "SELECT id FROM goals WHERE parent = ?", goal.id)
            if allows(goal, "finish") and _has_no_work_left(tx, goal):
                apply(goal, "finish", finished_at=goal.finished_at if goal.leaf else tx.now)
                save(tx, goal)
                changed[goal.id] = goal
                record(tx, WSCTL, goal, "finished", "is done, as no work is left in it")
                following += affected_by(tx, goal)
        wave = dict.fromkeys(following)
    return list(changed.values())


def affected_by(tx: Transaction, done: Row) -> list[str]:
    """The goals to look at when this one is done."""
    dependents = _ids(tx, "SELECT goal FROM goal_needs WHERE needs = ?", done.id)
    return [done.parent, *dependents] if done.parent else dependents


def _must_wait(tx: Transaction, goal: Row) -> bool:
    inherited = _any(tx, "SELECT 1 FROM goals WHERE id = ? AND waiting", goal.parent)
    return inherited or _any(tx, _UNMET, goal.id)


def _has_no_work_left(tx: Transaction, goal: Row) -> bool:
    children = "SELECT 1 FROM goals WHERE parent = ? AND stage"
    if _any(tx, f"{children} IN {LIVE}", goal.id):
        return False
    return bool(goal.completed_by) or _any(tx, f"{children} = 'done'", goal.id)


def _any(tx: Transaction, query: str, goal_id: str | None) -> bool:
    return tx.db.execute(f"{query} LIMIT 1", (goal_id,)).fetchone() is not None


def _ids(tx: Transaction, query: str, goal_id: str) -> list[str]:
    return [found for [found] in tx.db.execute(query, (goal_id,))]
