"""`wsctl goals accept|reopen`: check finished work, and send it back."""

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.team.access import open_workspace
from workspace_tool.team.goal_state.completion import publish_done
from workspace_tool.team.goal_state.history import record
from workspace_tool.team.goal_state.notifications import last_holder, orchestrators
from workspace_tool.team.goal_state.plan_tree import PlanTree
from workspace_tool.team.goal_state.rows import HELD, GoalRow, get_goal, lineage, save
from workspace_tool.team.goal_state.transitions import apply, not_allowed, refusal
from workspace_tool.team.goal_state.validation import validate_text
from workspace_tool.team.goals.claimed import Completed, completion_result
from workspace_tool.team.goals.revision import GoalEditResult, revising
from workspace_tool.team.store.database import Transaction
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.hints import Hint, wsctl


class Reopened(GoalEditResult, kw_only=True):
    """A task that was sent back. `flagged` lists the tasks that had already started on it."""

    flagged: list[str]


def accept(context: Context, id: str, *, note: str = "") -> Completed:
    """Accept a task that is in review. On a done task, clear its `reopened_upstream` flag."""
    with open_workspace(context) as (tx, caller):
        caller.require_orchestrator("accept a task")
        goal, note = get_goal(tx, id), validate_text(note)
        was_done = goal.stage == "done"
        if was_done and not goal.reopened_upstream:
            return completion_result(tx, goal, [], duplicate=True)
        if was_done and goal.waiting:
            raise refusal(goal, "waiting")
        if not was_done:
            _require_submitted(tx, goal, "in review")
            apply(goal, "accept", finished_at=tx.now)
        goal.reopened_upstream = ()
        save(tx, goal)
        summary = f"was accepted by {caller.name}"
        record(tx, caller, goal, "accepted", summary, note, to=orchestrators(tx))
        changed = [] if was_done else publish_done(tx, caller, goal)
        return completion_result(tx, goal, changed, duplicate=False)


def reopen(context: Context, id: str, reason: str) -> Reopened:
    """Send back a task that is done or in review. Its evidence and history are kept."""
    with revising(context, id, "reopen") as revision:
        tx, goal = revision.tx, revision.goal
        reason = validate_text(reason, "reason", required=True)
        _require_submitted(tx, goal, "done or in review")
        ancestors = lineage(tx, goal)
        for ancestor in ancestors:
            if ancestor.stage == "cancelled":
                raise refusal(ancestor, "cancelled")
        undone = {ancestor.id for ancestor in ancestors if ancestor.stage == "done"}
        flagged = _flag_started_dependents(revision.tree, goal, undone)
        apply(goal, "send-back", completed_by=None, finished_at=None, note=reason)
        goal.request_id, goal.reopened_upstream = None, ()
        summary = f"was reopened by {revision.caller.name}"
        result = revision.finish(goal, "reopened", summary, reason, to=last_holder(tx, goal))
        return Reopened(**structs.asdict(result), flagged=flagged)


def _require_submitted(tx: Transaction, goal: GoalRow, needed: str) -> None:
    if goal.stage in ("cancelled", "retired", "emptied"):
        raise refusal(goal, goal.stage)
    if not goal.leaf:
        message = f"{goal.id} has subtasks, and follows their state."
        raise Refused(
            "goal-not-leaf", message, Hint("Choose one from ", wsctl("goals tree", goal.id), ".")
        )
    if goal.stage not in ("done", "in-review"):
        hint = Hint("First its holder must run ", wsctl("goals complete", goal.id), ".")
        if not goal.holder:
            steps = Hint(wsctl("goals claim", goal.id), " and ", wsctl("goals complete", goal.id))
            hint = Hint("First a worker must run ", steps, ".")
        if goal.request:
            hint = Hint(f"Wait for the answer from {goal.repo}, with ", wsctl("goals wait"), ".")
        raise not_allowed(goal, tx.now, needed, hint)


def _flag_started_dependents(tree: PlanTree, reopened: GoalRow, undone: set[str]) -> list[str]:
    """Flag the started leaves that depend, directly or through a parent, on a goal in `undone`."""
    affected: set[str | None] = set()
    flagged = []
    for goal in tree.goals.values():
        if goal.parent in affected or not undone.isdisjoint(goal.depends_on):
            affected.add(goal.id)
            is_sent = goal.request and goal.request_id and goal.stage == "open"
            if goal.leaf and (goal.stage in (*HELD, "in-review", "done") or is_sent):
                goal.reopened_upstream = tuple(sorted({*goal.reopened_upstream, reopened.id}))
                flagged.append(goal.id)
    return flagged
