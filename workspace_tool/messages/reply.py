"""`messages reply`: add to a thread, from either end."""

from datetime import timedelta

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_body, validate_choice
from workspace_tool.messages.show import request_of
from workspace_tool.messages.storage.packages import (
    Message,
    Resolution,
    moment_of,
    new_uid,
    precise_stamp,
    reply_package,
)
from workspace_tool.messages.storage.records import advance_registry, next_label, with_message
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import IdIndex, Thread
from workspace_tool.messages.transport.delivery import Outcome, failure_as_warning, process_outbox
from workspace_tool.messages.transport.receipts import mark
from workspace_tool.messages.transport.remote import RemoteRepos
from workspace_tool.messages.transport.routing import check_sender
from workspace_tool.messages.transport.sync import sync_first
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report


class Replied(Report):
    """What became of a reply. `parked` means that the other end collects it."""

    outcome: Outcome
    id: str
    in_reply_to: str
    resolution: Resolution | None


def reply(
    context: Context,
    id: str,
    body: str,
    *,
    resolve: Resolution | None = None,
    local: bool = False,
) -> Replied:
    """Reply to a request or to a message on its thread, and maybe settle it."""
    validate_body(body)
    if local and resolve:
        message = "A local remark cannot settle a request, because the other end would not know."
        raise BadInput("usage", message, "Drop --local or --resolve.")
    desk = MailStore(context)
    check_sender(context)
    sync_first(desk)
    with desk.locked():
        desk.requests_file.require_valid()
        thread = IdIndex(desk.repo, desk.threads).find(id).thread
        return reply_on(desk, thread, body, resolve=resolve, local=local)


def reply_on(
    desk: MailStore, thread: Thread, body: str, *, resolve: Resolution | None, local: bool = False
) -> Replied:
    """Reply on a known thread, with the lock held."""
    threads = desk.threads
    request = request_of(desk, thread)
    request_id = IdIndex(desk.repo, threads).printed(request.origin_repo, request.id, request.uid)
    _check_resolution(thread, resolve, request_id)
    # A reply sorts after all that it answers, whatever the two clocks say.
    latest = max(
        map(moment_of, [request.created_at, *(m.created_at for m in threads.messages(thread))])
    )
    message = Message(
        id=next_label(desk, "MSG"),
        uid=new_uid(),
        origin_repo=desk.repo.id,
        body=body,
        created_at=precise_stamp(max(desk.context.clock(), latest + timedelta(microseconds=1))),
        visibility="local" if local or not thread.peer else "shared",
        side=thread.side,
        resolution=resolve,
    )
    outcome: Outcome = "local"
    if thread.peer:
        slot = desk.put("outbox", thread.peer, reply_package(request, message))
        outcome = process_outbox(desk, RemoteRepos(desk), [slot])[slot.uid]
        answered = thread.request
        if answered and answered.location == "unread" and not resolve and not local:
            with failure_as_warning(desk, "sync-failed", "the request was not marked as read"):
                mark(desk, [answered], "read")
    elif thread.position is not None:
        desk.require_main()
        advance_registry(desk, message.id)
        fields = with_message(desk.requests_file.fields(thread.position), message, ours=True)
        desk.requests_file.replace(thread.position, fields)
        desk.save_requests_file()
    reply_id = f"{message.origin_repo}:{message.id}"
    return Replied(outcome, reply_id, request_id, resolve, findings=desk.findings)


def _check_resolution(thread: Thread, resolve: Resolution | None, request_id: str) -> None:
    validate_choice(resolve, Resolution, "resolution")
    if resolve and thread.side == "answerer" and thread.resolution == "withdrawn":
        message = f"{request_id} was withdrawn by its asker, so there is nothing to resolve."
        raise Refused("request-withdrawn", message, "Reply without --resolve.")
    if not resolve or not thread.peer or (resolve == "withdrawn") == (thread.side == "asker"):
        return
    if thread.side == "asker":
        message = f"Only the repo that was asked can resolve {request_id} as {resolve}."
        raise Refused("resolution-not-yours", message, "The asker may use `--resolve withdrawn`.")
    message = f"Only the repo that asked can withdraw {request_id}."
    raise Refused("resolution-not-yours", message, "Use `--resolve done` or `--resolve declined`.")
