"""List a thread for the Mail view, from the copies that its two ends have."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.secrets import withhold_secret
from workspace_tool.map.graph_selection import portable
from workspace_tool.messages.storage.packages import Request, Side
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.health import Health
from workspace_tool.ui.page.actions import Action, action
from workspace_tool.waking.ledger import will_wake
from workspace_tool.waking.watchers import is_watched
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.findings import Finding

Watch = Literal["watched", "capped", "unwatched"]
"""`capped` means that a cap keeps the watching session from waking."""


class Counts(Struct):
    """Totals as `status --all` has them. `open` is inbound, and `awaiting` is outbound."""

    unread: int
    open: int
    awaiting: int
    held: int


class ListedThread(Struct, kw_only=True):
    """A thread that is open, held or has unread mail. `watch` is about `next_repo`."""

    id: str
    origin: str
    target: str
    subject: str | None
    priority: str
    sent_at: str
    state: str
    is_open: bool
    counts: Counts
    """What it adds to the tree's totals."""
    replies: int
    group: str | None
    next_repo: str
    """The repo that must act next."""
    watch: Watch
    broken_route: Finding | None
    """Why it is held, if its route is the cause."""
    action: Action | None


@dataclass
class ThreadEnd:
    """One repo's copy of a thread."""

    mail: Health
    thread: Thread
    request: Request
    unread: int
    is_held: bool

    @property
    def id(self) -> str:
        """The id by which this repo knows the thread."""
        return self.mail.ids.of_thread(self.thread)

    def name_of(self, side: Side) -> str:
        """Return the name of the repo on one side of the thread."""
        is_own = side == self.thread.side
        return self.mail.store.repo.id if is_own else self.mail.name_of(self.thread.peer)


def list_thread(tree: Context, ends: dict[Side, ThreadEnd]) -> ListedThread:
    """Join the ends of a thread. The recipient knows its state best."""
    sender, recipient = ends.get("asker"), ends.get("answerer")
    held = next((end for end in ends.values() if end.is_held), None)
    end = held or recipient or ends["asker"]
    side = held.thread.side if held else _whose_turn(ends, end)
    origin, target = end.name_of("asker"), end.name_of("answerer")
    next_repo, other = (origin, target) if side == "asker" else (target, origin)
    broken_route = _broken_route(tree, held) if held else None
    return ListedThread(
        id=end.id,
        origin=origin,
        target=target,
        subject=withhold_secret(end.request.subject),
        priority=end.request.priority,
        sent_at=end.request.created_at,
        state="held" if held else end.mail.threads.verdict(end.thread) or end.thread.state,
        is_open=end.thread.is_open,
        counts=Counts(
            unread=sum(each.unread for each in ends.values()),
            open=int(bool(recipient and recipient.thread.is_open)),
            awaiting=int(bool(sender and sender.thread.is_open)),
            held=sum(each.is_held for each in ends.values()),
        ),
        replies=len(end.thread.replies),
        group=end.request.group or None,
        next_repo=next_repo,
        watch=_watch(tree, next_repo, other),
        broken_route=broken_route,
        action=_next_step(ends[side]) if side in ends and not broken_route else None,
    )


def _whose_turn(ends: dict[Side, ThreadEnd], known: ThreadEnd) -> Side:
    """Return the side that has unread mail, or else the one that owes the other a word."""
    for side in ("answerer", "asker"):
        if side in ends and ends[side].unread:
            return side
    messages = known.mail.threads.messages(known.thread)
    sent = [message for message in messages if message.visibility != "local"]
    # A recipient that has imported a request reports progress. Otherwise its reply is a question.
    is_imported = known.thread.side == "answerer" and known.thread.record is not None
    return "asker" if sent and sent[-1].side == "answerer" and not is_imported else "answerer"


def _watch(tree: Context, name: str, sender: str) -> Watch:
    repos = tree.scan.by_name(name)
    if len(repos) != 1 or not is_watched(repos[0].paths):
        return "unwatched"
    return "watched" if will_wake(repos[0].paths, sender) else "capped"


def _broken_route(tree: Context, held: ThreadEnd) -> Finding | None:
    route = tree.router.route(held.mail.store.repo, held.thread.peer)
    finding = route_finding(route, tree.router)
    return finding and portable(finding, tree.scan)


def _next_step(end: ThreadEnd) -> Action:
    repo = end.mail.store.repo
    if end.is_held:
        return action("Try to deliver it again", repo.path, "messages", "sync")
    if end.unread:
        label = f"Read it as {repo.id}, which marks it as read"
        return action(label, repo.path, "messages", "show", end.id)
    reply = "messages", "reply", end.id
    if end.thread.side == "asker":
        return action(f"Reply as {repo.id}", repo.path, *reply, "--body", "TEXT")
    options = "--resolve", "done", "--body", "TEXT"
    return action(f"Resolve it as {repo.id}", repo.path, *reply, *options)
