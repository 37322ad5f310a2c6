"""The acting repo's own mail: read freely, and written under the repo's lock."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.filenames import parse_all
from workspace_tool.messages.storage.folders import Boxes, Slot, content_of
from workspace_tool.messages.storage.packages import Package
from workspace_tool.messages.storage.requests_file import Ledger
from workspace_tool.messages.storage.threads import Threads
from wsctl_manifests.base import atomic as durable
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.locks import locked
from wsctl_manifests.paths import INBOX_IGNORE_LINES, STATE_FOLDERS, Places, is_within

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


class Desk:
    """One command's view of the acting repo's packages and records."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.repo = context.repo
        self.home = self.repo.places
        """Where we write: the main checkout, or a worktree that may not write there."""
        self._worktrees = context.checkout.homes[1:] if context.checkout else []
        self.boxes = Boxes(self.repo.id, [self.home, *self._worktrees])
        self.notes: list[Finding] = []

    @cached_property
    def ledger(self) -> Ledger:
        """`requests.json`."""
        return Ledger(self.repo)

    @cached_property
    def threads(self) -> Threads:
        """Packages and records, joined. Writing through this desk makes it stale."""
        return Threads(self.boxes, self.ledger)

    @property
    def is_main(self) -> bool:
        """Whether we write in the main checkout, and so may keep its records."""
        return self.home is self.repo.places

    @property
    def findings(self) -> list[Finding]:
        """Everything noticed so far, once."""
        fault = self.ledger.fault if "ledger" in vars(self) else None
        found = [*self.notes, *self.boxes.findings.values(), *filter(None, [fault])]
        return list(dict.fromkeys(found))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock. What was read before it may be stale, so it is read again."""
        try:
            lock = _prepare(self.home)
        except OSError as failure:
            if failure.errno not in _READ_ONLY or not self._worktrees:
                raise
            self.home = self._worktrees[0]
            lock = _prepare(self.home)
        with locked(lock):
            self.refresh()
            yield

    def refresh(self) -> None:
        """Forget what was read."""
        self._changed("unread", "outbox", "sent", "mailboxes")
        vars(self).pop("ledger", None)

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
            _make_inbox(self.home)

    def save_ledger(self) -> None:
        """Write the records. If that fails, the unsaved changes are dropped."""
        try:
            if self.is_main:
                self.ledger.save()
        finally:
            vars(self).pop("ledger", None)
            self._changed()

    def put(self, place: str, party: str, package: Package) -> Slot:
        """Write a package into one of our boxes, or into the inbox in a state."""
        return self._write(place, party, package.file_name, package.encode())

    def copy(self, slot: Slot, place: str, party: str | None = None) -> Slot:
        """Copy a package, from anywhere, into one of our places."""
        return self._write(place, party or slot.party, slot.name, content_of(slot))

    def move(self, slot: Slot, place: str) -> Slot:
        """Move one of our packages. Another tool's stays put, and a mark beside it moves."""
        if slot.is_foreign:
            self._mark_foreign(slot, place)
            return structs.replace(slot, place=place)
        if not self.owns(slot):
            return self.copy(slot, place)
        folder = self._folder(place, slot.party)
        if folder != slot.folder:
            self._changed(place, slot.place)
            durable.move(slot.path, os.path.join(folder, slot.name))
        return structs.replace(slot, folder=folder, place=place)

    def discard(self, slot: Slot) -> None:
        """Delete a copy that is no longer needed, if it is ours to delete."""
        if self.owns(slot) and not slot.is_foreign:
            self._changed(slot.place)
            durable.remove(slot.path)

    def owns(self, slot: Slot) -> bool:
        """Whether a package lies where we write."""
        return is_within(slot.folder, self.home.mail)

    def _write(self, place: str, party: str, name: str, data: bytes) -> Slot:
        [parsed] = parse_all([name])
        folder = self._folder(place, party)
        self._changed(place)
        durable.write_new(os.path.join(folder, name), data)
        return Slot(folder, party, place, *parsed)

    def _mark_foreign(self, slot: Slot, state: str) -> None:
        self._changed(state)
        mark = slot.mark
        if state != "unread":
            durable.write_new(os.path.join(self._folder(state, slot.party), mark), b"")
        for other, folder in STATE_FOLDERS.items():
            if other != state:
                durable.remove(os.path.join(self.home.inbox, slot.party, folder, mark))

    def _folder(self, place: str, party: str) -> str:
        if place in STATE_FOLDERS:
            folder = os.path.join(self.home.inbox, party, STATE_FOLDERS[place])
        else:
            box: str = getattr(self.home, place)
            durable.make_ignored_folder(box)
            folder = os.path.join(box, party)
        durable.make_folders(self.home.mail, folder)
        return folder

    def _changed(self, *places: str) -> None:
        vars(self).pop("threads", None)
        for place in places:
            self.boxes.forget(place)


def _prepare(home: Places) -> str:
    """Make the folders that every write needs, and give the lock file. Fails if we may not."""
    if home.mail != home.home:
        os.makedirs(home.inbox, exist_ok=True)
    durable.make_ignored_folder(home.local)
    lock = os.path.join(home.local, "lock")
    # A sandbox may deny what the permission bits allow, so the only sure test is to try.
    os.close(os.open(lock, os.O_WRONLY | os.O_CREAT, 0o666))
    _make_inbox(home)
    return lock


def _make_inbox(home: Places) -> None:
    if not os.path.exists(home.inbox_ignore_file):
        durable.make_folders(home.home, os.path.dirname(home.inbox_ignore_file))
        lines = "".join(f"{line}\n" for line in INBOX_IGNORE_LINES)
        durable.write_new(home.inbox_ignore_file, lines.encode())
