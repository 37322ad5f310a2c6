"""`messages show`: one whole thread."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from msgspec import Struct, structs

from workspace_tool.core.context import Context, PendingMark
from workspace_tool.messages.paging import page_of
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.packages import Change, Message, Request
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.third_party import as_request, find_third_party_record
from workspace_tool.messages.storage.threads import Thread, Threads
from workspace_tool.messages.transport.outbox import failure_as_warning
from workspace_tool.messages.transport.receipts import mark
from workspace_tool.messages.transport.remote import RemoteRepos
from workspace_tool.messages.transport.sync import sync_first
from workspace_tool.messages.tree_mail import find_in_tree
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.shell import quote
from wsctl_manifests.repo.declarations import relative_path
from wsctl_manifests.repo.git_layout import find_layout


class ShownMessage(Struct, frozen=True):
    """One reply. `state` is its read state, or `held`, `sent` or `local` for this repo's own."""

    id: str
    origin_repo: str
    body: str
    sent_at: str
    state: str
    visibility: str
    resolution: str | None
    unattended: bool = False


class ThreadView(Report):
    """A request and its replies, with the read states that they had before this call.

    `awaits_us` is true while this repo has to resolve it. `imported_as` is its number in this
    repo's records. A change notice has a `change`, and the `diff_command` that shows it.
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
    group: str | None = None
    change: Change | None = None
    diff_command: str | None = None


def show(
    context: Context, id: str, *, peek: bool = False, offset: int = 0, page_size: int | None = None
) -> ThreadView:
    """Return a thread, or one page of it, and mark that as read unless `peek`."""
    with showing(context, id, peek=peek, offset=offset, page_size=page_size) as view:
        return view


@contextmanager
def showing(
    context: Context, id: str, *, peek: bool = False, offset: int = 0, page_size: int | None = None
) -> Iterator[ThreadView]:
    """Yield a thread to be printed. If that succeeds, mark what was shown in full as read.

    Outside a repo, search the whole tree and mark nothing.
    """
    if context.current_repo is None:
        mail, thread = find_in_tree(context, id)
        yield structs.replace(view_of(mail.store, mail.ids, thread), awaits_us=False)
        return
    store = MailStore(context, "update")
    sync_first(store)
    ids = IdIndex(store.repo, store.threads)
    thread = find_thread(store, ids, id)
    view = view_of(store, ids, thread)
    unread = {f.uid for f in (thread.request, *thread.replies) if f and f.location == "unread"}
    page = page_of([view.body, *(entry.body for entry in view.thread)], offset, page_size)
    if page.next_offset is not None or offset:
        uids = [thread.uid, *(message.uid for message in store.threads.messages(thread))]
        unread &= {uid for index, uid in enumerate(uids) if index in page.finished}
    view.body, view.next_offset = page.parts.pop(0, ""), page.next_offset
    view.thread = [structs.replace(view.thread[i - 1], body=text) for i, text in page.parts.items()]
    yield view
    if peek or not unread:
        return
    if context.pending_marks is None:
        _mark_read(store, unread)
        view.findings = store.findings
    else:
        pending = PendingMark("unread", len(unread), partial(_mark_read, store, unread))
        context.pending_marks.append(pending)


def _mark_read(store: MailStore, uids: set[str]) -> None:
    with failure_as_warning(store, "sync-failed", "it was not marked as read"), store.locked():
        files = filter(None, map(store.folders.inbox.get, uids))
        mark(store, [file for file in files if file.location == "unread"], "read")


def find_thread(store: MailStore, ids: IdIndex, id: str) -> Thread:
    """Return the thread with an id, which may be that of another tool's record."""
    try:
        return ids.find(id).thread
    except NotFound:
        if record := find_third_party_record(store.repo, store.requests_file, id):
            return Thread("", "asker", "", record=record)
        raise


