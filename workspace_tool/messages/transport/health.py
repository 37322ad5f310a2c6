"""The state of one repo's mail, for `wsctl status` and the audit. This only reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.timestamps import age, parse_timestamp
from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.groups import latest_group_files, read_group
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.packages import Side
from workspace_tool.messages.storage.record_fields import is_closed
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.collect import preview_sync
from workspace_tool.messages.transport.journal_health import journal_findings
from workspace_tool.messages.transport.losses import Loss, Recovery
from workspace_tool.messages.transport.misfiled import find_misfiled
from workspace_tool.messages.transport.remote import RemoteCache, RemoteRepos, group_files
from workspace_tool.waking.findings import unread_hint
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.findings import Finding, Severity
from wsctl_manifests.base.hints import Hint, SuggestedCommand, wsctl
from wsctl_manifests.base.text import pluralize


class Awaiting(Struct):
    """The open requests to one repo, and how many of them it has not read.

    `held` counts the threads whose request, or a later reply, has not reached that repo.
    """

    open: int = 0
    unacknowledged: int = 0
    held: int = 0


class Inbound(Struct):
    """The unread requests and replies from one repo, and its unresolved requests."""

    unread: int = 0
    open: int = 0


class Health:
    """A repo's threads as they will be once it has synced."""

    def __init__(self, context: Context, cache: RemoteCache | None = None) -> None:
        self.store = MailStore(context)
        self._remotes = RemoteRepos(self.store, cache)
        self._uncollected = preview_sync(self.store, self._remotes)
        self.threads = self.store.threads
        self.recovery = Recovery(self.store, self._remotes)

    @cached_property
    def ids(self) -> IdIndex:
        """The ids of these threads."""
        return IdIndex(self.store.repo, self.threads)

    def awaiting(self) -> dict[str, Awaiting]:
        """Count the open requests that this repo sent, by target."""
        counts: dict[str, Awaiting] = defaultdict(Awaiting)
        for thread in self.open_threads("asker"):
            count, is_held = counts[self.name_of(thread.peer)], self.is_held(thread)
            count.open += 1
            count.unacknowledged += not is_held and not thread.is_acknowledged
        for thread in self.held_threads():
            counts[self.name_of(thread.peer)].held += 1
        return dict(sorted(counts.items()))

    def inbound(self) -> dict[str, Inbound]:
        """Count the unread mail and the open requests that this repo received, by origin."""
        counts: dict[str, Inbound] = defaultdict(Inbound)
        for file in self.unread():
            if self.store.folders.read(file):
                counts[self.name_of(file.peer)].unread += 1
        for thread in self.open_threads("answerer"):
            if not thread.request or thread.request.path not in self.store.folders.findings:
                counts[self.name_of(thread.peer)].open += 1
        return dict(sorted(counts.items()))

    def findings(self) -> list[Finding]:
        """Return every transport finding for the repo."""
        folders = self.store.folders
        for file in (*self.unread(), *folders.box("outbox"), *folders.box("mailboxes")):
            folders.read(file)
        losses = self.recovery.losses()
        found = [
            *self._held(),
            *self._unexpanded(),
            *self._unacknowledged({loss.thread.uid for loss in losses if not loss.is_automatic}),
            *self._lost(losses),
            *self._misfiled(),
            *self._unsent(),
            *self._parked(),
            *journal_findings(self.store),
        ]
        return self.store.findings + found

    def open_threads(self, side: Side) -> list[Thread]:
        """Return the open threads in which this repo has the given side."""
        return [thread for thread in self.threads.on_side(side) if thread.is_open]

    def inbox(self) -> list[MailFile]:
        """Return the inbox, with what a sync would collect."""
        collected = (file for file in self._uncollected if file.is_inbound)
        return [*self.store.folders.inbox.values(), *collected]

    def unread(self) -> list[MailFile]:
        """Return the unread requests and replies, with those that a sync would collect."""
        return [file for file in self.inbox() if file.location == "unread"]

    def is_held(self, thread: Thread) -> bool:
        """Return whether a request that this repo sent has not reached its target."""
        return thread.delivery == "held" and not self._has_arrived(thread)

    def held_threads(self) -> list[Thread]:
        """Return the threads in which a request or a reply from this repo is held."""
        outbox = self.store.folders.box("outbox")
        replies = (file for file in outbox if file.kind in ("answer", "followup"))
        held = {file.thread for file in replies if not self._has_arrived(file)}
        held.update(thread.uid for thread in self.open_threads("asker") if self.is_held(thread))
        threads = (thread for uid, thread in self.threads.by_uid.items() if uid in held)
        return [thread for thread in threads if not thread.withdrawn_before_delivery]

    def name_of(self, peer: str) -> str:
        """Return the current id of the repo that a folder is named after."""
        repos = sorted(self._remotes.by_name(peer), key=lambda repo: repo.key != peer)
        return next((repo.id for repo in repos if repo.answers_to(peer)), peer)

    def _held(self) -> Iterator[Finding]:
        router, repo = self._remotes.router, self.store.repo
        withdrawn = {uid for uid, t in self.threads.by_uid.items() if t.withdrawn_before_delivery}
        outbox = (file for file in self.store.folders.box("outbox") if file.thread not in withdrawn)
        for peer, files in _by_peer(file for file in outbox if not self._has_arrived(file)):
            reason = route_finding(router.route(repo, peer), router)
            why = reason.message if reason else "the last attempt did not get through"
            hint = reason.full_hint if reason else Hint("Run ", self._command("messages sync"), ".")
            message = f"{self._describe(files)} not reached {self.name_of(peer)}: {why}"
            yield self._finding("delivery-held", "warning", message, hint, files[0].folder)

    def _unexpanded(self) -> Iterator[Finding]:
        for file in latest_group_files(self.store.folders):
            if read_group(self.store.folders, file) and file.is_pending:
                message = f"{file.label} was interrupted before it reached all of its recipients"
                hint = Hint("Run ", self._command("messages sync"), ".")
                yield self._finding("delivery-held", "warning", message, hint, file.path)

    def _unacknowledged(self, reported: set[str]) -> Iterator[Finding]:
        silent = (t for t in self.open_threads("asker") if not t.is_acknowledged)
        delivered = (t.request for t in silent if not self.is_held(t) and t.uid not in reported)
        for peer, files in _by_peer(filter(None, delivered)):
            name, gone = self.name_of(peer), [f for f in files if not self._has_arrived(f)]
            if gone and self._remotes.by_name(peer):
                message = f"{self._describe(gone)} gone from the inbox of {name}, unread"
                hint: str = Hint(self._command("messages sync"), " delivers it again.")
            else:
                message = f"{self._describe(files)} been delivered to {name}, and not read"
                hint = unread_hint(self._remotes.by_name(peer), name, self.store.repo.id)
            yield self._finding("delivery-unacknowledged", "info", message, hint)

    def _lost(self, losses: list[Loss]) -> Iterator[Finding]:
        groups: dict[tuple[str, str], list[Loss]] = defaultdict(list)
        for loss in losses:
            if not loss.is_automatic:
                groups[loss.kind, loss.thread.peer].append(loss)
        for (kind, peer), lost in sorted(groups.items()):
            id, name = self.ids.of_thread(lost[0].thread), self.name_of(peer)
            what = f"{reply.id} on {id}" if (reply := lost[0].message) else id
            more = f", like {pluralize(len(lost) - 1, 'other')}" if lost[1:] else ""
            hint = Hint("To send it: ", self._command("messages resend", id), ".")
            if kind == "vanished":
                message = f"{what} was imported or resolved by {name}, and has gone there{more}"
                yield self._finding("delivery-vanished", "warning", message, hint)
            else:
                message = f"{what} is on record, but neither this clone nor {name} has it{more}"
                path = self.store.requests_file.path
                yield self._finding("record-without-package", "info", message, hint, path)

    def _misfiled(self) -> Iterator[Finding]:
        for uid, wrong in find_misfiled(self.threads, self.recovery.true_thread).items():
            id = self.ids.of_thread(self.threads.by_uid[uid])
            count = pluralize(len(wrong), "reply", "replies")
            message = f"the record of {id} has {count} from another thread, which wsctl ignores"
            hint = Hint(wsctl("audit transport --fix"), " moves it.")
            path = self.store.requests_file.path
            yield self._finding("message-misfiled", "warning", message, hint, path)

    def _unsent(self) -> Iterator[Finding]:
        for thread in self.threads.on_side("answerer"):
            summary = thread.record.summary if thread.record else None
            if not summary or not is_closed(summary.status) or thread.resolution:
                continue
            if not self.threads.misfiled_uids(thread):
                source = f"{summary.origin_repo}:{summary.source_request_id}"
                message = f"{summary.id} is closed here, but no resolution of {source} was sent"
                hint = Hint("Send one with ", self._command("requests close", str(summary.id)), ".")
                path = self.store.requests_file.path
                yield self._finding("resolution-unsent", "warning", message, hint, path)

    def _parked(self) -> Iterator[Finding]:
        for peer, files in _by_peer(self.store.folders.box("mailboxes")):
            replies = [f for f in files if f.kind != "receipt" and not self._has_arrived(f)]
            ends = (self._remotes.with_thread(peer, file.thread) for file in files)
            if not self._remotes.by_name(peer) and not any(ends):
                message = f"mail is parked for '{peer}', and no repo in the tree will collect it"
                hint = "It stays. If that repo is gone for good, delete this folder."
                yield self._finding("mailbox-orphaned", "warning", message, hint, files[0].folder)
            elif replies:
                message = f"{self._describe(replies)} not been collected by {self.name_of(peer)}"
                hint = self._collect_hint(peer)
                yield self._finding("reply-uncollected", "info", message, hint)

    def _has_arrived(self, sent: MailFile | Thread) -> bool:
        """Return whether the other end has it. It may have collected it since the last sync."""
        return any(remote.has_received(sent.uid) for remote in self._remotes.named(sent.peer))

    def _describe(self, files: list[MailFile]) -> str:
        """Return `REQ-001 (3 h old) has`, or `REQ-001 (3 h old) and 2 others have`."""
        oldest, now = min(files, key=lambda file: file.time), self.store.context.clock()
        since = parse_timestamp(oldest.time[:15]) or now
        first = f"{oldest.display_id} ({age((now - since).total_seconds())} old)"
        others = pluralize(len(files) - 1, "other")
        return f"{first} and {others} have" if files[1:] else f"{first} has"

    def _collect_hint(self, peer: str) -> str:
        askers = self._remotes.by_name(peer)
        if len(askers) != 1:
            return f"{self.name_of(peer)} collects it when it next checks its mail."
        return Hint("Collect it with ", wsctl("messages sync", folder=askers[0].path), ".")

    def _command(self, words: str, *values: str) -> SuggestedCommand:
        return wsctl(words, *values, folder=self.store.checkout_paths.repo)

    def _finding(
        self, code: str, severity: Severity, message: str, hint: str, path: str | None = None
    ) -> Finding:
        return Finding(code, severity, self.store.repo.id, message, hint, path)


def _by_peer(files: Iterable[MailFile]) -> list[tuple[str, list[MailFile]]]:
    return sorted(group_files(files, lambda file: file.peer).items())
