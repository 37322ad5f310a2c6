"""Take over the mail that stayed behind when a monorepo's package moved.

Git moves only tracked files. After a pull or a switch, the mail is still in the old folder, and
the journal is still kept under the old path.
"""

import shutil
from pathlib import Path

from workspace_tool.messages.storage.folders import MailFolders
from workspace_tool.messages.storage.journal import mirror
from workspace_tool.messages.storage.journal.files import Journal, empty_journal
from workspace_tool.messages.storage.journal.records import save_local_records
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.store import MailStore
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.paths import MAIL_AREAS, RepoPaths, is_repo, is_within


def absorb_moved_mail(store: MailStore) -> None:
    """Move this repo's mail here from its earlier folders and their journals."""
    journal = store.journal
    assert journal
    top = journal.layout.top
    leftovers = [folder for folder in store.context.scan.leftovers if is_within(folder, top)]
    names = (store.repo.key, *map(normalize_name, store.repo.manifest.aliases))
    markers = [marker for name in names if (marker := Path(journal.left_marker(name))).exists()]
    # Every move shows in one of these three ways, so the usual sync reads no other journal.
    if not leftovers and not markers and journal.was_synced:
        return
    others = list(journal.others_in_monorepo())
    owners = {path: owner for _, owner, path in others}
    for folder in leftovers:
        if store.repo.answers_to(owners.get(folder) or _addressee(folder)):
            _absorb_folder(store, Path(RepoPaths(folder).mail))
    for folder, owner, path in others:
        if not owner or not store.repo.answers_to(owner):
            continue
        occupant = store.context.scan.at(path) if is_repo(path) else None
        if not occupant or occupant.path == store.repo.path or not occupant.answers_to(owner):
            _absorb_journal(store, journal, Path(folder), is_path_taken=occupant is not None)
    for marker in markers if not journal.write_error else ():
        marker.unlink(missing_ok=True)
    store.invalidate()


def _addressee(folder: str) -> str:
    """Return the id that the requests in a leftover folder were sent to, or ""."""
    folders = MailFolders("", [RepoPaths(folder)])
    requests = (file for file in folders.inbox_files if file.kind == "request")
    targets = (package.request.target_repo for package in filter(None, map(folders.read, requests)))
    return next(filter(None, targets), "")


def _absorb_folder(store: MailStore, mail: Path) -> None:
    _move_entries(store, mail)
    shutil.rmtree(mail / "local", ignore_errors=True)
    for area in MAIL_AREAS:
        _remove_if_empty(mail / area)
    for folder in (mail / "state", mail, mail.parent):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _absorb_journal(store: MailStore, journal: Journal, old: Path, *, is_path_taken: bool) -> None:
    journal.adopt_ids(str(old))
    records = RequestsFile(str(old / "records.json"))
    save_local_records(journal, [records.fields(at) for at in records.positions.values()])
    if journal.write_error:
        return
    _move_entries(store, old)
    has_damaged_files = records.error or (old / "damaged").exists() or mirror.entries_in(str(old))
    if has_damaged_files or journal.write_error:
        return
    if is_path_taken:
        empty_journal(old)
    else:
        shutil.rmtree(old)


def _move_entries(store: MailStore, source: Path) -> None:
    """Move each valid file. One that is here already stays as it is, unless it was read there."""
    present = {entry.identity: entry for entry in mirror.entries_in(store.write_paths.mail)}
    for entry in mirror.entries_in(str(source)):
        found = mirror.read_valid(str(source), entry)
        if found is None:
            continue
        twin = present.get(entry.identity)
        if twin is None or twin.is_unread:
            store.writer.create(entry.folder, entry.name, found[0])
            present[entry.identity] = entry
        (source / entry.relative_path).unlink()


def _remove_if_empty(area: Path) -> None:
    """Remove a mail folder that holds nothing but folders and their ignore files."""
    if all(path.is_dir() or path.name == ".gitignore" for path in area.rglob("*")):
        shutil.rmtree(area, ignore_errors=True)
