"""`wsctl notes archive`: move whole exchanges to the archive folder."""

import os
from collections.abc import Sequence

from workspace_tool.core.context import Context
from workspace_tool.team.notes.folder import require_creatable
from workspace_tool.team.notes.mailbox import Mailbox, is_follow_up
from workspace_tool.team.notes.note import NoteFile
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report


class Archived(Report):
    """The names of the notes that were moved into `folder`, or would be."""

    folder: str
    archived: list[str]
    dry_run: bool


def archive_notes(
    context: Context,
    files: Sequence[str] = (),
    *,
    answered: bool = False,
    dry_run: bool = False,
    dir: str | None = None,
) -> Archived:
    """Archive the exchanges of the named notes and, if `answered`, every finished one."""
    if not files and not answered:
        raise BadInput("usage", "No note was named.", "Name notes, or pass --answered.")
    mailbox = Mailbox(context, dir)
    exchanges = [mailbox.find_exchange(file) for file in files]
    if answered:
        exchanges += [found for found in _exchanges(mailbox) if not _open_questions(mailbox, found)]
    to_move = list(dict.fromkeys(f for exchange in exchanges for f in exchange if not f.archived))
    unanswered = {file for exchange in exchanges for file in _open_questions(mailbox, exchange)}
    for file in to_move:
        _require_free_name(mailbox, file)
    if to_move and not dry_run:
        atomic.make_folders(mailbox.folder, mailbox.archive)
        for file in to_move:
            atomic.move(file.path, _archive_path(mailbox, file))
    hint = "If it still needs an answer, keep it in the notes folder."
    findings = [
        file.finding("note-still-open", "warning", f"{file.name} has no answer yet.", hint)
        for file in to_move
        if file in unanswered
    ]
    return Archived(mailbox.archive, [file.name for file in to_move], dry_run, findings=findings)


def _exchanges(mailbox: Mailbox) -> list[list[NoteFile]]:
    exchanges: list[list[NoteFile]] = []
    seen: set[NoteFile] = set()
    for file in mailbox.current:
        if file not in seen:
            exchanges.append(mailbox.exchange_of(file))
            seen.update(exchanges[-1])
    return exchanges


def _open_questions(mailbox: Mailbox, exchange: list[NoteFile]) -> list[NoteFile]:
    """Return the notes that await an answer: the first note, and its sender's follow-ups."""
    first = exchange[0]
    return [
        file
        for file in exchange
        if mailbox.is_open(file) and not file.archived
        if file is first or is_follow_up(file.note, first.note)
    ]


def _archive_path(mailbox: Mailbox, file: NoteFile) -> str:
    return os.path.join(mailbox.archive, os.path.basename(file.path))


def _require_free_name(mailbox: Mailbox, file: NoteFile) -> None:
    require_creatable(mailbox.archive)
    if os.path.lexists(_archive_path(mailbox, file)):
        raise Refused(
            "note-name-taken",
            f"{mailbox.archive} already has a {file.name}. Nothing was moved.",
            "Compare the two files, then rename or delete one of them.",
        )
