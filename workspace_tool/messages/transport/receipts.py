"""Set the read state of inbox items, and issue the receipts that report it to the sender."""

from collections.abc import Iterable
from typing import cast

from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.packages import Receipt, State, precise_stamp, receipt_package
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.remote import group_files


def mark(store: MailStore, files: Iterable[MailFile], state: State) -> None:
    """Move inbox items to a state, and park a receipt for each request among them."""
    store.reconcile_journal()
    drop_duplicates(store)
    inbox = store.folders.inbox
    current = [inbox[file.uid] for file in files if file.uid in inbox]
    issue_receipts(store, [store.move(file, state) for file in current])


def drop_duplicates(store: MailStore) -> int:
    """Delete second copies. A sender's check can race with a reader's move, and deliver twice."""
    inbox = store.folders.inbox
    pairs = ((file, inbox[file.uid]) for file in store.folders.inbox_files)
    extra = [f for f, kept in pairs if kept is not f and store.owns(f) and store.owns(kept)]
    for file in extra:
        store.discard(file)
    return len(extra)


def issue_receipts(store: MailStore, files: Iterable[MailFile]) -> int:
    """Park a receipt for each request whose state differs from the one last reported."""
    issued = store.folders.box("sent") + store.folders.box("mailboxes")
    earlier = group_files((f for f in issued if f.kind == "receipt"), lambda file: file.thread)
    requests = [file for file in files if file.kind == "request" and not file.is_third_party]
    return sum(_issue(store, file, earlier.get(file.thread, [])) for file in requests)


def _issue(store: MailStore, file: MailFile, earlier: list[MailFile]) -> bool:
    last = max(earlier, key=lambda r: (r.receipt_number, r.location == "sent"), default=None)
    # The copy in `sent` is written last, so without it the receipt may be incomplete.
    reported = (last.receipt_state if last.location == "sent" else None) if last else "unread"
    if reported == file.location:
        return False
    package = store.folders.read(file)
    if package is None:
        return False
    now = store.context.clock()
    # Counting from the clock keeps the numbers rising even if the last receipt was lost.
    number = max(last.receipt_number + 1 if last else 0, int(now.timestamp() * 1000))
    receipt = Receipt(number, cast(State, file.location), precise_stamp(now))
    parked = store.put("mailboxes", file.peer, receipt_package(package.request, receipt))
    store.copy(parked, "sent")
    for old in earlier:
        store.discard(old)
    return True
