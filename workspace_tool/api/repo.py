"""The Python API for one repo."""

import os
from collections.abc import Sequence

from workspace_tool.api.change import Change
from workspace_tool.api.notes import Notes
from workspace_tool.api.testing import CanTest
from workspace_tool.api.workspace import Workspace
from workspace_tool.change.affected import Affected, list_affected
from workspace_tool.change.announce import Announced, announce, update_notice
from workspace_tool.change.incoming import checked_reply, with_evidence
from workspace_tool.change.tally import Tally, tally
from workspace_tool.change.uses import SymbolUses, list_uses
from workspace_tool.core.context import Context
from workspace_tool.map.dependencies import DependencyList, list_dependencies
from workspace_tool.map.destinations import Destinations, list_destinations
from workspace_tool.map.route import RouteReport, explain_route
from workspace_tool.messages import (
    check,
    imports,
    mark,
    purge,
    reply,
    requests,
    resend,
    send,
    sent,
    show,
)
from workspace_tool.messages.check import DEFAULT_WAIT_SECONDS, PAGE_SIZE, MessageList
from workspace_tool.messages.imports import Imported
from workspace_tool.messages.mark import MarkResult
from workspace_tool.messages.purge import PurgeResult
from workspace_tool.messages.reply import Replied
from workspace_tool.messages.requests import Closed, RecordList
from workspace_tool.messages.resend import Resent
from workspace_tool.messages.search import search
from workspace_tool.messages.send import SendResult
from workspace_tool.messages.sent import SentList
from workspace_tool.messages.show import ThreadView
from workspace_tool.messages.status import Status, status
from workspace_tool.messages.storage.packages import Priority, State, Verdict
from workspace_tool.messages.transport.routing import Scope
from workspace_tool.messages.transport.sync import Synced
from workspace_tool.messages.wait import wait
from workspace_tool.team import goal_mail


