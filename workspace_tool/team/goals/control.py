"""`wsctl goals assign|pause|resume|cancel`: direct the work on a plan."""

from workspace_tool.core.context import Context
from workspace_tool.team.access import open_workspace
from workspace_tool.team.goal_state.rows import LIVE, UNFINISHED, get_goal
from workspace_tool.team.goal_state.transitions import (
    apply,
    refusal,
    require_leaf,
    require_stage,
)
from workspace_tool.team.goal_state.validation import validate_text
from workspace_tool.team.goal_state.views import GoalDetail, load_goal_detail
from workspace_tool.team.goals.leases import DEFAULT_TTL, reassign
from workspace_tool.team.goals.revision import GoalEditResult, revising
from wsctl_manifests.base.errors import BadInput


def assign(
    context: Context,
    id: str,
    to: str | None = None,
    *,
    anyone: bool = False,
    note: str = "",
    ttl: int = DEFAULT_TTL,
) -> GoalDetail:
    """Take a leaf from its holder, and assign it to a session, an agent or `anyone`."""
    if anyone == (to is not None):
        raise BadInput(
            "usage", "Assign a goal to one name or to anyone.", "Pass either --to NAME or --anyone."
        )
    with open_workspace(context) as (tx, caller):
        caller.require_orchestrator("assign a goal")
        goal = get_goal(tx, id)
        require_leaf(goal)
        reassign(tx, caller, goal, to, "assigned", note, ttl)
        return load_goal_detail(tx, goal.id)


def pause(context: Context, id: str, *, reason: str = "") -> GoalEditResult:
    """Stop new claims on a goal and its descendants. Holders are notified and may still finish."""
    with revising(context, id, "pause") as revision:
        goal = revision.goal
        require_stage(goal, LIVE)
        apply(goal, "pause", paused=True)
        return revision.finish(goal, "paused", "was paused", validate_text(reason, "reason"))


def resume(context: Context, id: str, *, reason: str = "") -> GoalEditResult:
    """Resume a paused goal and all its descendants."""
    with revising(context, id, "resume") as revision:
        goal, goals = revision.goal, revision.tree.goals
        require_stage(goal, (*UNFINISHED, "done", "emptied"))
        highest = goal
        while highest.parent and goals[highest.parent].paused:
            highest = goals[highest.parent]
        if highest is not goal:
            raise refusal(highest, "paused")
        for descendant, _ in revision.tree.walk(goal):
            apply(descendant, "resume", paused=False)
        return revision.finish(goal, "resumed", "was resumed", validate_text(reason, "reason"))


def cancel(context: Context, id: str, *, reason: str = "") -> GoalEditResult:
    """Cancel a goal and its unfinished descendants. Compiling does not restore them."""
    with revising(context, id, "cancel") as revision:
        goal = revision.goal
        if goal.stage != "cancelled":
            apply(goal, "cancel")
        return revision.finish(goal, "cancelled", "was cancelled", validate_text(reason, "reason"))
