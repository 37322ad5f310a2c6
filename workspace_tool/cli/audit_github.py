"""An audit as the workflow commands that GitHub Actions shows beside the lines of a file."""

from workspace_tool.audit.run import Audit
from workspace_tool.cli.audit_text import tally
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line, printable
from wsctl_manifests.declarations import relative_path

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
