"""List the notes of a checkout, or show one exchange."""

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.team.notes.mailbox import Mailbox, unreadable_findings
from workspace_tool.team.notes.note import Note
from workspace_tool.team.notes.recipients import includes, is_everyone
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
    """A note and all its direct and indirect replies."""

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
    """List notes. Filtering by `to` also keeps the notes for all agents."""
    mailbox = Mailbox(context, dir)
    notes = [
        file.note
        for file in mailbox.current
        if not to or includes(file.note.to, to) or is_everyone(file.note.to)
        if not only_open or mailbox.is_open(file)
    ]
    page = notes[offset:][:limit]
    return NoteList(mailbox.folder, len(notes), page, findings=unreadable_findings(mailbox.current))


def show_exchange(context: Context, file: str, *, dir: str | None = None) -> Exchange:
    """Return the whole exchange that a note belongs to, including archived notes."""
    mailbox = Mailbox(context, dir)
    files = mailbox.find_exchange(file)
    notes = [
        WholeNote(**structs.asdict(found.note), archived=found.archived, text=found.text)
        for found in files
    ]
    return Exchange(mailbox.folder, notes, findings=unreadable_findings(files))
