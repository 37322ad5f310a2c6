"""Write records to this checkout's `requests.json`."""

import os
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from workspace_tool.core.secrets import withhold_secret
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.journal.files import OWN, Claim
from workspace_tool.messages.storage.packages import Message, Request
from workspace_tool.messages.storage.record_fields import Fields, with_messages
from workspace_tool.messages.storage.store import MailStore
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import append_to_file
from wsctl_manifests.base.errors import Refused

_PENDING_PREFIX = "unrecorded-"


def expect_record(store: MailStore, uid: str) -> None:
    """Note that a request or a group is about to be sent from this checkout.

    If the command is killed, only this note lets a later one add the record. A request that has
    no record for any other reason belongs to another branch.
    """
    local = store.checkout_paths.local
    os.makedirs(store.checkout_paths.plugin_dir, exist_ok=True)
    atomic.make_ignored_folder(local)
    append_to_file(os.path.join(local, _PENDING_PREFIX + uid))


def expected_records(store: MailStore) -> set[str]:
    """Return the uids that `expect_record` noted, if this command may add records."""
    names = store.folders.names(store.checkout_paths.local) if store.record_access == "add" else []
    return {n.removeprefix(_PENDING_PREFIX) for n in names if n.startswith(_PENDING_PREFIX)}


def record_sent(store: MailStore, requests: Iterable[Request], expected: Iterable[str]) -> None:
    """Add the records of sent requests, and remove the notes that called for them."""
    store.requests_file.require_valid()
    for request in requests:
        store.requests_file.append(request)
    store.save_requests_file()
    for uid in expected:
        atomic.remove(os.path.join(store.checkout_paths.local, _PENDING_PREFIX + uid))


def save_record(store: MailStore, record: Request | Fields, position: int | None = None) -> None:
    """Add or replace a local or an imported record. No package stands in for it."""
    fields = msgspec.to_builtins(record)
    if position is None:
        store.requests_file.append(fields)
    else:
        store.requests_file.replace(position, fields)
    try:
        store.save_requests_file()
    except PermissionError:
        if store.checkout_paths.repo == store.repo.path:
            raise
        message = f"The records of this worktree, {store.checkout_paths.repo}, cannot be written."
        hint = "Check its permissions, or run the command in another checkout."
        raise Refused("checkout-unwritable", message, hint) from None
    if store.journal:
        # Loaded late, because a send seldom needs it.
        from workspace_tool.messages.storage.journal.records import save_local_records

        store.journal.claim([Claim("", OWN, fields["id"], fields["uid"])], are_new=True)
        if not fields.get("target_repo"):
            save_local_records(store.journal, [fields])
            if store.journal.write_error:
                store.warnings.append(store.journal.unwritable_finding())


def record_replies(store: MailStore, files: Iterable[MailFile]) -> int:
    """Add replies to the records that this checkout has, and return how many were new."""
    if store.record_access == "read":
        return 0
    new: dict[int, list[MailFile]] = defaultdict(list)
    for file in sorted(files, key=lambda file: file.time):
        position = store.requests_file.positions.get(file.thread)
        if position is not None and file.uid not in store.requests_file.uids:
            new[position].append(file)
    count = 0
    for position, replies in new.items():
        messages = list(filter(None, (_to_record(store, file) for file in replies)))
        if messages:
            records = store.requests_file
            records.replace(position, with_messages(records.fields(position), messages))
            count += len(messages)
    if count:
        store.save_requests_file()
    return count


def _to_record(store: MailStore, file: MailFile) -> Message | None:
    """Return a reply for the records. Nobody here has agreed to commit another repo's secret."""
    package = store.folders.read(file)
    message = package.message if package else None
    if message and file.is_inbound:
        return msgspec.structs.replace(message, body=withhold_secret(message.body))
    return message
