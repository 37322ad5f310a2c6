"""`messages tally`: each recipient's answer to a change notice, or to any other request."""

import threading
from typing import Literal

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.groups import Group, Indirect, Recipient
from workspace_tool.messages.storage.ids import IdIndex, find_group, normalize_label, parse_id
from workspace_tool.messages.storage.packages import Message
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.wait import poll
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.errors import BadInput, NotFound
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
    """Sync, and tally the answers. Wait up to `wait` seconds for those that are still expected.

    Outside a repo, a full id names the repo to act as.
    """
    if context.current_repo is None and (origin := parse_id(id).origin):
        context = context.with_repo(context.scan.one(origin))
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
    if not group.withdrawal:
        findings += [_unreadable_finding(store, repo, group) for repo in group.unreadable]
    return _with_rows(group.id, group.request.subject, rows, group.indirect, findings)


def unreachable_finding(context: Context, repo: str, group: Group) -> Finding:
    """Explain why a consumer did not get a notice, and how to reach it."""
    cause = route_finding(context.router.route(context.repo, repo), context.router)
    again = _how_to_repeat(group)
    message = f"{repo} has not been notified" + (f": {cause.message}" if cause else "")
    hint = f"{cause.hint} Then {again}" if cause else f"It can be reached now: {again}"
    return Finding("consumer-unreachable", "warning", context.repo.id, message, hint)


def _unreadable_finding(store: MailStore, repo: str, group: Group) -> Finding:
    message = f"{repo} could not be read when this was announced, and may be a consumer too"
    hint = f"If `wsctl audit` still reports its files, correct them. Then {_how_to_repeat(group)}"
    return Finding("consumer-unreachable", "warning", store.repo.id, message, hint)


def _how_to_repeat(group: Group) -> str:
    return f"repeat the announcement with `--key {quote(group.request.key or group.id)}`."


def _tally(store: MailStore, id: str) -> Tally:
    ids = IdIndex(store.repo, store.threads)
    if group := find_group(store.repo, store.folders, id):
        result = tally_group(store, ids, group)
        result.findings += store.findings
        return result
    try:
        thread = ids.find(id, prefer=lambda thread: thread.side == "asker").thread
    except NotFound as error:
        raise _missing_group(store, ids, id) or error from None
    request = store.threads.request(thread)
    if thread.side != "asker" or not thread.peer or request is None:
        message = f"{id} is not a request that {store.repo.id} sent to another repo."
        raise BadInput("usage", message, "`wsctl messages sent` lists those.")
    row = _row(store, ids, request.target_repo or thread.peer, thread)
    return _with_rows(ids.of_thread(thread), request.subject, [row], [], store.findings)


def _missing_group(store: MailStore, ids: IdIndex, id: str) -> NotFound | None:
    """Explain a group of which this repo has some requests, but not the list of recipients."""
    origin, label, _ = parse_id(id)
    members = []
    for thread in store.threads.by_uid.values():
        request = store.threads.request(thread)
        group = parse_id(request.group or "" if request else "")
        is_same = normalize_label(group.label) == normalize_label(label)
        if group.label and is_same and origin in ("", group.origin):
            members.append(ids.of_thread(thread))
    if not members:
        return None
    message = f"Only the clone that sent {id} has its list of recipients."
    hint = f"Run the tally there. Its requests here are: {', '.join(sorted(members))}."
    return NotFound("id-unknown", message, hint)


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
    if store.threads.is_unaffected(thread):
        state = "unaffected"
    elif state == "waiting" and answers:
        state = "read"
    return TallyRow(repo, ids.of_thread(thread), state, _answer(ids, last) if last else None)


def _answer(ids: IdIndex, message: Message) -> Answer:
    id = ids.printed(message.origin_repo, message.id, message.uid)
    return Answer(id, message.body, message.created_at, bool(message.unattended))
