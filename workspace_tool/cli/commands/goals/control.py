"""`wsctl goals assign|pause|resume|cancel`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.goals.shared import (
    GoalId,
    Note,
    Reason,
    Ttl,
    print_brief,
    print_edit_result,
)
from workspace_tool.core.context import Context
from workspace_tool.team.goal_mail import writing
from workspace_tool.team.goal_state.views import GoalDetail
from workspace_tool.team.goals import control
from workspace_tool.team.goals.leases import DEFAULT_TTL
from workspace_tool.team.goals.revision import GoalEditResult


@command(
    print_brief,
    example="wsctl goals assign IMP-007/T1 --to tamsin\nwsctl goals assign IMP-007/T1 --anyone",
    scans=False,
)
@writing
def assign(
    context: Context,
    id: GoalId,
    to: Annotated[
        str | None, typer.Option("--to", metavar="NAME", help="An agent name or a session handle.")
    ] = None,
    anyone: Annotated[bool, typer.Option("--anyone", help="Let anyone claim it.")] = False,
    note: Note = "",
    ttl: Ttl = DEFAULT_TTL,
) -> GoalDetail:
    """Assign a leaf to an agent or a session. For orchestrators.

    The current holder loses it. A session handle gets the lease at once, so the goal must be
    ready. An agent name reserves the goal until one of that agent's sessions claims it.
    """
    return control.assign(context, id, to, anyone=anyone, note=note, ttl=ttl)


@command(
    print_edit_result, example='wsctl goals pause IMP-007 --reason "release freeze"', scans=False
)
@writing
def pause(context: Context, id: GoalId, reason: Reason = "") -> GoalEditResult:
    """Stop new claims on a goal and its subtasks. For orchestrators.

    Holders are notified. They keep their goals and may complete them.
    """
    return control.pause(context, id, reason=reason)


@command(print_edit_result, example="wsctl goals resume IMP-007", scans=False)
@writing
def resume(context: Context, id: GoalId, reason: Reason = "") -> GoalEditResult:
    """Resume a paused goal and its subtasks. For orchestrators."""
    return control.resume(context, id, reason=reason)


@command(
    print_edit_result, example='wsctl goals cancel IMP-007/T2 --reason "not needed"', scans=False
)
@writing
def cancel(context: Context, id: GoalId, reason: Reason = "") -> GoalEditResult:
    """Cancel a goal and its unfinished subtasks. For orchestrators.

    Holders lose their goals. Compiling does not restore a cancelled goal, and goals that depend
    on it keep waiting.
    """
    return control.cancel(context, id, reason=reason)
