"""Bring the mail folders and the journal into agreement, by comparing file names."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from workspace_tool.messages.storage.filenames import MARK_SUFFIX, MAX_PACKAGE_BYTES, parse_all
from workspace_tool.messages.storage.groups import decode_group, parse_group_name
from workspace_tool.messages.storage.journal.files import OWN, Claim, Journal
from workspace_tool.messages.storage.packages import decode_package
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.text import decode
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.paths import MAIL_AREAS, STATE_FOLDERS, RepoPaths

_UNREAD = STATE_FOLDERS["unread"]
Listing = dict[tuple[str, ...], set[str]]


class Entry(NamedTuple):
    """A file below a mail folder. `folder` is its area, its peer and, in the inbox, its state."""

    folder: tuple[str, ...]
    name: str

    @property
    def relative_path(self) -> str:
        """Its path from the mail folder."""
        return os.path.join(*self.folder, self.name)

    @property
    def identity(self) -> tuple[str, ...]:
        """What stays the same when it is marked or sent."""
        area, peer = self.folder[:2]
        if area == "inbox":
            return area, peer, self.name
        return "sent" if area == "outbox" else area, self.name

    @property
    def is_unread(self) -> bool:
        """Whether it is in the inbox, and has not been marked."""
        return self.folder[0] == "inbox" and self.folder[-1] == _UNREAD

    @property
    def is_third_party(self) -> bool:
        """Whether it is another tool's package, or the read state of one."""
        return self.folder[0] == "inbox" and not parse_all([self.name])

    @property
    def is_transient(self) -> bool:
        """Whether it is normal for it to be deleted, by a collector or by another tool."""
        return self.folder[0] == "mailboxes" or "_receipt_" in self.name or self.is_third_party

    def claims(self) -> Iterator[Claim]:
        """Yield the id that it gives a meaning to, if any."""
        area, peer = self.folder[:2]
        if area == "groups":
            if parts := parse_group_name(self.name):
                time, label, uid = parts
                yield Claim(time, OWN, label, uid)
        elif area != "mailboxes":
            for _, time, kind, label, thread, uid, _ in parse_all([self.name]):
                if kind != "receipt":
                    yield Claim(time, peer if area == "inbox" else OWN, label, uid or thread)


class Differences(NamedTuple):
    """What it takes to make the mail folders and the journal agree."""

    to_restore: list[Entry]
    to_save: list[Entry]
    to_drop: list[Entry]
    """The journal's copies that are out of date."""
    redelivered: list[Entry]
    """Unread copies of what had been marked before git removed it."""


def compare(journal: Journal, locations: list[RepoPaths], *, was_cleaned: bool) -> Differences:
    """Compare the journal with the mail folders. Those win, unless git has emptied them."""
    saved, present = _list(journal.folder), Listing()
    for paths in locations:
        for folder, names in _list(paths.mail).items():
            present[folder] = present[folder] | names if folder in present else names
    unsaved, missing = _only_in(present, saved), _only_in(saved, present)
    found = Differences([], unsaved, [], [])
    current = {entry.identity: entry for entry in _only_in(present, {})} if missing else {}
    for entry in missing:
        twin = current.get(entry.identity)
        if twin and was_cleaned and twin.is_unread:
            found.to_restore.append(entry)
            found.redelivered.append(twin)
        elif twin or (entry.is_transient and not was_cleaned):
            found.to_drop.append(entry)
        else:
            found.to_restore.append(entry)
    redelivered = set(found.redelivered)
    return found._replace(to_save=[entry for entry in unsaved if entry not in redelivered])


def entries_in(mail_folder: str) -> list[Entry]:
    """Return every mail file below a folder."""
    return _only_in(_list(mail_folder), {})


def read_valid(mail_folder: str, entry: Entry) -> tuple[bytes, int] | None:
    """Return a file's content and modification time, or None if it is damaged or has gone."""
    path = os.path.join(mail_folder, entry.relative_path)
    with suppress(OSError, ParseError, UnicodeDecodeError):
        data = read_file(path, MAX_PACKAGE_BYTES)
        if entry.folder[0] == "groups":
            decode_group(data)
        elif parse_all([entry.name]):
            decode_package(decode(data).encode(), entry.name)
        return data, os.stat(path).st_mtime_ns
    return None


def _only_in(first: Listing, second: Listing) -> list[Entry]:
    return [
        Entry(folder, name)
        for folder, names in first.items()
        for name in names.difference(second.get(folder, ()))
        if name.lower().endswith((".json", MARK_SUFFIX)) and name[0] not in ".~#"
    ]


def _list(mail_folder: str) -> Listing:
    """List every mail file. Raise `OSError` if a folder is unreadable, since it is not empty."""
    listing = Listing()
    for area in set(MAIL_AREAS).intersection(_names(mail_folder)):
        for peer in _names(mail_folder, area):
            inner = _names(mail_folder, area, peer)
            if area != "inbox":
                listing[area, peer] = set(inner)
                continue
            for state in set(STATE_FOLDERS.values()).intersection(inner):
                listing[area, peer, state] = set(_names(mail_folder, area, peer, state))
    return listing


def _names(*parts: str) -> list[str]:
    try:
        return os.listdir(os.path.join(*parts))
    except (FileNotFoundError, NotADirectoryError):
        return []
