"""Detect credentials in a note. Notes are committed, so a credential in one is a leak."""

import re

from workspace_tool.team.notes.note import NoteFile
from wsctl_manifests.base.findings import Finding, Severity

_TOKEN_FORMATS = {
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    "an AWS access key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "a GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30})",
    "a GitLab token": r"\bglpat-[\w-]{20}",
    "a Slack token": r"\bxox[abprs]-[A-Za-z0-9-]{10}",
    "an API key": r"(?<![\w-])(?:sk[-_](?=[\w-]{0,60}\d)[\w-]{20}|AIza[\w-]{35})",
    "a signed token": r"(?<![\w-])eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{10}",
}
# These also match examples and placeholders, so they are only warnings.
_SUSPICIOUS_PATTERNS = {
    "a bearer token": r"\bBearer (?=[\w.~+/-]{0,60}\d)[\w.~+/-]{20}",
    "a password in a URL": r"://[^\s:/@]{1,80}:(?![$<{*%])[^\s/@]{3,80}@",
    "a password or key": (
        r"(?i:password|passwd|secret|token|(?:api|access|secret)[_-]?key)[\"']? ?[:=] ?[\"'`]?"
        r"(?=[\w+/!@#%-]{0,60}\d)(?=\d{0,60}[A-Za-z])[\w+/!@#%-]{8}"
    ),
}
_HINT = "Remove it and say where to find it. If it is real and was committed, revoke it."


def find_secrets(file: NoteFile) -> list[Finding]:
    """Return a finding for each suspect line. It names the kind, but never quotes the text."""
    sources = _TOKEN_FORMATS | _SUSPICIOUS_PATTERNS
    patterns = {kind: re.compile(source) for kind, source in sources.items()}
    findings = []
    for number, line in enumerate(re.split(r"\r*\n|\r", file.text), 1):
        if kind := next((kind for kind, pattern in patterns.items() if pattern.search(line)), None):
            message = f"This line contains what looks like {kind}."
            severity: Severity = "error" if kind in _TOKEN_FORMATS else "warning"
            findings.append(file.finding("note-secret", severity, message, _HINT, number))
    return findings
