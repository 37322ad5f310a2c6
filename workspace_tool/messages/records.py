"""`wsctl requests`: the repo's own records, whether filed, imported or local."""

from typing import Literal

from msgspec import Struct

from workspace_tool.messages.desk import Desk
from workspace_tool.messages.foreign import subject_of
from workspace_tool.messages.gate import check_sender
from workspace_tool.messages.ids import Ids
from workspace_tool.messages.ledger import Head
from workspace_tool.messages.listing import PAGE_SIZE, page_of
from workspace_tool.messages.packages import Resolution
from workspace_tool.messages.recording import CLOSED, is_closed
from workspace_tool.messages.reply import reply_on
from workspace_tool.messages.sync import sync_first
from workspace_tool.messages.threads import Thread
from workspace_tool.tree.bodies import checked_body
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import fold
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
    desk = Desk(context)
    desk.ledger.require_sound()
    heads = [
        (at, h) for at, h in enumerate(desk.ledger.heads) if not (open and is_closed(h.status))
    ]
    page, more = page_of(heads[::-1], limit, offset)
    ids = Ids(desk.repo, desk.threads)
    records = [_record(desk, ids, position, head) for position, head in page]
    return RecordList(desk.repo.id, len(heads), more, records, findings=desk.findings)


def close_record(
    context: Context, id: str, *, resolve: Resolution | None = None, body: str | None = None
) -> Closed:
    """Close a record. An imported one that has no resolution yet sends one, `done` by default."""
    desk = Desk(context)
    sync_first(desk)
    with desk.writing():
        desk.ledger.require_sound()
        desk.require_main()
        position, thread = _find(desk, id)
        label = str(desk.ledger.heads[position].id)
        result = Closed(label, CLOSED, "local", thread.resolution if thread else None)
        if thread and thread.side == "answerer" and not thread.resolution:
            resolve = resolve or "done"
        if thread and (body or (resolve and resolve != thread.resolution)):
            check_sender(context)
            text = checked_body(body or f"Closed as {resolve}.")
            result.outcome = reply_on(desk, thread, text, resolve=resolve).outcome
            result.resolution = resolve or result.resolution
        if thread and thread.party and thread.is_open and not resolve:
            desk.notes.append(_still_open(desk, label, thread))
        if not is_closed(desk.ledger.heads[position].status):
            desk.ledger.replace(
                position, json_edit.put(desk.ledger.text(position), ("status",), CLOSED)
            )
            desk.save_ledger()
    result.findings = desk.findings
    return result


def _find(desk: Desk, id: str) -> tuple[int, Thread | None]:
    """Our own numbers come first here, and another tool's records have nothing but those."""
    origin, _, label = id.strip().rpartition(":")
    heads = desk.ledger.heads if not origin or desk.repo.answers_to(origin) else []
    same = [at for at, head in enumerate(heads) if fold(str(head.id)) == fold(label)]
    if same and not heads[same[0]].is_ours:
        return same[0], None
    typed = f"{desk.repo.id}:{label}" if same else id
    thread = Ids(desk.repo, desk.threads).find(typed, prefer=lambda t: t.head is not None).thread
    if thread.position is None:
        message = f"{id} is not among the records of {desk.repo.id}."
        word = "withdrawn" if thread.side == "asker" else "done"
        hint = f"Settle it with `wsctl messages reply {id} --resolve {word} --body TEXT`."
        raise NotFound("not-imported", message, hint)
    return thread.position, thread


def _record(desk: Desk, ids: Ids, position: int, head: Head) -> Record:
    label = str(head.id)
    if head.is_ours:
        label = ids.printed(desk.repo.id, label, head.uid).partition(":")[2]
    is_filed = head.is_ours and head.target_repo
    return Record(
        id=label,
        subject=subject_of(desk.ledger.fields(position)),
        status=str(head.status or "open"),
        source="imported" if head.source_request_id else "filed" if is_filed else "local",
        origin_repo=_text(head.origin_repo),
        target_repo=_text(head.target_repo),
        source_request_id=_text(head.source_request_id),
        resolution=_text(head.resolution),
    )


def _still_open(desk: Desk, label: str, thread: Thread) -> Finding:
    message = (
        f"{label} is closed here, but {thread.party} has not been told and may still act on it"
    )
    hint = f"To take it back: `wsctl requests close {label} --resolve withdrawn`."
    return Finding("request-not-withdrawn", "warning", desk.repo.id, message, hint)


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
