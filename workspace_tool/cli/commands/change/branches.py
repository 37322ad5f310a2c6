"""`wsctl change start` and `finish`."""

from typing import Annotated

import typer

from workspace_tool.change.branches import Finished, Member, Started, finish_change, start_change
from workspace_tool.cli.command import command
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import Styled, echo, paragraph, short_path, table
from workspace_tool.core.context import Context
from wsctl_manifests.base.text import pluralize

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The name of the change's branch.")]


def _print_members(members: list[Member]) -> None:
    echo()
    table(("repo", "checkout"), [(Styled(m.repo, "bold"), short_path(m.path)) for m in members])


def _print_started(result: Started) -> None:
    start, verb = ("Dry run: the", "would have") if result.dry_run else ("The", "has")
    paragraph(f"{start} change {result.name} {verb} {pluralize(len(result.members), 'member')}.")
    _print_members(result.members)


def _print_finished(result: Finished) -> None:
    verb = "Dry run: it would remove" if result.dry_run else "Removed"
    paragraph(f"{verb} {pluralize(len(result.removed), 'worktree')} of {result.name}.")
    if result.kept_branches:
        repos = ", ".join(result.kept_branches)
        paragraph(f"The branch stays in {repos}, where it is checked out or not merged.")


@command(
    _print_started,
    example="wsctl change start drop-soft-str\nwsctl change start drop-soft-str jinja flask",
)
def start(
    context: Context,
    name: _Name,
    repos: Annotated[
        list[str] | None, typer.Argument(metavar="[REPO]...", help="Other repos that take part.")
    ] = None,
    dry_run: DryRun = False,
) -> Started:
    """Start a change: one branch, in this repo and in any others.

    This repo switches to the branch, and keeps its edits. Each listed repo gets a worktree under
    .wsctl/changes/NAME/, so its own checkout stays as it is. Run it again to add repos.
    """
    return start_change(context, name, repos or (), dry_run=dry_run)


@command(_print_finished, example="wsctl change finish drop-soft-str")
def finish(context: Context, name: _Name, dry_run: DryRun = False) -> Finished:
    """Remove the worktrees of a change.

    It refuses if one of them has uncommitted work, and it keeps every branch that is not merged.
    """
    return finish_change(context, name, dry_run=dry_run)
