"""`messages search`: find text in subjects and bodies, sent or received."""

from collections.abc import Iterator

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_line
from workspace_tool.messages.check import PAGE_SIZE, MessageList, page_of, summarize
from workspace_tool.messages.show import state_of
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.packages import Message, Request
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.tree_mail import combine, mail_by_repo
from wsctl_manifests.base.text import normalize_name

Match = tuple[Request, Message | None, str]


def search(
    context: Context, text: str, *, limit: int = PAGE_SIZE, offset: int = 0, everyone: bool = False
) -> MessageList:
    """List the requests and replies that contain `text` in any letter case, newest first.

    For `everyone`, each is listed once, under its recipient if that has it.
    """
    wanted = normalize_name(validate_line(text, "text"))
    if not everyone:
        store = MailStore(context)
        store.include_journal(store.locations)
        return _page(store, list(_matches(store, wanted)), limit, offset)
    page_of([], limit, offset)
    found = [(mail.store, list(_matches(mail.store, wanted))) for mail in mail_by_repo(context)]
    owners = {}
    for store, matches in found:
        for uid in map(_uid, matches):
            if uid not in owners or uid in store.folders.inbox:
                owners[uid] = store
    lists = [
        _page(store, [m for m in matches if owners[_uid(m)] is store], offset + limit + 1, 0)
        for store, matches in found
    ]
    return combine(context, lists, limit, offset, unread_first=False)


def _matches(store: MailStore, wanted: str) -> Iterator[Match]:
    threads = store.threads
    for thread in threads.by_uid.values():
        if request := threads.request(thread):
            if wanted in normalize_name(f"{request.subject}\n{request.body}"):
                yield request, None, state_of(threads, thread)
            for message in threads.messages(thread):
                if wanted in normalize_name(message.body):
                    yield request, message, state_of(threads, thread, message)


def _page(store: MailStore, matches: list[Match], limit: int, offset: int) -> MessageList:
    matches.sort(key=lambda match: (match[1] or match[0]).created_at, reverse=True)
    page, more = page_of(matches, limit, offset)
    ids, rows = IdIndex(store.repo, store.threads), []
    for request, message, state in page:
        written = message or request
        id = ids.printed(written.origin_repo, written.id, written.uid)
        rows.append(summarize(store.context, id, request, message, state))
    unread = sum(state == "unread" for *_, state in matches)
    return MessageList(store.repo.id, len(matches), unread, more, rows, findings=store.findings)


def _uid(match: Match) -> str:
    return (match[1] or match[0]).uid
