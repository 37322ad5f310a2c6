"""`wsctl clone`."""

from collections import Counter
from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.output import Style, Styled, echo, table
from workspace_tool.core.context import Context
from workspace_tool.setup.clone import Cloned, clone_repos
from wsctl_manifests.base.text import one_line

_STYLES: dict[str, Style] = {
    "cloned": "green",
    "missing": "yellow",
    "exists": "dim",
    "skipped": "yellow",
    "refused": "red",
    "failed": "red",
}


def _print(result: Cloned) -> None:
    rows = [
        (
            Styled(each.path, "bold"),
            Styled(each.status, _STYLES[each.status]),
            each.reason or each.remote,
        )
        for each in result.results
        if each.status != "exists"
    ]
    if rows:
        table((), rows)
    counts = Counter[str](each.status for each in result.results)
    words = {"exists": "already there"}
    totals = ", ".join(f"{counts[s]:,} {words.get(s, s)}" for s in _STYLES if counts[s])
    echo(f"Dry run: {totals}. Nothing was cloned." if result.dry_run else totals)


@command(
    _print,
    example="wsctl clone --dry-run",
    exit_code=lambda result: int(any(each.reason for each in result.results)),
    interactive=True,
)
def clone(
    context: Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what is missing; clone nothing.")
    ] = False,
) -> Cloned:
    """Clone the repos that wsctl.toml lists and that are missing.

    `wsctl repos --save` writes that list. A folder that exists is never touched. Exits with 1 if a
    repo is refused or cannot be cloned.
    """

    def announce(path: str) -> None:
        echo(Styled(f"Cloning {one_line(path)}...", "dim"), err=True)

    return clone_repos(context, dry_run=dry_run, on_start=announce)
