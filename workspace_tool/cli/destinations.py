"""`wsctl destinations`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.terminal import Cell, Styled, say, table
from workspace_tool.overview.destinations import Destinations, list_destinations
from workspace_tool.tree.context import Context
from wsctl_graph.destinations import Destination
from wsctl_manifests.base.text import counted


def _status(destination: Destination) -> Styled:
    if destination.addressable:
        return Styled("mutual" if destination.mutual else "one-sided", "green")
    if destination.status == "target-undeclared":
        return Styled("undeclared", "dim")
    return Styled(destination.status, "red")


def _print(result: Destinations) -> None:
    rows: list[tuple[Cell, ...]]
    if result.repo is None:
        say(f"Destinations of {counted(len(result.repos), 'repo')} under {result.root}")
        headers = ("from", "to", "route", "declared by")
        rows = [
            (Styled(source.repo, "bold"), found.id, _status(found), ", ".join(found.declared_by))
            for source in result.repos
            for found in source.destinations
        ]
    else:
        say("Destinations of ", Styled(result.repo, "bold"), f" under {result.root}")
        headers = ("to", "workspace", "route", "send with")
        rows = [
            (Styled(found.id, "bold"), found.workspace or "-", _status(found), found.send_with)
            for found in result.destinations
        ]
    if rows:
        say()
        table(headers, rows)
    elif result.repo or result.repos:
        say("None yet. Declare one with `wsctl peers add ID`, or try `wsctl peers suggest`.")


@command(_print, example="wsctl destinations --graph")
def destinations(
    context: Context,
    everyone: Annotated[bool, typer.Option("--all", help="Add every other repo.")] = False,
) -> Destinations:
    """Show whom a repo can reach, and how.

    Lists what the repo declares, and its workspace peers. Outside any repo it covers every
    repo in the tree.
    """
    return list_destinations(context, everyone=everyone)
