"""Find and repair replies that a bad merge put under the wrong request in `requests.json`."""

from collections.abc import Callable, Mapping

import msgspec

from workspace_tool.messages.storage.packages import Message
from workspace_tool.messages.storage.record_fields import (
    entries_of,
    field_of,
    with_messages,
    without_messages,
)
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.threads import Threads

Misfiled = Mapping[str, Mapping[str, str]]
"""For each record's uid, the uid of each reply that is wrongly in it, and of its true thread."""


def find_misfiled(threads: Threads, true_thread: Callable[[Message], str | None]) -> Misfiled:
    """Compare each recorded reply with its package."""
    found = {}
    for thread in threads.by_uid.values():
        wrong = {uid: threads.reply_files[uid].thread for uid in threads.misfiled_uids(thread)}
        for message in threads.record_only_messages(thread) if thread.peer else []:
            if (owner := true_thread(message)) and owner != thread.uid:
                wrong[message.uid] = owner
        if wrong:
            found[thread.uid] = wrong
    return found


def refile(records: RequestsFile, misfiled: Misfiled) -> None:
    """Move each reply to its own record, if that is in the file. Its package keeps it anyway."""
    moved: list[tuple[str, object]] = []
    for thread, wrong in misfiled.items():
        fields = records.fields(position := records.positions[thread])
        entries = {field_of(entry, "uid"): entry for entry in entries_of(fields)}
        moved += [(owner, entries[uid]) for uid, owner in wrong.items() if uid in entries]
        records.replace(position, without_messages(fields, wrong))
    for owner, entry in moved:
        target = records.positions.get(owner)
        if target is not None and field_of(entry, "uid") not in records.uids_in(target):
            message = msgspec.convert(entry, Message)
            records.replace(target, with_messages(records.fields(target), [message]))
