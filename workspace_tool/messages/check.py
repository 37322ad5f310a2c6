"""`messages check`: list the inbox. It marks nothing, and opens only the packages that it shows."""

from collections.abc import Callable, Sequence
from heapq import nlargest
from operator import attrgetter
from typing import Literal, TypeVar

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.ids import display_id, first_holder
from workspace_tool.messages.storage.packages import Message, Request, folder_for, moment_of
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.sync import sync_first
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import one_line

PAGE_SIZE = 20
DEFAULT_WAIT_SECONDS = 300.0
_MAX_SUBJECT = 1000  # for third-party requests, which have no limit
T = TypeVar("T")


class MessageSummary(Struct, frozen=True):
    """One request or reply in the mail of `repo`. For sent mail, `state` is its delivery status."""

    id: str
    kind: Literal["request", "reply"]
    origin_repo: str
    subject: str
    priority: str
    sent_at: str
    age_seconds: int
    state: str
    resolution: str | None = None
    repo: str = ""


class MessageList(Report):
    """One page. `total` and `unread` count all matches. For the whole tree, `repo` is None."""

    repo: str | None
    total: int
    unread: int
    more: bool
    messages: list[MessageSummary]


class InboxFilter(Struct, frozen=True):
    """Which inbox items to list. `open` keeps the requests that still need a resolution."""

    unread: bool = False
    open: bool = False
    origin: str | None = None
    archived: bool = False

    def apply(self, store: MailStore, files: list[MailFile]) -> list[MailFile]:
        """Return the files that pass."""
        if self.origin is not None:
            peers = peer_names(store.context, self.origin, {file.peer for file in files})
            files = [file for file in files if file.peer in peers]
        if self.unread or not self.archived:
            hidden = ("read", "actioned", "archived") if self.unread else ("archived",)
            files = [file for file in files if file.location not in hidden]
        if self.open:
            open_uids = {uid for uid, thread in store.threads.by_uid.items() if thread.is_open}
            files = [file for file in files if file.kind == "request" and file.uid in open_uids]
        return files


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
    """List the inbox: unread first, then newest first."""
    wanted = InboxFilter(unread, open, origin, archived)
    store = MailStore(context, "update")
    if sync:
        sync_first(store)
    else:
        store.make_inbox()
        store.include_journal(store.locations)
    return list_inbox(store, wanted.apply(store, list(store.folders.inbox.values())), limit, offset)


def list_inbox(
    store: MailStore,
    files: list[MailFile],
    limit: int = PAGE_SIZE,
    offset: int = 0,
    format_id: Callable[[str, str, str, str], str] = display_id,
) -> MessageList:
    """Return one page of inbox items. An invalid package is a finding, and is not counted."""
    unread = [file for file in files if file.location == "unread"]
    enough, by_time = offset + limit + 1, attrgetter("time")
    newest = nlargest(enough, unread, by_time)
    if len(newest) < enough:
        newest += nlargest(enough, (file for file in files if file.location != "unread"), by_time)
    page, more = page_of(newest, limit, offset)
    labels = {file.display_id for file in page}
    holders = [*page, *(file for file in store.folders.inbox.values() if file.display_id in labels)]
    holders.sort(key=attrgetter("time", "uid"), reverse=True)
    oldest = {(file.peer, file.display_id): file.uid for file in holders}
    result = MessageList(store.repo.id, len(files), len(unread), more, [])
    for file in page:
        if package := store.folders.read(file):
            label = file.display_id
            first = first_holder(store.journal, file.peer, label, oldest[file.peer, label])
            id = format_id(package.sender, label, file.uid, first)
            summary = summarize(store.context, id, package.request, package.message, file.location)
            result.messages.append(summary)
        else:
            result.total -= 1
            result.unread -= file.location == "unread"
    result.findings = store.findings
    return result


def summarize(
    context: Context, id: str, request: Request, message: Message | None, state: str
) -> MessageSummary:
    """Return the row for a request, or for a reply on its thread."""
    written = message or request
    age = (context.clock() - moment_of(written.created_at)).total_seconds()
    is_long = len(request.subject) > _MAX_SUBJECT
    return MessageSummary(
        id=id,
        kind="reply" if message else "request",
        origin_repo=written.origin_repo,
        subject=one_line(request.subject, _MAX_SUBJECT) if is_long else request.subject,
        priority=request.priority,
        sent_at=written.created_at,
        age_seconds=max(0, int(age)),
        state=state,
        resolution=message.verdict if message else None,
        repo=context.repo.id,
    )


def page_of(items: Sequence[T], limit: int, offset: int) -> tuple[Sequence[T], bool]:
    """Return the items of one page, and whether more follow."""
    if limit < 1 or offset < 0:
        message = "The limit must be at least 1, and the offset at least 0."
        raise BadInput("usage", message, "Correct the paging.")
    return items[offset : offset + limit], offset + limit < len(items)


def peer_names(context: Context, name: str, known: set[str]) -> set[str]:
    """Return the folder names that a filter means. A typo is an error, not an empty list."""
    route = context.router.route(context.repo, name)
    repos = [route.target] if route.target else route.candidates
    if not repos and not route.declarations and folder_for(name) not in known:
        guess = did_you_mean(name, known | {repo.id for repo in context.scan.repos})
        raise NotFound(
            "repo-unknown",
            f"No repo is called '{name}'.",
            Hint(f"{guess}See ", wsctl("repos"), "."),
        )
    names = [name, route.name, *(n for repo in repos for n in (repo.id, *repo.manifest.aliases))]
    return set(map(folder_for, names))
