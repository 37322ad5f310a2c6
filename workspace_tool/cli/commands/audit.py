"""`wsctl audit`."""

import itertools
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from workspace_tool.audit.run import Audit, Summary, run_audit
from workspace_tool.cli.command import command
from workspace_tool.cli.output import (
    SEVERITY_STYLES,
    Styled,
    echo,
    format_location,
    paragraph,
    print_diff,
    progress,
)
from workspace_tool.core.context import Context
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line, pluralize, printable
from wsctl_manifests.declarations import relative_path

_NAMES_PER_ENTRY = 4


def print_report(result: Audit, limit: int | None, *, was_fixing: bool) -> None:
    """Print at most `limit` entries for each code."""
    echo(f"Audit of {pluralize(result.summary.repos, 'repo')} under {one_line(result.root)}")
    if was_fixing:
        _print_fixes(result)
    is_cut = False
    for _, alike in itertools.groupby(result.findings, lambda found: (found.severity, found.code)):
        is_cut |= _print_code(list(alike), limit)
    echo()
    echo(Styled(tally(result.summary), "bold" if result.passed else "red"))
    if is_cut:
        echo("See every entry with --limit 0, or narrow with --code, --id or --workspace.")
    if result.findings:
        echo("`wsctl explain CODE` says what a code means.")
    if result.dry_run and result.changes:
        echo(
            f"Dry run: {pluralize(len(result.changes), 'file')} would change. Nothing was written."
        )


def tally(summary: Summary) -> str:
    """The counts, as one sentence."""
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
    """Findings that say the same are one entry. True if something was left out."""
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
    if left := len(findings) - sum(map(len, shown)):
        echo(Styled(f"  ... and {left:,} more", "dim"))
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
                echo("    ", format_location(finding.file, finding.line))


_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def print_annotations(result: Audit, base: str) -> None:
    """One line for each finding, with its file named from `base`."""
    for finding in result.findings:
        print(_annotation(finding, base))
    print(tally(result.summary))


def _annotation(finding: Finding, base: str) -> str:
    file = finding.file and printable(relative_path(finding.file, base))
    properties = {"file": file, "line": finding.line, "title": finding.code}
    listed = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items() if v)
    about = f"{finding.repo}: " if finding.repo else ""
    text = f"{one_line(about + finding.message)}\n{one_line(finding.hint)}".rstrip()
    return f"::{_LEVELS[finding.severity]} {listed}::{text.translate(_IN_MESSAGE)}"


_EXAMPLE = """\
wsctl audit
wsctl audit identity --fix --dry-run
wsctl audit identity --pin legacy/api=legacy-api
wsctl audit routing --require-mutual --format github"""

_Names = list[str] | None


def _several(flag: str, metavar: str, text: str) -> object:
    return typer.Option(flag, metavar=metavar, help=f"{text} Repeatable.")


def _exit_code(result: Audit) -> int:
    return int(not result.passed)


@command(None, example=_EXAMPLE, exit_code=_exit_code, interactive=True)
def audit(
    context: Context,
    group: Annotated[
        str | None,
        typer.Argument(metavar="[identity|routing|transport]", help="Without one, all three."),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Mend what needs no decision.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the fixes as a diff; write nothing.")
    ] = False,
    pin: Annotated[_Names, _several("--pin", "REPO=ID", "Set the id of a repo or path.")] = None,
    assign: Annotated[_Names, _several("--assign", "REPO=NAME", "Set a repo's workspace.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    require_mutual: Annotated[
        bool, typer.Option("--require-mutual", help="Make one-sided declarations errors.")
    ] = False,
    repos: Annotated[_Names, _several("--id", "REPO", "Only this repo.")] = None,
    owner: Annotated[_Names, _several("--owner", "NAME", "Only this owner's repos.")] = None,
    workspace: Annotated[_Names, _several("--workspace", "NAME", "Only this workspace.")] = None,
    code: Annotated[_Names, _several("--code", "CODE", "Only this finding code.")] = None,
    limit: Annotated[
        int,
        typer.Option(
            "--limit", min=0, metavar="N", help="Entries for each code in text; 0 is all."
        ),
    ] = 5,
    format: Annotated[
        Literal["text", "json", "github"],
        typer.Option("--format", help="github prints annotations for GitHub Actions."),
    ] = "text",
) -> Audit:
    """Check identity, routing and transport in every repo.

    The exit code is 1 if there is an error, or with --strict a warning. `wsctl explain CODE`
    describes a finding, and [[audit.ignore]] in wsctl.toml accepts one.
    """
    asks = fix and not dry_run and format == "text" and bool(sys.stdin) and sys.stdin.isatty()
    with progress(enabled=not asks):
        result = run_audit(
            context,
            group,
            repos=repos or (),
            owners=owner or (),
            workspaces=workspace or (),
            codes=code or (),
            strict=strict,
            require_mutual=require_mutual,
            fix=fix or (dry_run and not pin and not assign),
            pins=_pairs("--pin", pin),
            assignments=_pairs("--assign", assign),
            ask=_ask if asks else None,
            dry_run=dry_run,
        )
    if format == "github":
        print_annotations(result, context.env.get("GITHUB_WORKSPACE") or context.cwd)
    elif format == "text":
        print_report(result, limit or None, was_fixing=bool(fix or dry_run or pin or assign))
    return result


def _pairs(flag: str, words: _Names) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in words or ():
        name, _, value = (part.strip() for part in word.rpartition("="))
        if not name or not value:
            message = f"{flag} takes REPO=VALUE, but got '{word}'."
            raise BadInput("usage", message, "See `wsctl audit --help`.")
        if pairs.setdefault(name, value) != value:
            raise BadInput("usage", f"{flag} names {name} twice.", "Keep one of them.")
    return pairs


def _ask(repo: str, why: str) -> str:
    paragraph(f"{repo}: {why}.", err=True)
    print("  Its workspace (Enter for none): ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline()
