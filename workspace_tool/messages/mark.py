"""`messages status`: mark what is in the inbox."""

from collections.abc import Sequence

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_choice
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.packages import State
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import IdIndex
from workspace_tool.messages.transport.receipts import mark
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.base.findings import Report


class Marked(Struct, frozen=True):
    """One inbox item and its state."""

    id: str
    state: str


class MarkResult(Report):
    """The items that were named."""

    messages: list[Marked]


def set_state(context: Context, ids: Sequence[str], state: State | None = None) -> MarkResult:
    """Mark items for the whole repo; with no `state`, only report. One unknown id marks none."""
    validate_choice(state, State, "state")
    desk = MailStore(context)
    with desk.locked():
        known = IdIndex(desk.repo, desk.threads)
        slots = {slot.uid: slot for id in ids for slot in _inbox_items(desk, known, id)}
        marked = [Marked(_id(desk, known, slot), state or slot.location) for slot in slots.values()]
        if state:
            mark(desk, slots.values(), state)
    return MarkResult(marked, findings=desk.findings)


def _inbox_items(desk: MailStore, known: IdIndex, id: str) -> list[MailFile]:
    """The item itself; for a request of our own, the answers to it."""
    handle = known.find(id, prefer=lambda thread: thread.side == "answerer")
    if slot := desk.folders.inbox.get(handle.uid):
        return [slot]
    answers = [slot for slot in handle.thread.replies if slot.is_inbound]
    if handle.uid == handle.thread.uid and answers:
        return answers
    message = f"{id} is not in the inbox of {desk.repo.id}, and only what is there can be marked."
    raise NotFound("not-in-inbox", message, "`wsctl messages check --archived` lists all of it.")


def _id(desk: MailStore, known: IdIndex, slot: MailFile) -> str:
    package = desk.folders.read(slot)
    if package is None:
        fault = desk.folders.findings.get(slot.path)
        message = f"{fault.describe()}." if fault else f"{slot.path} has gone."
        raise BadInput("package-invalid", message, fault.hint if fault else "Try again.")
    return known.printed(package.sender, slot.display_id, slot.uid)
