"""Decide what a repo's agent would be started for. This only reads."""

from collections.abc import Collection

from msgspec import Struct

from workspace_tool.messages.dispatch_history import (
    MAX_TRIES,
    awaited_threads,
    count_answers,
    is_notice,
    needs_agent,
)
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.prompt_ids import safe_id
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.health import Health
from workspace_tool.waking.run_files import Tries
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.base.hints import Hint, wsctl

# More would not fit into one turn. The rest goes to the next run.
MAX_ITEMS = 20


class Item(Struct, frozen=True):
    """A request, a reply or a goal. `key` identifies it in the repo's tries."""

    key: str
    id: str
    line: str


class Work(Struct):
    """The items for one run. `owed` has the id of every open request to the repo, by uid."""

    messages: list[Item] = []
    goals: list[Item] = []
    owed: dict[str, str] = {}
    senders: list[str] = []
    """The checkouts of the repos whose change notices are open."""
    notices: set[tuple[str, str]] = set()
    """The sender and the id of each notice among the messages. All its recipients share these."""
    instructions: str = ""
    """What the caller adds to the prompt."""

    @property
    def items(self) -> list[Item]:
        """The messages and the goals."""
        return self.messages + self.goals


def find_work(mail: Health, tries: dict[str, Tries], replied: Collection[str] = ()) -> Work:
    """Return the requests and replies that have a try left.

    `replied` has the uids of the requests that an agent has just replied to. It would only say the
    same again about a notice that it left open.
    """
    owed = _open_requests(mail)
    if not owed:
        return Work()
    requests = [
        thread.request
        for thread in owed
        if thread.uid not in replied and needs_agent(mail, thread, was_tried=thread.uid in tries)
        if not awaited_threads(mail, tries.get(thread.uid, Tries()))
    ]
    replies = [file for file in mail.inbox() if _is_new_reply(mail, file, tries.get(file.uid))]
    files = [f for f in (*requests, *replies) if f and tries.get(f.uid, Tries()).count < MAX_TRIES]
    if not files:
        return Work()
    files = sorted(files, key=lambda file: (file.time, file.display_id))[:MAX_ITEMS]
    notices = [thread for thread in owed if is_notice(mail, thread)]
    return Work(
        messages=[_item(mail, file) for file in files],
        owed={thread.uid: prompt_id(mail, thread) for thread in owed},
        senders=_senders(mail, notices),
        notices={_notice_key(mail, thread) for thread in notices if thread.request in files},
    )


def work_on_request(mail: Health, id: str) -> Work:
    """Return the work of one incoming request, whatever its state. Raise `NotFound`."""
    thread = mail.ids.find(id, prefer=lambda thread: thread.side == "answerer").thread
    if thread.side != "answerer" or thread.request is None:
        message = f"{id} is not in the inbox of {mail.store.repo.id}."
        sync = wsctl("messages sync", folder=mail.store.repo.path)
        raise NotFound("id-unknown", message, Hint("Run ", sync, "."))
    return Work(
        messages=[_item(mail, thread.request)],
        owed={thread.uid: prompt_id(mail, thread)},
        senders=_senders(mail, [thread] if is_notice(mail, thread) else []),
    )


def unanswered_requests(
    mail: Health, tries: dict[str, Tries], just_tried: Collection[str]
) -> list[Thread]:
    """Return the open requests with no reply that need an agent, or that have just had one."""
    return [
        thread
        for thread in _open_requests(mail)
        if thread.uid in just_tried or needs_agent(mail, thread, was_tried=thread.uid in tries)
        if not count_answers(thread)
    ]


def goal_item(id: str) -> Item:
    """Return the item for a ready task. Its id comes from a plan, so the prompt leaves it out."""
    return Item(f"goal:{id}", id, "")


def prompt_id(mail: Health, thread: Thread) -> str:
    """Return a request's id in a form that holds no text from the mail."""
    request = mail.threads.request(thread)
    if request is None:
        return safe_id(mail.store.repo.id, "", thread.uid)
    return _unique_id(mail, request.origin_repo, request.id, thread.uid)


def _open_requests(mail: Health) -> list[Thread]:
    return [thread for thread in mail.open_threads("answerer") if _is_valid(mail, thread.request)]


def _is_new_reply(mail: Health, file: MailFile, tries: Tries | None) -> bool:
    if file.kind not in ("answer", "followup") or file.resolution == "withdrawn":
        return False
    is_new = file.location == "unread" or (tries is not None and tries.has_failed)
    return is_new and file.thread in mail.threads.by_uid and _is_valid(mail, file)


def _is_valid(mail: Health, file: MailFile | None) -> bool:
    return file is not None and mail.store.folders.read(file) is not None


def _item(mail: Health, file: MailFile) -> Item:
    request_id = prompt_id(mail, mail.threads.by_uid[file.thread])
    package = mail.store.folders.read(file)
    if package is None or package.message is None:
        return Item(file.uid, request_id, f"request {request_id}")
    id = _unique_id(mail, package.message.origin_repo, package.message.id, file.uid)
    return Item(file.uid, id, f"reply {id} to {request_id}")


def _unique_id(mail: Health, origin: str, label: str, uid: str) -> str:
    is_unique = mail.ids.printed(origin, label, uid) == f"{origin}:{label}"
    return safe_id(origin, label if is_unique else "", uid)


def _notice_key(mail: Health, notice: Thread) -> tuple[str, str]:
    request = mail.threads.request(notice)
    return notice.peer, str((request and request.group) or notice.uid)


def _senders(mail: Health, notices: list[Thread]) -> list[str]:
    """Return the senders' folders from the scan, never from a path that the mail names."""
    peers = {notice.peer for notice in notices}
    found = (mail.store.context.scan.by_name(peer) for peer in peers)
    return sorted(repos[0].path for repos in found if len(repos) == 1)
