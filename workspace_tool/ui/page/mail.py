"""The page's Mail view: each repo's counts, and the threads that are not over."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.journal.files import may_have_mail
from workspace_tool.messages.storage.packages import Side
from workspace_tool.messages.transport.health import Health
from workspace_tool.messages.tree_mail import mail_by_repo
from workspace_tool.ui.page.threads import Counts, ListedThread, ThreadEnd, list_thread
from workspace_tool.waking.watchers import is_watched
from wsctl_graph.network import Graph
from wsctl_graph.routes.queries import neighborhood


class Mail(Struct):
    """The tree's mail. `counts` and `watched` are by node."""

    counts: list[tuple[str, Counts]]
    watched: list[str]
    threads: list[ListedThread]


def read_mail(tree: Context, graph: Graph, *, subjects: bool) -> Mail:
    """Read the mail of the repos in a graph. It has no bodies, and `subjects` only if asked."""
    keys = {node["info"].path: key for key, node in graph.nodes(data=True) if node["info"]}
    watched = [keys[r.path] for r in tree.scan.repos if r.path in keys and is_watched(r.paths)]
    result = Mail([], watched, [])
    ends: dict[str, dict[Side, ThreadEnd]] = defaultdict(dict)
    near_mail = _near_mail(tree) & keys.keys()
    for mail in mail_by_repo(tree, among=near_mail) if near_mail else ():
        if (counts := _count(mail)) != Counts(0, 0, 0, 0):
            result.counts.append((keys[mail.store.repo.path], counts))
        for end in _unfinished_threads(mail):
            ends[end.thread.uid][end.thread.side] = end
    result.threads = [list_thread(tree, each) for each in ends.values()]
    result.threads.sort(key=lambda thread: (thread.state != "held", thread.sent_at, thread.id))
    if not subjects:
        for item in result.threads:
            item.subject = None
    return result


def _near_mail(tree: Context) -> set[str]:
    """Return the paths of the repos that may have mail, or a neighbour that keeps some for them."""
    repos = {key: node["info"] for key, node in tree.graph.nodes(data=True) if node["info"]}
    used = [key for key, r in repos.items() if may_have_mail(r) or os.path.isdir(r.paths.local)]
    return {repos[key].path for key in neighborhood(tree.graph, used, 1) if key in repos}


def _count(mail: Health) -> Counts:
    inbound, awaiting = mail.inbound().values(), mail.awaiting().values()
    return Counts(
        unread=sum(count.unread for count in inbound),
        open=sum(count.open for count in inbound),
        awaiting=sum(count.open for count in awaiting),
        held=sum(count.held for count in awaiting),
    )


def _unfinished_threads(mail: Health) -> Iterator[ThreadEnd]:
    unread = Counter(file.thread for file in mail.unread() if mail.store.folders.read(file))
    held = {thread.uid for thread in mail.held_threads()}
    for uid, thread in mail.threads.by_uid.items():
        if thread.peer and (thread.is_open or uid in unread or uid in held):
            request = mail.threads.request(thread)
            if request:  # Otherwise its file is invalid, which the audit reports.
                yield ThreadEnd(mail, thread, request, unread[uid], uid in held)
