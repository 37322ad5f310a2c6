"""`wsctl status`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.output import Cell, Style, Styled, echo, print_findings, table
from workspace_tool.core.context import Context
from workspace_tool.messages.status import RepoStatus, Status, status


def _count(number: int, style: Style = "") -> Cell:
    return Styled(str(number), style) if number else Styled("-", "dim")


def _print(result: Status) -> None:
    echo(f"Mail of {result.repo or 'every repo'} under {result.root}")
    own = RepoStatus(result.repo or "", result.awaiting, result.inbound)
    repos = [own] if result.repo else result.repos
    inbound = [
        (repo.repo, origin, _count(count.unread, "bold"), _count(count.open))
        for repo in repos
        for origin, count in repo.inbound.items()
    ]
    awaiting = [
        (repo.repo, target, _count(n.open), _count(n.unacknowledged), _count(n.held, "yellow"))
        for repo in repos
        for target, n in repo.awaiting.items()
    ]
    skip = 1 if result.repo else 0
    for headers, rows in (
        (("repo", "inbound from", "unread", "open"), inbound),
        (("repo", "awaiting", "open", "unacknowledged", "held"), awaiting),
    ):
        if rows:
            echo()
            table(headers[skip:], [row[skip:] for row in rows])
    if not inbound and not awaiting:
        echo("Nothing is waiting in either direction.")
    print_findings(result.findings)


@command(_print, example="wsctl status --all", renders_findings=True)
def status_(
    context: Context,
    everyone: Annotated[bool, typer.Option("--all", help="Report on every repo.")] = False,
) -> Status:
    """Show what is waiting, in both directions.

    Counts what other repos have asked of this one, and what it has asked of them, and reports
    mail that is stuck. Unacknowledged means delivered, but not yet read. Writes nothing.
    """
    return status(context, everyone=everyone)
