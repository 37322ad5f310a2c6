"""Print an audit as GitHub Actions annotations."""

from workspace_tool.audit.run import Audit
from workspace_tool.cli.commands.audit.text import format_summary
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line, printable
from wsctl_manifests.declarations import relative_path

_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def print_annotations(result: Audit, base: str) -> None:
    """Print one annotation for each finding, with its path relative to `base`."""
    for finding in result.findings:
        print(_annotation(finding, base))
    print(format_summary(result.summary))


def _annotation(finding: Finding, base: str) -> str:
    file = finding.file and printable(relative_path(finding.file, base))
    properties = {"file": file, "line": finding.line, "title": finding.code}
    listed = ",".join(
        f"{k}={str(v).translate(_PROPERTY_ESCAPES)}" for k, v in properties.items() if v
    )
    prefix = f"{finding.repo}: " if finding.repo else ""
    text = f"{one_line(prefix + finding.message)}\n{one_line(finding.hint)}".rstrip()
    return f"::{_LEVELS[finding.severity]} {listed}::{text.translate(_MESSAGE_ESCAPES)}"
