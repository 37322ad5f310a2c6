"""Read other repos' mail: which repo has which thread, and which may hold mail for this one."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from workspace_tool.messages.storage.folders import MailFile, MailFolders
from workspace_tool.messages.storage.ids import first_holder
from workspace_tool.messages.storage.journal.files import find_journal
from workspace_tool.messages.storage.packages import Request, folder_for
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.unread import read_watch_list, watch_list_file
from workspace_tool.messages.transport.routing import route_of
from wsctl_graph.router import Route, Router
from wsctl_manifests.base import atomic
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import RepoPaths, is_within
from wsctl_manifests.repo.worktrees import other_checkouts

K = TypeVar("K")


def mail_locations(repo: RepoInfo) -> list[RepoPaths]:
    """Return everywhere that a repo's mail may be: with it, and in each of its worktrees."""
    own = [] if repo.paths.mail == repo.paths.plugin_dir else [repo.path]
    return [repo.paths, *map(RepoPaths, own + other_checkouts(repo.path))]


def own_folder_names(repo: RepoInfo) -> set[str]:
    """Return the names of the folders in which other repos keep mail for this one."""
    return {folder_for(name) for name in (repo.id, *repo.manifest.aliases)}


def group_files(files: Iterable[MailFile], key: Callable[[MailFile], K]) -> dict[K, list[MailFile]]:
    """Group packages by a key."""
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return dict(groups)


class RemoteMail:
    """Another repo's mail, as it was when first read."""

    def __init__(self, repo: RepoInfo, router: Router) -> None:
        self.repo = repo
        self._router = router
        self.locations = mail_locations(repo)
        self.arrived: set[str] = set()
        """What this command has delivered to it since."""

    @cached_property
    def folders(self) -> MailFolders:
        """Its packages, including those that git has removed and it will restore."""
        journal = find_journal(self.repo)
        saved = [journal.paths] if journal and journal.is_ahead_of(self.locations) else []
        return MailFolders(self.repo.id, saved + self.locations)

    def has_package(self, uid: str) -> bool:
        """Return whether it received a package, and still has it or has purged it."""
        return uid in self.arrived or uid in self.folders.inbox or uid in self.folders.purged

    def has_received(self, uid: str) -> bool:
        """Return whether a request or a reply is in its packages or its records."""
        return self.has_package(uid) or uid in self._recorded

    def holds(self, thread: str) -> bool:
        """Return whether it is one end of a thread."""
        return thread in self._sent_threads or self.has_received(thread)

    def is_outside_journal(self, file: MailFile) -> bool:
        """Return whether one of its packages is in its mail folders."""
        return any(is_within(file.folder, paths.mail) for paths in self.locations)

    def plain_id_holder(self, request: Request) -> str:
        """Return the uid that has a request's plain id there."""
        oldest = self.folders.oldest_request(request.origin_repo, request.id) or request.uid
        origin = folder_for(request.origin_repo)
        return first_holder(find_journal(self.repo), origin, request.id, oldest)

    def outgoing(self, recipient: RepoInfo, threads: Collection[str]) -> list[MailFile]:
        """Return what it holds, parks or has sent that may be for a repo or for these threads."""
        names = own_folder_names(recipient)
        requests = self._held_requests.get(recipient, [])
        wanted = (self._outgoing_by_thread.keys() & threads).union(r.thread for r in requests)
        files = [file for thread in wanted for file in self._outgoing_by_thread[thread]]
        files += [file for name in names for file in self._outgoing_by_peer.get(name, ())]
        # Its copies in `sent` stand in for whatever either end has lost.
        sent = self.folders.box("sent", names)
        requests = requests + [file for file in sent if file.kind == "request"]
        return requests + [file for file in dict.fromkeys(files + sent) if file.kind != "request"]

    def is_unacknowledged(self, request: MailFile, recipient: RepoInfo) -> bool:
        """Return whether it sent a request to a repo, and has had no receipt and no answer."""
        is_seen = request.thread in self._acknowledged
        return not is_seen and self._permitted_target(request) is recipient

    @cached_property
    def receipts(self) -> set[str]:
        """The names of the receipts that it has collected."""
        return {file.name for file in self.folders.box("sent") if file.kind == "receipt"}

    @cached_property
    def _outgoing_by_thread(self) -> dict[str, list[MailFile]]:
        files = self.folders.box("outbox") + self.folders.box("mailboxes")
        return group_files(files, lambda file: file.thread)

    @cached_property
    def _outgoing_by_peer(self) -> dict[str, list[MailFile]]:
        files = self.folders.box("outbox") + self.folders.box("mailboxes")
        return group_files(files, lambda file: file.peer)

    @cached_property
    def _held_requests(self) -> dict[RepoInfo | None, list[MailFile]]:
        requests = (file for file in self.folders.box("outbox") if file.kind == "request")
        return group_files(requests, self._permitted_target)

    def _permitted_target(self, file: MailFile) -> RepoInfo | None:
        route = self._router.route(self.repo, file.peer)
        if not route.declarations and (package := self.folders.read(file)):
            route = route_of(self._router, self.repo, package.request)
        # A missing inbox is no obstacle, because collecting creates it.
        return route.target if route.status in ("ok", "target-no-inbox") else None

    @cached_property
    def _acknowledged(self) -> set[str]:
        files = (*self.folders.box("sent"), *self.folders.inbox.values())
        return {file.thread for file in files if file.kind in ("receipt", "answer")}

    @cached_property
    def _sent_threads(self) -> set[str]:
        files = self.folders.box("sent") + self.folders.box("outbox")
        answered = {file.thread for file in self.folders.inbox.values() if file.kind == "answer"}
        return answered | {file.thread for file in files if file.kind == "request"}

    @cached_property
    def _recorded(self) -> Collection[str]:
        return RequestsFile(self.repo.paths.requests).uids


