"""A quick look for new mail, with no scan, no records and only the standard library.

Syncing and sending leave a list of the folders in which other repos keep mail for us.
"""

import json
import os

from workspace_tool.messages.storage.filenames import MARK_SUFFIX, parse_all, third_party_names
from wsctl_manifests.paths import STATE_FOLDERS, RepoPaths

_MARKED = [folder for state, folder in STATE_FOLDERS.items() if state != "unread"]


def watch_list_file(home: RepoPaths) -> str:
    """Where the list is kept."""
    return os.path.join(home.local, "lookout.json")


def read_watch_list(home: RepoPaths, key: str) -> list[str]:
    """The `folders` to look in, or the `repos` that we have written to."""
    try:
        with open(watch_list_file(home), "rb") as file:
            return [path for path in json.load(file)[key] if isinstance(path, str)]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def find_unread(homes: list[RepoPaths]) -> dict[str, str]:
    """The path of each unread or uncollected package, by file name."""
    found = {}
    for home in homes:
        for folder in read_watch_list(home, "folders"):
            for name, _, kind, _, thread, _, _ in parse_all(_names(folder)):
                if kind not in ("receipt", "remark"):
                    found[name] = os.path.join(folder, name), kind, thread
    ours = _asked(homes) if any(kind == "answer" for _, kind, _ in found.values()) else set()
    paths = {
        name: path for name, (path, kind, uid) in found.items() if kind != "answer" or uid in ours
    }
    tops = [os.path.join(home.inbox, party) for home in homes for party in _names(home.inbox)]
    for top in tops:
        incoming = os.path.join(top, STATE_FOLDERS["unread"])
        names = _names(incoming)
        packages = parse_all(names)
        for name in [parsed[0] for parsed in packages] + third_party_names(names, packages):
            paths[name] = os.path.join(incoming, name)
    return paths


def is_marked(homes: list[RepoPaths], name: str) -> bool:
    """Whether a package that `glance` found has been read already."""
    parties = (os.path.join(home.inbox, party) for home in homes for party in _names(home.inbox))
    folders = (os.path.join(party, folder) for party in parties for folder in _MARKED)
    if parse_all([name]):
        return any(os.path.exists(os.path.join(folder, name)) for folder in folders)
    marks = (mark for folder in folders for mark in _names(folder) if mark.endswith(MARK_SUFFIX))
    return any(mark.startswith(f"{name}.") for mark in marks)


def _asked(homes: list[RepoPaths]) -> set[str]:
    """The threads of our own requests. Another repo may share our name, but not these."""
    boxes = [box for home in homes for box in (home.sent, home.outbox)]
    names = [name for box in boxes for party in _names(box) for name in _names(f"{box}/{party}")]
    return {thread for _, _, kind, _, thread, _, _ in parse_all(names) if kind == "request"}


def _names(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if name[0] != "."]
    except OSError:
        return []
