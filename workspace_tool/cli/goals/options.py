"""The arguments that the goals commands share."""

from typing import Annotated

import typer

GoalId = Annotated[
    str, typer.Argument(metavar="ID", help="A goal: IMP-007/T1, or T1 if only one has that.")
]
TopId = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="Only this goal and those below it.")
]
InRepo = Annotated[str | None, typer.Option("--in", metavar="REPO", help="Only work in REPO.")]
Ttl = Annotated[int, typer.Option("--ttl", metavar="SECONDS", help="How long the lease lasts.")]
Note = Annotated[str, typer.Option("--note", metavar="TEXT", help="What others should know.")]
Reason = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why, for the history.")]
Attempt = Annotated[
    int | None,
    typer.Option("--attempt", metavar="N", help="Refuse unless the goal is still in attempt N."),
]
