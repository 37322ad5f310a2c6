"""Block and unblock a leaf, whether a command or an answer does it."""

from workspace_tool.team.goal_state.history import holder_of, record
from workspace_tool.team.goal_state.notifications import (
    announce_ready,
    last_holder,
    orchestrators,
    withdraw_ready,
)
from workspace_tool.team.goal_state.rows import GoalRow, save
from workspace_tool.team.goal_state.transitions import apply
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction


def save_block(tx: Transaction, caller: Caller, goal: GoalRow) -> None:
    """Save a leaf that has just been blocked, and notify its holder and the orchestrators."""
    save(tx, goal)
    withdraw_ready(tx, goal)
    to = holder_of(tx, goal) + orchestrators(tx)
    record(tx, caller, goal, "blocked", "is blocked", goal.blocked or "", to=to)


def await_request(tx: Transaction, goal: GoalRow, sender: str) -> None:
    """Record that a blocked goal waits for its `request_id`, which the repo `sender` sent."""
    tx.db.execute("DELETE FROM goal_requests WHERE goal = ? AND key IS NULL", (goal.id,))
    insert = "INSERT INTO goal_requests (goal, repo, request_id) VALUES (?, ?, ?)"
    tx.db.execute(insert, (goal.id, sender, goal.request_id))


def unblock_goal(tx: Transaction, caller: Caller, goal: GoalRow, note: str) -> None:
    """Unblock a leaf, and notify its last holder and those who can now claim it."""
    apply(goal, "unblock", blocked=None)
    save(tx, goal)
    record(tx, caller, goal, "unblocked", "was unblocked", note, to=last_holder(tx, goal))
    announce_ready(tx, [goal])
