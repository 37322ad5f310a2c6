"""`messages search`: subjects and bodies, in both directions."""

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_line
from workspace_tool.messages.check import PAGE_SIZE, MessageList, listed, page_of
from workspace_tool.messages.show import state_of
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import IdIndex
from wsctl_manifests.base.text import normalize_name


def search(context: Context, text: str, *, limit: int = PAGE_SIZE, offset: int = 0) -> MessageList:
    """Requests and replies that hold `text` in any letter case, newest first."""
    wanted = normalize_name(validate_line(text, "text"))
    desk = MailStore(context)
    threads, found = desk.threads, []
    ids = IdIndex(desk.repo, threads)
    for thread in threads.by_uid.values():
        request = threads.request(thread)
        for message in (None, *threads.messages(thread)) if request else ():
            assert request
            written = message or request
            if wanted in normalize_name(
                message.body if message else f"{request.subject}\n{request.body}"
            ):
                id = ids.printed(written.origin_repo, written.id, written.uid)
                found.append(listed(context, id, request, message, state_of(thread, message)))
    found.sort(key=lambda line: line.sent_at, reverse=True)
    page, more = page_of(found, limit, offset)
    unread = sum(line.state == "unread" for line in found)
    return MessageList(desk.repo.id, len(found), unread, more, list(page), findings=desk.findings)
