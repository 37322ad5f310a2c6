"""`wsctl goals add|edit|move|split|remove`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.goals.shared import (
    GoalId,
    Reason,
    print_edit_result,
)
from workspace_tool.core.context import Context
from workspace_tool.team.goal_mail import writing
from workspace_tool.team.goals import structure
from workspace_tool.team.goals.revision import GoalEditResult

_Parent = Annotated[str, typer.Option("--parent", metavar="ID", help="The parent goal.")]
_TITLE = typer.Option("--title", metavar="TEXT", help="A one-line summary of the task.")
_Description = Annotated[
    str | None, typer.Option("--description", metavar="TEXT", help="The details.")
]
_Repo = Annotated[
    str | None, typer.Option("--in", metavar="REPO", help="The repo to do the work in.")
]
_Needs = Annotated[
    list[str] | None, typer.Option("--depends-on", metavar="ID", help="A goal to wait for.")
]
_Validations = Annotated[
    list[str] | None, typer.Option("--validation", metavar="NAME", help="A check to record.")
]
_Evidence = Annotated[
    list[str] | None, typer.Option("--evidence", metavar="NAME", help="Evidence to record.")
]


@command(
    print_edit_result,
    example='wsctl goals add --parent IMP-007/T2 --title "Empty state" --evidence commit',
    scans=False,
)
@writing
def add(
    context: Context,
    parent: _Parent,
    title: Annotated[str, _TITLE],
    name: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="The task's id. Default: numbered.")
    ] = None,
    description: _Description = None,
    repo: _Repo = None,
    depends_on: _Needs = None,
    validations: _Validations = None,
    evidence: _Evidence = None,
) -> GoalEditResult:
    """Add a task that is not in the plan. For orchestrators.

    Compiling keeps the task. It also requires the validations and evidence of its parent.
    --depends-on, --validation and --evidence can be repeated.
    """
    return structure.add(
        context,
        parent,
        title,
        name=name,
        description=description or "",
        repo=repo,
        depends_on=depends_on or (),
        validations=validations or (),
        evidence=evidence or (),
    )


@command(
    print_edit_result,
    example="wsctl goals edit IMP-007/T3 --depends-on T1 --depends-on T2",
    scans=False,
)
@writing
def edit(
    context: Context,
    id: GoalId,
    title: Annotated[str | None, _TITLE] = None,
    description: _Description = None,
    repo: _Repo = None,
    depends_on: _Needs = None,
    validations: _Validations = None,
    evidence: _Evidence = None,
) -> GoalEditResult:
    """Change a task. For orchestrators.

    --depends-on, --validation and --evidence can be repeated, and replace the whole list; ""
    empties it. For a task from the plan, the change lasts until the next compile.
    """
    return structure.edit(
        context,
        id,
        title=title,
        description=description,
        repo=repo,
        depends_on=depends_on or None,
        validations=validations or None,
        evidence=evidence or None,
    )


@command(print_edit_result, example="wsctl goals move IMP-007/T3 --parent IMP-007/T2", scans=False)
@writing
def move(context: Context, id: GoalId, parent: _Parent) -> GoalEditResult:
    """Move a task under another goal. For orchestrators.

    For a task from the plan, the change lasts until the next compile.
    """
    return structure.move(context, id, parent)


@command(
    print_edit_result, example='wsctl goals split IMP-007/T1 "Endpoint" "Migration"', scans=False
)
@writing
def split(
    context: Context,
    id: GoalId,
    titles: Annotated[list[str], typer.Argument(metavar="TITLE...", help="One for each subtask.")],
) -> GoalEditResult:
    """Split a leaf into subtasks. For orchestrators.

    Its holder loses it, and each subtask requires its validations and evidence.
    """
    return structure.split(context, id, titles)


@command(print_edit_result, example="wsctl goals remove IMP-007/T2.1", scans=False)
@writing
def remove(context: Context, id: GoalId, reason: Reason = "") -> GoalEditResult:
    """Retire a goal and its subtasks. For orchestrators.

    Its evidence and history are kept. If it is still in the plan, the next compile restores it.
    """
    return structure.remove(context, id, reason=reason)
