"""`wsctl notes archive` and `wsctl notes lint`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.findings import print_findings
from workspace_tool.cli.notes.options import Dir
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.terminal import say, short_path
from workspace_tool.notes.archiving import Archived, archive_notes
from workspace_tool.notes.lint import Linted, lint_notes
from workspace_tool.tree.context import Context
from wsctl_manifests.base.text import counted, one_line


def _print_archived(result: Archived) -> None:
    if not result.archived:
        say("Nothing to archive.")
        return
    verb = "Would move" if result.dry_run else "Moved"
    say(f"{verb} {counted(len(result.archived), 'note')} to {one_line(short_path(result.folder))}")
    for name in result.archived:
        say("  ", one_line(name))


def _print_linted(result: Linted) -> None:
    checked = f"{counted(result.checked, 'note')} in {one_line(short_path(result.folder))}"
    say(f"{checked}: {counted(len(result.findings), 'finding')}")
    print_findings(result.findings)


@command(_print_archived, example="wsctl notes archive --answered", scans=False)
def archive(
    context: Context,
    files: Annotated[
        list[str] | None, typer.Argument(help="Notes whose exchanges are finished.")
    ] = None,
    answered: Annotated[
        bool, typer.Option("--answered", help="Every exchange in which no question is open.")
    ] = False,
    dry_run: DryRun = False,
    dir: Dir = None,
) -> Archived:
    """Move finished exchanges to archive/.

    A note always moves together with its replies. Nothing is deleted.
    """
    return archive_notes(context, files or (), answered=answered, dry_run=dry_run, dir=dir)


@command(
    _print_linted,
    example="wsctl notes lint",
    scans=False,
    exit_code=lambda result: 0 if result.ok else 1,
    renders_findings=True,
)
def lint(context: Context, dir: Dir = None) -> Linted:
    """Check names, headers and replies, and look for secrets.

    Exits 1 if there is a warning or an error.
    """
    return lint_notes(context, dir=dir)
