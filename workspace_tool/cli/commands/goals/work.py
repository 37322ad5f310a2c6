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
from workspace_tool.cli.output import echo, paragraph
from workspace_tool.core.context import Context
from workspace_tool.runtime.goals import work
from workspace_tool.runtime.goals.state.validation import format_list
from workspace_tool.runtime.goals.state.views import GoalDetail
from workspace_tool.runtime.goals.work import DEFAULT_TTL, Completed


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
) -> GoalDetail:
    """Take a ready goal, for the length of a lease.

    Of many who claim it, one wins. When the lease has run out, another can claim the goal; until
    one does, you may still finish it.
    """
    return work.claim(context, id, ttl=ttl)


@command(print_brief, example="wsctl goals renew IMP-007/T1", scans=False)
def renew(
    context: Context, id: GoalId, ttl: Ttl = DEFAULT_TTL, attempt: Attempt = None
) -> GoalDetail:
    """Start your lease on a goal again from now."""
    return work.renew(context, id, ttl=ttl, attempt=attempt)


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
) -> GoalDetail:
    """Pass a goal that you hold to another, with its evidence.

    A session that is named by its handle holds it at once. For an agent, it is kept until one of
    that agent's sessions claims it.
    """
    return work.handoff(context, id, to, note=note, ttl=ttl, attempt=attempt)


@command(print_brief, example="wsctl goals release IMP-007/T1", scans=False)
def release(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> GoalDetail:
    """Give back a goal that you hold. Its evidence stays."""
    return work.release(context, id, note=note, attempt=attempt)


def _print_completed(result: Completed) -> None:
    echo(
        f"{result.id} {'was already done' if result.duplicate else 'is done, and in the work log'}."
    )
    if result.finished:
        paragraph(format_list(result.finished), label="Finished with it:")
    if result.now_ready:
        paragraph(format_list(result.now_ready), label="Now ready:")


@command(print_brief, example='wsctl goals progress IMP-007/T1 --note "API drafted"', scans=False)
def progress(context: Context, id: GoalId, note: Note, attempt: Attempt = None) -> GoalDetail:
    """Say how your work on a goal stands.

    The note is shown with the goal. The percentage moves only with evidence.
    """
    return work.report_progress(context, id, note, attempt=attempt)


@command(
    print_brief, example='wsctl goals block IMP-007/T1 --reason "no test account"', scans=False
)
def block(context: Context, id: GoalId, reason: Reason, attempt: Attempt = None) -> GoalDetail:
    """Say what stops a goal that you hold.

    No one can claim or complete it until it is unblocked. An orchestrator can block any leaf.
    """
    return work.block(context, id, reason, attempt=attempt)


@command(print_brief, example="wsctl goals unblock IMP-007/T1", scans=False)
def unblock(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> GoalDetail:
    """Lift a goal's block.

    While a lease runs, only its holder or an orchestrator can.
    """
    return work.unblock(context, id, note=note, attempt=attempt)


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
) -> GoalDetail:
    """Record a validation or evidence for a goal that you hold.

    wsctl keeps what you say. It runs nothing, and does not check the reference.
    """
    return work.add_evidence(context, id, name, ref, attempt=attempt)


@command(_print_completed, example="wsctl goals complete IMP-007/T1", scans=False)
def complete(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> Completed:
    """Finish a goal that you hold, and post that to the work log.

    It needs an entry for each of its validations and each kind of evidence.
    """
    return work.complete(context, id, note=note, attempt=attempt)