def view_of(store: MailStore, ids: IdIndex, thread: Thread) -> ThreadView:
    """Return what `show` prints for a thread."""
    threads = store.threads
    request = _third_party_request(store, thread) or request_of(store, thread)
    messages = threads.messages(thread)
    if thread.request is None and thread.uid not in store.requests_file.positions:
        messages = request.thread + [m for m in messages if m not in request.thread]
    imported = thread.record if thread.side == "answerer" else None
    is_third_party_record = not thread.uid
    return ThreadView(
        id=ids.printed(request.origin_repo, request.id, thread.uid),
        subject=request.subject,
        body=request.body,
        refs=request.refs,
        origin_repo=request.origin_repo,
        target_repo=request.target_repo,
        kind=request.kind,
        priority=request.priority,
        sent_at=request.created_at,
        state=request.status if is_third_party_record else state_of(threads, thread),
        resolution=threads.verdict(thread),
        awaits_us=thread.side == "answerer" and thread.is_open,
        imported_as=str(imported.summary.id) if imported else None,
        thread=[_show_message(ids, threads, thread, message) for message in messages],
        group=request.group or None,
        change=request.change or None,
        diff_command=_diff_command(store, thread, request.change) if request.change else None,
        findings=store.findings,
    )


def request_of(store: MailStore, thread: Thread) -> Request:
    """Return a thread's request, or raise an error that names the invalid file."""
    if request := store.threads.request(thread):
        return request
    if error := store.folders.findings.get(thread.request.path if thread.request else ""):
        raise BadInput(error.code, f"{error.describe()}.", error.hint)
    path = store.requests_file.path
    message = f"{path}: the record with the uid {thread.uid} lacks a required field."
    raise BadInput("requests-invalid", message, "Compare it with `wsctl schema request`.")


def state_of(threads: Threads, thread: Thread, message: Message | None = None) -> str:
    """Return the status of a request, or of one reply on its thread."""
    if not thread.peer or (message and message.visibility == "local"):
        return "local"
    if message is None:
        return thread.delivery if thread.side == "asker" else thread.state
    file = threads.reply_files.get(message.uid)
    if message.side == thread.side:
        return "held" if file and file.location == "outbox" else "sent"
    return file.location if file else "read"


def _third_party_request(store: MailStore, thread: Thread) -> Request | None:
    """Return another tool's record as a request, if it is all that there is of this thread's."""
    record = thread.record
    if thread.side == "asker" and not thread.request and not record:
        header = request_of(store, thread)
        if not header.origin_seal:
            record = find_third_party_record(store.repo, store.requests_file, header.id)
    if record is None or record.summary.is_from_wsctl:
        return None
    return as_request(record.file.fields(record.position), store.repo.id)


def _diff_command(store: MailStore, thread: Thread, change: Change) -> str | None:
    senders = RemoteRepos(store).by_name(thread.peer) if thread.side == "answerer" else [store.repo]
    if not senders or not change.base:
        return None
    main = senders[0].path
    checkout = _find_worktree(main, change.worktree) if change.worktree else main
    # Once its worktree is removed, only the commits of a change are left.
    has_uncommitted = change.dirty and checkout
    commits = [change.base] if has_uncommitted or not change.head else [change.base, change.head]
    folder = relative_path(checkout or main, os.getcwd())
    return f"git -C {quote(folder)} diff {' '.join(commit[:12] for commit in commits)}"


def _find_worktree(repo_path: str, name: str) -> str | None:
    layout = find_layout(repo_path)
    worktrees = map(find_layout, layout.linked_checkouts() if layout else ())
    return next(
        (each.under(each.top) for each in worktrees if each and each.worktree_name == name), None
    )


def _show_message(ids: IdIndex, threads: Threads, thread: Thread, message: Message) -> ShownMessage:
    return ShownMessage(
        id=ids.printed(message.origin_repo, message.id, message.uid),
        origin_repo=message.origin_repo,
        body=message.body,
        sent_at=message.created_at,
        state=state_of(threads, thread, message),
        visibility=message.visibility,
        resolution=message.verdict,
        unattended=bool(message.unattended),
    )
