"""Find a notice in the sender's mail, and what each recipient has answered."""

from typing import Literal

from msgspec import Struct

from workspace_tool.change.release.rules import Basis, State
from workspace_tool.change.testing.results import Verdict as TestVerdict
from workspace_tool.messages.storage.groups import Group, Recipient, latest_group_files, read_group
from workspace_tool.messages.storage.ids import IdIndex, find_group, normalize_label, parse_id
from workspace_tool.messages.storage.packages import Message, Verdict
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from wsctl_manifests.base.errors import NotFound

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
IN_PROGRESS = ("held", "waiting", "read", "accepted")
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
    """One recipient. One that has not been asked has no `id`.

    For a notice, `status`, `basis` and `reason` are what `change status` says about the repo.
    """

    repo: str
    id: str | None
    state: TallyState
    answer: Answer | None
    verdict: TestVerdict | None = None
    status: State | None = None
    basis: Basis | None = None
    reason: str | None = None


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


def member_row(store: MailStore, ids: IdIndex, group: Group, recipient: Recipient) -> TallyRow:
    """Return the state of one request of a group."""
    if thread := store.threads.by_uid.get(group.uid_for(recipient)):
        return thread_row(store, ids, recipient.repo, thread)
    if recipient.id:
        return TallyRow(recipient.repo, f"{group.request.origin_repo}:{recipient.id}", "held", None)
    return TallyRow(recipient.repo, None, "withdrawn" if group.withdrawal else "unreachable", None)


def thread_row(store: MailStore, ids: IdIndex, repo: str, thread: Thread) -> TallyRow:
    """Return the state of a request that was sent to `repo`."""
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
