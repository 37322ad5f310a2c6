"""`messages reply`: add to a thread, from either end."""

from datetime import timedelta

from msgspec import UNSET

from workspace_tool.core.context import Context
from workspace_tool.core.secrets import check_for_secrets
from workspace_tool.core.validation import validate_body, validate_choice
from workspace_tool.messages.show import find_thread, request_of
from workspace_tool.messages.storage.groups import Group, Withdrawal
from workspace_tool.messages.storage.ids import IdIndex, find_group
from workspace_tool.messages.storage.numbers import issue_labels, next_labels
from workspace_tool.messages.storage.packages import (
    NOTICE_KIND,
    Message,
    Package,
    Verdict,
    moment_of,
    new_uid,
    precise_stamp,
    reply_package,
    seal,
)
from workspace_tool.messages.storage.record_fields import with_messages
from workspace_tool.messages.storage.records import save_record
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.delivery import Courier, Outcome
from workspace_tool.messages.transport.outbox import (
    failure_as_warning,
    process_outbox,
    send_group,
)
from workspace_tool.messages.transport.receipts import mark
from workspace_tool.messages.transport.remote import RemoteRepos
from workspace_tool.messages.transport.routing import check_sender
from workspace_tool.messages.transport.sync import ready_to_write
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report

UNATTENDED_VARIABLE = "WSCTL_UNATTENDED"
"""Set by `wsctl dispatch`: `answer` if the agent may only reply, `edit` if it may also import."""


class Replied(Report):
    """The outcome of a reply. `parked` means that the other end collects it."""

    outcome: Outcome
    id: str
    in_reply_to: str
    resolution: Verdict | None
    dry_run: bool = False


def reply(
    context: Context,
    id: str,
    body: str,
    *,
    resolve: Verdict | None = None,
    local: bool = False,
    dry_run: bool = False,
    allow_secret: bool = False,
) -> Replied:
    """Reply to a request or to a message on its thread, and optionally resolve it."""
    validate_body(body)
    validate_choice(resolve, Verdict, "resolution")
    if local and resolve:
        message = "A local remark cannot resolve a request, because the other end would not know."
        raise BadInput("usage", message, "Drop --local or --resolve.")
    store = MailStore(context, "add")
    store.warnings += check_for_secrets(body, "the reply", allow=allow_secret, repo=store.repo.id)
    check_sender(context)
    with ready_to_write(store, dry_run=dry_run):
        if resolve == "withdrawn" and (group := find_group(store.repo, store.folders, id)):
            return _withdraw_group(store, group, body, dry_run=dry_run)
        thread = find_thread(store, IdIndex(store.repo, store.threads), id)
        if not thread.uid:
            message = f"{id} is another tool's record, and wsctl does not add to those."
            raise Refused("third-party-record", message, "Use that tool, or send a new request.")
        return reply_on(store, thread, body, resolve=resolve, local=local, dry_run=dry_run)


def reply_on(
    store: MailStore,
    thread: Thread,
    body: str,
    *,
    resolve: Verdict | None,
    local: bool = False,
    dry_run: bool = False,
) -> Replied:
    """Reply on a known thread. The caller holds the lock, unless this is a dry run."""
    request = request_of(store, thread)
    request_id = IdIndex(store.repo, store.threads).of_thread(thread)
    _check_resolution(thread, resolve, request_id)
    if resolve == "unaffected" and request.kind != NOTICE_KIND:
        refusal = f"{request_id} is not a change notice, so `unaffected` does not answer it."
        raise Refused(
            "resolution-invalid", refusal, "Use `--resolve done` or `--resolve declined`."
        )
    uid, created_at = new_uid(), time_after(store, [thread])
    message = Message(
        id=(next_labels if dry_run else issue_labels)(store, "MSG")[0],
        uid=uid,
        origin_repo=store.repo.id,
        body=body,
        created_at=created_at,
        visibility="local" if local or not thread.peer else "shared",
        side=thread.side,
        resolution="done" if resolve == "unaffected" else resolve,
        origin_seal=seal(uid, store.repo.path),
        unaffected=resolve == "unaffected" or UNSET,
        unattended=bool(store.context.env.get(UNATTENDED_VARIABLE)) or UNSET,
    )
    package = reply_package(request, message)
    outcome: Outcome = "local"
    if dry_run:
        outcome = Courier(store, RemoteRepos(store)).predict_reply(thread.peer, package)
    elif thread.peer:
        outcome = _send(store, thread, package, marks_read=not resolve and not local)
    elif record := thread.record:
        fields = with_messages(record.file.fields(record.position), [message])
        save_record(store, fields, store.position_of(thread))
    return Replied(
        outcome=outcome,
        id=f"{message.origin_repo}:{message.id}",
        in_reply_to=request_id,
        resolution=message.verdict,
        dry_run=dry_run,
        findings=store.findings,
    )


def _send(store: MailStore, thread: Thread, package: Package, *, marks_read: bool) -> Outcome:
    file = store.put("outbox", thread.peer, package)
    outcome = process_outbox(store, RemoteRepos(store), [file])[file.uid]
    if marks_read and thread.request and thread.request.location == "unread":
        with failure_as_warning(store, "sync-failed", "the request was not marked as read"):
            mark(store, [thread.request], "read")
    return outcome


def _withdraw_group(store: MailStore, group: Group, body: str, *, dry_run: bool) -> Replied:
    """Withdraw each request of a group that is not done, and close it for the unreachable."""
    withdrawal = Withdrawal(body, time_after(store, store.threads.of_group(group)))
    revised = group.revised(withdrawal=withdrawal)
    outcomes = {} if dry_run else send_group(store, revised)
    outcome: Outcome = "held" if "held" in outcomes.values() else "delivered"
    return Replied(
        outcome, group.id, group.id, "withdrawn", dry_run=dry_run, findings=store.findings
    )


def time_after(store: MailStore, threads: list[Thread]) -> str:
    """Return the time for a reply, which sorts after all that it answers whatever the clocks."""
    written = [store.threads.request(thread) for thread in threads]
    replies = [message for thread in threads for message in store.threads.messages(thread)]
    times = (moment_of(each.created_at) for each in (*written, *replies) if each)
    later = (time + timedelta(microseconds=1) for time in times)
    return precise_stamp(max([store.context.clock(), *later]))


def _check_resolution(thread: Thread, resolve: Verdict | None, request_id: str) -> None:
    validate_choice(resolve, Verdict, "resolution")
    if resolve and thread.side == "answerer" and thread.resolution == "withdrawn":
        message = f"{request_id} was withdrawn by its sender, so there is nothing to resolve."
        raise Refused("request-withdrawn", message, "Reply without --resolve.")
    if not resolve or not thread.peer or (resolve == "withdrawn") == (thread.side == "asker"):
        return
    if thread.side == "asker":
        message = f"Only the repo that was asked can resolve {request_id} as {resolve}."
        raise Refused("resolution-not-yours", message, "The sender may use `--resolve withdrawn`.")
    message = f"Only the repo that asked can withdraw {request_id}."
    raise Refused("resolution-not-yours", message, "Use `--resolve done` or `--resolve declined`.")
