"""An audit as people read it: one block for each code, with repeats folded together."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from workspace_tool.audit.run import Audit, Summary
from workspace_tool.cli.findings import SEVERITY_STYLES, place_of
from workspace_tool.cli.terminal import Styled, paragraph, print_diff, say
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import counted, one_line

_NAMES_PER_ENTRY = 4


def print_report(result: Audit, limit: int | None, *, was_fixing: bool) -> None:
    """Print at most `limit` entries for each code."""
    say(f"Audit of {counted(result.summary.repos, 'repo')} under {one_line(result.root)}")
    if was_fixing:
        _print_fixes(result)
    is_cut = False
    for _, alike in itertools.groupby(result.findings, lambda found: (found.severity, found.code)):
        is_cut |= _print_code(list(alike), limit)
    say()
    say(Styled(tally(result.summary), "bold" if result.passed else "red"))
    if is_cut:
        say("See every entry with --limit 0, or narrow with --code, --id or --workspace.")
    if result.findings:
        say("`wsctl explain CODE` says what a code means.")
    if result.dry_run and result.changes:
        say(f"Dry run: {counted(len(result.changes), 'file')} would change. Nothing was written.")


def tally(summary: Summary) -> str:
    """The counts, as one sentence."""
    ignored = f" ({summary.ignored:,} ignored)" if summary.ignored else ""
    if not (summary.errors or summary.warnings or summary.infos):
        return f"No findings{ignored}."
    errors, warnings = counted(summary.errors, "error"), counted(summary.warnings, "warning")
    return f"{errors}, {warnings}, {summary.infos:,} info{ignored}."


def _print_fixes(result: Audit) -> None:
    say()
    if not result.fixed:
        say("Nothing to fix.")
        return
    title = "To fix" if result.dry_run else "Fixed"
    say(Styled(f"{title} ({len(result.fixed):,})", "green"))
    for fixed in result.fixed:
        paragraph(fixed.message, label=Styled(f"{one_line(fixed.repo)}:", "bold"), indent=2)
    if result.dry_run:
        say()
        for change in result.changes:
            print_diff(change.diff)


def _print_code(findings: list[Finding], limit: int | None) -> bool:
    """Findings that say the same are one entry. True if something was left out."""
    first = findings[0]
    count = f" ({len(findings):,})" if len(findings) > 1 else ""
    say("\n", Styled(f"{first.severity} [{first.code}]", SEVERITY_STYLES[first.severity]), count)
    entries: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        entries[finding.message, finding.hint].append(finding)
    shown = list(entries.values())[:limit]
    has_one_hint = len({entry[0].hint for entry in shown}) == 1
    for entry in shown:
        _print_entry(entry, limit)
        if not has_one_hint:
            paragraph(entry[0].hint, indent=4)
    if left := len(findings) - sum(map(len, shown)):
        say(Styled(f"  ... and {left:,} more", "dim"))
    if has_one_hint and first.hint:
        paragraph(first.hint, indent=2)
    return bool(left or (limit and any(len(entry) > limit for entry in shown)))


def _print_entry(entry: Sequence[Finding], limit: int | None) -> None:
    names = list(dict.fromkeys(finding.repo for finding in entry if finding.repo))
    most = limit * _NAMES_PER_ENTRY if limit else len(names)
    who = ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
    if len(names) == 1:
        paragraph(entry[0].message, label=Styled(f"{one_line(who)}:", "bold"), indent=2)
    elif names:
        paragraph(f"{who}:", indent=2)
        paragraph(entry[0].message, indent=4)
    else:
        paragraph(entry[0].message, indent=2)
    if limit is None or len(entry) <= limit:
        for finding in entry:
            if finding.file:
                say("    ", place_of(finding.file, finding.line))
