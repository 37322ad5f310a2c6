"""List the notes of a checkout, or show one exchange."""

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.notes.folder import Mailbox, unreadable
from workspace_tool.notes.note import Note
from workspace_tool.notes.recipients import includes, is_everyone
from wsctl_manifests.base.findings import Report


class NoteList(Report):
    """The notes that are not archived, oldest first. `total` counts them before paging."""

    folder: str
    total: int
    notes: list[Note]


class WholeNote(Note):
    """A note with the full text of its file."""

    archived: bool
    text: str


class Exchange(Report):
    """A first note and all the replies that follow from it."""

    folder: str
    notes: list[WholeNote]


def list_notes(
    context: Context,
    *,
    to: str | None = None,
    only_open: bool = False,
    dir: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> NoteList:
    """List notes. Those for `to` include the ones for all agents."""
    mailbox = Mailbox(context, dir)
    notes = [
        file.note
        for file in mailbox.current
        if not to or includes(file.note.to, to) or is_everyone(file.note.to)
        if not only_open or mailbox.is_open(file)
    ]
    page = notes[offset:][:limit]
    return NoteList(mailbox.folder, len(notes), page, findings=unreadable(mailbox.current))


def show_exchange(context: Context, file: str, *, dir: str | None = None) -> Exchange:
    """The whole exchange that a note is part of, archived notes included."""
    mailbox = Mailbox(context, dir)
    files = mailbox.find_exchange(file)
    notes = [
        WholeNote(**structs.asdict(found.note), archived=found.archived, text=found.text)
        for found in files
    ]
    return Exchange(mailbox.folder, notes, findings=unreadable(files))
