"""`messages status`: set the read state of inbox items."""

from collections.abc import Sequence

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_choice
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.packages import State
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.receipts import mark
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.hints import Hint, wsctl


class Marked(Struct, frozen=True):
    """One inbox item and its state."""

    id: str
    state: str


class MarkResult(Report):
    """The items that were named."""

    messages: list[Marked]


def set_state(context: Context, ids: Sequence[str], state: State | None = None) -> MarkResult:
    """Mark items for the whole repo, or with no `state` only report. One unknown id marks none."""
    validate_choice(state, State, "state")
    store = MailStore(context, "update")
    with store.locked():
        index = IdIndex(store.repo, store.threads)
        files = {file.uid: file for id in ids for file in _inbox_items(store, index, id)}.values()
        marked = [Marked(_id_of(store, index, file), state or file.location) for file in files]
        if state:
            mark(store, files, state)
    return MarkResult(marked, findings=store.findings)


def _inbox_items(store: MailStore, index: IdIndex, id: str) -> list[MailFile]:
    """Return the item itself, or the answers to a request that this repo sent."""
    entry = index.find(id, prefer=lambda thread: thread.side == "answerer")
    if file := store.folders.inbox.get(entry.uid):
        return [file]
    answers = [file for file in entry.thread.replies if file.is_inbound]
    if entry.uid == entry.thread.uid and answers:
        return answers
    message = f"{id} is not in the inbox of {store.repo.id}, and only what is there can be marked."
    raise NotFound(
        "not-in-inbox", message, Hint(wsctl("messages check --archived"), " lists all of it.")
    )


def _id_of(store: MailStore, index: IdIndex, file: MailFile) -> str:
    package = store.folders.read(file)
    if package is None:
        error = store.folders.findings.get(file.path)
        message = f"{error.describe()}." if error else f"{file.path} has gone."
        raise BadInput("package-invalid", message, error.hint if error else "Try again.")
    return index.printed(package.sender, file.display_id, file.uid)
