"""`wsctl notes lint`: check the notes of a checkout."""

import re
from collections.abc import Iterator

from workspace_tool.core.context import Context
from workspace_tool.core.secrets import WARNING_HINT, find_secrets
from workspace_tool.team.notes.mailbox import Mailbox, unreadable_findings
from workspace_tool.team.notes.note import ANSWERED, OPEN, NoteFile
from wsctl_manifests.base.errors import did_you_mean
from wsctl_manifests.base.findings import Finding, Report, Severity
from wsctl_manifests.base.text import one_line

_NAME = re.compile(r"\d{8}T\d{6}Z(?:-[\w.]+){3,}\.md")
_REQUIRED = {"to": "To", "from": "From", "posted": "Posted", "status": "Status"}


class Linted(Report):
    """How many notes were checked. `ok` means that nothing worse than `info` was found."""

    folder: str
    checked: int
    ok: bool


def lint_notes(context: Context, *, dir: str | None = None) -> Linted:
    """Check each current note. Archived ones are checked for secrets only."""
    mailbox = Mailbox(context, dir)
    findings = unreadable_findings(mailbox.current)
    for file in mailbox.everything:
        if not file.archived and not file.error:
            findings += [*_check_name(file), *_check_headers(file), *_check_time(file)]
            findings += _check_thread(mailbox, file)
        findings += secret_findings(file)
    ok = all(finding.severity == "info" for finding in findings)
    return Linted(mailbox.folder, len(mailbox.everything), ok, findings=findings)


def secret_findings(file: NoteFile) -> Iterator[Finding]:
    """Yield a finding for each line that seems to hold a credential."""
    for secret in find_secrets(file.text):
        message = f"This line contains what looks like {secret.kind}."
        severity: Severity = "error" if secret.is_certain else "warning"
        yield file.finding("note-secret", severity, message, WARNING_HINT, secret.line)


def _check_name(file: NoteFile) -> Iterator[Finding]:
    if not _NAME.fullmatch(file.name) or file.named_time is None:
        message = "The name is not a UTC time, a sender, a reader and a subject."
        hint = "Name it like 20260301T141500Z-planner-reviewer-check-the-migration.md."
        yield file.finding("note-name-invalid", "warning", message, hint)


def _check_headers(file: NoteFile) -> Iterator[Finding]:
    if file.note.subject is None:
        hint = "Start the note with a line such as `# Check the migration`."
        yield file.finding("note-header-missing", "warning", "The note has no subject.", hint, 1)
    for key, label in _REQUIRED.items():
        if not (key in file.headers and file.headers[key].value):
            message = f"The note has no {label} header."
            hint = f"Add `- {label}: ...` to the list under the subject."
            yield file.finding("note-header-missing", "warning", message, hint)


def _check_time(file: NoteFile) -> Iterator[Finding]:
    header = file.headers.get("posted")
    if header and header.value and file.posted is None:
        message = f"'{one_line(header.value, 60)}' is not an ISO 8601 time."
        hint = "Write it like 2026-03-01T14:15:00Z."
        yield file.finding("note-time-invalid", "warning", message, hint, header.line)


def _check_thread(mailbox: Mailbox, file: NoteFile) -> Iterator[Finding]:
    if (named := file.note.in_reply_to) and mailbox.original_of(file) is None:
        suggestion = did_you_mean(named, (o.name for o in mailbox.everything if o is not file))
        message = f"It replies to {one_line(named, 200)}, and there is no such note."
        hint = f"{suggestion}Correct the name, or archive this note."
        line = file.headers["in_reply_to"].line
        yield file.finding("note-reply-orphaned", "warning", message, hint, line)
    if not (status := file.note.status):
        return
    replies, line = mailbox.replies_to(file), file.headers["status"].line
    if status.startswith(ANSWERED) and not replies and not file.note.in_reply_to:
        message = "Its status is answered, but no note replies to it."
        hint = "Add `- In reply to:` to the reply, or set the status to open or closed."
        yield file.finding("note-reply-missing", "warning", message, hint, line)
    if status == OPEN and (answers := mailbox.answers_to(file)):
        message = f"It is still open, although {answers[0].name} replies to it."
        hint = "If the reply resolves it, set the status to answered."
        yield file.finding("note-not-marked", "info", message, hint, line)
