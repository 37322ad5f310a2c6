"""The notes of one folder, and the exchanges that their replies form."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from workspace_tool.core.context import Context
from workspace_tool.team.notes.folder import ARCHIVE, note_names, notes_folder
from workspace_tool.team.notes.note import Note, NoteFile
from workspace_tool.team.notes.recipients import includes
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name, one_line, pluralize
from wsctl_manifests.repo.paths import real_path

_NAMES_IN_HINT = 3


class Mailbox:
    """A notes folder, read once. Its archive is read on first use."""

    def __init__(self, context: Context, dir: str | None = None, *, to_post: bool = False) -> None:
        self._cwd = context.cwd
        self.folder = notes_folder(context, dir, to_post=to_post)
        self.archive = os.path.join(self.folder, ARCHIVE)

    @cached_property
    def current(self) -> list[NoteFile]:
        """The notes that are not archived, oldest first."""
        return _read(self.folder, archived=False)

    @cached_property
    def everything(self) -> list[NoteFile]:
        """The current notes, then the archived ones."""
        return self.current + _read(self.archive, archived=True)

    def find(self, file: str) -> NoteFile:
        """Return the note with this name or path, or the only one whose name contains it."""
        first, *others = self._matching(file)
        if others:
            raise _ambiguous_error(file, [first, *others])
        return first

    def find_exchange(self, file: str) -> list[NoteFile]:
        """Return the exchange of a note. `file` may match several notes of that exchange."""
        matches = self._matching(file)
        exchange = self.exchange_of(matches[0])
        if not set(matches) <= set(exchange):
            raise _ambiguous_error(file, matches)
        return exchange

    def original_of(self, reply: NoteFile) -> NoteFile | None:
        """Return the note that this one replies to, if it exists."""
        original = self._by_name.get(_key(reply.note.in_reply_to or ""))
        return None if original is reply else original

    def replies_to(self, original: NoteFile) -> list[NoteFile]:
        """Return the notes that reply to this one."""
        return self._replies.get(original.path, [])

    def answers_to(self, original: NoteFile) -> list[NoteFile]:
        """Return the replies to a note, except for follow-ups from its own sender."""
        return [
            reply
            for reply in self.replies_to(original)
            if not is_follow_up(reply.note, original.note)
        ]

    def is_open(self, file: NoteFile) -> bool:
        """Return whether a note awaits an answer. Without a status, any answer closes it."""
        return not file.is_closed if file.note.status else not self.answers_to(file)

    def exchange_of(self, file: NoteFile) -> list[NoteFile]:
        """Return the first note of the exchange, then each reply after the note it answers."""
        visited = {file}
        while (original := self.original_of(file)) and original not in visited:
            visited.add(file := original)
        exchange: dict[NoteFile, None] = {}
        stack = [file]
        while stack:
            exchange[file := stack.pop()] = None
            stack += [reply for reply in self.replies_to(file)[::-1] if reply not in exchange]
        return list(exchange)

    @cached_property
    def _by_name(self) -> dict[str, NoteFile]:
        return {_key(file.name): file for file in reversed(self.everything)}

    @cached_property
    def _replies(self) -> dict[str, list[NoteFile]]:
        replies = defaultdict(list)
        for file in sorted(self.everything, key=_sort_key):
            if original := self.original_of(file):
                replies[original.path].append(file)
        return replies

    def _matching(self, file: str) -> list[NoteFile]:
        path = os.path.join(self._cwd, file)
        folder, name = os.path.split(file)
        if folder and not self._is_own_folder(os.path.dirname(path), folder):
            hint = Hint("Use a name from ", wsctl("notes list"), ", or pass its folder with --dir.")
            raise NotFound("note-not-found", f"{file} is not in {self.folder}.", hint)
        exact = (found for found in self.everything if found.name == name)
        if found := next(exact, None) or self._by_name.get(_key(name)):
            return [found]
        matches = [
            found
            for found in self.everything
            if name and normalize_name(name) in normalize_name(found.name)
        ]
        if not matches:
            suggestion = did_you_mean(name, (found.name for found in self.everything))
            message = f"{self.folder} has no note '{file}'."
            raise NotFound(
                "note-not-found", message, Hint(f"{suggestion}See ", wsctl("notes list"), ".")
            )
        return [found for found in matches if not found.archived] or matches

    def _is_own_folder(self, folder: str, typed: str) -> bool:
        own_folders = map(real_path, (self.folder, self.archive))
        return typed == ARCHIVE or ("\0" not in folder and real_path(folder) in own_folders)


def is_follow_up(reply: Note, earlier: Note) -> bool:
    """Return whether a reply is from the sender of an earlier note, and to someone else."""
    sender = earlier.sender or ""
    return includes(reply.sender, sender) and not includes(reply.to, sender)


def unreadable_findings(files: Iterable[NoteFile]) -> list[Finding]:
    """Return a finding for each file that could not be read."""
    hint = "Fix the file, or move it out of the notes folder."
    return [
        file.finding("note-unreadable", "error", f"The note was not read: {file.error}.", hint)
        for file in files
        if file.error
    ]


def _ambiguous_error(query: str, matches: list[NoteFile]) -> BadInput:
    message = f"'{query}' is part of the names of {pluralize(len(matches), 'note')}."
    newest = ", ".join(one_line(file.name) for file in matches[::-1][:_NAMES_IN_HINT])
    return BadInput("note-ambiguous", message, f"Use the full name, such as {newest}")


def _read(folder: str, *, archived: bool) -> list[NoteFile]:
    files = []
    for name in note_names(folder):
        with suppress(FileNotFoundError):  # Another process archived it after the listing.
            files.append(NoteFile.read(os.path.join(folder, name), archived=archived))
    return sorted(files, key=_sort_key)


def _sort_key(file: NoteFile) -> tuple[str, bool, str]:
    return file.note.sent_at or "", bool(file.note.in_reply_to), _key(file.name)


def _key(name: str) -> str:
    return normalize_name(name).removesuffix(".md")
