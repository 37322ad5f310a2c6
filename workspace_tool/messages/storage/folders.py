"""The packages that a repo has, known from their file names. Nothing here writes."""

import os
from collections.abc import Collection
from functools import cached_property
from typing import Literal

from msgspec import Struct

from workspace_tool.messages.storage.filenames import MARK_SUFFIX, parse_all, third_party_names
from workspace_tool.messages.storage.packages import (
    MAX_PACKAGE_BYTES,
    Package,
    compact_time,
    decode_package,
    digest,
    folder_for,
)
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import decode
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.paths import STATE_FOLDERS, RepoPaths

Box = Literal["outbox", "sent", "mailboxes"]


class MailFile(Struct, frozen=True, gc=False):
    """One package file. `place` is its state if it is in the inbox, or else its `Box`."""

    folder: str
    peer: str
    location: str
    name: str
    time: str
    kind: str
    display_id: str
    thread: str
    serial: str
    """A reply's own uid, or a receipt's number."""
    tag: str
    """A reply's resolution, or a receipt's state."""
    is_third_party: bool = False
    mark: str = ""
    """The name of the file that holds the state of another tool's package."""

    @property
    def path(self) -> str:
        """The file."""
        return os.path.join(self.folder, self.name)

    @property
    def uid(self) -> str:
        """The identity of a request or a reply."""
        return self.serial or self.thread

    @property
    def number(self) -> int:
        """A receipt's number."""
        return int(self.serial) if self.serial.isdecimal() else 0

    @property
    def is_inbound(self) -> bool:
        """Whether it is in the inbox."""
        return self.location in STATE_FOLDERS


class MailFolders:
    """One repo's mail. Where checkouts disagree, the later one in `homes` is right."""

    def __init__(self, repo_id: str, homes: list[RepoPaths]) -> None:
        self.repo_id = repo_id
        self.locations = homes
        self.findings: dict[str, Finding] = {}
        self.is_partly_unreadable = False
        self._boxes: dict[Box, list[MailFile]] = {}

    @cached_property
    def inbox_files(self) -> list[MailFile]:
        """Every file in the inbox. A redelivery that raced with a reader is here twice."""
        slots = []
        for home in self.locations:
            for party in self._names(home.inbox):
                slots += self._from_party(os.path.join(home.inbox, party), party)
        return slots

    @cached_property
    def inbox(self) -> dict[str, MailFile]:
        """Each item in the inbox once, by uid. A marked copy wins over an unread one."""
        inbox = {slot.serial or slot.thread: slot for slot in self.inbox_files}
        if len(inbox) < len(self.inbox_files):
            inbox |= {slot.uid: slot for slot in self.inbox_files if slot.location != "unread"}
        return inbox

    def box(self, box: Box, parties: Collection[str] | None = None) -> list[MailFile]:
        """The packages in one box, for all parties or for some."""
        if parties is not None:
            return self._list(box, parties)
        if box not in self._boxes:
            self._boxes[box] = self._list(box, None)
        return self._boxes[box]

    def first_with(self, origin: str, label: str) -> str | None:
        """The uid of the oldest request in the inbox that has this origin and number."""
        tops = [os.path.join(home.inbox, folder_for(origin)) for home in self.locations]
        folders = (os.path.join(top, state) for top in tops for state in STATE_FOLDERS.values())
        names = [name for folder in folders for name in self._names(folder) if label in name]
        found = [(time, uid) for _, time, _, own, uid, *_ in parse_all(names) if own == label]
        return min(found)[1] if found else None

    def invalidate(self, place: str) -> None:
        """List a place again when it is next needed."""
        if place in STATE_FOLDERS:
            vars(self).pop("inbox_files", None)
            vars(self).pop("inbox", None)
        self._boxes = {box: slots for box, slots in self._boxes.items() if box != place}

    def read(self, slot: MailFile) -> Package | None:
        """Open a package. A bad one becomes a finding, and gives None."""
        try:
            if slot.is_third_party:
                return _read_foreign(slot.path, slot.peer)
            return decode_package(content_of(slot), slot.name)
        except FileNotFoundError:
            return None
        except ParseError as fault:
            self._report(slot.path, fault)
            return None

    def _list(self, box: Box, parties: Collection[str] | None) -> list[MailFile]:
        slots = []
        for home in self.locations:
            top: str = getattr(home, box)
            for party in self._names(top):
                if parties is None or party in parties:
                    folder = os.path.join(top, party)
                    names = parse_all(self._names(folder))
                    slots += [MailFile(folder, party, box, *parsed) for parsed in names]
        return slots

    def _from_party(self, top: str, party: str) -> list[MailFile]:
        slots: list[MailFile] = []
        foreign: list[str] = []
        marks: dict[str, str] = {}
        for state, folder_name in STATE_FOLDERS.items():
            folder = os.path.join(top, folder_name)
            names = self._names(folder)
            ours = parse_all(names)
            slots += [MailFile(folder, party, state, *parsed) for parsed in ours]
            if state == "unread":
                foreign = third_party_names(names, ours)
            elif foreign:
                marks |= dict.fromkeys(names, state)
        incoming = os.path.join(top, STATE_FOLDERS["unread"])
        for name in foreign:
            slots += self._foreign(incoming, party, name, marks)
        return slots

    def _foreign(self, folder: str, party: str, name: str, marks: dict[str, str]) -> list[MailFile]:
        package = self.read(MailFile(folder, party, "unread", name, "", "", "", "", "", "", True))
        if package is None:
            return []
        request = package.request
        # The tool may write the file again. If it then says more, it has to be read again.
        said = digest(request.uid, request.body, *(message.body for message in request.thread))
        mark = f"{name}.{said[:8]}{MARK_SUFFIX}"
        parts = compact_time(request.created_at), "request", request.id, request.uid, "", ""
        return [MailFile(folder, party, marks.get(mark, "unread"), name, *parts, True, mark)]

    def _names(self, folder: str) -> list[str]:
        try:
            return [name for name in os.listdir(folder) if name[0] != "."]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as failure:
            self.is_partly_unreadable = True
            self.findings[folder] = Finding(
                "folder-unreadable",
                "warning",
                self.repo_id,
                f"mail in this folder cannot be listed: {failure.strerror}",
                "Check its permissions.",
                folder,
            )
            return []

    def _report(self, path: str, fault: ParseError) -> None:
        hint = fault.hint if fault.line is None else "Have its sender write it again, or delete it."
        self.findings[path] = Finding(
            "package-invalid", "warning", self.repo_id, fault.cause, hint, path, fault.line
        )


def content_of(slot: MailFile) -> bytes:
    """A package's bytes, even if a reader has marked it since it was listed."""
    try:
        data = read_bytes(slot.path, MAX_PACKAGE_BYTES)
    except FileNotFoundError:
        top = os.path.dirname(slot.folder)
        paths = (os.path.join(top, folder, slot.name) for folder in STATE_FOLDERS.values())
        data = read_bytes(next(filter(os.path.exists, paths), slot.path), MAX_PACKAGE_BYTES)
    try:
        return data if data.startswith(b"{\n") else decode(data).encode()
    except UnicodeDecodeError:
        return data


def _read_foreign(path: str, party: str) -> Package:
    from workspace_tool.messages.storage.third_party import read_third_party

    return read_third_party(path, party)
