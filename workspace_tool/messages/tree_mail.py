"""Read the mail of every repo in the tree, as it will be after a sync. Nothing here writes."""

from collections.abc import Container, Iterator

from workspace_tool.core.context import Context
from workspace_tool.messages.check import InboxFilter, MessageList, list_inbox, page_of
from workspace_tool.messages.storage.ids import GroupIdError, parse_id
from workspace_tool.messages.storage.journal.files import may_have_mail
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.health import Health
from workspace_tool.messages.transport.remote import RemoteCache
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.base.hints import Hint, wsctl


def mail_by_repo(context: Context, among: Container[str] | None = None) -> Iterator[Health]:
    """Yield the mail of each repo in the tree, or `among` some paths, if any has had mail."""
    tree = context if context.checkout is None else context.without_repo()
    # A repo with no mail of its own may have some waiting in another repo's outbox.
    if any(map(may_have_mail, tree.scan.repos)):
        cache = RemoteCache()
        repos = (repo for repo in tree.scan.repos if among is None or repo.path in among)
        yield from (Health(tree.with_repo(repo), cache) for repo in repos)


def check_all(context: Context, wanted: InboxFilter, limit: int, offset: int) -> MessageList:
    """List every repo's inbox: unread first, then newest first."""
    page_of([], limit, offset)
    lists = [
        list_inbox(mail.store, wanted.apply(mail.store, mail.inbox()), offset + limit + 1)
        for mail in mail_by_repo(context)
    ]
    return combine(context, lists, limit, offset, unread_first=True)


def combine(
    context: Context, lists: list[MessageList], limit: int, offset: int, *, unread_first: bool
) -> MessageList:
    """Merge the first pages of several repos into one page."""
    messages = [message for each in lists for message in each.messages]
    messages.sort(key=lambda m: (unread_first and m.state == "unread", m.sent_at), reverse=True)
    page, more = page_of(messages, limit, offset)
    total, unread = sum(each.total for each in lists), sum(each.unread for each in lists)
    findings = context.tree_findings() + [finding for each in lists for finding in each.findings]
    return MessageList(None, total, unread, more, list(page), findings=findings)


def find_in_tree(context: Context, id: str) -> tuple[Health, Thread]:
    """Find a thread by `ORIGIN:ID`, in its origin's mail or else in any other repo's."""
    origin = parse_id(id).origin
    if not origin:
        message = f"{context.cwd} is not in a repo, so '{id}' could mean several."
        raise NotFound("not-in-repo", message, "Use the full id, such as billing:REQ-001.")
    origins = (Health(context.with_repo(repo)) for repo in context.scan.by_name(origin))
    for candidates in (origins, mail_by_repo(context)):
        for mail in candidates:
            try:
                return mail, mail.ids.find(id).thread
            except GroupIdError:
                raise
            except (NotFound, BadInput):
                continue
    hint = Hint(
        wsctl("messages check --all"),
        " and ",
        wsctl("messages search --all TEXT", complete=False),
        " list the ids.",
    )
    raise NotFound("id-unknown", f"No repo has a request or message '{id}'.", hint)
