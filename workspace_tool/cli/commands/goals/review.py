"""`wsctl goals accept|reopen`."""

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.goals.claimed import print_completed
from workspace_tool.cli.commands.goals.shared import GoalId, Note, Reason, print_edit_result
from workspace_tool.cli.output import Styled, paragraph
from workspace_tool.core.context import Context
from workspace_tool.team.goal_mail import writing
from workspace_tool.team.goals import review
from workspace_tool.team.goals.claimed import Completed
from workspace_tool.team.goals.review import Reopened
from wsctl_manifests.base.text import format_list


def _print_reopened(result: Reopened) -> None:
    print_edit_result(result)
    if result.flagged:
        paragraph(format_list(result.flagged), label=Styled("Already started on it:", "yellow"))


@command(print_completed, example="wsctl goals accept IMP-007/T1", scans=False)
@writing
def accept(context: Context, id: GoalId, note: Note = "") -> Completed:
    """Accept a task that is in review. For orchestrators.

    On a done task that was flagged because a dependency was reopened, this clears the flag.
    """
    return review.accept(context, id, note=note)


@command(
    _print_reopened, example='wsctl goals reopen IMP-007/T1 --reason "no migration"', scans=False
)
@writing
def reopen(context: Context, id: GoalId, reason: Reason) -> Reopened:
    """Send back a task that is done or in review. For orchestrators.

    Its parents reopen. Dependent tasks wait again, or are flagged if they have started.
    """
    return review.reopen(context, id, reason)
