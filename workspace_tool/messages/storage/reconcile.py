"""Restore from the journal what git has removed, and save in it what it lacks."""

import os
from contextlib import suppress

from workspace_tool.messages.storage.folders import MailFolders
from workspace_tool.messages.storage.journal import mirror
from workspace_tool.messages.storage.journal.files import Journal
from workspace_tool.messages.storage.journal.mirror import Entry
from workspace_tool.messages.storage.journal.records import (
    changed_stamp,
    record_claims,
    save_records,
)
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.writer import MailWriter, relative_folder
from wsctl_manifests.base import atomic


def reconcile(writer: MailWriter, folders: MailFolders, records: RequestsFile) -> bool:
    """Make the journal and the mail folders agree. Return whether anything was restored."""
    journal = writer.journal
    assert journal
    try:
        was_cleaned = journal.is_ahead_of(folders.locations)
        found = mirror.compare(journal, folders.locations, was_cleaned=was_cleaned)
    except OSError as error:
        journal.write_error = error
        return False
    for entry in found.to_restore:
        _restore(writer, journal, entry)
    if found.redelivered:
        _drop_redelivered(writer, found)
    # Ids are claimed before anything is saved, and in one batch, so that the oldest holder wins.
    stamp = None if records.error else changed_stamp(journal, records.path)
    claims = [claim for entry in found.to_save for claim in entry.claims()]
    journal.claim([*claims, *record_claims(records)] if stamp else claims)
    for folder in {entry.folder for entry in found.to_save if entry.folder[0] == "inbox"}:
        with suppress(OSError):
            writer.make_folder(folder)  # 1.0 delivers without an ignore file.
    for entry in found.to_save + _rewritten(journal, folders):
        _save(journal, folders, entry)
    if not journal.write_error:
        for entry in found.to_drop:
            journal.remove(entry.relative_path)
    if stamp:
        save_records(journal, records, stamp, set(folders.purged))
    if was_cleaned and not journal.layout.is_linked:
        with journal.best_effort():
            journal.layout.remember_main(journal.layout.top)
    return bool(found.to_restore)


def _restore(writer: MailWriter, journal: Journal, entry: Entry) -> None:
    found = mirror.read_valid(journal.folder, entry)
    if found is None:
        journal.move(entry.relative_path, os.path.join("damaged", entry.name))
        return
    data, modified = found
    path = os.path.join(writer.make_folder(entry.folder), entry.name)
    atomic.create_exclusive(path, data, private=True)
    os.utime(path, ns=(modified, modified))


def _drop_redelivered(writer: MailWriter, found: mirror.Differences) -> None:
    paths = {
        entry: os.path.join(writer.paths.mail, entry.relative_path) for entry in found.to_restore
    }
    restored = {entry.identity for entry, path in paths.items() if os.path.exists(path)}
    for entry in found.redelivered:
        if entry.identity in restored:
            atomic.remove(os.path.join(writer.paths.mail, entry.relative_path))


def _save(journal: Journal, folders: MailFolders, entry: Entry) -> None:
    if journal.write_error:
        return
    copies = (mirror.read_valid(paths.mail, entry) for paths in folders.locations)
    if found := next(filter(None, copies), None):
        journal.write(entry.relative_path, *found)


def _rewritten(journal: Journal, folders: MailFolders) -> list[Entry]:
    """Return the third-party packages that changed after they were saved."""
    changed = []
    for file in (file for file in folders.inbox_files if file.is_third_party):
        entry = Entry(relative_folder("unread", file.peer), file.name)
        saved = os.path.join(journal.folder, entry.relative_path)
        with suppress(OSError):
            if os.stat(saved).st_mtime_ns != os.stat(file.path).st_mtime_ns:
                changed.append(entry)
    return changed
