"""Issue REQ and MSG numbers. A clone never issues one twice, on any branch or worktree."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from workspace_tool.messages.storage.folders import MailFolders
from workspace_tool.messages.storage.groups import list_group_files
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.store import MailStore
from wsctl_manifests.base.atomic import replace_file
from wsctl_manifests.repo.paths import RepoPaths
from wsctl_manifests.repo.worktrees import other_checkouts

if TYPE_CHECKING:
    from wsctl_manifests.documents.editor import Editor


def next_labels(store: MailStore, prefix: str, count: int = 1) -> list[str]:
    """Return the next free labels, such as `REQ-007`, without reserving them."""
    registry = _registry(store)
    reserved = _number(registry.get(("next", prefix))) if registry else 0
    first = max(max(_used(store, prefix)) + 1, reserved)
    return [f"{prefix}-{number:03}" for number in range(first, first + count)]


def issue_labels(store: MailStore, prefix: str, count: int = 1) -> list[str]:
    """Reserve the next free labels, and return them. The caller holds the lock."""
    labels = next_labels(store, prefix, count)
    if labels:
        if store.journal:
            store.journal.reserve(prefix, _number(labels[-1]))
        if store.record_access != "read":
            _advance_registry(store, prefix, _number(labels[-1]) + 1)
    return labels


def _used(store: MailStore, prefix: str) -> Iterator[int]:
    yield store.requests_file.highest(prefix)
    yield _highest_in(store.folders, prefix)
    if store.journal:
        yield store.journal.highest(prefix)
        # A sandboxed worktree cannot write the journal.
        for folder in {store.repo.path, *other_checkouts(store.repo.path)}:
            if folder != store.checkout_paths.repo:
                yield RequestsFile(RepoPaths(folder).requests).highest(prefix)
            if all(paths.mail != RepoPaths(folder).mail for paths in store.locations):
                yield _highest_in(MailFolders(store.repo.id, [RepoPaths(folder)]), prefix)


def _highest_in(folders: MailFolders, prefix: str) -> int:
    files = folders.box("outbox") + folders.box("sent")
    labels = [file.display_id for file in files if file.kind != "receipt"]
    labels += [file.label for file in list_group_files(folders)]
    labels += [each.label for each in folders.purged.values() if each.direction == "sent"]
    parts = (label.partition("-") for label in labels)
    return max((int(n) for kind, _, n in parts if kind == prefix and n.isdecimal()), default=0)


def _registry(store: MailStore) -> "Editor | None":
    """Return another tool's table of the next free numbers, if there is one."""
    if not os.path.exists(path := store.checkout_paths.id_registry):
        return None
    # Loaded late, because a send seldom needs it.
    from wsctl_manifests.documents.editor import Editor

    editor = Editor(path)
    return editor if isinstance(editor.get(("next",)), dict) else None


def _advance_registry(store: MailStore, prefix: str, number: int) -> None:
    if registry := _registry(store):
        old = registry.get(("next", prefix))
        text = re.sub("[0-9]+$", lambda digits: str(number).zfill(len(digits[0])), str(old))
        registry.set(("next", prefix), text if isinstance(old, str) else number)
        replace_file(registry.path, registry.after)


def _number(label: object) -> int:
    digits = re.search("[0-9]{1,15}$", str(label))
    return int(digits[0]) if digits else 0
