"""`wsctl goals claim|renew|handoff|release`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.goals.shared import (
    Attempt,
    GoalId,
    Note,
    Ttl,
    print_brief,
    print_goal,
)
from workspace_tool.core.context import Context
from workspace_tool.team.goal_mail import writing
from workspace_tool.team.goal_state.upstream import GoalWithUpstream
from workspace_tool.team.goal_state.views import GoalDetail
from workspace_tool.team.goals import leases
from workspace_tool.team.goals.leases import DEFAULT_TTL


@command(
    print_goal, example="wsctl goals claim\nwsctl goals claim IMP-007/T1 --ttl 900", scans=False
)
@writing
def claim(
    context: Context,
    id: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="Default: the next for your agent or your repo."),
    ] = None,
    ttl: Ttl = DEFAULT_TTL,
) -> GoalWithUpstream:
    """Claim a ready goal for the length of a lease.

    If several sessions claim it at once, one wins. After the lease expires, another session can
    claim the goal; until one does, you can still complete it.
    """
    return leases.claim(context, id, ttl=ttl)


@command(print_brief, example="wsctl goals renew IMP-007/T1", scans=False)
@writing
def renew(
    context: Context, id: GoalId, ttl: Ttl = DEFAULT_TTL, attempt: Attempt = None
) -> GoalDetail:
    """Extend your lease on a goal."""
    return leases.renew(context, id, ttl=ttl, attempt=attempt)


@command(
    print_brief,
    example='wsctl goals handoff IMP-007/T1 --to tamsin --note "only the tests are left"',
    scans=False,
)
@writing
def handoff(
    context: Context,
    id: GoalId,
    to: Annotated[
        str, typer.Option("--to", metavar="NAME", help="An agent name or a session handle.")
    ],
    note: Note = "",
    ttl: Ttl = DEFAULT_TTL,
    attempt: Attempt = None,
) -> GoalDetail:
    """Hand a goal that you hold to someone else, with its evidence.

    A session handle gets the lease at once. An agent name reserves the goal until one of that
    agent's sessions claims it.
    """
    return leases.handoff(context, id, to, note=note, ttl=ttl, attempt=attempt)


@command(print_brief, example="wsctl goals release IMP-007/T1", scans=False)
@writing
def release(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> GoalDetail:
    """Release a goal that you hold. Its evidence is kept."""
    return leases.release(context, id, note=note, attempt=attempt)
