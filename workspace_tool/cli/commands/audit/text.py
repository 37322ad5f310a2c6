"""Print an audit as text."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from workspace_tool.audit.run import Audit, Summary
from workspace_tool.cli.output import (
    SEVERITY_STYLES,
    Styled,
    echo,
    format_location,
    paragraph,
    print_diff,
)
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import format_list, one_line, pluralize

_NAMES_PER_ENTRY = 4


def print_report(result: Audit, limit: int | None, *, was_fixing: bool) -> None:
    """Print at most `limit` entries for each code."""
    echo(f"Audit of {pluralize(result.summary.repos, 'repo')} under {one_line(result.root)}")
    if was_fixing:
        _print_fixes(result)
    is_truncated = False
    for _, group in itertools.groupby(result.findings, lambda found: (found.severity, found.code)):
        is_truncated |= _print_code(list(group), limit)
    echo()
    echo(Styled(format_summary(result.summary), "bold" if result.passed else "red"))
    if is_truncated:
        echo("See every entry with --limit 0, or narrow with --code, --id or --workspace.")
    if result.findings:
        echo("`wsctl explain CODE` explains a code.")
    if result.dry_run and result.changes:
        echo(
            f"Dry run: {pluralize(len(result.changes), 'file')} would change. Nothing was written."
        )


def format_summary(summary: Summary) -> str:
    """Format the counts as one sentence."""
    ignored = f" ({summary.ignored:,} ignored)" if summary.ignored else ""
    if not (summary.errors or summary.warnings or summary.infos):
        return f"No findings{ignored}."
    errors, warnings = pluralize(summary.errors, "error"), pluralize(summary.warnings, "warning")
    return f"{errors}, {warnings}, {summary.infos:,} info{ignored}."


def _print_fixes(result: Audit) -> None:
    echo()
    if not result.fixed:
        echo("Nothing to fix.")
        return
    title = "To fix" if result.dry_run else "Fixed"
    echo(Styled(f"{title} ({len(result.fixed):,})", "green"))
    for fixed in result.fixed:
        paragraph(fixed.message, label=Styled(f"{one_line(fixed.repo)}:", "bold"), indent=2)
    if result.dry_run:
        echo()
        for change in result.changes:
            print_diff(change.diff)


def _print_code(findings: list[Finding], limit: int | None) -> bool:
    """Print one code, merging identical findings. Return True if anything was omitted."""
    first = findings[0]
    count = f" ({len(findings):,})" if len(findings) > 1 else ""
    echo("\n", Styled(f"{first.severity} [{first.code}]", SEVERITY_STYLES[first.severity]), count)
    entries: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        entries[finding.message, finding.hint].append(finding)
    shown = list(entries.values())[:limit]
    has_one_hint = len({entry[0].hint for entry in shown}) == 1
    for entry in shown:
        _print_entry(entry, limit)
        if not has_one_hint:
            paragraph(entry[0].hint, indent=4)
    if omitted := len(findings) - sum(map(len, shown)):
        echo(Styled(f"  ... and {omitted:,} more", "dim"))
    if has_one_hint and first.hint:
        paragraph(first.hint, indent=2)
    return bool(omitted or (limit and any(len(entry) > limit for entry in shown)))


def _print_entry(entry: Sequence[Finding], limit: int | None) -> None:
    names = list(dict.fromkeys(finding.repo for finding in entry if finding.repo))
    label = format_list(names, limit * _NAMES_PER_ENTRY if limit else len(names))
    if len(names) == 1:
        paragraph(entry[0].message, label=Styled(f"{one_line(label)}:", "bold"), indent=2)
    elif names:
        paragraph(f"{label}:", indent=2)
        paragraph(entry[0].message, indent=4)
    else:
        paragraph(entry[0].message, indent=2)
    if limit is None or len(entry) <= limit:
        for finding in entry:
            if finding.file:
                echo("    ", format_location(finding.file, finding.line))
