"""`messages tally`: each recipient's answer to a change notice, or to any other request."""

import threading
from typing import Literal

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.groups import Group, Indirect, Recipient
from workspace_tool.messages.storage.ids import IdIndex, find_group
from workspace_tool.messages.storage.packages import Message
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.wait import poll
from wsctl_graph.route_errors import route_finding
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.shell import quote

TallyState = Literal[
    "unreachable",
    "held",
    "waiting",
    "read",
    "accepted",
    "archived",
    "done",
    "unaffected",
    "declined",
    "withdrawn",
]
SIGNED_OFF = ("done", "unaffected", "withdrawn")
_IN_PROGRESS = ("held", "waiting", "read", "accepted")
_BY_STATUS: dict[str, TallyState] = {
    "held": "held",
    "delivered": "waiting",
    "read": "read",
    "actioned": "accepted",
    "archived": "archived",
    "done": "done",
    "declined": "declined",
    "withdrawn": "withdrawn",
}


class Answer(Struct, frozen=True):
    """A recipient's resolution, or else its latest reply."""

    id: str
    body: str
    sent_at: str
    unattended: bool


class TallyRow(Struct, frozen=True):
    """One recipient. An unreachable one has no `id`."""

    repo: str
    id: str | None
    state: TallyState
    answer: Answer | None


class Tally(Report):
    """`complete` means that every recipient is done, unaffected or withdrawn."""

    id: str
    subject: str
    complete: bool
    recipients: list[TallyRow]
    indirect: list[Indirect]


def tally(
    context: Context, id: str, *, wait: float = 0, cancelled: threading.Event | None = None
) -> Tally:
    """Sync, and tally the answers. Wait up to `wait` seconds for those that are still expected."""
    for store in poll(context, wait, cancelled):
        result = _tally(store, id)
        if all(row.state not in _IN_PROGRESS for row in result.recipients):
            break
    return result


def tally_group(store: MailStore, ids: IdIndex, group: Group) -> Tally:
    """Tally a group from the threads that the store has. This only reads."""
    rows = [_member_row(store, ids, group, recipient) for recipient in group.recipients]
    unreachable = [row.repo for row in rows if row.state == "unreachable"]
    findings = [unreachable_finding(store.context, repo, group) for repo in unreachable]
    return _with_rows(group.id, group.request.subject, rows, group.indirect, findings)


def unreachable_finding(context: Context, repo: str, group: Group) -> Finding:
    """Explain why a consumer did not get a notice, and how to reach it."""
    cause = route_finding(context.router.route(context.repo, repo), context.router)
    key = quote(group.request.key or group.id)
    again = f"repeat the announcement with `--key {quote(key)}`."
    message = f"{repo} has not been notified" + (f": {cause.message}" if cause else "")
    hint = f"{cause.hint} Then {again}" if cause else f"It can be reached now: {again}"
    return Finding("consumer-unreachable", "warning", context.repo.id, message, hint)


def _tally(store: MailStore, id: str) -> Tally:
    ids = IdIndex(store.repo, store.threads)
    if group := find_group(store.repo, store.folders, id):
        result = tally_group(store, ids, group)
        result.findings += store.findings
        return result
    thread = ids.find(id, prefer=lambda thread: thread.side == "asker").thread
    request = store.threads.request(thread)
    if thread.side != "asker" or not thread.peer or request is None:
        message = f"{id} is not a request that {store.repo.id} sent to another repo."
        raise BadInput("usage", message, "`wsctl messages sent` lists those.")
    row = _row(store, ids, request.target_repo or thread.peer, thread)
    return _with_rows(ids.of_thread(thread), request.subject, [row], [], store.findings)


def _with_rows(
    id: str, subject: str, rows: list[TallyRow], indirect: list[Indirect], findings: list[Finding]
) -> Tally:
    complete = all(row.state in SIGNED_OFF for row in rows)
    return Tally(id, subject, complete, rows, indirect, findings=findings)


def _member_row(store: MailStore, ids: IdIndex, group: Group, recipient: Recipient) -> TallyRow:
    if thread := store.threads.by_uid.get(group.uid_for(recipient)):
        return _row(store, ids, recipient.repo, thread)
    if recipient.id:
        return TallyRow(recipient.repo, f"{group.request.origin_repo}:{recipient.id}", "held", None)
    return TallyRow(recipient.repo, None, "withdrawn" if group.withdrawal else "unreachable", None)


def _row(store: MailStore, ids: IdIndex, repo: str, thread: Thread) -> TallyRow:
    answers = [message for message in store.threads.messages(thread) if message.side == "answerer"]
    last = next(reversed([each for each in answers if each.resolution] or answers), None)
    state = _BY_STATUS.get(thread.resolution or thread.delivery, "waiting")
    if state == "done" and last and last.unaffected:
        state = "unaffected"
    elif state == "waiting" and answers:
        state = "read"
    return TallyRow(repo, ids.of_thread(thread), state, _answer(ids, last) if last else None)


def _answer(ids: IdIndex, message: Message) -> Answer:
    id = ids.printed(message.origin_repo, message.id, message.uid)
    return Answer(id, message.body, message.created_at, bool(message.unattended))
