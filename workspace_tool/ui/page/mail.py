"""The page's Mail view: each repo's counts, the open threads, and the tally of each notice."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta

from msgspec import Struct, structs

from workspace_tool.change.release.answers import SIGNED_OFF, TallyRow
from workspace_tool.change.tally import IndirectRow, is_answered, tally_group
from workspace_tool.core.context import Context
from workspace_tool.core.secrets import withhold_secret
from workspace_tool.core.timestamps import parse_timestamp
from workspace_tool.map.graph_selection import portable
from workspace_tool.messages.storage.groups import latest_group_files, read_group
from workspace_tool.messages.storage.journal.files import may_have_mail
from workspace_tool.messages.storage.packages import Side
from workspace_tool.messages.transport.health import Health
from workspace_tool.messages.tree_mail import mail_by_repo
from workspace_tool.ui.page.threads import Counts, ListedThread, ThreadEnd, list_thread
from workspace_tool.waking.watchers import is_watched
from wsctl_graph.network import Graph
from wsctl_graph.routes.queries import neighborhood
from wsctl_manifests.base.findings import Finding

# A notice that everyone has answered stays this long, so that the owner sees it finish.
FINISHED_NOTICE_AGE = timedelta(days=7)


class Notice(Struct, kw_only=True):
    """A request that went to several repos, as `messages tally` shows it."""

    id: str
    origin: str
    subject: str | None
    priority: str
    sent_at: str
    kind: str
    complete: bool
    withdrawn: bool
    signed_off: int
    recipients: list[TallyRow]
    indirect: list[IndirectRow]
    findings: list[Finding]


class Mail(Struct):
    """The tree's mail. `counts` and `watched` are by node."""

    counts: list[tuple[str, Counts]]
    watched: list[str]
    threads: list[ListedThread]
    notices: list[Notice]


def read_mail(tree: Context, graph: Graph, *, subjects: bool) -> Mail:
    """Read the mail of the repos in a graph. It has no bodies, and `subjects` only if asked."""
    keys = {node["info"].path: key for key, node in graph.nodes(data=True) if node["info"]}
    watched = [keys[r.path] for r in tree.scan.repos if r.path in keys and is_watched(r.paths)]
    result = Mail([], watched, [], [])
    ends: dict[str, dict[Side, ThreadEnd]] = defaultdict(dict)
    near_mail = _near_mail(tree) & keys.keys()
    for mail in mail_by_repo(tree, among=near_mail) if near_mail else ():
        if (counts := _count(mail)) != Counts(0, 0, 0, 0):
            result.counts.append((keys[mail.store.repo.path], counts))
        for end in _unfinished_threads(mail):
            ends[end.thread.uid][end.thread.side] = end
        result.notices += _notices(tree, mail)
    result.threads = [list_thread(tree, each) for each in ends.values()]
    result.threads.sort(key=lambda thread: (thread.state != "held", thread.sent_at, thread.id))
    result.notices.sort(key=lambda notice: (not notice.complete, notice.sent_at), reverse=True)
    if not subjects:
        for item in result.threads:
            item.subject = None
        for notice in result.notices:
            notice.subject = None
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


def _notices(tree: Context, mail: Health) -> Iterator[Notice]:
    folders, repo = mail.store.folders, mail.store.repo
    for group in filter(None, (read_group(folders, f) for f in latest_group_files(folders))):
        sent = group.request
        sent_at = parse_timestamp(
            group.updates[-1].created_at if group.updates else sent.created_at
        )
        is_recent = sent_at and tree.clock() - sent_at < FINISHED_NOTICE_AGE
        if is_recent or not (group.withdrawal or is_answered(mail.store, mail.ids, group)):
            tally = tally_group(tree, mail.store, mail.ids, group, on_its_branch=True)
            yield Notice(
                id=tally.id,
                origin=repo.id,
                subject=withhold_secret(tally.subject),
                priority=sent.priority,
                sent_at=sent.created_at,
                kind=sent.kind,
                complete=tally.complete,
                withdrawn=tally.withdrawn,
                signed_off=sum(row.state in SIGNED_OFF for row in tally.recipients),
                recipients=list(map(_without_body, tally.recipients)),
                indirect=tally.indirect,
                findings=[portable(finding, tree.scan) for finding in tally.findings],
            )


def _without_body(row: TallyRow) -> TallyRow:
    return structs.replace(row, answer=row.answer and structs.replace(row.answer, body=""))
