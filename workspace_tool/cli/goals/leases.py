"""`wsctl goals claim|renew|handoff|release`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.goals.options import Attempt, GoalId, Note, Ttl
from workspace_tool.cli.goals.words import print_brief, print_goal
from workspace_tool.runtime.callers import local_credentials
from workspace_tool.runtime.goals import leases
from workspace_tool.runtime.goals.leases import DEFAULT_TTL
from workspace_tool.runtime.goals.views import ShownGoal
from workspace_tool.tree.context import Context


@command(
    print_goal, example="wsctl goals claim\nwsctl goals claim IMP-007/T1 --ttl 900", scans=False
)
def claim(
    context: Context,
    id: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="By default, the next for your agent or your repo."),
    ] = None,
    ttl: Ttl = DEFAULT_TTL,
) -> ShownGoal:
    """Take a ready goal, for the length of a lease.

    Of many who claim it, one wins. When the lease has run out, another can claim the goal; until
    one does, you may still finish it.
    """
    return leases.claim(context, local_credentials(context), id, ttl=ttl)


@command(print_brief, example="wsctl goals renew IMP-007/T1", scans=False)
def renew(
    context: Context, id: GoalId, ttl: Ttl = DEFAULT_TTL, attempt: Attempt = None
) -> ShownGoal:
    """Start your lease on a goal again from now."""
    return leases.renew(context, local_credentials(context), id, ttl=ttl, attempt=attempt)


@command(
    print_brief,
    example='wsctl goals handoff IMP-007/T1 --to tamsin --note "only the tests are left"',
    scans=False,
)
def handoff(
    context: Context,
    id: GoalId,
    to: Annotated[str, typer.Option("--to", metavar="NAME", help="An agent, or a handle.")],
    note: Note = "",
    ttl: Ttl = DEFAULT_TTL,
    attempt: Attempt = None,
) -> ShownGoal:
    """Pass a goal that you hold to another, with its evidence.

    A session that is named by its handle holds it at once. For an agent, it is kept until one of
    that agent's sessions claims it.
    """
    credentials = local_credentials(context)
    return leases.handoff(context, credentials, id, to, note=note, ttl=ttl, attempt=attempt)


@command(print_brief, example="wsctl goals release IMP-007/T1", scans=False)
def release(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> ShownGoal:
    """Give back a goal that you hold. Its evidence stays."""
    return leases.release(context, local_credentials(context), id, note=note, attempt=attempt)
