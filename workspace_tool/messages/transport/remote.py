"""Other repos' mail, which we may read: who has which thread, and who might hold mail for us."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from workspace_tool.messages.storage.folders import Boxes
from workspace_tool.messages.storage.packages import folder_for
from workspace_tool.messages.storage.requests_file import Ledger
from workspace_tool.messages.storage.store import Desk
from workspace_tool.messages.storage.unread import lookout_file, read_lookout
from wsctl_manifests.base import atomic as durable
from wsctl_manifests.paths import Places
from wsctl_manifests.repo import Repo
from wsctl_manifests.worktrees import other_checkouts


def homes_of(repo: Repo) -> list[Places]:
    """Everywhere that a repo's mail may lie: with it, and in each of its worktrees."""
    own = [] if repo.places.mail == repo.places.home else [repo.path]
    return [repo.places, *map(Places, own + other_checkouts(repo.path))]


class Neighbour:
    """Another repo, as it is at the first look."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.boxes = Boxes(repo.id, homes_of(repo))
        self.arrived: set[str] = set()
        """What we have delivered since."""

    def has_received(self, uid: str) -> bool:
        """Whether a reply has reached its inbox or its records."""
        return uid in self.arrived or uid in self.boxes.inbox or uid in self._recorded

    def holds(self, thread: str) -> bool:
        """Whether it is one end of a thread."""
        return thread in self._asked or self.has_received(thread)

    @cached_property
    def receipts(self) -> set[str]:
        """The names of the receipts that it has collected."""
        return {slot.name for slot in self.boxes.box("sent") if slot.kind == "receipt"}

    @cached_property
    def _asked(self) -> set[str]:
        slots = self.boxes.box("sent") + self.boxes.box("outbox")
        answered = {slot.thread for slot in self.boxes.inbox.values() if slot.kind == "answer"}
        return answered | {slot.thread for slot in slots if slot.kind == "request"}

    @cached_property
    def _recorded(self) -> set[str]:
        return Ledger(self.repo).uids


class Neighbours:
    """The other repos, from the acting repo's point of view."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._us = desk.repo
        self.router = desk.context.router
        self._known: dict[Repo, Neighbour] = {}
        self._called: dict[str, list[Repo]] = {}

    def of(self, repo: Repo) -> Neighbour:
        """One repo's mail."""
        if repo not in self._known:
            self._known[repo] = Neighbour(repo)
        return self._known[repo]

    def called(self, party: str) -> list[Repo]:
        """The repos that the folder name `party` may stand for."""
        if party not in self._called:
            route = self.router.route(self._us, party)
            declared = (
                r.target for r in self.router.routes(self._us) if folder_for(r.name) == party
            )
            remembered = (repo for repo in self._remembered if repo.answers_to(party))
            found = (route.target, *route.candidates, *declared, *remembered)
            self._called[party] = self._others([*found, *self.router.scan.named(party)])
        return self._called[party]

    def holding(self, party: str, thread: str) -> list[Neighbour]:
        """The other end of a thread. If no repo has its name any more, any repo may be it."""
        repos = self.called(party) or self._others([*self._remembered, *self.router.scan.repos])
        return [found for repo in repos if (found := self.of(repo)).holds(thread)]

    def correspondents(self, parties: Iterable[str], *, awaited: Iterable[str]) -> list[Repo]:
        """The repos that may hold mail for us. All of them, if one of `awaited` has gone."""
        known = [*(route.target for route in self.router.routes(self._us)), *self._remembered]
        if not all(map(self.called, awaited)):
            return self._others([*known, *self.router.scan.repos])
        named = [repo for party in parties for repo in self.called(party)]
        return self._others([*known, *named, *self.router.declarers(self._us)])

    def remember(self, repos: list[Repo], *, written_to: Iterable[Repo], replace: bool) -> None:
        """Leave the hooks a list of places to look, and ourselves the way to past targets."""
        home, names = self._desk.home, own_folder_names(self._us)
        boxes = [(p.mailboxes, p.outbox) for repo in repos for p in self.of(repo).boxes.homes]
        folders = {os.path.join(box, name) for pair in boxes for box in pair for name in names}
        old = {key: read_lookout(home, key) for key in ("folders", "repos")}
        new = {
            "folders": sorted(folders.union([] if replace else old["folders"])),
            "repos": sorted({*old["repos"], *(repo.path for repo in written_to)}),
        }
        if new != old:
            with suppress(OSError):
                durable.replace_file(lookout_file(home), json.dumps(new).encode())

    @cached_property
    def _remembered(self) -> list[Repo]:
        paths = (path for home in self._desk.boxes.homes for path in read_lookout(home, "repos"))
        return self._others(map(self.router.scan.at, paths))

    def _others(self, repos: Iterable[Repo | None]) -> list[Repo]:
        return [repo for repo in dict.fromkeys(repos) if repo and repo is not self._us]


def own_folder_names(repo: Repo) -> set[str]:
    """The folders in which other repos keep mail for this one."""
    return {folder_for(name) for name in (repo.id, *repo.manifest.aliases)}
