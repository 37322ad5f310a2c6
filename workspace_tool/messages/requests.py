"""`messages import`: make a proposal into a request of this repo."""

from typing import Literal

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_body
from workspace_tool.messages.check import PAGE_SIZE, page_of
from workspace_tool.messages.reply import reply_on
from workspace_tool.messages.show import request_of
from workspace_tool.messages.storage.packages import Request, Resolution
from workspace_tool.messages.storage.records import CLOSED, is_closed, next_label, record_requests
from workspace_tool.messages.storage.requests_file import RecordSummary
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.third_party import subject_of
from workspace_tool.messages.storage.threads import IdIndex, Thread
from workspace_tool.messages.transport.delivery import failure_as_warning
from workspace_tool.messages.transport.receipts import mark
from workspace_tool.messages.transport.routing import check_sender
from workspace_tool.messages.transport.sync import sync_first
from wsctl_manifests.base.errors import NotFound, Refused
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents import json_edit


class Record(Struct, frozen=True):
    """`source` is `filed` (sent to another repo), `imported` or `local`."""

    id: str
    subject: str
    status: str
    source: Literal["filed", "imported", "local"]
    origin_repo: str | None
    target_repo: str | None
    source_request_id: str | None
    resolution: str | None


class RecordList(Report):
    """One page, newest first."""

    repo: str
    total: int
    more: bool
    requests: list[Record]


class Closed(Report):
    """`outcome` says what became of the resolution; `local` if none had to be sent."""

    id: str
    status: str
    outcome: Literal["delivered", "parked", "held", "local"]
    resolution: str | None


def list_records(
    context: Context, *, open: bool = False, limit: int = PAGE_SIZE, offset: int = 0
) -> RecordList:
    """The records in `requests.json`, another tool's included."""
    desk = MailStore(context)
    desk.requests_file.require_valid()
    heads = [
        (at, h)
        for at, h in enumerate(desk.requests_file.heads)
        if not (open and is_closed(h.status))
    ]
    page, more = page_of(heads[::-1], limit, offset)
    ids = IdIndex(desk.repo, desk.threads)
    records = [_record(desk, ids, position, head) for position, head in page]
    return RecordList(desk.repo.id, len(heads), more, records, findings=desk.findings)


def close_record(
    context: Context, id: str, *, resolve: Resolution | None = None, body: str | None = None
) -> Closed:
    """Close a record. An imported one that has no resolution yet sends one, `done` by default."""
    desk = MailStore(context)
    sync_first(desk)
    with desk.locked():
        desk.requests_file.require_valid()
        desk.require_main()
        position, thread = _find(desk, id)
        label = str(desk.requests_file.heads[position].id)
        result = Closed(label, CLOSED, "local", thread.resolution if thread else None)
        if thread and thread.side == "answerer" and not thread.resolution:
            resolve = resolve or "done"
        if thread and (body or (resolve and resolve != thread.resolution)):
            check_sender(context)
            text = validate_body(body or f"Closed as {resolve}.")
            result.outcome = reply_on(desk, thread, text, resolve=resolve).outcome
            result.resolution = resolve or result.resolution
        if thread and thread.peer and thread.is_open and not resolve:
            desk.warnings.append(_still_open(desk, label, thread))
        if not is_closed(desk.requests_file.heads[position].status):
            desk.requests_file.replace(
                position, json_edit.put(desk.requests_file.text(position), ("status",), CLOSED)
            )
            desk.save_requests_file()
    result.findings = desk.findings
    return result


def _find(desk: MailStore, id: str) -> tuple[int, Thread | None]:
    """Our own numbers come first here, and another tool's records have nothing but those."""
    origin, _, label = id.strip().rpartition(":")
    heads = desk.requests_file.heads if not origin or desk.repo.answers_to(origin) else []
    same = [
        at for at, head in enumerate(heads) if normalize_name(str(head.id)) == normalize_name(label)
    ]
    if same and not heads[same[0]].is_ours:
        return same[0], None
    typed = f"{desk.repo.id}:{label}" if same else id
    thread = (
        IdIndex(desk.repo, desk.threads).find(typed, prefer=lambda t: t.head is not None).thread
    )
    if thread.position is None:
        message = f"{id} is not among the records of {desk.repo.id}."
        word = "withdrawn" if thread.side == "asker" else "done"
        hint = f"Settle it with `wsctl messages reply {id} --resolve {word} --body TEXT`."
        raise NotFound("not-imported", message, hint)
    return thread.position, thread


