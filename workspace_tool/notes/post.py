"""Write a new note, or a reply to one."""

import itertools
import os
import re
import unicodedata
from datetime import UTC
from typing import Literal

from workspace_tool.core.context import Context
from workspace_tool.core.timestamps import format_timestamp
from workspace_tool.core.validation import validate_body, validate_subject
from workspace_tool.notes.folder import Mailbox, check_can_be_made, is_follow_up
from workspace_tool.notes.note import OPEN, Note, NoteFile
from workspace_tool.notes.recipients import EVERYONE, includes, is_everyone, validate_label
from workspace_tool.notes.secrets import secrets_in
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import one_line, printable

TemplateName = Literal["review", "handoff"]

_RULES = {"Rules": "Conventions and decisions that hold here, and that the reader may not know."}
_SECTIONS: dict[TemplateName, dict[str, str]] = {
    "review": {
        "What to review": "The exact commits or paths.",
        "What to look for": "The questions that the review should settle.",
        "May the reader edit?": "Yes, and which files; or no, report findings only.",
        **_RULES,
    },
    "handoff": {
        "Result and purpose": "What should exist at the end, and what it is for.",
        "Constraints": "What must hold, and what must not change.",
        "Free choices": "What the reader may decide alone.",
        "Owned outputs": "The files that the reader may write.",
        "Inputs": "What to read first, by path or commit.",
        "Other owners": "Who else is working here, and on what.",
        "Verification": "The commands or checks that show that it is done.",
        "Return channel": "Where to report, and what the report should hold.",
        "When to stop": "The point at which to stop and ask.",
        "Delegation": "Whether the reader may pass on any of the work.",
        **_RULES,
    },
}


class Template(Report):
    """A body to fill in and then post."""

    template: TemplateName
    body: str


def note_template(name: TemplateName) -> Template:
    """The skeleton of a review or a handoff. Nothing is written."""
    opening = (
        "## Request\n\n<!-- The request in a sentence. Drop any section that is of no use. -->\n"
    )
    sections = (f"### {title}\n\n<!-- {ask} -->\n" for title, ask in _SECTIONS[name].items())
    return Template(name, "\n".join((opening, *sections)))


NOTICE = "A note starts no agent, reserves no work and grants no authority."


class PostedNote(Report):
    """A note that is now on disk. `file` is its name, and `path` is where it lies."""

    file: str
    path: str
    to: str
    in_reply_to: str | None
    notice: str = NOTICE


def post_note(
    context: Context,
    *,
    to: str,
    sender: str,
    subject: str,
    body: str,
    background: str | None = None,
    dir: str | None = None,
) -> PostedNote:
    """Write one new note. `background` becomes its Context section."""
    to, sender = validate_label(to, "to"), validate_label(sender, "from")
    note = Note("", validate_subject(subject), to, sender, None, OPEN, None)
    sections = [_section("Request", validate_body(body))]
    if background and background.strip():
        sections.append(_section("Context", validate_body(background)))
    return _publish(context, Mailbox(context, dir, to_post=True), note, sections)


def reply_to_note(
    context: Context, file: str, *, body: str, sender: str | None = None, dir: str | None = None
) -> PostedNote:
    """Write a reply, and only then mark the original as answered.

    A reply from the original's own sender answers nothing: it goes to the same reader.
    """
    mailbox = Mailbox(context, dir)
    original = mailbox.find(file)
    _check_answerable(original)
    asked = original.note
    if sender is None and (asked.to is None or is_everyone(asked.to)):
        message = f"{original.name} is not for one reader, so the reply's sender is not known."
        raise BadInput("sender-unknown", message, "Say who is answering with --from NAME.")
    sender = one_line(asked.to or "") if sender is None else validate_label(sender, "from")
    subject = re.sub(r"(?i)^re: *", "", one_line(asked.subject or original.name))
    to = one_line((asked.to if includes(sender, asked.sender or "") else asked.sender) or EVERYONE)
    note = Note("", f"Re: {subject}", to, sender, None, OPEN, original.name)
    sections = [_section("Reply", validate_body(body))]
    if is_follow_up(note, asked):
        return _publish(context, mailbox, note, sections)
    posted = _publish(context, mailbox, note, sections, original.status_to_replace)
    posted.findings += _mark_answered(original)
    return posted


def _check_answerable(original: NoteFile) -> None:
    if original.fault:
        message = f"{original.path} was not read: {original.fault}."
        raise BadInput("note-unreadable", message, "Mend the file, or post a new note.")
    header = NoteFile("", f"In reply to: {one_line(original.name)}".encode())
    if printable(original.name) != original.name or header.note.in_reply_to != original.name:
        message = f"The name {original.name!r} cannot be written in a header."
        raise BadInput("note-name-invalid", message, "Rename the file, and reply again.")


def _section(title: str, text: str) -> str:
    """The heading is what ends the headers, so every body comes after one."""
    has_own = text.split("\n", 1)[0].rstrip() == f"## {title}"
    return ("" if has_own else f"## {title}\n\n") + text + ("" if text.endswith("\n") else "\n")


def _publish(
    context: Context,
    mailbox: Mailbox,
    note: Note,
    sections: list[str],
    earlier_status: str | None = None,
) -> PostedNote:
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
    path = _write_under_free_name(mailbox, f"{now:%Y%m%dT%H%M%SZ}-{'-'.join(words)}", data)
    findings = secrets_in(NoteFile(path, data))
    return PostedNote(
        os.path.basename(path), path, str(note.to), note.in_reply_to, findings=findings
    )


def _write_under_free_name(mailbox: Mailbox, stem: str, data: bytes) -> str:
    check_can_be_made(mailbox.folder)
    os.makedirs(mailbox.folder, exist_ok=True)
    numbered = (f"{stem}-{number}.md" for number in itertools.count(2))
    paths = (
        os.path.join(mailbox.folder, name)
        for name in itertools.chain([f"{stem}.md"], numbered)
        if not os.path.lexists(os.path.join(mailbox.archive, name))
    )
    return next(path for path in paths if atomic.create_exclusive(path, data))


def _slug(text: str | None, limit: int) -> str:
    """ASCII words, since file systems disagree about the rest."""
    bare = unicodedata.normalize("NFKD", (text or "").casefold())
    words = re.findall("[a-z0-9]+", "".join(c for c in bare if not unicodedata.combining(c)))
    slug = "-".join(words)
    return slug if 0 < len(slug) <= limit else slug[: limit + 1].rsplit("-", 1)[0][:limit] or "x"


def _mark_answered(original: NoteFile) -> list[Finding]:
    """The reply is already safe, so trouble here is a finding and not a failure."""
    try:
        latest = NoteFile.read(original.path)
        if (data := latest.answered()) == latest.data:
            return []
        if os.path.islink(original.path):
            cause = "it is a link"
        elif not os.access(original.path, os.W_OK):
            cause = "it is read-only"
        else:
            atomic.replace_file(original.path, data)
            return []
    except OSError as failure:
        cause = str(failure.strerror)
    message = f"The reply is posted, but the original was not marked: {cause}."
    hint = "Change its status to answered by hand. Do not reply again."
    return [original.finding("note-not-marked", "warning", message, hint)]
