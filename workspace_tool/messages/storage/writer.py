"""Write mail files durably, and repeat each write in the journal."""

import os
from contextlib import suppress

from workspace_tool.messages.storage.journal.files import Journal, behind_marker
from workspace_tool.messages.storage.journal.mirror import Entry
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import append_to_file
from wsctl_manifests.base.privacy import make_private
from wsctl_manifests.repo.paths import MAIL_AREAS, STATE_FOLDERS, RepoPaths


def relative_folder(location: str, peer: str) -> tuple[str, ...]:
    """Return the parts of the path of a peer's folder in a box, or in the inbox."""
    return (
        ("inbox", peer, STATE_FOLDERS[location]) if location in STATE_FOLDERS else (location, peer)
    )


def make_mail_folder(paths: RepoPaths, folder: tuple[str, ...], *, is_in_git: bool) -> str:
    """Create a private folder for mail, which git ignores on every branch, and return its path."""
    # The inbox's own ignore file is tracked, so an older branch may lack it.
    if folder[0] == "inbox":
        atomic.make_folders(paths.mail, paths.inbox)
        close_folder = atomic.make_ignored_folder if is_in_git else make_private
        close_folder(os.path.join(paths.mail, *folder[:2]))
    else:
        atomic.make_ignored_folder(os.path.join(paths.mail, folder[0]))
    path = os.path.join(paths.mail, *folder)
    atomic.make_folders(paths.mail, path, private=True)
    return path


def make_inbox_in_git_folder(paths: RepoPaths) -> None:
    """Create the inbox of a bare clone, which keeps its mail in the git folder."""
    if paths.mail != paths.plugin_dir:
        atomic.make_folders("", paths.inbox, private=True)


def make_mail_private(paths: RepoPaths) -> None:
    """Close the mail that an earlier release or another tool left readable by other users."""
    if paths.mail != paths.plugin_dir:
        make_private(paths.mail)
    for area in MAIL_AREAS:
        if area != "inbox":
            make_private(os.path.join(paths.mail, area))
    # Git tracks the inbox and its ignore file, so those keep their modes.
    with suppress(OSError):
        for name in os.listdir(paths.inbox):
            if not name.startswith("."):
                make_private(os.path.join(paths.inbox, name))


class MailWriter:
    """Writes to one set of mail folders. The caller holds the repo's lock."""

    def __init__(self, paths: RepoPaths, journal: Journal | None) -> None:
        self.paths = paths
        self.journal = journal
        self._may_be_behind = False

    def journal_may_be_behind(self) -> bool:
        """Return whether a command was killed, or failed, before the journal had all its mail."""
        self._may_be_behind = os.path.exists(behind_marker(self.paths))
        return self._may_be_behind

    def finish(self) -> None:
        """Record that the journal has everything, unless a write to it failed."""
        if self._may_be_behind and self.journal and not self.journal.write_error:
            with suppress(OSError):
                atomic.remove(behind_marker(self.paths))
            self._may_be_behind = False

    def make_folder(self, folder: tuple[str, ...]) -> str:
        """Create a folder, and return its path."""
        return make_mail_folder(self.paths, folder, is_in_git=self.journal is not None)

    def create(self, folder: tuple[str, ...], name: str, data: bytes) -> str:
        """Create a file unless it exists, and return the path of its folder."""
        path = self.make_folder(folder)
        self._expect_journal_write()
        if atomic.create_exclusive(os.path.join(path, name), data, private=True) and self.journal:
            entry = Entry(folder, name)
            self.journal.claim(entry.claims(), are_new=True)
            self.journal.write(entry.relative_path, data)
        return path

    def move(self, path: str, folder: tuple[str, ...]) -> None:
        """Move a file to another folder."""
        name = os.path.basename(path)
        atomic.move(path, os.path.join(self.make_folder(folder), name))
        if self.journal:
            self.journal.move(self._relative(path), os.path.join(*folder, name))

    def remove(self, path: str) -> None:
        """Delete a file. The journal's copy goes first, so that it cannot bring the file back."""
        if self.journal:
            self.journal.remove(self._relative(path))
        atomic.remove(path)

    def _relative(self, path: str) -> str:
        return path.removeprefix(os.path.join(self.paths.mail, ""))

    def _expect_journal_write(self) -> None:
        if self.journal and not self._may_be_behind:
            append_to_file(behind_marker(self.paths))
            self._may_be_behind = True
