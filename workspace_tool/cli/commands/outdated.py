"""`wsctl deps outdated`."""

from workspace_tool.change.plan.outdated import Outdated, list_outdated
from workspace_tool.cli.command import command
from workspace_tool.cli.output import Styled, echo, format_location, paragraph, table
from workspace_tool.core.context import Context
from wsctl_manifests.base.text import pluralize


def _print(result: Outdated) -> None:
    rows = [
        (
            Styled(row.repo, "bold"),
            row.package,
            Styled(row.constraint, "yellow"),
            row.version,
            format_location(row.file, row.line),
        )
        for row in result.outdated
    ]
    if rows:
        table(("repo", "requires", "range", "current", "written in"), rows)
        echo()
    verb = "excludes" if len(rows) == 1 else "exclude"
    summary = f"{len(rows):,} of {pluralize(result.checked, 'range')} {verb} the current version."
    if not result.checked:
        summary = "No range was compared with a version."
    unchecked = f" {result.unchecked:,} could not be checked." if result.unchecked else ""
    paragraph(summary + unchecked)


@command(_print, example="wsctl deps outdated")
def outdated(context: Context) -> Outdated:
    """List the ranges that exclude their provider's current version.

    This covers the whole tree. A package's current version is the one in its package file, or else
    that of its newest release tag.
    """
    return list_outdated(context)
