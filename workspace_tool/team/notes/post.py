"""Write a new note, or a reply to one."""

import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.core.secrets import REFUSAL_HINT
from workspace_tool.core.timestamps import format_timestamp
from workspace_tool.core.validation import validate_body, validate_subject
from workspace_tool.team.notes.folder import require_creatable
from workspace_tool.team.notes.lint import secret_findings
from workspace_tool.team.notes.mailbox import Mailbox, is_follow_up
from workspace_tool.team.notes.note import OPEN, Note, NoteFile
from workspace_tool.team.notes.recipients import EVERYONE, includes, is_everyone, validate_label
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Finding, Report, first_error
from wsctl_manifests.base.text import one_line, printable

NOTICE = "A note starts no agent, reserves no work and grants no authority."


class PostedNote(Report):
    """A note that was written, or would be in a dry run. `file` is its name."""

    file: str
    path: str
    to: str
    in_reply_to: str | None
    notice: str = NOTICE
    dry_run: bool = False


def post_note(
    context: Context,
    *,
    to: str,
    sender: str,
    subject: str,
    body: str,
    background: str | None = None,
    dir: str | None = None,
    allow_secret: bool = False,
    dry_run: bool = False,
) -> PostedNote:
    """Write one new note. `background` becomes its Context section."""
    to, sender = validate_label(to, "to"), validate_label(sender, "from")
    note = _new_note(validate_subject(subject), to=to, sender=sender)
    sections = [_section("Request", validate_body(body))]
    if background and background.strip():
        sections.append(_section("Context", validate_body(background)))
    data, stem = _render(context, note, sections)
    mailbox = Mailbox(context, dir, to_post=True)
    return _publish(mailbox, note, stem, data, allow_secret=allow_secret, dry_run=dry_run)


def reply_to_note(
    context: Context,
    file: str,
    *,
    body: str,
    sender: str | None = None,
    dir: str | None = None,
    allow_secret: bool = False,
    dry_run: bool = False,
) -> PostedNote:
    """Write a reply, and only then mark the original as answered.

    A reply from the original's own sender is a follow-up: it goes to the same reader, and the
    original stays open.
    """
    mailbox = Mailbox(context, dir)
    original = mailbox.find(file)
    _require_answerable(original)
    question = original.note
    if sender is None and (question.to is None or is_everyone(question.to)):
        message = f"{original.name} is not for one reader, so the reply's sender is not known."
        raise BadInput("sender-unknown", message, "Specify the sender with --from NAME.")
    sender = one_line(question.to or "") if sender is None else validate_label(sender, "from")
    subject = re.sub(r"(?i)^re: *", "", one_line(question.subject or original.name))
    to = one_line(
        (question.to if includes(sender, question.sender or "") else question.sender) or EVERYONE
    )
    note = _new_note(f"Re: {subject}", to=to, sender=sender, in_reply_to=original.name)
    is_answer = not is_follow_up(note, question)
    earlier_status = original.status_to_replace if is_answer else None
    data, stem = _render(context, note, [_section("Reply", validate_body(body))], earlier_status)
    posted = _publish(mailbox, note, stem, data, allow_secret=allow_secret, dry_run=dry_run)
    if is_answer and not dry_run:
        posted.findings += _mark_answered(original)
    return posted


def _new_note(subject: str, *, to: str, sender: str, in_reply_to: str | None = None) -> Note:
    return Note(
        file="",
        subject=subject,
        to=to,
        sender=sender,
        sent_at=None,
        status=OPEN,
        in_reply_to=in_reply_to,
    )


def _require_answerable(original: NoteFile) -> None:
    if original.error:
        message = f"{original.path} was not read: {original.error}."
        raise BadInput("note-unreadable", message, "Fix the file, or post a new note.")
    header = NoteFile("", f"In reply to: {one_line(original.name)}".encode())
    if printable(original.name) != original.name or header.note.in_reply_to != original.name:
        message = f"The name {original.name!r} cannot be written in a header."
        raise BadInput("note-name-invalid", message, "Rename the file, and reply again.")


