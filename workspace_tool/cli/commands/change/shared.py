"""The options and styles of the commands that judge a change."""

from typing import Annotated

import typer

from workspace_tool.change.release.rules import Basis, State
from workspace_tool.cli.output import Styled

SinceRelease = Annotated[
    str | None,
    typer.Option("--since", metavar="REF", help="Compare with REF, not with the newest release."),
]
AllowUntested = Annotated[
    bool,
    typer.Option("--allow-untested", help="Let an answer clear a repo that has not been tested."),
]


def style_state(state: State, basis: Basis | None) -> Styled:
    """Return a state with its basis. Only what tests have proved is green."""
    if state == "ready":
        word = "unchecked" if basis == "none" else basis
        return Styled(f"ready ({word})", "green" if basis == "tests" else "cyan")
    return Styled(state, "red" if state in ("unreadable", "declined", "broken") else "yellow")
