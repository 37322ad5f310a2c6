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
    uncollected = [name for name in own if not found[name].startswith(inboxes)]
    count = len(own) - len(uncollected) + len(not_marked(locations, uncollected))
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


def not_marked(locations: list[RepoPaths], names: list[str]) -> list[str]:
    """Return those of the names from `find_unread` whose packages have not been read."""
    if not names:
        return []
    marked = set()
    for inbox in (location.inbox for location in locations):
        for peer in _names(inbox):
            for state in _MARKED:
                for name in _names(os.path.join(inbox, peer, state)):
                    # The state of another tool's package is in a file called PACKAGE.VERSION.mark.
                    is_mark = name.endswith(MARK_SUFFIX)
                    marked.add(name.rsplit(".", 2)[0] + _SEPARATOR + peer if is_mark else name)
    return [name for name in names if name not in marked]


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
