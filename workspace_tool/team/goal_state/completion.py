"""Complete a leaf, whether a holder, a reviewer or an answer does it."""

from workspace_tool.team.goal_state.history import record
from workspace_tool.team.goal_state.notifications import orchestrators
from workspace_tool.team.goal_state.plan_tree import affected_by, propagate_completion
from workspace_tool.team.goal_state.rows import GoalRow, save
from workspace_tool.team.goal_state.views import entries_where
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import append_event
from wsctl_manifests.base.text import one_line

_MAX_POSTED_ENTRIES = 100


def save_completion(tx: Transaction, caller: Caller, goal: GoalRow) -> list[GoalRow]:
    """Save a leaf that has just become done or in review. Return the other goals that changed."""
    if not goal.request:  # The repo that answered never heard of the reopened task.
        goal.reopened_upstream = ()
    save(tx, goal)
    kind, summary = "completed", f"was completed by {goal.completed_by}"
    if goal.stage == "in-review":
        kind, summary = "submitted", f"was submitted for review by {goal.completed_by}"
    note, to = goal.note or "", orchestrators(tx)
    record(tx, caller, goal, kind, summary, note, to=to, title=goal.title, repo=goal.repo)
    return [] if goal.stage == "in-review" else publish_done(tx, caller, goal)


def publish_done(tx: Transaction, caller: Caller, goal: GoalRow) -> list[GoalRow]:
    """Post a finished leaf to the work log, and update and return the goals that waited for it."""
    entries = entries_where(tx, "id = ?", goal.id).get(goal.id, [])
    refs = {entry.name: entry.ref for entry in entries[-_MAX_POSTED_ENTRIES:]}
    evidence = [one_line(f"{name}: {ref}", 200) for name, ref in refs.items()]
    body = "\n".join(filter(None, [f"Completed {goal.id}: {goal.title}", goal.note, *evidence]))
    data = {"goal": goal.id, "attempt": goal.attempt}
    append_event(tx, caller, "work-log", "completion", body, data=data, finishing=True)
    return propagate_completion(tx, affected_by(tx, goal))
