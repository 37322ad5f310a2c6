"""`messages check`: list what was sent to us. It marks nothing, and opens only what it shows."""

from collections.abc import Sequence
from heapq import nlargest
from operator import attrgetter
from typing import Literal, TypeVar

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.packages import Message, Request, folder_for, moment_of
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import display_id
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.text import one_line

PAGE_SIZE = 20
DEFAULT_WAIT_SECONDS = 300.0
T = TypeVar("T")


class MessageSummary(Struct, frozen=True):
    """One request or reply. For what we sent, `state` says where it stands."""

    id: str
    kind: Literal["request", "reply"]
    origin_repo: str
    subject: str
    priority: str
    sent_at: str
    age_seconds: int
    state: str
    resolution: str | None = None


class MessageList(Report):
    """One page. `total` and `unread` count all that match; `more` is true if pages follow."""

    repo: str
    total: int
    unread: int
    more: bool
    messages: list[MessageSummary]


def page_of(items: Sequence[T], limit: int, offset: int) -> tuple[Sequence[T], bool]:
    """The items of one page, and whether there are more."""
    if limit < 1 or offset < 0:
        message = "The limit must be at least 1, and the offset at least 0."
        raise BadInput("usage", message, "Correct the paging.")
    return items[offset : offset + limit], offset + limit < len(items)


def listed(
    context: Context, id: str, request: Request, message: Message | None, state: str
) -> MessageSummary:
    """The line for a request, or for a message on its thread."""
    written = message or request
    age = (context.clock() - moment_of(written.created_at)).total_seconds()
    is_long = len(request.subject) > 1000  # another tool's, which knows no limit
    return MessageSummary(
        id=id,
        kind="reply" if message else "request",
        origin_repo=written.origin_repo,
        subject=one_line(request.subject, 1000) if is_long else request.subject,
        priority=request.priority,
        sent_at=written.created_at,
        age_seconds=max(0, int(age)),
        state=state,
        resolution=message.resolution if message else None,
    )


def check(
    context: Context,
    *,
    sync: bool = True,
    limit: int = PAGE_SIZE,
    offset: int = 0,
    unread: bool = False,
    open: bool = False,
    origin: str | None = None,
    archived: bool = False,
) -> MessageList:
    """The inbox: unread first, newest first. `open` keeps requests that still need an answer."""
    desk = MailStore(context)
    if sync:
        from workspace_tool.messages.transport.sync import sync_first

        sync_first(desk)
    else:
        desk.make_inbox()
    slots = list(desk.folders.inbox.values())
    if origin is not None:
        parties = party_names(context, origin, {slot.peer for slot in slots})
        slots = [slot for slot in slots if slot.peer in parties]
    if unread or not archived:
        hidden = ("read", "actioned", "archived") if unread else ("archived",)
        slots = [slot for slot in slots if slot.location not in hidden]
    if open:
        threads = desk.threads.by_uid
        slots = [slot for slot in slots if slot.kind == "request" and threads[slot.thread].is_open]
    return list_inbox(desk, slots, limit, offset)


def list_inbox(
    desk: MailStore, slots: list[MailFile], limit: int = PAGE_SIZE, offset: int = 0
) -> MessageList:
    """One page of inbox items. A bad package on it is a finding, and is not counted."""
    unread = [slot for slot in slots if slot.location == "unread"]
    enough, by_time = offset + limit + 1, attrgetter("time")
    newest = nlargest(enough, unread, by_time)
    if len(newest) < enough:
        newest += nlargest(enough, (slot for slot in slots if slot.location != "unread"), by_time)
    page, more = page_of(newest, limit, offset)
    labels = {slot.display_id for slot in page}
    twins = [slot for slot in desk.folders.inbox.values() if slot.display_id in labels]
    twins.sort(key=attrgetter("time", "uid"), reverse=True)
    first = {(slot.peer, slot.display_id): slot.uid for slot in twins}
    result = MessageList(desk.repo.id, len(slots), len(unread), more, [])
    for slot in page:
        if package := desk.folders.read(slot):
            id = display_id(
                package.sender, slot.display_id, slot.uid, first[slot.peer, slot.display_id]
            )
            line = listed(desk.context, id, package.request, package.message, slot.location)
            result.messages.append(line)
        else:
            result.total -= 1
            result.unread -= slot.location == "unread"
    result.findings = desk.findings
    return result


def party_names(context: Context, name: str, known: set[str]) -> set[str]:
    """The folder names that a filter means. A slip must not pass for "there is no mail"."""
    route = context.router.route(context.repo, name)
    repos = [route.target] if route.target else route.candidates
    if not repos and not route.declarations and folder_for(name) not in known:
        guess = did_you_mean(name, known | {repo.id for repo in context.scan.repos})
        raise NotFound("repo-unknown", f"No repo is called '{name}'.", f"{guess}See `wsctl repos`.")
    names = [name, route.name, *(n for repo in repos for n in (repo.id, *repo.manifest.aliases))]
    return set(map(folder_for, names))