class Repo(CanTest):
    """One repo. Each result has the fields of the matching command's JSON."""

    _tests_every_change = False

    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def id(self) -> str:
        """The repo's id."""
        return self._now().repo.id

    @property
    def path(self) -> str:
        """The real path of its main checkout."""
        return self._now().repo.path

    def destinations(self, *, all: bool = False) -> Destinations:
        """List the repos that it can reach, and how."""
        return list_destinations(self._now(), everyone=all)

    def route(self, to: str) -> RouteReport:
        """Explain one route step by step."""
        return explain_route(self._now(), to)

    def dependencies(self, *, indirect: bool = False) -> DependencyList:
        """List what it depends on, and what depends on it."""
        return list_dependencies(self._now(), indirect=indirect)

    def affected(self, since: str | None = None, *, infer: bool = True) -> Affected:
        """Find what changed in this repo, and the repos and lines that it affects."""
        return list_affected(self._now(), since, everyone=False, infer=infer)

    def uses(self, symbol: str, since: str | None = None, *, infer: bool = True) -> SymbolUses:
        """Find the lines in other repos that use one of this repo's symbols."""
        return list_uses(self._now(), symbol, since, infer=infer)

    def status(self) -> Status:
        """Count the mail that is waiting, in both directions."""
        return status(self._now())

    def send(
        self,
        to: str | Sequence[str] | None = None,
        subject: str = "",
        body: str = "",
        *,
        scope: Scope | None = None,
        kind: str = "request",
        priority: Priority = "normal",
        refs: Sequence[str | os.PathLike[str]] = (),
        key: str | None = None,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> SendResult:
        """Send a request to one or more repos. Raise `Refused` if any is not declared."""
        return send.send(
            self._now(),
            to=to,
            subject=subject,
            body=body,
            scope=scope,
            kind=kind,
            priority=priority,
            refs=[refs] if isinstance(refs, str) else [os.fspath(ref) for ref in refs],
            key=key,
            dry_run=dry_run,
            allow_secret=allow_secret,
        )

    def announce(
        self,
        subject: str,
        body: str,
        *,
        services: Sequence[str] = (),
        since: str | None = None,
        priority: Priority = "normal",
        key: str | None = None,
        infer: bool = True,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> Announced:
        """Notify its direct consumers of a change."""
        return announce(
            self._now(),
            subject=subject,
            body=body,
            services=[services] if isinstance(services, str) else services,
            since=since,
            priority=priority,
            key=key,
            infer=infer,
            dry_run=dry_run,
            allow_secret=allow_secret,
        )

    def update_notice(
        self,
        id: str,
        *,
        to: Sequence[str] = (),
        body: str | None = None,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> Announced:
        """Ask a notice's stale and new consumers again, or those in `to`."""
        repos = [to] if isinstance(to, str) else to
        return update_notice(
            self._now(), id, to=repos, body=body, dry_run=dry_run, allow_secret=allow_secret
        )

    def tally(self, id: str, *, wait: float = 0, allow_untested: bool = False) -> Tally:
        """Return each recipient's answer to a notice, waiting up to `wait` seconds for them."""
        return tally(self._now(), id, wait=wait, allow_untested=allow_untested)

    def check(
        self,
        *,
        unread: bool = False,
        open: bool = False,
        origin: str | None = None,
        archived: bool = False,
        limit: int = PAGE_SIZE,
        offset: int = 0,
        sync: bool = True,
    ) -> MessageList:
        """List the inbox: unread first, then newest first. Nothing is marked."""
        filters = {"unread": unread, "open": open, "archived": archived, "sync": sync}
        return check.check(self._now(), origin=origin, limit=limit, offset=offset, **filters)

    def show(self, id: str, *, peek: bool = False, diff_offset: int = 0) -> ThreadView:
        """Return a whole thread, and mark it as read unless `peek`. A notice has `evidence`."""
        context = self._now()
        return with_evidence(context, show.show(context, id, peek=peek), diff_offset)

    def reply(
        self,
        id: str,
        body: str,
        *,
        resolve: Verdict | None = None,
        local: bool = False,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> Replied:
        """Add to a thread, from either end, and optionally resolve it."""
        replied = reply.reply(
            self._now(),
            id,
            body,
            resolve=resolve,
            local=local,
            dry_run=dry_run,
            allow_secret=allow_secret,
        )
        return checked_reply(self._now(), replied)

    def mark(self, ids: str | Sequence[str], state: State) -> MarkResult:
        """Set the state of inbox items."""
        return mark.set_state(self._now(), [ids] if isinstance(ids, str) else ids, state)

    def import_request(
        self, id: str, *, dry_run: bool = False, allow_secret: bool = False
    ) -> Imported:
        """Make an incoming request one of this repo's own, once."""
        return imports.import_request(self._now(), id, dry_run=dry_run, allow_secret=allow_secret)

    def sent(
        self, *, open: bool = False, to: str | None = None, limit: int = PAGE_SIZE, offset: int = 0
    ) -> SentList:
        """List the requests that it sent, and the status of each."""
        return sent.list_sent(self._now(), open=open, to=to, limit=limit, offset=offset)

    def wait(self, id: str | None = None, *, timeout: float = DEFAULT_WAIT_SECONDS) -> MessageList:
        """Block until there is unread mail, or an answer to `id`. Raise `TryAgain` if not."""
        return wait(self._now(), id, timeout=timeout)

    def search(self, text: str, *, limit: int = PAGE_SIZE, offset: int = 0) -> MessageList:
        """Find text in subjects and bodies, in both directions."""
        return search(self._now(), text, limit=limit, offset=offset)

    def sync(self) -> Synced:
        """Retry held mail, collect pending mail, and record the replies."""
        return goal_mail.sync(self._now())

    def requests(
        self, *, open: bool = False, limit: int = PAGE_SIZE, offset: int = 0
    ) -> RecordList:
        """List its own records: filed, imported and local."""
        return requests.list_records(self._now(), open=open, limit=limit, offset=offset)

    def close_request(
        self,
        id: str,
        *,
        resolve: Verdict | None = None,
        body: str | None = None,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> Closed:
        """Close a record. Closing an imported one sends its resolution."""
        return requests.close_record(
            self._now(), id, resolve=resolve, body=body, dry_run=dry_run, allow_secret=allow_secret
        )

    def resend(self, id: str) -> Resent:
        """Send again what the other end of a thread has lost."""
        return resend.resend(self._now(), id)

    def purge(self, id: str, *, dry_run: bool = False) -> PurgeResult:
        """Remove its copies of a closed thread for good."""
        return purge.purge(self._now(), id, dry_run=dry_run)

    @property
    def change(self) -> Change:
        """The change that its checkout has."""
        return Change(self._context)

    @property
    def notes(self) -> Notes:
        """The notes of its checkout."""
        return Notes(self._context)

    def workspace(self, token: str | None = None) -> Workspace:
        """Return its workspace's embedded runtime, for the session that has `token`."""
        return Workspace(self._now(), token)

    def __repr__(self) -> str:
        return f"<Repo at {self._context.cwd}>"

    def _now(self) -> Context:
        return self._context.reloaded()
