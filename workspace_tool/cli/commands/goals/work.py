"""`wsctl goals progress|block|unblock|evidence|complete`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.goals.shared import (
    Attempt,
    GoalId,
    Note,
    Reason,
    Ttl,
    print_brief,
    print_goal,
)
from workspace_tool.cli.output import paragraph, say
from workspace_tool.core.context import Context
from workspace_tool.runtime.goals import work as leases
from workspace_tool.runtime.goals import work as working
from workspace_tool.runtime.goals.state.validation import some_of
from workspace_tool.runtime.goals.state.views import ShownGoal
from workspace_tool.runtime.goals.work import DEFAULT_TTL, Completed
from workspace_tool.runtime.store.auth import local_credentials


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


def _print_completed(result: Completed) -> None:
    say(
        f"{result.id} {'was already done' if result.duplicate else 'is done, and in the work log'}."
    )
    if result.finished:
        paragraph(some_of(result.finished), label="Finished with it:")
    if result.now_ready:
        paragraph(some_of(result.now_ready), label="Now ready:")


@command(print_brief, example='wsctl goals progress IMP-007/T1 --note "API drafted"', scans=False)
def progress(context: Context, id: GoalId, note: Note, attempt: Attempt = None) -> ShownGoal:
    """Say how your work on a goal stands.

    The note is shown with the goal. The percentage moves only with evidence.
    """
    return working.report_progress(context, local_credentials(context), id, note, attempt=attempt)


@command(
    print_brief, example='wsctl goals block IMP-007/T1 --reason "no test account"', scans=False
)
def block(context: Context, id: GoalId, reason: Reason, attempt: Attempt = None) -> ShownGoal:
    """Say what stops a goal that you hold.

    No one can claim or complete it until it is unblocked. An orchestrator can block any leaf.
    """
    return working.block(context, local_credentials(context), id, reason, attempt=attempt)


@command(print_brief, example="wsctl goals unblock IMP-007/T1", scans=False)
def unblock(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> ShownGoal:
    """Lift a goal's block.

    While a lease runs, only its holder or an orchestrator can.
    """
    return working.unblock(context, local_credentials(context), id, note=note, attempt=attempt)


@command(
    print_brief, example="wsctl goals evidence IMP-007/T1 --name commit --ref 4e1f0c2", scans=False
)
def evidence(
    context: Context,
    id: GoalId,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The validation, or the kind of evidence.")
    ],
    ref: Annotated[
        str, typer.Option("--ref", metavar="TEXT", help="The commit, link, path or result.")
    ],
    attempt: Attempt = None,
) -> ShownGoal:
    """Record a validation or evidence for a goal that you hold.

    wsctl keeps what you say. It runs nothing, and does not check the reference.
    """
    return working.add_evidence(context, local_credentials(context), id, name, ref, attempt=attempt)


@command(_print_completed, example="wsctl goals complete IMP-007/T1", scans=False)
def complete(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> Completed:
    """Finish a goal that you hold, and post that to the work log.

    It needs an entry for each of its validations and each kind of evidence.
    """
    return working.complete(context, local_credentials(context), id, note=note, attempt=attempt)
