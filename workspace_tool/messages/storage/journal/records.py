"""Save in the journal what only `requests.json` knows: its ids, numbers and local records."""

import os
from collections.abc import Iterator

from workspace_tool.messages.storage.filenames import is_label
from workspace_tool.messages.storage.journal.files import OWN, Claim, Journal
from workspace_tool.messages.storage.merge import MergeConflictError, merge_record
from workspace_tool.messages.storage.packages import compact_time, folder_for
from workspace_tool.messages.storage.record_fields import Fields
from workspace_tool.messages.storage.requests_file import RequestsFile

_STAMP_FILE = "records.stamp"


def changed_stamp(journal: Journal, path: str) -> bytes | None:
    """Return a stamp for a file of records, unless the journal has seen it in this state."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}".encode()
    return None if stamp == journal.read(_STAMP_FILE) else stamp


def record_claims(records: RequestsFile) -> Iterator[Claim]:
    """Yield the ids that wsctl's records give a meaning to."""
    for uid, position in records.positions.items():
        summary = records.summaries[position]
        time = compact_time(str(summary.created_at))
        if is_label(label := str(summary.id)):
            yield Claim(time, OWN, label, uid)
        if is_label(label := str(summary.source_request_id)):
            yield Claim(time, folder_for(str(summary.origin_repo)), label, uid)


def save_records(journal: Journal, records: RequestsFile, stamp: bytes, purged: set[str]) -> None:
    """Save the numbers and the local records of a file, and then its stamp."""
    for prefix in ("REQ", "MSG"):
        journal.reserve(prefix, records.highest(prefix))
    positions = (at for uid, at in records.positions.items() if uid not in purged)
    local = [records.fields(at) for at in positions if records.summaries[at].is_local]
    save_local_records(journal, local)
    if not journal.write_error:
        journal.write(_STAMP_FILE, stamp)


def save_local_records(journal: Journal, records: list[Fields]) -> None:
    """Add local records to the journal. An older version from another branch removes nothing."""
    if not records:
        return
    saved = journal.local_records()
    if saved.error:
        journal.move("records.json", os.path.join("damaged", "records.json"))
        saved = journal.local_records()
    for fields in records:
        position = saved.positions.get(fields["uid"])
        if position is None:
            saved.append(fields)
        elif (old := saved.fields(position)) != fields:
            try:
                saved.replace(position, merge_record(None, fields, old))
            except MergeConflictError:
                saved.replace(position, fields)
    if not saved.error:
        journal.save_local_records(saved)
