"""`messages resend`: send what the other end lacks, when wsctl will not do so unasked."""

from typing import Literal

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.losses import Recovery
from workspace_tool.messages.transport.outbox import process_outbox
from workspace_tool.messages.transport.remote import RemoteRepos
from workspace_tool.messages.transport.routing import check_sender
from workspace_tool.messages.transport.sync import ready_to_write
from wsctl_manifests.base.findings import Report


class Resent(Report):
    """`count` is the number of requests and replies that the other end lacked."""

    id: str
    outcome: Literal["delivered", "parked", "held", "nothing-missing"]
    count: int


def resend(context: Context, id: str) -> Resent:
    """Send again whatever this repo wrote on a thread, and the other end no longer has."""
    store = MailStore(context, "add")
    check_sender(context)
    with ready_to_write(store, dry_run=False):
        ids, remotes = IdIndex(store.repo, store.threads), RemoteRepos(store)
        thread = ids.find(id, prefer=lambda thread: thread.side == "asker").thread
        result = Resent(ids.of_thread(thread), "nothing-missing", 0)
        recovery = Recovery(store, remotes)
        for loss in list(recovery.losses_in(thread)):
            recovery.requeue(loss)
        files = [file for file in store.folders.box("outbox") if file.thread == thread.uid]
        outcomes = set(process_outbox(store, remotes, files).values())
    result.count, result.findings = len(files), store.findings
    if outcomes:
        result.outcome = (
            "held" if "held" in outcomes else "parked" if "parked" in outcomes else "delivered"
        )
    return result
