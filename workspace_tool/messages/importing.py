"""`messages import`: make a proposal into a request of this repo."""

from typing import Literal

from msgspec import structs

from workspace_tool.messages.desk import Desk
from workspace_tool.messages.ids import Ids
from workspace_tool.messages.marks import mark
from workspace_tool.messages.numbering import next_label
from workspace_tool.messages.outbox import noting_failure
from workspace_tool.messages.packages import Request
from workspace_tool.messages.recording import record_requests
from workspace_tool.messages.show import request_of
from workspace_tool.messages.sync import sync_first
from workspace_tool.messages.threads import Thread
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.text import fold


class Imported(Report):
    """`request_id` is the request's number in this repo; `id` is what its asker calls it."""

    outcome: Literal["imported", "already-imported"]
    request_id: str
    id: str


def import_request(context: Context, id: str) -> Imported:
    """File an incoming request, with its origin and thread, once. It is marked actioned."""
    desk = Desk(context)
    sync_first(desk)
    with desk.writing():
        desk.ledger.require_sound()
        ids = Ids(desk.repo, desk.threads)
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
            with noting_failure(desk, "sync-failed", "the request was not marked as actioned"):
                mark(desk, [thread.request], "actioned")
    return Imported("imported", label, printed, findings=desk.findings)


def _imported_as(desk: Desk, thread: Thread, request: Request) -> str | None:
    """Numbers can repeat, so they count only where another tool has done both ends."""
    if thread.head:
        return str(thread.head.id)
    for head in desk.ledger.heads if thread.request and thread.request.is_foreign else ():
        is_same = head.source_request_id == request.id and not head.is_ours
        if is_same and fold(str(head.origin_repo)) == fold(request.origin_repo):
            return str(head.id)
    return None


def _file(desk: Desk, thread: Thread, request: Request, printed: str) -> str:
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
