"""Print an audit as GitHub Actions annotations, and write its step summary."""

import os
import re

from workspace_tool.audit.run import Audit
from workspace_tool.cli.commands.audit.text import format_summary
from workspace_tool.cli.output import paragraph
from wsctl_manifests.base.bounded import append_to_file
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line, printable
from wsctl_manifests.repo.declarations import relative_path

_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_MAX_SUMMARY_BYTES = 2**20  # GitHub discards a larger summary.
_LAST_LINE_BYTES = 100
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$@#:]")


def print_annotations(result: Audit, base: str) -> None:
    """Print one annotation for each finding, with its path relative to `base`."""
    for finding in result.findings:
        print(_annotation(finding, base))
    print(format_summary(result.summary))


def append_step_summary(result: Audit, base: str, path: str) -> None:
    """List the findings as Markdown, because GitHub shows only 10 annotations of each level."""
    text = f"\n## wsctl audit\n\n{format_summary(result.summary)}\n\n".encode()
    if result.findings:
        text += b"| Severity | Code | Repo | Where | Problem | Fix |\n|---|---|---|---|---|---|\n"
    try:
        used = os.path.getsize(path) if os.path.exists(path) else 0
        room = _MAX_SUMMARY_BYTES - _LAST_LINE_BYTES - used - len(text)
        rows: list[bytes] = []
        for finding in sorted(result.findings, key=lambda f: list(_LEVELS).index(f.severity)):
            row = _row(finding, base).encode(errors="replace")
            if (room := room - len(row)) < 0:
                left = len(result.findings) - len(rows)
                rows.append(f"\n{left:,} more do not fit here. See this step's log.\n".encode())
                break
            rows.append(row)
        append_to_file(path, text + b"".join(rows))
    except OSError as error:  # The audit's own exit code matters more.
        paragraph(f"The step summary was not written: {path}: {error.strerror}.", err=True)


def _row(finding: Finding, base: str) -> str:
    where = relative_path(finding.file, base) if finding.file else ""
    where += f":{finding.line}" if where and finding.line else ""
    cells = (finding.severity, finding.code, finding.repo, where, finding.message, finding.hint)
    return "| " + " | ".join(_MARKDOWN.sub(r"\\\g<0>", one_line(c or "")) for c in cells) + " |\n"


def _annotation(finding: Finding, base: str) -> str:
    file = finding.file and printable(relative_path(finding.file, base))
    properties = {"file": file, "line": finding.line, "title": finding.code}
    listed = ",".join(
        f"{k}={str(v).translate(_PROPERTY_ESCAPES)}" for k, v in properties.items() if v
    )
    prefix = f"{finding.repo}: " if finding.repo else ""
    text = f"{one_line(prefix + finding.message)}\n{one_line(finding.hint)}".rstrip()
    return f"::{_LEVELS[finding.severity]} {listed}::{text.translate(_MESSAGE_ESCAPES)}"
