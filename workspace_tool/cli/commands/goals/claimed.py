"""`wsctl goals progress|block|unblock|evidence|complete`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.goals.shared import (
    Attempt,
    GoalId,
    Note,
    Reason,
    print_brief,
)
from workspace_tool.cli.output import paragraph
from workspace_tool.core.context import Context
from workspace_tool.team import goal_mail
from workspace_tool.team.goal_mail import writing
from workspace_tool.team.goal_state.views import GoalDetail
from workspace_tool.team.goals import claimed
from workspace_tool.team.goals.claimed import Completed
from wsctl_manifests.base.text import format_list


def print_completed(result: Completed) -> None:
    """Print a completed task, and what followed from it."""
    if result.state == "in-review":
        paragraph(f"{result.id} is in review, until an orchestrator accepts it.")
    else:
        outcome = "was already done" if result.duplicate else "is done, and in the work log"
        paragraph(f"{result.id} {outcome}.")
    if result.finished:
        paragraph(format_list(result.finished), label="Finished with it:")
    if result.now_ready:
        paragraph(format_list(result.now_ready), label="Now ready:")


@command(print_brief, example='wsctl goals progress IMP-007/T1 --note "API drafted"', scans=False)
@writing
def progress(context: Context, id: GoalId, note: Note, attempt: Attempt = None) -> GoalDetail:
    """Add a progress note to a goal that you hold.

    The note is shown with the goal. Only evidence changes the percentage.
    """
    return claimed.report_progress(context, id, note, attempt=attempt)


@command(
    print_brief,
    example='wsctl goals block IMP-007/T1 --reason "no test account"\n'
    "wsctl goals block IMP-007/T1 --on storefront:REQ-004",
    scans=False,
)
@writing
def block(
    context: Context,
    id: GoalId,
    reason: Reason = "",
    on: Annotated[
        str | None,
        typer.Option("--on", metavar="REQUEST-ID", help="Until this repo's request is resolved."),
    ] = None,
    attempt: Attempt = None,
) -> GoalDetail:
    """Block a goal that you hold, with a reason or on a request.

    No one can claim or complete it until it is unblocked. An orchestrator can block any leaf.
    """
    return goal_mail.block(context, id, reason, on=on, attempt=attempt)


@command(print_brief, example="wsctl goals unblock IMP-007/T1", scans=False)
@writing
def unblock(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> GoalDetail:
    """Unblock a goal.

    During a lease, only its holder or an orchestrator can do this.
    """
    return claimed.unblock(context, id, note=note, attempt=attempt)


@command(
    print_brief, example="wsctl goals evidence IMP-007/T1 --name commit --ref 4e1f0c2", scans=False
)
@writing
def evidence(
    context: Context,
    id: GoalId,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The validation, or the kind of evidence.")
    ],
    ref: Annotated[
        str, typer.Option("--ref", metavar="TEXT", help="The commit, link, path or result.")
    ],
    failed: Annotated[bool, typer.Option("--failed", help="The result is a failure.")] = False,
    attempt: Attempt = None,
) -> GoalDetail:
    """Record a validation or evidence for a goal that you hold.

    The latest entry for a name counts, and a failure prevents `complete`. wsctl runs nothing.
    """
    return claimed.add_evidence(context, id, name, ref, attempt=attempt, failed=failed)


@command(print_completed, example="wsctl goals complete IMP-007/T1", scans=False)
@writing
def complete(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> Completed:
    """Complete a goal that you hold, and post that to the work log.

    It needs an entry for each of its validations and each kind of evidence. If the plan asks for a
    review, the goal waits for `wsctl goals accept`.
    """
    return claimed.complete(context, id, note=note, attempt=attempt)
