"""The current repo's own mail: read without a lock, and written under the repo's lock."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.filenames import parse_all
from workspace_tool.messages.storage.folders import MailFile, MailFolders, content_of
from workspace_tool.messages.storage.journal.files import find_journal
from workspace_tool.messages.storage.journal.handover import hand_over_mail
from workspace_tool.messages.storage.packages import Package, encode
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.threads import Thread, Threads
from workspace_tool.messages.storage.writer import (
    MailWriter,
    make_inbox_in_git_folder,
    make_mail_private,
    relative_folder,
)
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import append_to_file
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.locks import locked
from wsctl_manifests.repo.paths import INBOX_IGNORE_LINES, STATE_FOLDERS, RepoPaths, is_within

RecordAccess = Literal["read", "update", "add"]
"""What a command may do to tracked files: nothing, add replies to records, or also add records."""

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


class MailStore:
    """One command's view of the current repo's packages and records."""

    def __init__(self, context: Context, records: RecordAccess = "read") -> None:
        self.context = context
        self.repo = repo = context.repo
        self.journal = find_journal(repo)
        allowed = "read" if context.keeps_git_status else records
        # Without git there is no branch to protect.
        self.record_access: RecordAccess = allowed if self.journal else "add"
        self.checkout_paths = RepoPaths(context.checkout.folder if context.checkout else repo.path)
        """The checkout that the command runs in, which is where its records are written."""
        self.locations = context.checkout.mail_locations if context.checkout else [repo.paths]
        """The repo's mail folders, and this worktree's own if it has any."""
        self.writer = MailWriter(repo.paths, self.journal)
        self.folders = MailFolders(repo.id, self.locations)
        self.warnings: list[Finding] = []
        self._requests_file: RequestsFile | None = None
        self._threads: Threads | None = None
        self._has_reconciled = False

    @property
    def write_paths(self) -> RepoPaths:
        """Where mail is written: the main checkout, or a worktree that may not write there."""
        return self.writer.paths

    @property
    def requests_file(self) -> RequestsFile:
        """This checkout's `requests.json`."""
        if self._requests_file is None:
            self._requests_file = RequestsFile(self.checkout_paths.requests, self.repo.id)
        return self._requests_file

    @property
    def threads(self) -> Threads:
        """Packages and records, joined. A write makes a new one."""
        if self._threads is None:
            self._threads = Threads(self.folders, self.requests_file, self.journal)
        return self._threads

    @property
    def findings(self) -> list[Finding]:
        """Every problem noticed so far, once."""
        error = self._requests_file.error if self._requests_file else None
        found = [*self.warnings, *self.folders.findings.values(), *filter(None, [error])]
        if self.journal and self.journal.write_error and self._has_undelivered_mail():
            found.append(self.journal.unwritable_finding())
        return list(dict.fromkeys(found))

    def position_of(self, thread: Thread) -> int | None:
        """Return the position of a thread's record in this checkout's file, if it is there."""
        return self.requests_file.positions.get(thread.uid)

    def include_journal(self, locations: list[RepoPaths]) -> None:
        """Without writing, read these locations and whatever the journal would restore to them."""
        is_ahead = self.journal and self.journal.is_ahead_of(locations)
        self.folders.locations = [self.journal.paths] if self.journal and is_ahead else []
        self.folders.locations += locations
        self.invalidate()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock, after restoring what git has removed. Everything is read again."""
        try:
            lock = self._prepare()
        except OSError as error:
            if error.errno not in _READ_ONLY or len(self.locations) == 1:
                raise
            self.writer = MailWriter(self.locations[1], self.journal)
            os.makedirs(self.write_paths.mail, exist_ok=True)
            lock = self._prepare()
        with locked(lock):
            self.folders.locations = self.locations
            self.invalidate()
            self._has_reconciled = False
            if self.journal and hand_over_mail(self.context, self.journal):
                self.journal = find_journal(self.repo)
                self.writer = MailWriter(self.write_paths, self.journal)
            is_behind = self.writer.journal_may_be_behind()
            if is_behind or (self.journal and self.journal.is_ahead_of(self.locations)):
                self.reconcile_journal()
            yield
            self.writer.finish()
        self.context.cache_settings()

    def reconcile_journal(self) -> None:
        """Restore missing mail from the journal, and save new mail in it. Once for each lock."""
        if self.journal and not self._has_reconciled:
            # Loaded late, because a send seldom needs it.
            from workspace_tool.messages.storage.reconcile import reconcile

            if reconcile(self.writer, self.folders, self.requests_file):
                self.invalidate()
            self._has_reconciled = True
            self.journal.mark_restored(self.write_paths)

    def invalidate(self) -> None:
        """Forget everything that was read."""
        self.folders.invalidate()
        self._requests_file = self._threads = None
        if self.journal:
            self.journal.refresh()

    def make_inbox(self) -> None:
        """Agree to receive mail, if the folder can be written."""
        with suppress(OSError):
            self._make_inbox()

    def save_requests_file(self) -> None:
        """Write the records. If that fails, the unsaved changes are dropped."""
        try:
            self.requests_file.save()
        finally:
            self._requests_file = self._threads = None

    def put(self, location: str, peer: str, package: Package) -> MailFile:
        """Write a package into a box, or into the inbox with a read state."""
        return self._write(location, peer, package.file_name, encode(package))

    def copy(self, file: MailFile, location: str, peer: str | None = None) -> MailFile:
        """Copy a package from anywhere into this repo's mail."""
        return self._write(location, peer or file.peer, file.name, content_of(file))

    def move(self, file: MailFile, location: str) -> MailFile:
        """Move a package. A third-party one stays where it is, and its state file moves."""
        if file.is_third_party:
            self._mark_third_party(file, location)
            return structs.replace(file, location=location)
        if not self.owns(file):
            return self.copy(file, location)
        target = relative_folder(location, file.peer)
        folder = os.path.join(self.write_paths.mail, *target)
        if folder != file.folder:
            self._changed(location, file.location)
            self.writer.move(file.path, target)
        return structs.replace(file, folder=folder, location=location)

    def discard(self, file: MailFile) -> None:
        """Delete a copy that is no longer needed, if it is in the folders that we write."""
        if self.owns(file) and not file.is_third_party:
            self._changed(file.location)
            self.writer.remove(file.path)

    def owns(self, file: MailFile) -> bool:
        """Return whether a package is in the folders that we write."""
        return is_within(file.folder, self.write_paths.mail)

    def _has_undelivered_mail(self) -> bool:
        """Return whether there is a request or a reply of which no other repo has a copy."""
        waiting = self.folders.box("outbox") + self.folders.box("mailboxes")
        return any(file.kind != "receipt" for file in waiting)

    def _write(self, location: str, peer: str, name: str, data: bytes) -> MailFile:
        [parsed] = parse_all([name])
        self._changed(location)
        folder = self.writer.create(relative_folder(location, peer), name, data)
        return MailFile(folder, peer, location, *parsed)

    def _mark_third_party(self, file: MailFile, state: str) -> None:
        self._changed(state)
        if state != "unread":
            self.writer.create(relative_folder(state, file.peer), file.state_file, b"")
        for other in STATE_FOLDERS.keys() - {state}:
            folder = os.path.join(self.write_paths.mail, *relative_folder(other, file.peer))
            self.writer.remove(os.path.join(folder, file.state_file))

    def _changed(self, *locations: str) -> None:
        self._threads = None
        self.folders.invalidate(*locations)

    def _prepare(self) -> str:
        """Create the folders that every write needs, and return the path of the lock."""
        paths = self.write_paths
        make_inbox_in_git_folder(paths)
        atomic.make_ignored_folder(paths.local)
        lock = os.path.join(paths.local, "lock")
        # A sandbox may deny what the permission bits allow, so the only sure test is to try.
        append_to_file(lock)
        self._make_inbox()
        for location in self.locations:
            make_mail_private(location)
        if self.journal:
            self.journal.make_private()
        return lock

    def _make_inbox(self) -> None:
        paths = self.write_paths
        folder = os.path.dirname(paths.inbox_ignore_file)
        # Git tracks the ignore file. On a branch without it, a new one would block a checkout.
        if os.path.exists(folder if self.journal else paths.inbox_ignore_file):
            return
        atomic.make_folders(paths.plugin_dir, folder)
        if self.record_access != "read":
            lines = "".join(f"{line}\n" for line in INBOX_IGNORE_LINES)
            atomic.create_exclusive(paths.inbox_ignore_file, lines.encode())
