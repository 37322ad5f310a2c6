"""Print the evidence that `messages show` adds to a change notice."""

from typing import TYPE_CHECKING

from workspace_tool.cli.output import Styled, echo, paragraph, quote, table
from wsctl_manifests.base.hints import wsctl
from wsctl_manifests.base.text import one_line

if TYPE_CHECKING:  # Showing other mail does not load networkx.
    from workspace_tool.change.release.evidence import Evidence

_NO_USES = {
    "no-use-found": "No line that uses the change was found, which does not prove that none does.",
    "unknown": "The lines that use the change could not be worked out.",
}


def print_evidence(notice: str, evidence: "Evidence") -> None:
    """Print the uses, the verdict, the ranges and one page of the diff."""
    _heading("Lines that use the change")
    table((), [(f"{use.file}:{use.line}", use.kind, use.symbol) for use in evidence.uses])
    if evidence.more_uses:
        echo(f"and {evidence.more_uses:,} more")
    if not evidence.uses:
        paragraph(_NO_USES[evidence.reach])
    _print_tests(evidence)
    if evidence.ranges or evidence.via:
        _heading("How this repo depends on it")
    for each in evidence.ranges:
        place = f"{each.file}:{each.line}" if each.line else each.file
        paragraph(f"It requires {each.package} {each.constraint or '(any version)'} in {place}.")
    if evidence.via:
        paragraph(f"It depends on it through {', '.join(evidence.via)}.")
    if evidence.diff:
        _heading("The change")
        quote(evidence.diff)
    if evidence.next_diff_offset:
        offset = str(evidence.next_diff_offset)
        echo(f"\nRead on with: {wsctl('messages show', notice, '--diff-offset', offset)}")


def _print_tests(evidence: "Evidence") -> None:
    _heading("This repo's tests, with the change")
    if evidence.verdict:
        paragraph(": ".join(filter(None, [evidence.verdict, evidence.reason])))
    elif evidence.reason:
        paragraph(f"They cannot be run: {evidence.reason}.")
    else:
        echo("They have not been run against the present files.")
    for name in evidence.failing_tests:
        echo("  ", one_line(name))
    if evidence.more_failing_tests:
        echo(f"  and {evidence.more_failing_tests:,} more")
    if evidence.log_tail:
        echo("The log ends with:")
        quote(evidence.log_tail)


def _heading(text: str) -> None:
    echo()
    echo(Styled(text, "bold"))
