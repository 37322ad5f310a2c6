"""The unread mail that can wake a session."""

import os
from contextlib import suppress

from workspace_tool.messages.storage.filenames import MAX_PACKAGE_BYTES, parse_all
from workspace_tool.messages.storage.packages import (
    Message,
    Request,
    decode_package,
)
from workspace_tool.messages.storage.prompt_ids import safe_id
from workspace_tool.messages.storage.third_party import read_third_party
from workspace_tool.messages.storage.unread import (
    find_unread,
    not_marked,
    read_watch_list,
    reused_labels,
    watch_list_file,
)
from workspace_tool.waking.ledger import Item, repo_pair
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.paths import STATE_FOLDERS, RepoPaths


class MailSource:
    """A repo's inbox, and the folders in which other repos keep mail for it."""

    def __init__(self, locations: list[RepoPaths]) -> None:
        self._locations = locations
        self._remote: list[str] = []
        self.refresh()

    def refresh(self) -> None:
        """Reread the list of other repos' folders."""
        self._remote = [f for own in self._locations for f in read_watch_list(own, "folders")]

    def roots(self) -> set[str]:
        """Return the folders to watch. They are above the inbox, which may be created anew."""
        remote = {os.path.dirname(os.path.dirname(folder)) for folder in self._remote}
        return set(filter(os.path.isdir, remote | {own.mail for own in self._locations}))

    def indicators(self) -> list[str]:
        """Return the paths whose modification time changes when mail arrives or is read."""
        paths = [*self._remote, *map(watch_list_file, self._locations)]
        for own in self._locations:
            senders = _children(own.inbox)
            paths += [os.path.join(sender, STATE_FOLDERS["unread"]) for sender in senders]
        return paths

    def unread(self) -> dict[str, str]:
        """Return the path of each unread package, by a unique name."""
        return find_unread(self._locations)

    def items(self, files: dict[str, str]) -> list[Item]:
        """Describe packages, oldest first. Invalid ones are left for `messages check` to report."""
        names = not_marked(self._locations, sorted(files))
        reused = reused_labels(self._locations) if names else set()
        items = []
        for name in names:
            with suppress(OSError, ParseError):
                items += _describe(name, files[name], reused)
        return items


def _describe(key: str, path: str, reused: set[tuple[str, str]]) -> list[Item]:
    name = os.path.basename(path)
    if parse_all([name]):
        package = decode_package(read_file(path, MAX_PACKAGE_BYTES), name)
    else:
        package = read_third_party(path, os.path.basename(os.path.dirname(os.path.dirname(path))))
    if package.receipt or package.request.quiet:
        return []
    request, message, pair = package.request, package.message, repo_pair(package.sender)
    entries: list[Message | Request] = [message, request] if message else [request]
    ids = [
        safe_id(
            m.origin_repo, "" if (normalize_name(m.origin_repo), m.id) in reused else m.id, m.uid
        )
        for m in entries
    ]
    if message is None:
        return [Item(key, f"request {ids[0]}", "messages_show", pair)]
    return [Item(key, f"reply {ids[0]} to {ids[1]}", "messages_show", pair, request.uid)]


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _children(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in _names(folder)]
