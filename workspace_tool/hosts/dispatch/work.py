"""Decide what a repo's agent would be started for. This only reads."""

from msgspec import Struct

from workspace_tool.hooks.prompt_text import safe_id
from workspace_tool.messages.dispatch_history import MAX_TRIES, awaited_threads, count_answers
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.packages import NOTICE_KIND
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.health import Health
from workspace_tool.waking.run_files import Tries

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

    @property
    def items(self) -> list[Item]:
        """The messages and the goals."""
        return self.messages + self.goals


def find_work(mail: Health, tries: dict[str, Tries]) -> Work:
    """Return the requests and replies that have a try left."""
    owed = [thread for thread in mail.open_threads("answerer") if _is_valid(mail, thread.request)]
    if not owed:
        return Work()
    requests = [
        thread.request
        for thread in unanswered_requests(mail, tries)
        if not awaited_threads(mail, tries.get(thread.uid, Tries()))
    ]
    replies = [file for file in mail.inbox() if _is_new_reply(mail, file, tries.get(file.uid))]
    files = [f for f in (*requests, *replies) if f and tries.get(f.uid, Tries()).count < MAX_TRIES]
    files.sort(key=lambda file: (file.time, file.display_id))
    return Work(
        messages=[_item(mail, file) for file in files[:MAX_ITEMS]],
        owed={thread.uid: prompt_id(mail, thread) for thread in owed},
        senders=_notice_senders(mail, owed) if files else [],
    )


def unanswered_requests(mail: Health, tries: dict[str, Tries]) -> list[Thread]:
    """Return the open requests with no reply that are unread, or that a run has tried."""
    return [
        thread
        for thread in mail.open_threads("answerer")
        if (thread.state == "unread" or thread.uid in tries) and not count_answers(thread)
        if _is_valid(mail, thread.request)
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


def _notice_senders(mail: Health, threads: list[Thread]) -> list[str]:
    """Return the senders' folders from the scan, never from a path that the mail names."""
    peers = {t.peer for t in threads if (r := mail.threads.request(t)) and r.kind == NOTICE_KIND}
    found = (mail.store.context.scan.by_name(peer) for peer in peers)
    return sorted(repos[0].path for repos in found if len(repos) == 1)
