"""`wsctl goals assign|pause|resume|cancel`."""

from workspace_tool.runtime.access import entered
from workspace_tool.runtime.callers import Credentials
from workspace_tool.runtime.goals.leases import DEFAULT_TTL, pass_on
from workspace_tool.runtime.goals.revision import Revised, revising
from workspace_tool.runtime.goals.rows import LIVE, goal_named
from workspace_tool.runtime.goals.transitions import apply, refusal, require_leaf, require_stage
from workspace_tool.runtime.goals.views import ShownGoal, shown
from workspace_tool.runtime.goals.wording import checked_text
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import BadInput


def assign(
    context: Context,
    credentials: Credentials,
    id: str,
    to: str | None = None,
    *,
    anyone: bool = False,
    note: str = "",
    ttl: int = DEFAULT_TTL,
) -> ShownGoal:
    """Take a leaf from whoever holds it, for a session, for an agent, or for `anyone`."""
    if anyone == (to is not None):
        raise BadInput(
            "usage", "A goal goes to one name, or to anyone.", "Give either --to NAME or --anyone."
        )
    with entered(context, credentials) as (tx, caller):
        caller.require_governor("assign a goal")
        goal = goal_named(tx, id)
        require_leaf(goal)
        pass_on(tx, caller, goal, to, "assigned", note, ttl)
        return shown(tx, goal.id)


def pause(context: Context, credentials: Credentials, id: str, *, reason: str = "") -> Revised:
    """Stop new claims on a goal and all below it. Holders are told, and may still finish."""
    with revising(context, credentials, id, "pause") as revision:
        goal = revision.goal
        require_stage(goal, LIVE)
        apply(goal, "pause", paused=True)
        return revision.finish(goal, "paused", "was paused", checked_text(reason, "reason"))


def resume(context: Context, credentials: Credentials, id: str, *, reason: str = "") -> Revised:
    """Lift every pause on a goal and below it."""
    with revising(context, credentials, id, "resume") as revision:
        goal, goals = revision.goal, revision.board.goals
        require_stage(goal, (*LIVE, "done", "emptied"))
        highest = goal
        while highest.parent and goals[highest.parent].paused:
            highest = goals[highest.parent]
        if highest is not goal:
            raise refusal(highest, "paused")
        for below, _ in revision.board.walk(goal):
            apply(below, "resume", paused=False)
        return revision.finish(goal, "resumed", "was resumed", checked_text(reason, "reason"))


def cancel(context: Context, credentials: Credentials, id: str, *, reason: str = "") -> Revised:
    """End a goal and all that is unfinished below it. Compiling does not bring them back."""
    with revising(context, credentials, id, "cancel") as revision:
        goal = revision.goal
        if goal.stage != "cancelled":
            apply(goal, "cancel")
        return revision.finish(goal, "cancelled", "was cancelled", checked_text(reason, "reason"))
