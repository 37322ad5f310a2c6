"""`messages tally`: each recipient's answer to a change notice, or to any other request."""

import threading
from typing import Literal

from msgspec import Struct, structs

from workspace_tool.change.consumers import Indirect, unreachable_finding, update_command
from workspace_tool.change.notice import NoticeState, working_folder
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import is_incomplete
from workspace_tool.messages.storage.groups import Group, Recipient, latest_group_files, read_group
from workspace_tool.messages.storage.ids import IdIndex, find_group, normalize_label, parse_id
from workspace_tool.messages.storage.packages import Message, Verdict
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.wait import poll
from wsctl_graph.model import Infer
from wsctl_graph.routes.router import Route
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import pluralize

TallyState = Literal[
    "new",
    "unreachable",
    "held",
    "waiting",
    "read",
    "accepted",
    "archived",
    "done",
    "unaffected",
    "declined",
    "stale",
    "withdrawn",
]
SIGNED_OFF = ("done", "unaffected")
_RESOLVED = (*SIGNED_OFF, "declined")
_IN_PROGRESS = ("held", "waiting", "read", "accepted")
_BY_STATUS: dict[str, TallyState] = {
    "held": "held",
    "delivered": "waiting",
    "read": "read",
    "actioned": "accepted",
    "archived": "archived",
    "done": "done",
    "unaffected": "unaffected",
    "declined": "declined",
    "withdrawn": "withdrawn",
}


class Answer(Struct, frozen=True):
    """A recipient's resolution, or else its latest reply."""

    id: str
    body: str
    sent_at: str
    unattended: bool
    resolution: Verdict | None


class TallyRow(Struct, frozen=True):
    """One recipient. One that has not been asked has no `id`."""

    repo: str
    id: str | None
    state: TallyState
    answer: Answer | None


class Tally(Report):
    """`complete` means that every consumer has signed off the files as they are now.

    It is false for a notice that was withdrawn, and while a repo that may be a consumer is unread.
    """

    id: str
    subject: str
    complete: bool
    recipients: list[TallyRow]
    indirect: list[Indirect]
    withdrawn: bool = False


def tally(
    context: Context,
    id: str,
    *,
    wait: float = 0,
    infer: Infer = None,
    cancelled: threading.Event | None = None,
) -> Tally:
    """Sync, and tally the answers. Wait up to `wait` seconds for those that are still expected.

    Outside a repo, a full id names the repo to act as.
    """
    if context.current_repo is None and (origin := parse_id(id).origin):
        context = context.with_repo(context.scan.one(origin))
    for store in poll(context, wait, cancelled):
        ids = IdIndex(store.repo, store.threads)
        group = find_group_of(store, ids, id)
        result = _tally_answers(store, ids, group) if group else _tally_request(store, ids, id)
        if all(row.state not in _IN_PROGRESS for row in result.recipients):
            break
    if group:
        result = tally_group(context.dependency_tree(infer), store, ids, group)
    result.findings = list(dict.fromkeys(result.findings + store.findings))
    return result


def find_group_of(store: MailStore, ids: IdIndex, id: str) -> Group | None:
    """Return the group with this id, or the one to which the request with this id belongs."""
    if group := find_group(store.repo, store.folders, id):
        return group
    try:
        thread = ids.find(id, prefer=lambda thread: thread.side == "asker").thread
    except NotFound as error:
        raise _missing_group(store, ids, id) or error from None
    request = store.threads.request(thread)
    if thread.side != "asker" or request is None or not request.group:
        return None
    for file in latest_group_files(store.folders):
        is_candidate = normalize_label(file.label) == normalize_label(parse_id(request.group).label)
        group = read_group(store.folders, file) if is_candidate else None
        if group and thread.uid in map(group.uid_for, group.recipients):
            return group
    if missing := _missing_group(store, ids, request.group):
        raise missing
    return None


def is_answered(store: MailStore, ids: IdIndex, group: Group) -> bool:
    """Return whether all who were asked have signed off, whatever has changed since."""
    rows = _tally_answers(store, ids, group).recipients
    return all(row.state in (*SIGNED_OFF, "withdrawn") for row in rows)