def _section(title: str, text: str) -> str:
    """Put the text under a heading. The heading ends the headers, so every body needs one."""
    has_heading = text.split("\n", 1)[0].rstrip() == f"## {title}"
    return ("" if has_heading else f"## {title}\n\n") + text + ("" if text.endswith("\n") else "\n")


def _render(
    context: Context, note: Note, sections: list[str], earlier_status: str | None = None
) -> tuple[bytes, str]:
    """Return a note's content, and its file name without the suffix."""
    now = context.clock().astimezone(UTC)
    headers = {
        "To": note.to,
        "From": note.sender,
        "Posted": format_timestamp(now),
        "Status": note.status,
        "In reply to": note.in_reply_to,
        "Earlier status": one_line(earlier_status or ""),
    }
    block = "".join(f"- {key}: {value}\n" for key, value in headers.items() if value)
    data = "\n".join((f"# {note.subject}\n", block, *sections)).encode()
    words = _slug(note.sender, 24), _slug(note.to, 24), _slug(note.subject, 48)
    return data, f"{now:%Y%m%dT%H%M%SZ}-{'-'.join(words)}"


def _publish(
    mailbox: Mailbox, note: Note, stem: str, data: bytes, *, allow_secret: bool, dry_run: bool
) -> PostedNote:
    secrets = list(secret_findings(NoteFile("", data)))
    if not allow_secret and (secret := first_error(secrets)):
        raise Refused(
            "note-secret",
            f"Nothing was written, because of line {secret.line} of the note. {secret.message}",
            REFUSAL_HINT,
        )
    require_creatable(mailbox.folder)
    paths = _candidate_paths(mailbox, stem)
    if dry_run:
        path = next(path for path in paths if not os.path.lexists(path))
    else:
        os.makedirs(mailbox.folder, exist_ok=True)
        path = next(path for path in paths if atomic.create_exclusive(path, data))
    return PostedNote(
        file=os.path.basename(path),
        path=path,
        to=str(note.to),
        in_reply_to=note.in_reply_to,
        dry_run=dry_run,
        findings=[structs.replace(secret, severity="warning", file=path) for secret in secrets],
    )


def _candidate_paths(mailbox: Mailbox, stem: str) -> Iterator[str]:
    """Yield the path for `stem`, then numbered ones, skipping names that the archive has."""
    numbered = (f"{stem}-{number}.md" for number in itertools.count(2))
    for name in itertools.chain([f"{stem}.md"], numbered):
        if not os.path.lexists(os.path.join(mailbox.archive, name)):
            yield os.path.join(mailbox.folder, name)


def _slug(text: str | None, limit: int) -> str:
    """Return hyphenated ASCII words, since file systems differ on other characters."""
    decomposed = unicodedata.normalize("NFKD", (text or "").casefold())
    words = re.findall("[a-z0-9]+", "".join(c for c in decomposed if not unicodedata.combining(c)))
    slug = "-".join(words)
    return slug if 0 < len(slug) <= limit else slug[: limit + 1].rsplit("-", 1)[0][:limit] or "x"


def _mark_answered(original: NoteFile) -> list[Finding]:
    """Update the original's status. The reply is already written, so a failure is a finding."""
    try:
        latest = NoteFile.read(original.path)
        if (data := latest.with_status_answered()) == latest.data:
            return []
        if os.path.islink(original.path):
            cause = "it is a link"
        elif not os.access(original.path, os.W_OK):
            cause = "it is read-only"
        else:
            atomic.replace_file(original.path, data)
            return []
    except OSError as error:
        cause = str(error.strerror)
    message = f"The reply is posted, but the original was not marked: {cause}."
    hint = "Change its status to answered by hand. Do not reply again."
    return [original.finding("note-not-marked", "warning", message, hint)]
