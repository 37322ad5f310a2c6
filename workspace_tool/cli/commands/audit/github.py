"""Print an audit as GitHub Actions annotations, and write its step summary."""

from workspace_tool.audit.run import Audit
from workspace_tool.cli import github
from workspace_tool.cli.commands.audit.text import format_summary
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line, printable
from wsctl_manifests.repo.declarations import relative_path

_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_HEADERS = ("Severity", "Code", "Repo", "Where", "Problem", "Fix")


def print_annotations(result: Audit, base: str) -> None:
    """Print one annotation for each finding, with its path relative to `base`."""
    for finding in result.findings:
        print(_annotation(finding, base))
    print(format_summary(result.summary))


def append_step_summary(result: Audit, base: str, path: str) -> None:
    """List the findings as Markdown, because GitHub shows only 10 annotations of each level."""
    findings = sorted(result.findings, key=lambda f: list(_LEVELS).index(f.severity))
    rows = [_row(finding, base) for finding in findings]
    github.append_summary(path, "wsctl audit", format_summary(result.summary), _HEADERS, rows)


def _row(finding: Finding, base: str) -> tuple[str, ...]:
    where = relative_path(finding.file, base) if finding.file else ""
    where += f":{finding.line}" if where and finding.line else ""
    return finding.severity, finding.code, finding.repo or "", where, finding.message, finding.hint


def _annotation(finding: Finding, base: str) -> str:
    file = finding.file and printable(relative_path(finding.file, base))
    prefix = f"{finding.repo}: " if finding.repo else ""
    text = f"{one_line(prefix + finding.message)}\n{one_line(finding.hint)}".rstrip()
    properties = {"file": file, "line": finding.line, "title": finding.code}
    return github.annotation(_LEVELS[finding.severity], text, properties)
