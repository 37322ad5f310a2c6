"""`messages wait`: block until mail arrives. No lock is held while waiting."""

import os
import threading
import time
from collections.abc import Iterator

from workspace_tool.core.context import Context
from workspace_tool.core.file_events import file_events
from workspace_tool.messages.check import DEFAULT_WAIT_SECONDS, MessageList, list_inbox
from workspace_tool.messages.show import find_thread
from workspace_tool.messages.storage.ids import IdIndex, find_group
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.storage.unread import find_unread, read_watch_list
from workspace_tool.messages.transport.sync import sync_first
from wsctl_manifests.base.errors import BadInput, NotFound, TryAgain
from wsctl_manifests.repo.paths import RepoPaths

# File events can be missed, and a new route or a target that comes back raises none here.
_POLL_SECONDS = 0.25
_SYNC_SECONDS = 5.0


def wait(
    context: Context,
    id: str | None = None,
    *,
    timeout: float = DEFAULT_WAIT_SECONDS,
    cancelled: threading.Event | None = None,
) -> MessageList:
    """Wait for unread mail. With `id`, wait for an unread reply to it, or for its resolution."""
    for store in poll(context, timeout, cancelled):
        if found := _check(store, id):
            return found
    what = f"No answer to {id}" if id else "No unread mail"
    raise TryAgain("timeout", f"{what} after {timeout:g} s.", "Wait again; nothing is lost.")


def poll(
    context: Context, timeout: float, cancelled: threading.Event | None
) -> Iterator[MailStore]:
    """Yield a synced store now, and again whenever the mail may have changed, until the timeout."""
    if not timeout >= 0:
        raise BadInput("usage", "The timeout must be 0 or more seconds.", "Correct it.")
    deadline = time.monotonic() + timeout
    store = MailStore(context, "update")
    locations = store.locations
    seen, synced = find_unread(locations), time.monotonic()
    sync_first(store)
    yield store
    for _ in _changes(locations) if timeout else ():
        now, visible = time.monotonic(), find_unread(locations)
        if visible != seen or now - synced > _SYNC_SECONDS or now >= deadline:
            seen, synced = visible, now
            sync_first(store := MailStore(context.reloaded(), "update"))
            yield store
        if now >= deadline or (cancelled is not None and cancelled.is_set()):
            return


def _check(store: MailStore, id: str | None) -> MessageList | None:
    if id is None:
        unread = [file for file in store.folders.inbox.values() if file.location == "unread"]
        listing = list_inbox(store, unread)
        return listing if listing.total else None
    threads = _threads_of(store, id)
    listing = list_inbox(store, [f for thread in threads for f in thread.replies if f.is_inbound])
    is_resolved = bool(threads) and all(thread.resolution for thread in threads)
    return listing if listing.unread or is_resolved else None


def _threads_of(store: MailStore, id: str) -> list[Thread]:
    if group := find_group(store.repo, store.folders, id):
        return store.threads.of_group(group)
    ids = IdIndex(store.repo, store.threads)
    try:
        return [ids.find(id, prefer=lambda thread: thread.side == "asker").thread]
    except NotFound:
        return [find_thread(store, ids, id)]


def _changes(locations: list[RepoPaths]) -> Iterator[object]:
    """Yield soon after any write where mail may appear, and at short intervals regardless."""
    elsewhere = (folder for paths in locations for folder in read_watch_list(paths, "folders"))
    mail_folders = (os.path.dirname(os.path.dirname(folder)) for folder in elsewhere)
    folders = [*(paths.inbox for paths in locations), *mail_folders]
    return file_events(folders, timeout=_POLL_SECONDS, step_ms=2)