def _record(desk: MailStore, ids: IdIndex, position: int, head: RecordSummary) -> Record:
    label = str(head.id)
    if head.is_ours:
        label = ids.printed(desk.repo.id, label, head.uid).partition(":")[2]
    is_filed = head.is_ours and head.target_repo
    return Record(
        id=label,
        subject=subject_of(desk.requests_file.fields(position)),
        status=str(head.status or "open"),
        source="imported" if head.source_request_id else "filed" if is_filed else "local",
        origin_repo=_text(head.origin_repo),
        target_repo=_text(head.target_repo),
        source_request_id=_text(head.source_request_id),
        resolution=_text(head.resolution),
    )


def _still_open(desk: MailStore, label: str, thread: Thread) -> Finding:
    message = f"{label} is closed here, but {thread.peer} has not been told and may still act on it"
    hint = f"To take it back: `wsctl requests close {label} --resolve withdrawn`."
    return Finding("request-not-withdrawn", "warning", desk.repo.id, message, hint)


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


class Imported(Report):
    """`request_id` is the request's number in this repo; `id` is what its asker calls it."""

    outcome: Literal["imported", "already-imported"]
    request_id: str
    id: str


def import_request(context: Context, id: str) -> Imported:
    """File an incoming request, with its origin and thread, once. It is marked actioned."""
    desk = MailStore(context)
    sync_first(desk)
    with desk.locked():
        desk.requests_file.require_valid()
        ids = IdIndex(desk.repo, desk.threads)
        thread = ids.find(id, prefer=lambda thread: thread.side == "answerer").thread
        request = request_of(desk, thread)
        printed = ids.printed(request.origin_repo, request.id, request.uid)
        if thread.side == "asker":
            message = f"{printed} is this repo's own request."
            raise Refused("not-importable", message, "`wsctl requests list` shows it.")
        if earlier := _imported_as(desk, thread, request):
            return Imported("already-imported", earlier, printed, findings=desk.findings)
        label = _file(desk, thread, request, printed)
        if thread.request and thread.state in ("unread", "read"):
            with failure_as_warning(desk, "sync-failed", "the request was not marked as actioned"):
                mark(desk, [thread.request], "actioned")
    return Imported("imported", label, printed, findings=desk.findings)


def _imported_as(desk: MailStore, thread: Thread, request: Request) -> str | None:
    """Numbers can repeat, so they count only where another tool has done both ends."""
    if thread.head:
        return str(thread.head.id)
    for head in (
        desk.requests_file.heads if thread.request and thread.request.is_third_party else ()
    ):
        is_same = head.source_request_id == request.id and not head.is_ours
        if is_same and normalize_name(str(head.origin_repo)) == normalize_name(request.origin_repo):
            return str(head.id)
    return None


def _file(desk: MailStore, thread: Thread, request: Request, printed: str) -> str:
    messages = desk.threads.messages(thread)
    if any(message.resolution == "withdrawn" for message in messages):
        hint = f"`wsctl messages show {printed}` says why."
        raise Refused("request-withdrawn", f"{printed} was withdrawn by its asker.", hint)
    desk.require_main()
    resolution = next((m.resolution for m in reversed(messages) if m.resolution), None)
    record = structs.replace(
        request,
        id=next_label(desk, "REQ"),
        source_request_id=request.id,
        target_repo=request.target_repo or desk.repo.id,
        status="closed" if resolution else "open",
        resolution=resolution,
        key=None,
        thread=messages,
    )
    record_requests(desk, [record])
    return record.id
