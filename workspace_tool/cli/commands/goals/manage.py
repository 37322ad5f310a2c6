"""`wsctl goals assign|pause|resume|cancel`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.goals.shared import (
    GoalId,
    Note,
    Reason,
    Ttl,
    print_brief,
    print_revised,
)
from workspace_tool.core.context import Context
from workspace_tool.runtime.goals import manage
from workspace_tool.runtime.goals.manage import GoalEditResult
from workspace_tool.runtime.goals.state.views import GoalDetail
from workspace_tool.runtime.goals.work import DEFAULT_TTL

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
) -> GoalEditResult:
    """Add a task that the plan does not have. For orchestrators.

    Compiling leaves it in place. It also owes the validations and evidence of its parent.
    --depends-on, --validation and --evidence can be repeated.
    """
    return manage.add(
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
) -> GoalEditResult:
    """Change a task. For orchestrators.

    --depends-on, --validation and --evidence can be repeated, and replace the whole list; ""
    empties it. For a task of the plan, the change lasts until the next compile.
    """
    return manage.edit(
        context,
        id,
        title=title,
        description=description,
        repo=repo,
        depends_on=depends_on or None,
        validations=validations or None,
        evidence=evidence or None,
    )


@command(print_revised, example="wsctl goals move IMP-007/T3 --parent IMP-007/T2", scans=False)
def move(context: Context, id: GoalId, parent: _Parent) -> GoalEditResult:
    """Put a task under another goal. For orchestrators.

    For a task of the plan, the change lasts until the next compile.
    """
    return manage.move(context, id, parent)


@command(print_revised, example='wsctl goals split IMP-007/T1 "Endpoint" "Migration"', scans=False)
def split(
    context: Context,
    id: GoalId,
    titles: Annotated[list[str], typer.Argument(metavar="TITLE...", help="One for each part.")],
) -> GoalEditResult:
    """Divide a leaf into tasks. For orchestrators.

    Its holder loses it, and each part owes its validations and evidence.
    """
    return manage.split(context, id, titles)


@command(print_revised, example="wsctl goals remove IMP-007/T2.1", scans=False)
def remove(context: Context, id: GoalId, reason: Reason = "") -> GoalEditResult:
    """Retire a goal and all below it. For orchestrators.

    Its evidence and history stay. If the plan still has it, the next compile brings it back.
    """
    return manage.remove(context, id, reason=reason)


@command(
    print_brief,
    example="wsctl goals assign IMP-007/T1 --to tamsin\nwsctl goals assign IMP-007/T1 --anyone",
    scans=False,
)
def assign(
    context: Context,
    id: GoalId,
    to: Annotated[
        str | None, typer.Option("--to", metavar="NAME", help="An agent, or a handle.")
    ] = None,
    anyone: Annotated[bool, typer.Option("--anyone", help="Free it for any claimer.")] = False,
    note: Note = "",
    ttl: Ttl = DEFAULT_TTL,
) -> GoalDetail:
    """Give a leaf to an agent or a session. For orchestrators.

    Whoever holds it loses it. A session that is named by its handle holds it at once, so it must
    be ready. For an agent, it is kept until one of that agent's sessions claims it.
    """
    return manage.assign(context, id, to, anyone=anyone, note=note, ttl=ttl)


@command(print_revised, example='wsctl goals pause IMP-007 --reason "release freeze"', scans=False)
def pause(context: Context, id: GoalId, reason: Reason = "") -> GoalEditResult:
    """Stop new claims at and below a goal. For orchestrators.

    Holders are told. They keep what they hold, and may finish it.
    """
    return manage.pause(context, id, reason=reason)


@command(print_revised, example="wsctl goals resume IMP-007", scans=False)
def resume(context: Context, id: GoalId, reason: Reason = "") -> GoalEditResult:
    """Lift the pauses at and below a goal. For orchestrators."""
    return manage.resume(context, id, reason=reason)


@command(print_revised, example='wsctl goals cancel IMP-007/T2 --reason "not needed"', scans=False)
def cancel(context: Context, id: GoalId, reason: Reason = "") -> GoalEditResult:
    """End the unfinished work at and below a goal. For orchestrators.

    Holders lose their goals. Compiling does not bring a cancelled goal back, and what depends on
    it goes on waiting.
    """
    return manage.cancel(context, id, reason=reason)
