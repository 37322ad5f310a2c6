"""Find unread mail quickly, with no scan, no records and only the standard library.

Syncing and sending save a watch list: the folders in which other repos keep mail for this one.
"""

import json
import os

from workspace_tool.messages.storage.filenames import MARK_SUFFIX, parse_all, third_party_names
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.repo.paths import STATE_FOLDERS, RepoPaths

_MAX_WATCH_LIST_BYTES = 64 * 1024 * 1024
_SEPARATOR = "\0"  # No file name has it.
_MARKED = [folder for state, folder in STATE_FOLDERS.items() if state != "unread"]


def watch_list_file(location: RepoPaths) -> str:
    """Return the path of the watch list."""
    return os.path.join(location.local, "lookout.json")


def read_watch_list(location: RepoPaths, key: str) -> list[str]:
    """Return the `folders` to check, or the `repos` that this one has written to."""
    try:
        listed = json.loads(read_file(watch_list_file(location), _MAX_WATCH_LIST_BYTES))[key]
        return [path for path in listed if isinstance(path, str)]
    except (OSError, ValueError, RecursionError, LookupError, TypeError):
        return []


def find_unread(locations: list[RepoPaths]) -> dict[str, str]:
    """Return the path of each unread or uncollected package, by a unique name.

    That is its file name, followed by the sender for another tool's package. Those are never
    moved, so they are found even after they were read.
    """
    found = {}
    for location in locations:
        for folder in read_watch_list(location, "folders"):
            for name, _, kind, _, thread, _, _ in parse_all(_names(folder)):
                if kind not in ("receipt", "remark"):
                    found[name] = os.path.join(folder, name), kind, thread
    own = (
        _own_requests(locations)
        if any(kind == "answer" for _, kind, _ in found.values())
        else set()
    )
    paths = {
        name: path for name, (path, kind, uid) in found.items() if kind != "answer" or uid in own
    }
    tops = [
        os.path.join(location.inbox, peer)
        for location in locations
        for peer in _names(location.inbox)
    ]
    for top in tops:
        incoming = os.path.join(top, STATE_FOLDERS["unread"])
        names = _names(incoming)
        packages = parse_all(names)
        for name, *_ in packages:
            paths[name] = os.path.join(incoming, name)
        for name in third_party_names(names, packages):
            paths[name + _SEPARATOR + os.path.basename(top)] = os.path.join(incoming, name)
    return paths


def count_unread(locations: list[RepoPaths]) -> int:
    """Return the number of packages that `messages check` would list as unread."""
    inboxes = tuple(location.inbox for location in locations)
    found = find_unread(locations)
    own = [name for name in found if _SEPARATOR not in name]
    count = sum(found[n].startswith(inboxes) or not is_marked(locations, n) for n in own)
    if len(own) < len(found):
        # Whether another tool's package is unread depends on its text.
        from workspace_tool.messages.storage.folders import MailFolders

        files = MailFolders("", locations).inbox.values()
        count += sum(file.is_third_party and file.location == "unread" for file in files)
    return count


def reused_labels(locations: list[RepoPaths]) -> set[tuple[str, str]]:
    """Return each peer and label that several inbox items share, as after a fresh clone."""
    uids: dict[tuple[str, str], set[str]] = {}
    for inbox in (location.inbox for location in locations):
        for peer in _names(inbox):
            folders = (os.path.join(inbox, peer, state) for state in STATE_FOLDERS.values())
            names = [name for folder in folders for name in _names(folder)]
            for _, _, _, label, thread, uid, _ in parse_all(names):
                uids.setdefault((peer, label), set()).add(uid or thread)
    return {key for key, found in uids.items() if len(found) > 1}


def is_marked(locations: list[RepoPaths], name: str) -> bool:
    """Return whether a package that `find_unread` found has already been read."""
    name, _, sender = name.partition(_SEPARATOR)
    peers = (
        os.path.join(location.inbox, peer)
        for location in locations
        for peer in ([sender] if sender else _names(location.inbox))
    )
    folders = (os.path.join(peer, folder) for peer in peers for folder in _MARKED)
    if parse_all([name]):
        return any(os.path.exists(os.path.join(folder, name)) for folder in folders)
    marks = (mark for folder in folders for mark in _names(folder) if mark.endswith(MARK_SUFFIX))
    return any(mark.startswith(f"{name}.") for mark in marks)


def _own_requests(locations: list[RepoPaths]) -> set[str]:
    """Return the uids of this repo's requests. Another repo may share its id, but not these."""
    boxes = [box for location in locations for box in (location.sent, location.outbox)]
    names = [name for box in boxes for peer in _names(box) for name in _names(f"{box}/{peer}")]
    return {thread for _, _, kind, _, thread, _, _ in parse_all(names) if kind == "request"}


def _names(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if name[0] != "."]
    except OSError:
        return []
