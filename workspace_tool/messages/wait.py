"""`messages wait`: block until mail comes. No lock is held while waiting."""

import os
import threading
import time
from collections.abc import Iterator

from workspace_tool.core.context import Context
from workspace_tool.messages.check import DEFAULT_WAIT_SECONDS, MessageList, list_inbox
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import IdIndex
from workspace_tool.messages.storage.unread import find_unread, read_watch_list
from workspace_tool.messages.transport.sync import sync_first
from wsctl_manifests.base.errors import BadInput, TryAgain
from wsctl_manifests.paths import RepoPaths

# File events can be missed, and a new route or a target that comes back raises none here.
_GLANCE_SECONDS = 0.25
_SYNC_SECONDS = 5.0


def wait(
    context: Context,
    id: str | None = None,
    *,
    timeout: float = DEFAULT_WAIT_SECONDS,
    cancelled: threading.Event | None = None,
) -> MessageList:
    """Wait for unread mail; with `id`, for an unread reply on that thread or its resolution."""
    if not timeout >= 0:
        raise BadInput("usage", "The timeout must be 0 or more seconds.", "Correct it.")
    deadline = time.monotonic() + timeout
    desk = MailStore(context)
    homes = desk.folders.locations
    seen, synced = find_unread(homes), time.monotonic()
    if found := _look(desk, id):
        return found
    for _ in _changes(homes) if timeout else ():
        now, visible = time.monotonic(), find_unread(homes)
        is_over = now >= deadline or (cancelled is not None and cancelled.is_set())
        if visible != seen or now - synced > _SYNC_SECONDS:
            seen, synced = visible, now
            if found := _look(MailStore(context.reloaded()), id):
                return found
        if is_over:
            break
    what = f"No answer to {id}" if id else "No unread mail"
    raise TryAgain("timeout", f"{what} after {timeout:g} s.", "Wait again; nothing is lost.")


def _look(desk: MailStore, id: str | None) -> MessageList | None:
    sync_first(desk)
    if id is None:
        slots = [slot for slot in desk.folders.inbox.values() if slot.location == "unread"]
        listing = list_inbox(desk, slots)
        return listing if listing.total else None
    thread = IdIndex(desk.repo, desk.threads).find(id, prefer=lambda t: t.side == "asker").thread
    listing = list_inbox(desk, [slot for slot in thread.replies if slot.is_inbound])
    return listing if listing.unread or thread.resolution else None


def _changes(homes: list[RepoPaths]) -> Iterator[object]:
    """Yield soon after any write where mail may appear, and now and then regardless."""
    import watchfiles

    elsewhere = (folder for home in homes for folder in read_watch_list(home, "folders"))
    mail_homes = (os.path.dirname(os.path.dirname(folder)) for folder in elsewhere)
    folders = filter(os.path.isdir, {*(home.inbox for home in homes), *mail_homes})
    try:
        yield from watchfiles.watch(
            *folders,
            watch_filter=None,
            debounce=10,
            step=2,
            rust_timeout=int(_GLANCE_SECONDS * 1000),
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
    except (OSError, RuntimeError):  # the system has run out of watches, or a folder has gone
        while True:
            time.sleep(_GLANCE_SECONDS)
            yield None
