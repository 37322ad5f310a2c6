"""The acting repo's own mail: read freely, and written under the repo's lock."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.filenames import parse_all
from workspace_tool.messages.storage.folders import MailFile, MailFolders, content_of
from workspace_tool.messages.storage.packages import Package
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.threads import Threads
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.locks import locked
from wsctl_manifests.paths import INBOX_IGNORE_LINES, STATE_FOLDERS, RepoPaths, is_within

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


class MailStore:
    """One command's view of the acting repo's packages and records."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.repo = context.repo
        self.write_paths = self.repo.paths
        """Where we write: the main checkout, or a worktree that may not write there."""
        self._worktrees = context.checkout.mail_locations[1:] if context.checkout else []
        self.folders = MailFolders(self.repo.id, [self.write_paths, *self._worktrees])
        self.warnings: list[Finding] = []

    @cached_property
    def requests_file(self) -> RequestsFile:
        """`requests.json`."""
        return RequestsFile(self.repo)

    @cached_property
    def threads(self) -> Threads:
        """Packages and records, joined. Writing through this desk makes it stale."""
        return Threads(self.folders, self.requests_file)

    @property
    def is_main(self) -> bool:
        """Whether we write in the main checkout, and so may keep its records."""
        return self.write_paths is self.repo.paths

    @property
    def findings(self) -> list[Finding]:
        """Everything noticed so far, once."""
        fault = self.requests_file.error if "requests_file" in vars(self) else None
        found = [*self.warnings, *self.folders.findings.values(), *filter(None, [fault])]
        return list(dict.fromkeys(found))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock. What was read before it may be stale, so it is read again."""
        try:
            lock = _prepare(self.write_paths)
        except OSError as failure:
            if failure.errno not in _READ_ONLY or not self._worktrees:
                raise
            self.write_paths = self._worktrees[0]
            lock = _prepare(self.write_paths)
        with locked(lock):
            self.refresh()
            yield

    def refresh(self) -> None:
        """Forget what was read."""
        self._changed("unread", "outbox", "sent", "mailboxes")
        vars(self).pop("requests_file", None)

    def require_main(self) -> None:
        """Refuse work that exists only as a record, where we may not write the records."""
        if not self.is_main:
            raise Refused(
                "checkout-unwritable",
                f"This worktree may not write to its main checkout, {self.repo.path}.",
                "Run the command there. Sending, reading and replying work from here.",
            )

    def make_inbox(self) -> None:
        """Agree to receive mail. Where we may not write, reading goes on without."""
        with suppress(OSError):
            _make_inbox(self.write_paths)

    def save_requests_file(self) -> None:
        """Write the records. If that fails, the unsaved changes are dropped."""
        try:
            if self.is_main:
                self.requests_file.save()
        finally:
            vars(self).pop("requests_file", None)
            self._changed()

    def put(self, place: str, party: str, package: Package) -> MailFile:
        """Write a package into one of our boxes, or into the inbox in a state."""
        return self._write(place, party, package.file_name, package.encode())

    def copy(self, slot: MailFile, place: str, party: str | None = None) -> MailFile:
        """Copy a package, from anywhere, into one of our places."""
        return self._write(place, party or slot.peer, slot.name, content_of(slot))

    def move(self, slot: MailFile, place: str) -> MailFile:
        """Move one of our packages. Another tool's stays put, and a mark beside it moves."""
        if slot.is_third_party:
            self._mark_foreign(slot, place)
            return structs.replace(slot, location=place)
        if not self.owns(slot):
            return self.copy(slot, place)
        folder = self._folder(place, slot.peer)
        if folder != slot.folder:
            self._changed(place, slot.location)
            atomic.move(slot.path, os.path.join(folder, slot.name))
        return structs.replace(slot, folder=folder, location=place)

    def discard(self, slot: MailFile) -> None:
        """Delete a copy that is no longer needed, if it is ours to delete."""
        if self.owns(slot) and not slot.is_third_party:
            self._changed(slot.location)
            atomic.remove(slot.path)

    def owns(self, slot: MailFile) -> bool:
        """Whether a package lies where we write."""
        return is_within(slot.folder, self.write_paths.mail)

    def _write(self, place: str, party: str, name: str, data: bytes) -> MailFile:
        [parsed] = parse_all([name])
        folder = self._folder(place, party)
        self._changed(place)
        atomic.create_exclusive(os.path.join(folder, name), data)
        return MailFile(folder, party, place, *parsed)

    def _mark_foreign(self, slot: MailFile, state: str) -> None:
        self._changed(state)
        mark = slot.mark
        if state != "unread":
            atomic.create_exclusive(os.path.join(self._folder(state, slot.peer), mark), b"")
        for other, folder in STATE_FOLDERS.items():
            if other != state:
                atomic.remove(os.path.join(self.write_paths.inbox, slot.peer, folder, mark))

    def _folder(self, place: str, party: str) -> str:
        if place in STATE_FOLDERS:
            folder = os.path.join(self.write_paths.inbox, party, STATE_FOLDERS[place])
        else:
            box: str = getattr(self.write_paths, place)
            atomic.make_ignored_folder(box)
            folder = os.path.join(box, party)
        atomic.make_folders(self.write_paths.mail, folder)
        return folder

    def _changed(self, *places: str) -> None:
        vars(self).pop("threads", None)
        for place in places:
            self.folders.invalidate(place)


def _prepare(home: RepoPaths) -> str:
    """Make the folders that every write needs, and give the lock file. Fails if we may not."""
    if home.mail != home.plugin_dir:
        os.makedirs(home.inbox, exist_ok=True)
    atomic.make_ignored_folder(home.local)
    lock = os.path.join(home.local, "lock")
    # A sandbox may deny what the permission bits allow, so the only sure test is to try.
    os.close(os.open(lock, os.O_WRONLY | os.O_CREAT, 0o666))
    _make_inbox(home)
    return lock


def _make_inbox(home: RepoPaths) -> None:
    if not os.path.exists(home.inbox_ignore_file):
        atomic.make_folders(home.plugin_dir, os.path.dirname(home.inbox_ignore_file))
        lines = "".join(f"{line}\n" for line in INBOX_IGNORE_LINES)
        atomic.create_exclusive(home.inbox_ignore_file, lines.encode())
