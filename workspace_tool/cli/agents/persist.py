"""`wsctl agents persist`."""

from typing import Annotated

import typer

from workspace_tool.cli.agents.policy import AgentName
from workspace_tool.cli.command import command
from workspace_tool.cli.findings import print_changes
from workspace_tool.cli.terminal import say
from workspace_tool.runtime.callers import local_credentials
from workspace_tool.runtime.persisting import Proposal, persist
from workspace_tool.runtime.policy import in_words
from workspace_tool.tree.context import Context


def _print(result: Proposal) -> None:
    say(f"The profile {result.agent}: {in_words(result.profile)}")
    print_changes(result.changes, dry_run=not result.applied)
    if result.changes and not result.applied:
        say(f"To write it: `wsctl agents persist {result.agent} --apply {result.digest}`")


@command(_print, example="wsctl agents persist tamsin", scans=False)
def persist_(
    context: Context,
    name: AgentName,
    apply: Annotated[
        str | None,
        typer.Option("--apply", metavar="DIGEST", help="Write the proposal that has this digest."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only propose, even with --apply.")
    ] = False,
) -> Proposal:
    """Propose moving an override into the repo's config.

    It becomes a profile with the agent's name. Nothing is written without --apply, or if the
    config has changed since the proposal.
    """
    return persist(context, local_credentials(context), name, apply=None if dry_run else apply)