def tally_group(
    tree: Context, store: MailStore, ids: IdIndex, group: Group, *, on_its_branch: bool = False
) -> Tally:
    """Tally a group from the threads that the store has. This only reads.

    A notice is compared with the checkout of the store's context, or with the notice's branch.
    """
    if group.audience is None or group.withdrawal:
        return _tally_answers(store, ids, group)
    sender = store.context
    if on_its_branch:
        state = NoticeState.on_its_branch(tree, sender, group)
    else:
        state = NoticeState(tree, sender, group, working_folder(sender))
    rows, is_complete, is_comparable = [], True, True
    for recipient in state.recipients:
        row = _member_row(store, ids, group, recipient)
        if row.state in ("unreachable", "withdrawn") and not state.is_consumer(recipient):
            rows += [row] if row.id else []
            continue
        if row.state == "unreachable":
            row = _unasked_row(state.route_of(recipient))
        elif row.state in _RESOLVED and state.is_current(recipient) is False:
            row = structs.replace(row, state="stale")
        is_comparable &= row.id is None or state.is_current(recipient) is not None
        is_complete &= row.state in SIGNED_OFF
        rows.append(row)
    rows += map(_unasked_row, state.unasked)
    findings = [*_next_steps(state, rows, is_comparable=is_comparable), *state.consumers.findings]
    is_complete &= is_comparable and not state.unasked and not is_incomplete(findings)
    is_withdrawn = bool(rows) and all(row.state == "withdrawn" for row in rows)
    return Tally(
        id=group.id,
        subject=group.request.subject,
        complete=is_complete and not is_withdrawn,
        recipients=rows,
        indirect=state.consumers.indirect,
        withdrawn=is_withdrawn,
        findings=findings,
    )


def _unasked_row(route: Route) -> TallyRow:
    return TallyRow(route.name, None, "unreachable" if route.verdict == "refused" else "new", None)


def _next_steps(state: NoticeState, rows: list[TallyRow], *, is_comparable: bool) -> list[Finding]:
    """Return findings that say how to ask those who have not been asked about these files."""
    sender, id = state.sender, state.group.id
    findings = [
        unreachable_finding(state.tree, sender, row.repo, id)
        for row in rows
        if row.state == "unreachable"
    ]
    problems = []
    if count := sum(row.state == "stale" for row in rows):
        problems.append(f"its files changed after {pluralize(count, 'answer')} to {id}")
    if count := sum(row.state == "new" for row in rows):
        problems.append(f"{pluralize(count, 'consumer')} did not get {id}")
    if not is_comparable:
        problems.append(f"its files cannot be compared with those that {id} was about")
    if problems:
        hint = f"Ask again with `{update_command(sender, id)}`."
        message = ", and ".join(problems)
        findings.append(Finding("notice-outdated", "warning", sender.repo.id, message, hint))
    return findings


def _tally_answers(store: MailStore, ids: IdIndex, group: Group) -> Tally:
    """Tally those who were asked, by their answers alone."""
    rows = [_member_row(store, ids, group, recipient) for recipient in group.latest_recipients]
    return _with_rows(group.id, group.request.subject, rows, is_withdrawn=bool(group.withdrawal))


def _tally_request(store: MailStore, ids: IdIndex, id: str) -> Tally:
    thread = ids.find(id, prefer=lambda thread: thread.side == "asker").thread
    request = store.threads.request(thread)
    if thread.side != "asker" or not thread.peer or request is None:
        message = f"{id} is not a request that {store.repo.id} sent to another repo."
        raise BadInput("usage", message, "`wsctl messages sent` lists those.")
    row = _row(store, ids, request.target_repo or thread.peer, thread)
    is_withdrawn = thread.resolution == "withdrawn"
    return _with_rows(ids.of_thread(thread), request.subject, [row], is_withdrawn=is_withdrawn)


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


def _with_rows(id: str, subject: str, rows: list[TallyRow], *, is_withdrawn: bool) -> Tally:
    complete = not is_withdrawn and all(row.state in SIGNED_OFF for row in rows)
    return Tally(id, subject, complete, rows, [], is_withdrawn)


def _member_row(store: MailStore, ids: IdIndex, group: Group, recipient: Recipient) -> TallyRow:
    if thread := store.threads.by_uid.get(group.uid_for(recipient)):
        return _row(store, ids, recipient.repo, thread)
    if recipient.id:
        return TallyRow(recipient.repo, f"{group.request.origin_repo}:{recipient.id}", "held", None)
    return TallyRow(recipient.repo, None, "withdrawn" if group.withdrawal else "unreachable", None)


def _row(store: MailStore, ids: IdIndex, repo: str, thread: Thread) -> TallyRow:
    answers = [message for message in store.threads.messages(thread) if message.side == "answerer"]
    last = next(reversed([each for each in answers if each.resolution] or answers), None)
    state = _BY_STATUS.get(store.threads.verdict(thread) or thread.delivery, "waiting")
    if state == "withdrawn" and last and last.resolution == "declined":
        state = "declined"  # Withdrawing a request does not hide that it was refused.
    elif state == "waiting" and answers:
        state = "read"
    return TallyRow(repo, ids.of_thread(thread), state, _answer(ids, last) if last else None)


def _answer(ids: IdIndex, message: Message) -> Answer:
    id = ids.printed(message.origin_repo, message.id, message.uid)
    return Answer(id, message.body, message.created_at, bool(message.unattended), message.verdict)
