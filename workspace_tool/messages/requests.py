"""`requests list` and `requests close`: this checkout's records."""

from typing import Literal

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.secrets import check_for_secrets
from workspace_tool.core.validation import validate_body
from workspace_tool.messages.check import PAGE_SIZE, page_of
from workspace_tool.messages.reply import reply_on
from workspace_tool.messages.storage.ids import IdIndex, normalize_label, parse_id
from workspace_tool.messages.storage.journal.records import record_claims
from workspace_tool.messages.storage.packages import Verdict
from workspace_tool.messages.storage.record_fields import CLOSED, is_closed
from workspace_tool.messages.storage.records import save_record
from workspace_tool.messages.storage.requests_file import Record as StoredRecord
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.third_party import find_third_party_record, subject_of
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.delivery import Outcome
from workspace_tool.messages.transport.routing import check_sender
from workspace_tool.messages.transport.sync import ready_to_write
from wsctl_manifests.base.errors import NotFound, Refused
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.documents import json_edit


class Record(Struct, frozen=True):
    """`source` is `filed` (sent to another repo), `imported` or `local`.

    `journal_only` marks a local record that is not in this checkout's file.
    """

    id: str
    subject: str
    status: str
    source: Literal["filed", "imported", "local"]
    origin_repo: str | None
    target_repo: str | None
    source_request_id: str | None
    resolution: str | None
    journal_only: bool = False


class RecordList(Report):
    """One page, newest first."""

    repo: str
    total: int
    more: bool
    requests: list[Record]


class Closed(Report):
    """`outcome` is that of the resolution, or `local` if none had to be sent."""

    id: str
    status: str
    outcome: Outcome
    resolution: str | None
    dry_run: bool = False


def list_records(
    context: Context, *, open: bool = False, limit: int = PAGE_SIZE, offset: int = 0
) -> RecordList:
    """List the records in `requests.json`, and the local ones that only the journal has."""
    store = MailStore(context)
    store.include_journal(store.locations)
    file = store.requests_file
    file.require_valid()
    if store.journal and store.journal.exists():
        store.journal.claim(record_claims(file))  # The ids that are printed keep their meaning.
    records = [StoredRecord(file, at, summary) for at, summary in enumerate(file.summaries)]
    records += [
        t.record for t in store.threads.by_uid.values() if t.record and t.record.file is not file
    ]
    records = [record for record in records if not (open and is_closed(record.summary.status))]
    page, more = page_of(records[::-1], limit, offset)
    ids = IdIndex(store.repo, store.threads)
    rows = [_describe(store, ids, record) for record in page]
    return RecordList(store.repo.id, len(records), more, rows, findings=store.findings)


def close_record(
    context: Context,
    id: str,
    *,
    resolve: Verdict | None = None,
    body: str | None = None,
    dry_run: bool = False,
    allow_secret: bool = False,
) -> Closed:
    """Close a record. An imported one with no resolution yet sends one, `done` by default."""
    store = MailStore(context, "add")
    store.warnings += check_for_secrets(body, "the reply", allow=allow_secret, repo=store.repo.id)
    with ready_to_write(store, dry_run=dry_run):
        if record := find_third_party_record(store.repo, store.requests_file, id):
            result = Closed(str(record.summary.id), CLOSED, "local", None)
            if resolve or body:
                message = f"{id} is another tool's record, and cannot take a resolution or a body."
                hint = Hint(
                    "Close it without them. To answer its sender, use ",
                    wsctl("messages reply", complete=False),
                    ".",
                )
                raise Refused("third-party-record", message, hint)
        else:
            thread = _find(store, id)
            result = _resolve(store, thread, resolve, body, dry_run=dry_run)
            record = store.threads.by_uid[thread.uid].record
        if record and not dry_run:
            _close(store, record)
    result.dry_run, result.findings = dry_run, store.findings
    return result


def _resolve(
    store: MailStore, thread: Thread, resolve: Verdict | None, body: str | None, *, dry_run: bool
) -> Closed:
    assert thread.record
    label = _label(store, IdIndex(store.repo, store.threads), thread.record)
    result = Closed(label, CLOSED, "local", store.threads.verdict(thread))
    if thread.side == "answerer" and not thread.resolution:
        resolve = resolve or "done"
    if body or (resolve and resolve != store.threads.verdict(thread)):
        check_sender(store.context)
        text = validate_body(body or f"Closed as {resolve}.")
        replied = reply_on(store, thread, text, resolve=resolve, dry_run=dry_run)
        result.outcome = replied.outcome
        if replied.resolution:
            result.resolution = replied.resolution
    if thread.peer and thread.is_open and not resolve:
        message = f"{label} is closed here, but {thread.peer} does not know and may still act on it"
        hint = Hint(
            "To withdraw it: ", wsctl("requests close", label, "--resolve", "withdrawn"), "."
        )
        store.warnings.append(
            Finding("request-not-withdrawn", "warning", store.repo.id, message, hint)
        )
    return result


def _close(store: MailStore, record: StoredRecord) -> None:
    file, position = record.file, record.position
    if is_closed(record.summary.status):
        return
    if record.summary.is_from_wsctl and record.summary.is_local:
        fields = file.fields(position) | {"status": CLOSED}
        save_record(store, fields, position if file is store.requests_file else None)
    else:
        file.replace(position, json_edit.put(file.text(position), ("status",), CLOSED))
        store.save_requests_file()


def _find(store: MailStore, id: str) -> Thread:
    """Find a recorded thread. A short id means this repo's own number, if it has that one."""
    origin, label, _ = parse_id(id)
    recorded = (t.record for t in store.threads.by_uid.values() if t.record)
    is_own = any(normalize_label(str(r.summary.id)) == normalize_label(label) for r in recorded)
    typed = f"{store.repo.id}:{id.strip()}" if is_own and not origin else id
    thread = IdIndex(store.repo, store.threads).find(typed, prefer=lambda t: bool(t.record)).thread
    if thread.record is None:
        message = f"{id} is not among the records of {store.repo.id} on this branch."
        word = "withdrawn" if thread.side == "asker" else "done"
        hint = Hint(
            "Resolve it with ",
            wsctl("messages reply", id, "--resolve", word, "--body", "TEXT", complete=False),
            ".",
        )
        raise NotFound("not-imported", message, hint)
    return thread


def _describe(store: MailStore, ids: IdIndex, record: StoredRecord) -> Record:
    summary, resolution = record.summary, _text(record.summary.resolution)
    if summary.is_from_wsctl and (thread := store.threads.by_uid.get(summary.uid)):
        resolution = store.threads.verdict(thread)
    elif not summary.is_from_wsctl:
        answered = ids.own_thread(str(summary.id))
        if answered and answered.resolution and not answered.record:
            resolution = store.threads.verdict(answered)
    is_filed = summary.is_from_wsctl and summary.target_repo
    return Record(
        id=_label(store, ids, record),
        subject=subject_of(record.file.fields(record.position)),
        status=str(summary.status or "open"),
        source="imported" if summary.source_request_id else "filed" if is_filed else "local",
        origin_repo=_text(summary.origin_repo),
        target_repo=_text(summary.target_repo),
        source_request_id=_text(summary.source_request_id),
        resolution=resolution,
        journal_only=record.file is not store.requests_file,
    )


def _label(store: MailStore, ids: IdIndex, record: StoredRecord) -> str:
    summary = record.summary
    if not summary.is_from_wsctl:
        return str(summary.id)
    return ids.printed(store.repo.id, str(summary.id), summary.uid).partition(":")[2]


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
