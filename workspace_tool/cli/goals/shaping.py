"""`wsctl goals add|edit|move|split|remove`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.goals.options import GoalId, Reason
from workspace_tool.cli.goals.words import print_revised
from workspace_tool.runtime.callers import local_credentials
from workspace_tool.runtime.goals import shaping
from workspace_tool.runtime.goals.revision import Revised
from workspace_tool.tree.context import Context

_Parent = Annotated[str, typer.Option("--parent", metavar="ID", help="The goal to put it under.")]
_TITLE = typer.Option("--title", metavar="TEXT", help="What is to be done, in one line.")
_Description = Annotated[
    str | None, typer.Option("--description", metavar="TEXT", help="The details.")
]
_Repo = Annotated[str | None, typer.Option("--in", metavar="REPO", help="Where the work is done.")]
_Needs = Annotated[
    list[str] | None, typer.Option("--depends-on", metavar="ID", help="A goal to wait for.")
]
_Validations = Annotated[
    list[str] | None, typer.Option("--validation", metavar="NAME", help="A check to record.")
]
_Evidence = Annotated[
    list[str] | None, typer.Option("--evidence", metavar="NAME", help="A kind of proof to record.")
]


@command(
    print_revised,
    example='wsctl goals add --parent IMP-007/T2 --title "Empty state" --evidence commit',
    scans=False,
)
def add(
    context: Context,
    parent: _Parent,
    title: Annotated[str, _TITLE],
    name: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Its id; by default, a numbered one.")
    ] = None,
    description: _Description = None,
    repo: _Repo = None,
    depends_on: _Needs = None,
    validations: _Validations = None,
    evidence: _Evidence = None,
) -> Revised:
    """Add a task that the plan does not have. For orchestrators.

    Compiling leaves it in place. It also owes the validations and evidence of its parent.
    --depends-on, --validation and --evidence can be repeated.
    """
    return shaping.add(
        context,
        local_credentials(context),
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
    print_revised,
    example="wsctl goals edit IMP-007/T3 --depends-on T1 --depends-on T2",
    scans=False,
)
def edit(
    context: Context,
    id: GoalId,
    title: Annotated[str | None, _TITLE] = None,
    description: _Description = None,
    repo: _Repo = None,
    depends_on: _Needs = None,
    validations: _Validations = None,
    evidence: _Evidence = None,
) -> Revised:
    """Change a task. For orchestrators.

    --depends-on, --validation and --evidence can be repeated, and replace the whole list; ""
    empties it. For a task of the plan, the change lasts until the next compile.
    """
    return shaping.edit(
        context,
        local_credentials(context),
        id,
        title=title,
        description=description,
        repo=repo,
        depends_on=depends_on or None,
        validations=validations or None,
        evidence=evidence or None,
    )


@command(print_revised, example="wsctl goals move IMP-007/T3 --parent IMP-007/T2", scans=False)
def move(context: Context, id: GoalId, parent: _Parent) -> Revised:
    """Put a task under another goal. For orchestrators.

    For a task of the plan, the change lasts until the next compile.
    """
    return shaping.move(context, local_credentials(context), id, parent)


@command(print_revised, example='wsctl goals split IMP-007/T1 "Endpoint" "Migration"', scans=False)
def split(
    context: Context,
    id: GoalId,
    titles: Annotated[list[str], typer.Argument(metavar="TITLE...", help="One for each part.")],
) -> Revised:
    """Divide a leaf into tasks. For orchestrators.

    Its holder loses it, and each part owes its validations and evidence.
    """
    return shaping.split(context, local_credentials(context), id, titles)


@command(print_revised, example="wsctl goals remove IMP-007/T2.1", scans=False)
def remove(context: Context, id: GoalId, reason: Reason = "") -> Revised:
    """Retire a goal and all below it. For orchestrators.

    Its evidence and history stay. If the plan still has it, the next compile brings it back.
    """
    return shaping.remove(context, local_credentials(context), id, reason=reason)
