"""`messages purge`: remove this repo's copies of a closed thread for good."""

import os

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.filenames import is_label
from workspace_tool.messages.storage.folders import Purged
from workspace_tool.messages.storage.groups import Group, list_group_files
from workspace_tool.messages.storage.ids import IdIndex, find_group, parse_id
from workspace_tool.messages.storage.record_fields import is_closed
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.remote import RemoteRepos, group_files
from workspace_tool.messages.transport.sync import drop_purged, ready_to_write
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.hints import Hint, wsctl


class PurgeResult(Report):
    """The number of requests and replies that were removed."""

    id: str
    removed: int
    dry_run: bool


def purge(context: Context, id: str, *, dry_run: bool = False) -> PurgeResult:
    """Remove a thread, or all those of a group, from the mail, the journal and this checkout."""
    store = MailStore(context, "add")
    with ready_to_write(store, dry_run=dry_run):
        ids = IdIndex(store.repo, store.threads)
        if group := find_group(store.repo, store.folders, id):
            if not parse_id(id).origin:
                ids.require_unknown(id, group.id)
            threads, printed = store.threads.of_group(group), group.id
        else:
            threads = [ids.find(id).thread]
            printed = ids.of_thread(threads[0])
            _check_not_in_group(store, threads[0], printed)
        _check_finished(store, ids, threads)
        purged = [each for thread in threads for each in _tombstones(store, thread)]
        if not dry_run:
            _remove(store, group, purged)
    return PurgeResult(
        printed, len({each.uid for each in purged}), dry_run, findings=store.findings
    )


def _check_not_in_group(store: MailStore, thread: Thread, id: str) -> None:
    request = store.threads.request(thread) if thread.side == "asker" else None
    if request and request.group and find_group(store.repo, store.folders, request.group):
        message = f"{id} is part of {request.group}, whose tally needs it."
        hint = Hint("Purge them together: ", wsctl("messages purge", request.group), ".")
        raise Refused("purge-refused", message, hint)


def _check_finished(store: MailStore, ids: IdIndex, threads: list[Thread]) -> None:
    outgoing = store.folders.box("outbox") + store.folders.box("mailboxes")
    by_thread, remotes = group_files(outgoing, lambda file: file.thread), RemoteRepos(store)
    for thread in threads:
        if thread.request and thread.request.is_third_party:
            problem, hint = "is another tool's mail file", f"Delete {thread.request.path} yourself."
        elif thread.is_open and not _is_closed_local(thread):
            problem, hint = "is still open", "Resolve, withdraw or archive it first."
        elif (
            not thread.withdrawn_before_delivery
            and remotes.by_name(thread.peer)
            and any(
                f.kind != "receipt" or not thread.resolution for f in by_thread.get(thread.uid, ())
            )
        ):
            problem = f"has mail that {thread.peer} has not received"
            sync = wsctl("messages sync", folder=remotes.by_name(thread.peer)[0].path)
            hint = Hint("Run ", sync, " first.")
        else:
            continue
        raise Refused("purge-refused", f"{ids.of_thread(thread)} {problem}.", hint)


def _is_closed_local(thread: Thread) -> bool:
    return not thread.peer and bool(thread.record and is_closed(thread.record.summary.status))


def _tombstones(store: MailStore, thread: Thread) -> list[Purged]:
    """Return the replies first, so that a purge that was killed can be found and repeated."""
    messages = store.threads.messages(thread)
    purged = [
        Purged("sent" if m.side == thread.side else "received", m.id, m.uid) for m in messages
    ]
    if thread.side == "answerer":
        purged.append(Purged("received", "REQ-0", thread.uid))
    own = thread.request.display_id if thread.request and thread.side == "asker" else None
    label = str(thread.record.summary.id) if thread.record else own
    if label or thread.side == "asker":
        purged.append(Purged("sent", label if label and is_label(label) else "REQ-0", thread.uid))
    return purged


def _remove(store: MailStore, group: Group | None, purged: list[Purged]) -> None:
    uids = {each.uid for each in purged}
    files = [f for f in list_group_files(store.folders) if group and f.uid == group.request.uid]
    for file in files[:1]:
        purged = [*purged, Purged("sent", file.label, file.uid)]
    _remove_records(store.requests_file, uids)
    if store.journal:
        with store.journal.best_effort():
            _remove_records(store.journal.local_records(), uids)
    for each in purged:
        folder, name = os.path.split(each.relative_path)
        store.writer.create(tuple(folder.split(os.sep)), name, b"")
    for file in files:
        store.writer.remove(file.path)
    store.invalidate()
    drop_purged(store)


def _remove_records(records: RequestsFile, uids: set[str]) -> None:
    for uid in uids.intersection(records.positions):
        records.remove(records.positions[uid])
    records.save()
