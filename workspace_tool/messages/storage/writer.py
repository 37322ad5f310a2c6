"""Write mail files durably, and repeat each write in the journal."""

import os

from workspace_tool.messages.storage.journal.files import Journal
from workspace_tool.messages.storage.journal.mirror import Entry
from wsctl_manifests.base import atomic
from wsctl_manifests.repo.paths import STATE_FOLDERS, RepoPaths


def relative_folder(location: str, peer: str) -> tuple[str, ...]:
    """Return the parts of the path of a peer's folder in a box, or in the inbox."""
    return (
        ("inbox", peer, STATE_FOLDERS[location]) if location in STATE_FOLDERS else (location, peer)
    )


def make_mail_folder(paths: RepoPaths, folder: tuple[str, ...], *, is_in_git: bool) -> str:
    """Create a folder for mail, which git ignores on every branch, and return its path."""
    # The inbox's own ignore file is tracked, so an older branch may lack it.
    if folder[0] != "inbox":
        atomic.make_ignored_folder(os.path.join(paths.mail, folder[0]))
    elif is_in_git:
        atomic.make_ignored_folder(os.path.join(paths.mail, *folder[:2]))
    path = os.path.join(paths.mail, *folder)
    atomic.make_folders(paths.mail, path)
    return path


class MailWriter:
    """Writes to one set of mail folders. The caller holds the repo's lock."""

    def __init__(self, paths: RepoPaths, journal: Journal | None) -> None:
        self.paths = paths
        self.journal = journal

    def make_folder(self, folder: tuple[str, ...]) -> str:
        """Create a folder, and return its path."""
        return make_mail_folder(self.paths, folder, is_in_git=self.journal is not None)

    def create(self, folder: tuple[str, ...], name: str, data: bytes) -> str:
        """Create a file unless it exists, and return the path of its folder."""
        path = self.make_folder(folder)
        if atomic.create_exclusive(os.path.join(path, name), data) and self.journal:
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
