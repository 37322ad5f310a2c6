"""Find unread mail quickly, with no scan, no records and only the standard library.

Syncing and sending save a watch list: the folders in which other repos keep mail for this one.
"""

import json
import os

from workspace_tool.messages.storage.filenames import MARK_SUFFIX, parse_all, third_party_names
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.paths import STATE_FOLDERS, RepoPaths

_MAX_WATCH_LIST_BYTES = 64 * 1024 * 1024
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
    """Return the path of each unread or uncollected package, by file name."""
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
        for name in [parsed[0] for parsed in packages] + third_party_names(names, packages):
            paths[name] = os.path.join(incoming, name)
    return paths


def is_marked(locations: list[RepoPaths], name: str) -> bool:
    """Return whether a package that `find_unread` found has already been read."""
    peers = (
        os.path.join(location.inbox, peer)
        for location in locations
        for peer in _names(location.inbox)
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
