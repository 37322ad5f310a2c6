"""Other repos' mail, which we may read: who has which thread, and who might hold mail for us."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from workspace_tool.messages.storage.folders import MailFolders
from workspace_tool.messages.storage.packages import folder_for
from workspace_tool.messages.storage.requests_file import RequestsFile
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.unread import read_watch_list, watch_list_file
from wsctl_manifests.base import atomic
from wsctl_manifests.paths import RepoPaths
from wsctl_manifests.repo import RepoInfo
from wsctl_manifests.worktrees import other_checkouts


def mail_locations(repo: RepoInfo) -> list[RepoPaths]:
    """Everywhere that a repo's mail may lie: with it, and in each of its worktrees."""
    own = [] if repo.paths.mail == repo.paths.plugin_dir else [repo.path]
    return [repo.paths, *map(RepoPaths, own + other_checkouts(repo.path))]


class RemoteMail:
    """Another repo, as it is at the first look."""

    def __init__(self, repo: RepoInfo) -> None:
        self.repo = repo
        self.folders = MailFolders(repo.id, mail_locations(repo))
        self.arrived: set[str] = set()
        """What we have delivered since."""

    def has_received(self, uid: str) -> bool:
        """Whether a reply has reached its inbox or its records."""
        return uid in self.arrived or uid in self.folders.inbox or uid in self._recorded

    def holds(self, thread: str) -> bool:
        """Whether it is one end of a thread."""
        return thread in self._asked or self.has_received(thread)

    @cached_property
    def receipts(self) -> set[str]:
        """The names of the receipts that it has collected."""
        return {slot.name for slot in self.folders.box("sent") if slot.kind == "receipt"}

    @cached_property
    def _asked(self) -> set[str]:
        slots = self.folders.box("sent") + self.folders.box("outbox")
        answered = {slot.thread for slot in self.folders.inbox.values() if slot.kind == "answer"}
        return answered | {slot.thread for slot in slots if slot.kind == "request"}

    @cached_property
    def _recorded(self) -> set[str]:
        return RequestsFile(self.repo).uids


class RemoteRepos:
    """The other repos, from the acting repo's point of view."""

    def __init__(self, desk: MailStore) -> None:
        self._desk = desk
        self._us = desk.repo
        self.router = desk.context.router
        self._known: dict[RepoInfo, RemoteMail] = {}
        self._called: dict[str, list[RepoInfo]] = {}

    def of(self, repo: RepoInfo) -> RemoteMail:
        """One repo's mail."""
        if repo not in self._known:
            self._known[repo] = RemoteMail(repo)
        return self._known[repo]

    def by_name(self, party: str) -> list[RepoInfo]:
        """The repos that the folder name `party` may stand for."""
        if party not in self._called:
            route = self.router.route(self._us, party)
            declared = (
                r.target for r in self.router.routes(self._us) if folder_for(r.name) == party
            )
            remembered = (repo for repo in self._remembered if repo.answers_to(party))
            found = (route.target, *route.candidates, *declared, *remembered)
            self._called[party] = self._others([*found, *self.router.scan.by_name(party)])
        return self._called[party]

    def with_thread(self, party: str, thread: str) -> list[RemoteMail]:
        """The other end of a thread. If no repo has its name any more, any repo may be it."""
        repos = self.by_name(party) or self._others([*self._remembered, *self.router.scan.repos])
        return [found for repo in repos if (found := self.of(repo)).holds(thread)]

    def repos_to_poll(self, parties: Iterable[str], *, awaited: Iterable[str]) -> list[RepoInfo]:
        """The repos that may hold mail for us. All of them, if one of `awaited` has gone."""
        known = [*(route.target for route in self.router.routes(self._us)), *self._remembered]
        if not all(map(self.by_name, awaited)):
            return self._others([*known, *self.router.scan.repos])
        named = [repo for party in parties for repo in self.by_name(party)]
        return self._others([*known, *named, *self.router.declarers(self._us)])

    def remember(
        self, repos: list[RepoInfo], *, written_to: Iterable[RepoInfo], replace: bool
    ) -> None:
        """Leave the hooks a list of places to look, and ourselves the way to past targets."""
        home, names = self._desk.write_paths, own_folder_names(self._us)
        boxes = [(p.mailboxes, p.outbox) for repo in repos for p in self.of(repo).folders.locations]
        folders = {os.path.join(box, name) for pair in boxes for box in pair for name in names}
        old = {key: read_watch_list(home, key) for key in ("folders", "repos")}
        new = {
            "folders": sorted(folders.union([] if replace else old["folders"])),
            "repos": sorted({*old["repos"], *(repo.path for repo in written_to)}),
        }
        if new != old:
            with suppress(OSError):
                atomic.replace_file(watch_list_file(home), json.dumps(new).encode())

    @cached_property
    def _remembered(self) -> list[RepoInfo]:
        paths = (
            path for home in self._desk.folders.locations for path in read_watch_list(home, "repos")
        )
        return self._others(map(self.router.scan.at, paths))

    def _others(self, repos: Iterable[RepoInfo | None]) -> list[RepoInfo]:
        return [repo for repo in dict.fromkeys(repos) if repo and repo is not self._us]


def own_folder_names(repo: RepoInfo) -> set[str]:
    """The folders in which other repos keep mail for this one."""
    return {folder_for(name) for name in (repo.id, *repo.manifest.aliases)}
