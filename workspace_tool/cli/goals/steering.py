"""`wsctl goals assign|pause|resume|cancel`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.goals.options import GoalId, Note, Reason, Ttl
from workspace_tool.cli.goals.words import print_brief, print_revised
from workspace_tool.runtime.callers import local_credentials
from workspace_tool.runtime.goals import steering
from workspace_tool.runtime.goals.leases import DEFAULT_TTL
from workspace_tool.runtime.goals.revision import Revised
from workspace_tool.runtime.goals.views import ShownGoal
from workspace_tool.tree.context import Context


@command(
    print_brief,
    example="wsctl goals assign IMP-007/T1 --to tamsin\nwsctl goals assign IMP-007/T1 --anyone",
    scans=False,
)
def assign(
    context: Context,
    id: GoalId,
    to: Annotated[
        str | None, typer.Option("--to", metavar="NAME", help="An agent, or a handle.")
    ] = None,
    anyone: Annotated[bool, typer.Option("--anyone", help="Free it for any claimer.")] = False,
    note: Note = "",
    ttl: Ttl = DEFAULT_TTL,
) -> ShownGoal:
    """Give a leaf to an agent or a session. For orchestrators.

    Whoever holds it loses it. A session that is named by its handle holds it at once, so it must
    be ready. For an agent, it is kept until one of that agent's sessions claims it.
    """
    credentials = local_credentials(context)
    return steering.assign(context, credentials, id, to, anyone=anyone, note=note, ttl=ttl)


@command(print_revised, example='wsctl goals pause IMP-007 --reason "release freeze"', scans=False)
def pause(context: Context, id: GoalId, reason: Reason = "") -> Revised:
    """Stop new claims at and below a goal. For orchestrators.

    Holders are told. They keep what they hold, and may finish it.
    """
    return steering.pause(context, local_credentials(context), id, reason=reason)


@command(print_revised, example="wsctl goals resume IMP-007", scans=False)
def resume(context: Context, id: GoalId, reason: Reason = "") -> Revised:
    """Lift the pauses at and below a goal. For orchestrators."""
    return steering.resume(context, local_credentials(context), id, reason=reason)


@command(print_revised, example='wsctl goals cancel IMP-007/T2 --reason "not needed"', scans=False)
def cancel(context: Context, id: GoalId, reason: Reason = "") -> Revised:
    """End the unfinished work at and below a goal. For orchestrators.

    Holders lose their goals. Compiling does not bring a cancelled goal back, and what depends on
    it goes on waiting.
    """
    return steering.cancel(context, local_credentials(context), id, reason=reason)
