"""`wsctl peers suggest`."""

from typing import Annotated

import typer

from workspace_tool.adopt.batch import left_undone
from workspace_tool.adopt.suggest import Suggestions, suggest_peers
from workspace_tool.cli.command import command
from workspace_tool.cli.findings import print_changes
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.terminal import Styled, paragraph, say, table
from workspace_tool.tree.context import Context
from wsctl_manifests.base.text import counted

_MOST_FILES_NAMED = 10


def _print(result: Suggestions) -> None:
    number = counted(len(result.suggestions), "undeclared dependency", "undeclared dependencies")
    say(f"{number} under {result.root}")
    if not result.suggestions:
        return
    rows = [
        (Styled(found.repo, "bold"), found.provider, found.requirement + " (dev)" * found.dev)
        for found in result.suggestions
    ]
    say()
    table(("repo", "provider", "requirement"), rows)
    say()
    if len(result.changes) > _MOST_FILES_NAMED and not result.dry_run:
        say(f"Declared them in {counted(len(result.changes), 'manifest')}.")
    elif result.changes or left_undone(result.findings):
        print_changes(result.changes, dry_run=result.dry_run)
    else:
        paragraph("Add --apply to declare them; with --mutual, at both ends.")


@command(
    _print,
    example="wsctl peers suggest\nwsctl peers suggest --apply --mutual",
    exit_code=lambda result: int(left_undone(result.findings)),
)
def suggest(
    context: Context,
    dev: Annotated[
        bool, typer.Option("--dev", help="Include what is needed for development only.")
    ] = False,
    apply: Annotated[
        bool, typer.Option("--apply", help="Write each as a `consumes` entry.")
    ] = False,
    mutual: Annotated[
        bool, typer.Option("--mutual", help="Cover the provider's `provides` entry too.")
    ] = False,
    dry_run: DryRun = False,
) -> Suggestions:
    """Find dependencies between repos that are not declared.

    This reads pyproject.toml, package.json, Cargo.toml and go.mod in every repo of the tree.
    """
    return suggest_peers(context, dev=dev, apply=apply, mutual=mutual, dry_run=dry_run)
