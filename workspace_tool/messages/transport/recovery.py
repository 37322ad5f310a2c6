"""Make up for what git has taken, here or at the other end, and for what a worktree kept."""

from contextlib import suppress

from workspace_tool.messages.storage.filenames import parse_all
from workspace_tool.messages.storage.folders import Box, MailFile, MailFolders
from workspace_tool.messages.storage.packages import reply_package, request_package
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread, Threads
from workspace_tool.messages.transport.remote import RemoteRepos, mail_locations
from wsctl_manifests.base import atomic


def absorb_worktrees(desk: MailStore) -> None:
    """Take over the mail of worktrees that could not write to the main checkout."""
    worktrees = MailFolders(desk.repo.id, mail_locations(desk.repo)[1:])
    kept = [*worktrees.box("outbox"), *worktrees.box("sent"), *worktrees.box("mailboxes")]
    kept += [slot for slot in worktrees.inbox.values() if not slot.is_third_party]
    if not kept or not desk.is_main:
        return
    main = MailFolders(desk.repo.id, [desk.write_paths])
    known = {slot.name for slot in main.box("outbox") + main.box("sent")}
    for slot in kept:
        with suppress(FileNotFoundError):
            _absorb(desk, slot, main.inbox.get(slot.uid), known)
        with suppress(OSError):
            atomic.remove(slot.path)
    desk.refresh()


def _absorb(desk: MailStore, slot: MailFile, ours: MailFile | None, known: set[str]) -> None:
    if not slot.is_inbound:
        if slot.kind != "receipt" and slot.name not in known:
            desk.copy(slot, "outbox")
    elif ours is None:
        desk.copy(slot, slot.location)
    elif ours.location == "unread":
        desk.move(ours, slot.location)


def requeue_lost(desk: MailStore, neighbours: RemoteRepos) -> int:
    """Put back in the outbox what we sent and the other end lacks. Gives the number."""
    threads, count = desk.threads, 0
    for thread in threads.on_side("asker"):
        count += thread.is_open and _requeue_request(desk, neighbours, threads, thread)
        if (
            thread.withdrawn_before_delivery
            and not thread.request
            and neighbours.with_thread(thread.peer, thread.uid)
        ):
            _rebuild(desk, threads, thread, "sent")  # It did leave before it was withdrawn.
    for thread in threads.by_uid.values():
        if thread.peer and thread.position is not None:
            count += _requeue_replies(desk, neighbours, threads, thread)
    return count


def _requeue_request(
    desk: MailStore, neighbours: RemoteRepos, threads: Threads, thread: Thread
) -> bool:
    slot = thread.request
    if slot is None:
        _rebuild(desk, threads, thread, "outbox")
        return False
    target = neighbours.router.route(desk.repo, thread.peer).target
    if slot.location != "sent" or target is None or target is desk.repo:
        return False
    seen = neighbours.of(target).folders
    if thread.uid in seen.inbox or seen.is_partly_unreadable:
        return False
    # The declaration may have come to mean another repo, while the first still has the request.
    if any(thread.uid in neighbours.of(r).folders.inbox for r in neighbours.by_name(thread.peer)):
        return False
    for receipt in thread.receipts:
        desk.discard(receipt)
    desk.move(slot, "outbox")
    return True


def _rebuild(desk: MailStore, threads: Threads, thread: Thread, box: Box) -> None:
    request = threads.request(thread) if thread.head else None
    if request and parse_all([(package := request_package(request)).file_name]):
        desk.put(box, thread.peer, package)


def _requeue_replies(
    desk: MailStore, neighbours: RemoteRepos, threads: Threads, thread: Thread
) -> int:
    """Our replies that are left only on the record, unless the other end has them."""
    if not threads.has_record_only_entries(thread):
        return 0
    packaged = {slot.uid for slot in thread.replies}
    ours = (m for m in threads.messages(thread) if m.side == thread.side and m.uid not in packaged)
    shared = [message for message in ours if message.visibility == "shared"]
    request = threads.request(thread)
    if not shared or request is None:
        return 0
    others = neighbours.with_thread(thread.peer, thread.uid)
    is_on_its_way = thread.side == "asker" and thread.is_open and not others
    lost = [m for m in shared if is_on_its_way or any(not o.has_received(m.uid) for o in others)]
    for message in lost:
        desk.put("outbox", thread.peer, reply_package(request, message))
    return len(lost)
