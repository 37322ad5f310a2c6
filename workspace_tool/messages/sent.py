"""`messages sent`: the requests that this repo sent, and the status of each."""

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.check import PAGE_SIZE, page_of, peer_names, summarize
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.packages import Request, compact_time
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.sync import sync_first
from wsctl_manifests.base.findings import Report


class SentRequest(Struct, frozen=True):
    """`delivery` is `held`, `delivered`, `read`, `actioned` or `archived`."""

    id: str
    target_repo: str
    subject: str
    delivery: str
    resolution: str | None
    sent_at: str
    age_seconds: int
    unread_replies: int
    group: str | None = None


class SentList(Report):
    """One page, newest first."""

    repo: str
    total: int
    more: bool
    requests: list[SentRequest]


def list_sent(
    context: Context,
    *,
    open: bool = False,
    to: str | None = None,
    limit: int = PAGE_SIZE,
    offset: int = 0,
) -> SentList:
    """Sync, and then list this repo's requests to other repos."""
    store = MailStore(context, "update")
    sync_first(store)
    sent = [thread for thread in store.threads.on_side("asker") if thread.is_open or not open]
    if to is not None:
        peers = peer_names(context, to, {thread.peer for thread in sent})
        sent = [thread for thread in sent if thread.peer in peers]
    page, more = page_of(sorted(sent, key=_time, reverse=True), limit, offset)
    ids = IdIndex(store.repo, store.threads)
    rows = [
        _describe(store, ids, thread, request)
        for thread in page
        if (request := store.threads.request(thread))
    ]
    return SentList(store.repo.id, len(sent), more, rows, findings=store.findings)


def _describe(store: MailStore, ids: IdIndex, thread: Thread, request: Request) -> SentRequest:
    id = ids.printed(request.origin_repo, request.id, request.uid)
    summary = summarize(store.context, id, request, None, thread.delivery)
    return SentRequest(
        id=id,
        target_repo=request.target_repo or thread.peer,
        subject=summary.subject,
        delivery=thread.delivery,
        resolution=store.threads.verdict(thread),
        sent_at=summary.sent_at,
        age_seconds=summary.age_seconds,
        unread_replies=sum(file.location == "unread" for file in thread.replies),
        group=request.group or None,
    )


def _time(thread: Thread) -> str:
    if thread.request:
        return thread.request.name
    return compact_time(str(thread.record.summary.created_at)) if thread.record else ""
