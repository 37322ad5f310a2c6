"""`messages show`: one whole thread."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.messages.paging import page_of
from workspace_tool.messages.storage.packages import Message, Request
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import IdIndex, Thread
from workspace_tool.messages.transport.delivery import failure_as_warning
from workspace_tool.messages.transport.receipts import mark
from workspace_tool.messages.transport.sync import sync_first
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Report


class ShownMessage(Struct, frozen=True):
    """One entry. `state` is its state in our inbox; for our own, `held`, `sent` or `local`."""

    id: str
    origin_repo: str
    body: str
    sent_at: str
    state: str
    visibility: str
    resolution: str | None


class ThreadView(Report):
    """A request and its thread, with the states that they had before this reading.

    `awaits_us` is true while it is ours to resolve. `imported_as` is its number in our records.
    """

    id: str
    subject: str
    body: str
    refs: list[str]
    origin_repo: str
    target_repo: str | None
    kind: str
    priority: str
    sent_at: str
    state: str
    resolution: str | None
    awaits_us: bool
    imported_as: str | None
    thread: list[ShownMessage]
    next_offset: int | None = None
    """Where the next page starts, if this is not the last."""


def show(
    context: Context, id: str, *, peek: bool = False, offset: int = 0, page_size: int | None = None
) -> ThreadView:
    """A whole thread, which is then marked as read unless this is a `peek`."""
    with showing(context, id, peek=peek, offset=offset, page_size=page_size) as shown:
        return shown


@contextmanager
def showing(
    context: Context, id: str, *, peek: bool = False, offset: int = 0, page_size: int | None = None
) -> Iterator[ThreadView]:
    """Give the thread to be printed. Only if that succeeds is it marked, and only that much."""
    desk = MailStore(context)
    sync_first(desk)
    ids = IdIndex(desk.repo, desk.threads)
    thread = ids.find(id).thread
    request, messages = request_of(desk, thread), desk.threads.messages(thread)
    is_imported = thread.head and thread.side == "answerer"
    shown = ThreadView(
        id=ids.printed(request.origin_repo, request.id, request.uid),
        subject=request.subject,
        body=request.body,
        refs=request.refs,
        origin_repo=request.origin_repo,
        target_repo=request.target_repo,
        kind=request.kind,
        priority=request.priority,
        sent_at=request.created_at,
        state=state_of(thread),
        resolution=thread.resolution,
        awaits_us=thread.side == "answerer" and thread.is_open,
        imported_as=str(thread.head.id) if thread.head and is_imported else None,
        thread=[_shown(ids, thread, message) for message in messages],
        findings=desk.findings,
    )
    page = page_of([shown.body, *(entry.body for entry in shown.thread)], offset, page_size)
    shown.body, shown.next_offset = page.parts.pop(0, ""), page.next_offset
    shown.thread = [
        structs.replace(shown.thread[i - 1], body=text) for i, text in page.parts.items()
    ]
    yield shown
    uids = [request.uid, *(message.uid for message in messages)]
    printed = {uids[index] for index in page.finished}
    if not peek and any(s and s.location == "unread" for s in (thread.request, *thread.replies)):
        with failure_as_warning(desk, "sync-failed", "it was not marked as read"), desk.locked():
            slots = (desk.folders.inbox.get(uid) for uid in printed)
            mark(desk, [slot for slot in slots if slot and slot.location == "unread"], "read")
        shown.findings = desk.findings


def request_of(desk: MailStore, thread: Thread) -> Request:
    """A thread's request, or an error that names the file that is in the way."""
    if request := desk.threads.request(thread):
        return request
    if fault := desk.folders.findings.get(thread.request.path if thread.request else ""):
        raise BadInput(fault.code, f"{fault.describe()}.", fault.hint)
    message = (
        f"{desk.requests_file.path}: the record with the uid {thread.uid} lacks a needed field."
    )
    raise BadInput("requests-invalid", message, "Compare it with `wsctl schema request`.")


def state_of(thread: Thread, message: Message | None = None) -> str:
    """Where a request, or one message on its thread, stands."""
    if not thread.peer or (message and message.visibility == "local"):
        return "local"
    if message is None:
        return thread.delivery if thread.side == "asker" else thread.state
    place = next((slot.location for slot in thread.replies if slot.uid == message.uid), None)
    if message.side == thread.side:
        return "held" if place == "outbox" else "sent"
    return place or "read"


def _shown(ids: IdIndex, thread: Thread, message: Message) -> ShownMessage:
    return ShownMessage(
        id=ids.printed(message.origin_repo, message.id, message.uid),
        origin_repo=message.origin_repo,
        body=message.body,
        sent_at=message.created_at,
        state=state_of(thread, message),
        visibility=message.visibility,
        resolution=message.resolution,
    )
