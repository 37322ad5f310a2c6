"""Findings and file changes, as people read them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workspace_tool.cli.terminal import Style, Styled, paragraph, print_diff, say, short_path
from wsctl_manifests.base.findings import Finding, Severity
from wsctl_manifests.base.text import counted, one_line

if TYPE_CHECKING:
    from wsctl_manifests.documents.changes import FileChange

SEVERITY_STYLES: dict[Severity, Style] = {"error": "red", "warning": "yellow", "info": "cyan"}
_MOST_ASIDE = 10


def print_findings(findings: Sequence[Finding], *, aside: bool = False) -> None:
    """Print findings. Beside another result they go to stderr, and only the first few."""
    shown = findings[:_MOST_ASIDE] if aside else findings
    for finding in shown:
        label = Styled(f"{finding.severity} [{finding.code}]", SEVERITY_STYLES[finding.severity])
        about = f"{finding.repo}: " if finding.repo else ""
        say(aside=aside)
        paragraph(about + finding.message, label=label, aside=aside)
        if finding.file:
            say("  ", place_of(finding.file, finding.line), aside=aside)
        if finding.hint:
            paragraph(finding.hint, indent=2, aside=aside)
    if len(findings) > len(shown):
        more = counted(len(findings) - len(shown), "more finding")
        say(f"\n{more}: see `wsctl audit`, or add --json.", aside=aside)


def place_of(file: str, line: int | None) -> Styled:
    """`file:line`, from the current folder if that is shorter."""
    return Styled(one_line(short_path(file)) + (f":{line}" if line else ""), "dim")


def print_changes(changes: "Sequence[FileChange]", *, dry_run: bool) -> None:
    """Name the files that were written. A dry run shows the diffs instead."""
    for change in changes:
        if dry_run:
            print_diff(change.diff)
        else:
            say("  wrote ", one_line(short_path(change.file)))
    if not changes:
        say("Nothing to change.")
    elif dry_run:
        say(f"Dry run: {counted(len(changes), 'file')} would change. Nothing was written.")
