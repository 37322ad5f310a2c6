"""Where a checkout keeps its notes."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from workspace_tool.core.context import Context
from workspace_tool.notes.note import Note, NoteFile
from workspace_tool.notes.recipients import includes
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name, one_line, pluralize
from wsctl_manifests.paths import is_repo, self_and_parents

USUAL_FOLDER = ("kb", "messages")
ARCHIVE = "archive"
_SUFFIXES = (".md", ".markdown")


def notes_folder(context: Context, dir: str | None = None, *, to_post: bool = False) -> str:
    """The folder of notes. A worktree has its own. One that is named must exist, except to post."""
    if dir:
        folder = os.path.abspath(os.path.join(context.cwd, os.path.expanduser(dir)))
        if not to_post and not os.path.isdir(folder):
            raise BadInput("folder-missing", f"{dir} is not a folder.", "Check the path of --dir.")
        return folder
    top = next(filter(_is_top, self_and_parents(context.cwd)), None)
    if top is None:
        raise NotFound(
            "not-in-checkout",
            f"{context.cwd} is not in a git checkout or a repo, so it has no notes folder.",
            "Go to one, name one with -C PATH, or name the folder with --dir PATH.",
        )
    return os.path.join(top, *USUAL_FOLDER)


def check_can_be_made(folder: str) -> None:
    """Raise `BadInput` if a file stands where the folder, or one above it, has to be."""
    nearest = next(filter(os.path.lexists, self_and_parents(folder)), folder)
    if not os.path.isdir(nearest):
        hint = "Rename it, or name another notes folder with --dir PATH."
        raise BadInput("folder-missing", f"{nearest} is not a folder.", hint)


def note_names(folder: str) -> list[str]:
    """The names of the notes directly in a folder."""
    try:
        with os.scandir(folder) as entries:
            return sorted(e.name for e in entries if _is_note(e.name) and not os.path.isdir(e))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _is_top(folder: str) -> bool:
    return is_repo(folder) or os.path.exists(os.path.join(folder, ".git"))


def _is_note(name: str) -> bool:
    stem, suffix = os.path.splitext(name.lower())
    return suffix in _SUFFIXES and stem != "readme" and not name.startswith(".")


_NAMES_IN_HINT = 3


class Mailbox:
    """A notes folder, read once. Its archive is read only when something asks for it."""

    def __init__(self, context: Context, dir: str | None = None, *, to_post: bool = False) -> None:
        self._start = context.cwd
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
        """The note with this name or path, or the only one whose name holds these words."""
        first, *others = self._named(file)
        if others:
            raise _ambiguous(file, [first, *others])
        return first

    def find_exchange(self, file: str) -> list[NoteFile]:
        """As `find`, but the words may fit several notes of one exchange, as a subject does."""
        named = self._named(file)
        exchange = self.exchange_of(named[0])
        if not set(named) <= set(exchange):
            raise _ambiguous(file, named)
        return exchange

    def original_of(self, reply: NoteFile) -> NoteFile | None:
        """The note that this one answers, if it exists."""
        original = self._by_name.get(_key(reply.note.in_reply_to or ""))
        return None if original is reply else original

    def replies_to(self, original: NoteFile) -> list[NoteFile]:
        """The notes that answer this one."""
        return self._replies.get(original.path, [])

    def answers_to(self, original: NoteFile) -> list[NoteFile]:
        """Its replies, without those in which its own sender only adds to it."""
        return [
            reply
            for reply in self.replies_to(original)
            if not is_follow_up(reply.note, original.note)
        ]

    def is_open(self, file: NoteFile) -> bool:
        """Whether a note still waits for someone. With no status, an answer settles it."""
        return not file.is_settled if file.note.status else not self.answers_to(file)

    def exchange_of(self, file: NoteFile) -> list[NoteFile]:
        """The note that began it all, and then each reply after the note that it answers."""
        passed = {file}
        while (original := self.original_of(file)) and original not in passed:
            passed.add(file := original)
        exchange: dict[NoteFile, None] = {}
        waiting = [file]
        while waiting:
            exchange[file := waiting.pop()] = None
            waiting += [reply for reply in self.replies_to(file)[::-1] if reply not in exchange]
        return list(exchange)

    @cached_property
    def _by_name(self) -> dict[str, NoteFile]:
        return {_key(file.name): file for file in reversed(self.everything)}

    @cached_property
    def _replies(self) -> dict[str, list[NoteFile]]:
        replies = defaultdict(list)
        for file in sorted(self.everything, key=_age):
            if original := self.original_of(file):
                replies[original.path].append(file)
        return replies

    def _named(self, file: str) -> list[NoteFile]:
        path = os.path.join(self._start, file)
        folder, name = os.path.split(file)
        if folder and not self._holds(os.path.dirname(path), folder):
            hint = "Give a name from `wsctl notes list`, or name its folder with --dir."
            raise NotFound("note-not-found", f"{file} is not in {self.folder}.", hint)
        exact = (found for found in self.everything if found.name == name)
        if found := next(exact, None) or self._by_name.get(_key(name)):
            return [found]
        alike = [
            found
            for found in self.everything
            if name and normalize_name(name) in normalize_name(found.name)
        ]
        if not alike:
            near = did_you_mean(name, (found.name for found in self.everything))
            message = f"{self.folder} has no note '{file}'."
            raise NotFound("note-not-found", message, f"{near}See `wsctl notes list`.")
        return [found for found in alike if not found.archived] or alike

    def _holds(self, folder: str, typed: str) -> bool:
        ours = map(os.path.realpath, (self.folder, self.archive))
        return typed == ARCHIVE or ("\0" not in folder and os.path.realpath(folder) in ours)


def is_follow_up(reply: Note, earlier: Note) -> bool:
    """Whether a reply comes from the sender of an earlier note, and is meant for someone else."""
    asker = earlier.sender or ""
    return includes(reply.sender, asker) and not includes(reply.to, asker)


def unreadable(files: Iterable[NoteFile]) -> list[Finding]:
    """A finding for each file of which nothing could be read."""
    hint = "Mend the file, or move it out of the notes folder."
    return [
        file.finding("note-unreadable", "error", f"The note was not read: {file.fault}.", hint)
        for file in files
        if file.fault
    ]


def _ambiguous(words: str, alike: list[NoteFile]) -> BadInput:
    message = f"'{words}' is part of the names of {pluralize(len(alike), 'note')}."
    newest = ", ".join(one_line(file.name) for file in alike[::-1][:_NAMES_IN_HINT])
    return BadInput("note-ambiguous", message, f"Give the whole name, such as {newest}")


def _read(folder: str, *, archived: bool) -> list[NoteFile]:
    files = []
    for name in note_names(folder):
        with suppress(FileNotFoundError):  # archived by someone else just now
            files.append(NoteFile.read(os.path.join(folder, name), archived=archived))
    return sorted(files, key=_age)


def _age(file: NoteFile) -> tuple[str, bool, str]:
    return file.note.sent_at or "", bool(file.note.in_reply_to), _key(file.name)


def _key(name: str) -> str:
    return normalize_name(name).removesuffix(".md")