RemoteCache = dict[RepoInfo, RemoteMail]
"""Shared by the repos of a tree-wide command, so that each repo's mail is listed once."""


class RemoteRepos:
    """The other repos, from the current repo's point of view."""

    def __init__(self, store: MailStore, cache: RemoteCache | None = None) -> None:
        self._store = store
        self._repo = store.repo
        self.router = store.context.router
        self._cache = {} if cache is None else cache
        self._by_name: dict[str, list[RepoInfo]] = {}

    def of(self, repo: RepoInfo) -> RemoteMail:
        """Return one repo's mail."""
        if repo not in self._cache:
            self._cache[repo] = RemoteMail(repo, self.router)
        return self._cache[repo]

    def by_name(self, peer: str) -> list[RepoInfo]:
        """Return the repos that a folder name may stand for."""
        if peer not in self._by_name:
            route = self.router.route(self._repo, peer)
            known = self._known_by_name.get(peer, ())
            found = (route.target, *route.candidates, *known, *self.router.scan.by_name(peer))
            self._by_name[peer] = self._others(found)
        return self._by_name[peer]

    def named(self, peer: str) -> list[RemoteMail]:
        """Return the mail of the repos that a folder name may stand for."""
        return list(map(self.of, self.by_name(peer)))

    def with_thread(self, peer: str, thread: str) -> list[RemoteMail]:
        """Return the other end of a thread. If no repo has its name any more, search them all."""
        repos = self.by_name(peer) or self._others([*self._remembered, *self.router.scan.repos])
        return [found for repo in repos if (found := self.of(repo)).holds(thread)]

    def repos_to_poll(self, peers: Iterable[str], *, awaited: Iterable[str]) -> list[RepoInfo]:
        """Return the repos that may hold mail for this one: all, if one of `awaited` has gone."""
        known = [*(route.target for route in self.router.routes(self._repo)), *self._remembered]
        if not all(map(self.by_name, awaited)):
            return self._others([*known, *self.router.scan.repos])
        named = [repo for peer in peers for repo in self.by_name(peer)]
        return self._others([*known, *named, *self.router.declarers(self._repo)])

    def watch(self, routes: Iterable[Route]) -> None:
        """Add the targets of new requests to the watch list."""
        targets = [route.target for route in routes if route.target]
        self.save_watch_list(targets, written_to=targets, replace=False)

    def save_watch_list(
        self, repos: list[RepoInfo], *, written_to: Iterable[RepoInfo], replace: bool
    ) -> None:
        """Save the folders for the hooks to check, and the paths of the repos written to."""
        paths, names = self._store.write_paths, own_folder_names(self._repo)
        boxes = [(p.mailboxes, p.outbox) for repo in repos for p in self.of(repo).locations]
        folders = {os.path.join(box, name) for pair in boxes for box in pair for name in names}
        old = {key: read_watch_list(paths, key) for key in ("folders", "repos")}
        new = {
            "folders": sorted(folders.union([] if replace else old["folders"])),
            "repos": sorted({*old["repos"], *(repo.path for repo in written_to)}),
        }
        if new != old:
            with suppress(OSError):
                atomic.replace_file(
                    watch_list_file(paths), json.dumps(new).encode(), durable=False, private=True
                )

    @cached_property
    def _known_by_name(self) -> dict[str, list[RepoInfo | None]]:
        known = defaultdict(list)
        for route in self.router.routes(self._repo):
            known[folder_for(route.name)].append(route.target)
        for repo in self._remembered:
            for name in own_folder_names(repo):
                known[name].append(repo)
        return known

    @cached_property
    def _remembered(self) -> list[RepoInfo]:
        lists = (read_watch_list(paths, "repos") for paths in self._store.locations)
        return self._others(self.router.scan.at(path) for listed in lists for path in listed)

    def _others(self, repos: Iterable[RepoInfo | None]) -> list[RepoInfo]:
        return [repo for repo in dict.fromkeys(repos) if repo and repo is not self._repo]
