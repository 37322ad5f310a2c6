"""`wsctl deps suggest`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.inference_options import Dev, Scopes, inference
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import Styled, echo, paragraph, print_changes, table
from workspace_tool.core.batch import has_skipped_edits
from workspace_tool.core.context import Context
from workspace_tool.setup.suggest import Suggestions, suggest_dependencies
from wsctl_manifests.base.text import pluralize

_MAX_FILES_LISTED = 10


def _print(result: Suggestions) -> None:
    number = pluralize(len(result.suggestions), "undeclared dependency", "undeclared dependencies")
    echo(f"{number} under {result.root}")
    if not result.suggestions:
        return
    rows = [
        (
            Styled(found.repo, "bold"),
            found.provider if found.confirmed else f"{found.provider} (unconfirmed)",
            found.requirement + f" ({found.scope})" * (found.scope != "runtime"),
        )
        for found in result.suggestions
    ]
    echo()
    table(("repo", "provider", "requirement"), rows)
    echo()
    if len(result.changes) > _MAX_FILES_LISTED and not result.dry_run:
        echo(f"Declared them in {pluralize(len(result.changes), 'manifest')}.")
    elif result.changes or has_skipped_edits(result.findings):
        print_changes(result.changes, dry_run=result.dry_run)
    elif any(found.confirmed for found in result.suggestions):
        paragraph("Add --apply to declare them, and --mutual to declare them at both ends.")


@command(
    _print,
    example="wsctl deps suggest\nwsctl deps suggest --apply --mutual",
    exit_code=lambda result: int(has_skipped_edits(result.findings)),
)
def suggest(
    context: Context,
    dev: Dev = False,
    scopes: Scopes = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Write each as a `consumes` entry.")
    ] = False,
    mutual: Annotated[
        bool, typer.Option("--mutual", help="Also include the provider's `provides` entry.")
    ] = False,
    dry_run: DryRun = False,
) -> Suggestions:
    """Find dependencies between repos that are not declared.

    This reads the package, build and deployment files of every repo in the tree.
    """
    inferring = inference(True, dev, scopes) or None
    return suggest_dependencies(
        context, infer=inferring, apply=apply, mutual=mutual, dry_run=dry_run
    )
