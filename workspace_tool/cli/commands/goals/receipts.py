"""`wsctl goals receipts`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.goals.shared import InRepo, TopId
from workspace_tool.cli.options import AllowSecret, DryRun
from workspace_tool.cli.output import Styled, echo, paragraph, quote
from workspace_tool.core.context import Context
from workspace_tool.team.goal_mail import reading
from workspace_tool.team.goals.receipts import Receipts, list_receipts, save_receipts
from wsctl_manifests.base.text import pluralize


def _print_receipts(result: Receipts) -> None:
    for receipt in result.receipts:
        paragraph(receipt.title, label=Styled(receipt.id, "bold"))
        who = f"by {receipt.by} in {receipt.repo}" if receipt.by else "with its tasks"
        paragraph(
            f"done {receipt.finished_at} {who}{', since retired' * receipt.retired}", indent=2
        )
        for entry in receipt.entries:
            quote(f"{entry.name}{' (failed)' * entry.failed}: {entry.ref}")
    if result.receipts and result.file:
        verb = "Would save" if result.dry_run else "Saved"
        echo(f"\n{verb} {pluralize(result.total, 'receipt')} in {result.file}")
    elif result.receipts:
        echo("\nNothing was written. To keep a repo's receipts, run this there with --apply.")
    elif result.file:
        echo("This repo has no finished goal. Run this in the repo that did the work.")
    else:
        echo("No goal is finished yet.")


@command(
    _print_receipts,
    example="wsctl goals receipts IMP-007\nwsctl goals receipts --apply",
    scans=False,
)
@reading
def receipts(
    context: Context,
    id: TopId = None,
    repo: InRepo = None,
    apply: Annotated[bool, typer.Option("--apply", help="Save this repo's receipts.")] = False,
    allow_secret: AllowSecret = False,
    dry_run: DryRun = False,
) -> Receipts:
    """List finished goals and their evidence.

    --apply merges the current repo's receipts into its .prd_plugin/state/goal-receipts.json.
    """
    if apply:
        return save_receipts(context, id, repo=repo, dry_run=dry_run, allow_secret=allow_secret)
    return list_receipts(context, id, repo=repo)
