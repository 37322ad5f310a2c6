"""Move whole exchanges out of the way."""

import os
from collections.abc import Sequence

from workspace_tool.core.context import Context
from workspace_tool.notes.folder import Mailbox, check_can_be_made, is_follow_up
from workspace_tool.notes.note import NoteFile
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
        raise BadInput("usage", "No note was named.", "Name notes, or give --answered.")
    mailbox = Mailbox(context, dir)
    exchanges = [mailbox.find_exchange(file) for file in files]
    if answered:
        exchanges += [found for found in _exchanges(mailbox) if not _waiting(mailbox, found)]
    moving = list(dict.fromkeys(f for exchange in exchanges for f in exchange if not f.archived))
    waiting = {file for exchange in exchanges for file in _waiting(mailbox, exchange)}
    for file in moving:
        _check_place_is_free(mailbox, file)
    for file in () if dry_run else moving:
        atomic.make_folders(mailbox.folder, mailbox.archive)
        atomic.move(file.path, _place_of(mailbox, file))
    hint = "If it still needs an answer, keep it in the notes folder."
    findings = [
        file.finding("note-still-open", "warning", f"{file.name} has no answer yet.", hint)
        for file in moving
        if file in waiting
    ]
    return Archived(mailbox.archive, [file.name for file in moving], dry_run, findings=findings)


def _exchanges(mailbox: Mailbox) -> list[list[NoteFile]]:
    exchanges: list[list[NoteFile]] = []
    placed: set[NoteFile] = set()
    for file in mailbox.current:
        if file not in placed:
            exchanges.append(mailbox.exchange_of(file))
            placed.update(exchanges[-1])
    return exchanges


def _waiting(mailbox: Mailbox, exchange: list[NoteFile]) -> list[NoteFile]:
    """The open notes that ask for something: the first one, and any follow-up to a responder."""
    first = exchange[0]
    return [
        file
        for file in exchange
        if mailbox.is_open(file) and not file.archived
        if file is first or is_follow_up(file.note, first.note)
    ]


def _place_of(mailbox: Mailbox, file: NoteFile) -> str:
    return os.path.join(mailbox.archive, os.path.basename(file.path))


def _check_place_is_free(mailbox: Mailbox, file: NoteFile) -> None:
    check_can_be_made(mailbox.archive)
    if os.path.lexists(_place_of(mailbox, file)):
        raise Refused(
            "note-name-taken",
            f"{mailbox.archive} already has a {file.name}. Nothing was moved.",
            "Compare the two files, then rename or delete one of them.",
        )
