"""Take over the mail of worktrees that could not write to the main checkout."""

import os
from contextlib import suppress

from workspace_tool.messages.storage.filenames import MAX_PACKAGE_BYTES
from workspace_tool.messages.storage.folders import BOXES, MailFile, MailFolders
from workspace_tool.messages.storage.groups import list_group_files
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.remote import mail_locations
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import read_file


def absorb_worktrees(store: MailStore) -> None:
    """Move the worktrees' packages and groups to the repo's own mail folders."""
    locations = mail_locations(store.repo)[1:]
    if not locations or store.write_paths is not store.repo.paths:
        return
    worktrees = MailFolders(store.repo.id, locations)
    files = [file for box in reversed(BOXES) for file in worktrees.box(box)]
    files += [file for file in worktrees.inbox.values() if not file.is_third_party]
    groups = list_group_files(worktrees)
    main = MailFolders(store.repo.id, [store.write_paths])
    known = {file.name for file in main.box("outbox") + main.box("sent")} if files else set()
    for file in files:
        with suppress(FileNotFoundError):
            _absorb(store, file, main.inbox.get(file.uid), known)
        with suppress(OSError):
            atomic.remove(file.path)
    for group in groups:
        data = read_file(group.path, MAX_PACKAGE_BYTES)
        store.writer.create(("groups", "pending"), os.path.basename(group.path), data)
        with suppress(OSError):
            atomic.remove(group.path)
    if files or groups:
        store.invalidate()


def _absorb(store: MailStore, file: MailFile, own: MailFile | None, known: set[str]) -> None:
    if not file.is_inbound:
        if file.kind != "receipt" and file.name not in known:
            store.copy(file, file.location)
    elif own is None:
        store.copy(file, file.location)
    elif own.location == "unread":
        store.move(own, file.location)
