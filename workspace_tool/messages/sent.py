"""`messages sent`: what we asked of others, and where each request stands."""

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.check import PAGE_SIZE, listed, page_of, party_names
from workspace_tool.messages.storage.packages import compact_time
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import IdIndex, Thread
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
    """Sync, and then list our requests to other repos."""
    desk = MailStore(context)
    sync_first(desk)
    asked = [thread for thread in desk.threads.on_side("asker") if thread.is_open or not open]
    if to is not None:
        parties = party_names(context, to, {thread.peer for thread in asked})
        asked = [thread for thread in asked if thread.peer in parties]
    page, more = page_of(sorted(asked, key=_time, reverse=True), limit, offset)
    ids, requests = IdIndex(desk.repo, desk.threads), []
    for thread in page:
        if request := desk.threads.request(thread):
            id = ids.printed(request.origin_repo, request.id, request.uid)
            line = listed(context, id, request, None, thread.delivery)
            status = (
                line.subject,
                thread.delivery,
                thread.resolution,
                line.sent_at,
                line.age_seconds,
            )
            unread = sum(slot.location == "unread" for slot in thread.replies)
            requests.append(SentRequest(id, request.target_repo or thread.peer, *status, unread))
    return SentList(desk.repo.id, len(asked), more, requests, findings=desk.findings)


def _time(thread: Thread) -> str:
    if thread.request:
        return thread.request.name
    return compact_time(str(thread.head.created_at)) if thread.head else ""
