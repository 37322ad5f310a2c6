"""The Python API for a checkout's notes."""

from workspace_tool.core.context import Context
from workspace_tool.team.notes.archive import Archived, archive_notes
from workspace_tool.team.notes.post import PostedNote, post_note, reply_to_note
from workspace_tool.team.notes.query import Exchange, NoteList, list_notes, show_exchange


class Notes:
    """The notes of one checkout. Each result has the fields of the matching command's JSON."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def list(
        self,
        *,
        to: str | None = None,
        open: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> NoteList:
        """List the notes that are not archived, oldest first."""
        return list_notes(self._context, to=to, only_open=open, limit=limit, offset=offset)

    def show(self, file: str) -> Exchange:
        """Return the whole exchange that a note belongs to."""
        return show_exchange(self._context, file)

    def post(
        self,
        to: str,
        subject: str,
        body: str,
        *,
        sender: str,
        context: str | None = None,
        allow_secret: bool = False,
        dry_run: bool = False,
    ) -> PostedNote:
        """Write a note. Raise `Refused` if it contains a credential, unless `allow_secret`."""
        return post_note(
            self._context,
            to=to,
            sender=sender,
            subject=subject,
            body=body,
            background=context,
            allow_secret=allow_secret,
            dry_run=dry_run,
        )

    def reply(
        self,
        file: str,
        body: str,
        *,
        sender: str | None = None,
        allow_secret: bool = False,
        dry_run: bool = False,
    ) -> PostedNote:
        """Answer a note and mark it as answered. Credentials are refused as in `post`."""
        return reply_to_note(
            self._context,
            file,
            body=body,
            sender=sender,
            allow_secret=allow_secret,
            dry_run=dry_run,
        )

    def archive(self, *files: str, answered: bool = False, dry_run: bool = False) -> Archived:
        """Archive the exchanges of the named notes and, if `answered`, every finished one."""
        return archive_notes(self._context, files, answered=answered, dry_run=dry_run)
