"""List and read a repo's packages. Nothing here writes."""

import os
from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct

from workspace_tool.messages.storage.filenames import (
    MARK_SUFFIX,
    MAX_PACKAGE_BYTES,
    parse_all,
    third_party_names,
)
from workspace_tool.messages.storage.packages import (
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
from wsctl_manifests.repo.paths import STATE_FOLDERS, RepoPaths

Box = Literal["outbox", "sent", "mailboxes"]
BOXES: tuple[Box, ...] = ("outbox", "sent", "mailboxes")


class MailFile(Struct, frozen=True, gc=False):
    """One package file, as its path describes it."""

    folder: str
    peer: str
    """The folder name of the other repo."""
    location: str
    """Its read state if it is in the inbox, otherwise its `Box`."""
    name: str
    time: str
    kind: str
    display_id: str
    thread: str
    uid_or_number: str = ""
    resolution_or_state: str = ""
    is_third_party: bool = False
    state_file: str = ""
    """The name of the empty file that holds the read state of a third-party package."""

    @property
    def path(self) -> str:
        """The file's path."""
        return os.path.join(self.folder, self.name)

    @property
    def uid(self) -> str:
        """The uid of a request or a reply."""
        return self.uid_or_number or self.thread

    @property
    def resolution(self) -> str | None:
        """The resolution of a reply."""
        return self.resolution_or_state or None

    @property
    def receipt_number(self) -> int:
        """The number of a receipt."""
        return int(self.uid_or_number) if self.uid_or_number.isdecimal() else 0

    @property
    def receipt_state(self) -> str:
        """The state that a receipt reports."""
        return self.resolution_or_state

    @property
    def is_inbound(self) -> bool:
        """Whether it is in the inbox."""
        return self.location in STATE_FOLDERS


class Purged(Struct, frozen=True):
    """The record that a request or a reply was purged, so that it is not fetched again."""

    direction: Literal["sent", "received"]
    label: str
    uid: str

    @property
    def relative_path(self) -> str:
        """The path of its empty file, from the mail folder."""
        return os.path.join("purged", self.direction, f"{self.label}_{self.uid}{MARK_SUFFIX}")


class MailFolders:
    """One repo's mail. If its locations disagree, the later one wins."""

    def __init__(self, repo_id: str, locations: list[RepoPaths]) -> None:
        self.repo_id = repo_id
        self.locations = locations
        self.findings: dict[str, Finding] = {}
        self.is_partly_unreadable = False
        self._inbox_files: list[MailFile] | None = None
        self._inbox: dict[str, MailFile] | None = None
        self._boxes: dict[str, list[MailFile]] = {}
        self._purged: dict[str, Purged] | None = None

    @property
    def inbox_files(self) -> list[MailFile]:
        """Every file in the inbox. A redelivery that raced with a reader is listed twice."""
        if self._inbox_files is None:
            self._inbox_files = []
            for paths in self.locations:
                for peer in self.names(paths.inbox):
                    self._inbox_files += self._list_inbox(os.path.join(paths.inbox, peer), peer)
        return self._inbox_files

    @property
    def inbox(self) -> dict[str, MailFile]:
        """Each item in the inbox once, by uid. A marked copy wins over an unread one."""
        if self._inbox is None:
            files = self.inbox_files
            self._inbox = {file.uid_or_number or file.thread: file for file in files}
            if len(self._inbox) < len(files):
                self._inbox |= {file.uid: file for file in files if file.location != "unread"}
        return self._inbox

    @property
    def purged(self) -> dict[str, Purged]:
        """Everything that was purged, by uid."""
        if self._purged is None:
            self._purged = {each.uid: each for each in self._list_purged()}
        return self._purged

    def box(self, box: Box, peers: Collection[str] | None = None) -> list[MailFile]:
        """Return the packages in one box, for all peers or for some."""
        if peers is not None:
            return self._list_box(box, peers)
        if box not in self._boxes:
            self._boxes[box] = self._list_box(box, None)
        return self._boxes[box]

    def oldest_request(self, origin: str, label: str) -> str | None:
        """Return the uid of the oldest request in the inbox with this origin and number."""
        tops = [os.path.join(paths.inbox, folder_for(origin)) for paths in self.locations]
        folders = (os.path.join(top, state) for top in tops for state in STATE_FOLDERS.values())
        names = [name for folder in folders for name in self.names(folder) if label in name]
        found = [(time, uid) for _, time, _, own, uid, *_ in parse_all(names) if own == label]
        return min(found)[1] if found else None

    def invalidate(self, *changed: str) -> None:
        """Forget the listings of the read states or boxes that changed, or all listings."""
        if not changed or not STATE_FOLDERS.keys().isdisjoint(changed):
            self._inbox_files = self._inbox = None
        for box in changed or BOXES:
            self._boxes.pop(box, None)
        if not changed:
            self._purged = None

    def read(self, file: MailFile) -> Package | None:
        """Open a package. Return None if it has gone, or is invalid, which is a finding."""
        try:
            if file.is_third_party:
                # Loaded late, because a send seldom needs it.
                from workspace_tool.messages.storage.third_party import read_third_party

                return read_third_party(file.path, file.peer)
            return decode_package(content_of(file), file.name)
        except FileNotFoundError:
            return None
        except ParseError as error:
            self.report_invalid(file.path, error)
            return None

    def report_invalid(self, path: str, error: ParseError) -> None:
        """Add the finding for a file that cannot be parsed."""
        hint = error.hint if error.line is None else "Have its sender write it again, or delete it."
        self.findings[path] = Finding(
            "package-invalid", "warning", self.repo_id, error.cause, hint, path, error.line
        )

    def names(self, folder: str) -> list[str]:
        """List a folder without its hidden files. One that cannot be listed is a finding."""
        try:
            return [name for name in os.listdir(folder) if name[0] != "."]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.is_partly_unreadable = True
            message = f"mail in this folder cannot be listed: {error.strerror}"
            hint = "Check its permissions."
            self.findings[folder] = Finding(
                "folder-unreadable", "warning", self.repo_id, message, hint, folder
            )
            return []

    def _list_box(self, box: Box, peers: Collection[str] | None) -> list[MailFile]:
        files = []
        for paths in self.locations:
            top = os.path.join(paths.mail, box)
            for peer in self.names(top) if peers is None else peers:
                folder = os.path.join(top, peer)
                names = parse_all(self.names(folder))
                files += [MailFile(folder, peer, box, *parsed) for parsed in names]
        return files

    def _list_inbox(self, top: str, peer: str) -> list[MailFile]:
        files: list[MailFile] = []
        third_party: list[str] = []
        states: dict[str, str] = {}
        for state, folder_name in STATE_FOLDERS.items():
            folder = os.path.join(top, folder_name)
            names = self.names(folder)
            parsed = parse_all(names)
            files += [MailFile(folder, peer, state, *parts) for parts in parsed]
            if state == "unread":
                third_party = third_party_names(names, parsed)
            elif third_party:
                states |= dict.fromkeys(names, state)
        incoming = os.path.join(top, STATE_FOLDERS["unread"])
        found = (self._third_party_file(incoming, peer, name, states) for name in third_party)
        return files + list(filter(None, found))

    def _third_party_file(
        self, folder: str, peer: str, name: str, states: dict[str, str]
    ) -> MailFile | None:
        unparsed = MailFile(folder, peer, "unread", name, "", "", "", "", is_third_party=True)
        package = self.read(unparsed)
        if package is None:
            return None
        request = package.request
        # The tool may rewrite the file. If its text changes, it is unread again.
        version = digest(request.uid, request.body, *(message.body for message in request.thread))
        state_file = f"{name}.{version[:8]}{MARK_SUFFIX}"
        return MailFile(
            folder=folder,
            peer=peer,
            location=states.get(state_file, "unread"),
            name=name,
            time=compact_time(request.created_at),
            kind="request",
            display_id=request.id,
            thread=request.uid,
            is_third_party=True,
            state_file=state_file,
        )

    def _list_purged(self) -> Iterator[Purged]:
        for paths in self.locations:
            for direction in ("received", "sent"):
                for name in self.names(os.path.join(paths.mail, "purged", direction)):
                    label, _, uid = name.removesuffix(MARK_SUFFIX).partition("_")
                    yield Purged(direction, label, uid)


def content_of(file: MailFile) -> bytes:
    """Return a package's bytes, even if a reader has marked it since it was listed."""
    try:
        data = read_bytes(file.path, MAX_PACKAGE_BYTES)
    except FileNotFoundError:
        top = os.path.dirname(file.folder)
        paths = (os.path.join(top, folder, file.name) for folder in STATE_FOLDERS.values())
        data = read_bytes(next(filter(os.path.exists, paths), file.path), MAX_PACKAGE_BYTES)
    try:
        return data if data.startswith(b"{\n") else decode(data).encode()
    except UnicodeDecodeError:
        return data
