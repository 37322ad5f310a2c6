"""`wsctl goals progress|block|unblock|evidence|complete`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.goals.options import Attempt, GoalId, Note, Reason
from workspace_tool.cli.goals.words import print_brief
from workspace_tool.cli.terminal import paragraph, say
from workspace_tool.runtime.callers import local_credentials
from workspace_tool.runtime.goals import working
from workspace_tool.runtime.goals.views import ShownGoal
from workspace_tool.runtime.goals.wording import some_of
from workspace_tool.runtime.goals.working import Completed
from workspace_tool.tree.context import Context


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
