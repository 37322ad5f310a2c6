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
from workspace_tool.cli.output import echo, paragraph
from workspace_tool.core.context import Context
from workspace_tool.runtime.goals import work
from workspace_tool.runtime.goals.state.validation import format_list
from workspace_tool.runtime.goals.state.views import GoalDetail
from workspace_tool.runtime.goals.work import Completed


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
    """Add a progress note to a goal that you hold.

    The note is shown with the goal. Only evidence changes the percentage.
    """
    return work.report_progress(context, id, note, attempt=attempt)


@command(
    print_brief, example='wsctl goals block IMP-007/T1 --reason "no test account"', scans=False
)
def block(context: Context, id: GoalId, reason: Reason, attempt: Attempt = None) -> GoalDetail:
    """Block a goal that you hold, with the reason.

    No one can claim or complete it until it is unblocked. An orchestrator can block any leaf.
    """
    return work.block(context, id, reason, attempt=attempt)


@command(print_brief, example="wsctl goals unblock IMP-007/T1", scans=False)
def unblock(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> GoalDetail:
    """Unblock a goal.

    During a lease, only its holder or an orchestrator can do this.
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

    wsctl stores the reference. It runs nothing and does not check it.
    """
    return work.add_evidence(context, id, name, ref, attempt=attempt)


@command(_print_completed, example="wsctl goals complete IMP-007/T1", scans=False)
def complete(context: Context, id: GoalId, note: Note = "", attempt: Attempt = None) -> Completed:
    """Complete a goal that you hold, and post that to the work log.

    It needs an entry for each of its validations and each kind of evidence.
    """
    return work.complete(context, id, note=note, attempt=attempt)
