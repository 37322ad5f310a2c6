"""`wsctl route`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.output import Cell, Style, Styled, echo, format_location, paragraph, table
from workspace_tool.core.context import Context
from workspace_tool.map.route import RouteReport, explain_route

_STYLES: dict[str, Style] = {"delivered": "green", "held": "yellow", "refused": "red"}


def _print(result: RouteReport) -> None:
    echo(Styled(f"{result.repo} → {result.to}", "bold"), f" under {result.root}")
    echo()
    rows: list[tuple[Cell, ...]] = []
    for step in result.steps:
        verdict = Styled("ok", "green") if step.passed else Styled("no", "red")
        rows.append((verdict, step.step, step.detail))
        if step.file:
            rows.append(("", "", format_location(step.file, step.line)))
    table((), rows)
    echo()
    why = "" if result.status == "ok" else f" ({result.status})"
    echo("A send would be ", Styled(result.outcome, _STYLES[result.outcome]), f"{why}.")
    if result.mend:
        paragraph(result.mend)
    else:
        echo("Reach it with: ", result.send_with)


@command(_print, example="wsctl route billing")
def route(
    context: Context, to: Annotated[str, typer.Argument(help="The id of the repo to reach.")]
) -> RouteReport:
    """Explain one route step by step.

    Shows the line that declares it, how it resolved, each check, what a send would do, and how
    to fix it. Writes nothing.
    """
    return explain_route(context, to)
