"""The resolver: turn declarations into routes, and decide whether a send is allowed.

It builds every edge of the route graph. `send` and the hooks call it for a single route, so it
must not import networkx.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Literal

from msgspec import Struct, structs

from wsctl_graph.scan import Scan
from wsctl_graph.settings import RoutingSettings
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.declarations import KINDS, Declaration, Kind
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.identity import id_from_folder
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import is_repo, real_path

Status = Literal[
    "ok",
    "target-undeclared",
    "mutual-required",
    "target-unresolved",
    "target-ambiguous",
    "target-unreachable",
    "target-not-prd",
    "target-id-mismatch",
    "target-no-inbox",
    "target-unreadable",
]
Verdict = Literal["delivered", "held", "refused"]


class Resolution(Struct, frozen=True, gc=False):
    """The repo that the declarations of one name lead to, before any policy check."""

    status: Status
    target: RepoInfo | None = None
    candidates: Sequence[RepoInfo] = ()
    """The repos that share the name, or the unexpected repo that was found at the path."""
    broken_paths: tuple[Declaration, ...] = ()
    is_external: bool = False


class Route(Struct, frozen=True, gc=False):
    """One repo's declarations of another, and the status that a send to it would get."""

    source: RepoInfo
    name: str
    """What to pass to `--to`: the target's id if that is unambiguous, else the declared name."""
    status: Status
    target: RepoInfo | None = None
    declarations: tuple[Declaration, ...] = ()
    mutual: bool = False
    candidates: Sequence[RepoInfo] = ()
    broken_paths: tuple[Declaration, ...] = ()
    is_external: bool = False

    @property
    def declared_by(self) -> list[Kind]:
        """The kinds of declaration that make up this route."""
        if len(self.declarations) == 1:
            return [self.declarations[0].kind]
        kinds = {declaration.kind for declaration in self.declarations}
        return [kind for kind in KINDS if kind in kinds]

    @property
    def services(self) -> list[str]:
        """The names of the services in its declarations, sorted."""
        if len(self.declarations) == 1:
            return [service] if (service := self.declarations[0].service) else []
        return sorted({declared.service for declared in self.declarations if declared.service})

    @property
    def verdict(self) -> Verdict:
        """Whether a send would be delivered, held or refused."""
        if self.status in ("target-undeclared", "mutual-required"):
            return "refused"
        return "delivered" if self.status == "ok" else "held"

    @property
    def is_self(self) -> bool:
        """Whether the repo declares itself."""
        return self.target is self.source


def resolve(source: RepoInfo, declarations: Sequence[Declaration], scan: Scan) -> Resolution:
    """Resolve declarations that share a name: by a path if one works, otherwise by the id.

    A name that matches several repos is ambiguous. The resolver never picks one. An outdated path
    is replaced by the id only within one monorepo, where no other clone can be mistaken for it.
    """
    failed: list[tuple[Declaration, Resolution]] = []
    for declaration in declarations:
        if declaration.path:
            found = _follow_path(source, declaration, scan)
            if found.target:
                return found
            failed.append((declaration, found))
    broken_paths = tuple(declaration for declaration, _ in failed) if failed else ()
    by_id = scan.by_name(declarations[0].name)
    if len(failed) == len(declarations):
        by_id = [repo for repo in by_id if _has_moved(repo, broken_paths[0].folder(source.path))]
    if len(by_id) == 1:
        return Resolution("ok", by_id[0], broken_paths=broken_paths)
    if by_id:
        return Resolution("target-ambiguous", None, by_id, broken_paths)
    if failed:
        return Resolution(failed[0][1].status, None, failed[0][1].candidates, broken_paths)
    return Resolution("target-unresolved")


def declared_name(declaration: Declaration) -> str:
    """Return a declaration's name. One that has only a path is named after the last folder."""
    return declaration.name or id_from_folder(declaration.path.rstrip("/").rpartition("/")[2])


def _has_moved(repo: RepoInfo, old_folder: str) -> bool:
    """Return whether a repo is a package of the monorepo that an outdated path leads into."""
    layout = find_layout(repo.path)
    if layout is None or layout.inside == "." or is_repo(old_folder):
        return False
    old_layout = find_layout(real_path(old_folder))
    return old_layout is not None and old_layout.top == layout.top


def _follow_path(source: RepoInfo, declaration: Declaration, scan: Scan) -> Resolution:
    folder = declaration.folder(source.path)
    if declaration.is_for_another_system or not os.path.exists(folder):
        return Resolution("target-unreachable")
    repo = scan.at(folder)
    if repo is None:
        is_denied = os.path.isdir(folder) and not os.access(folder, os.X_OK)
        return Resolution("target-unreachable" if is_denied else "target-not-prd")
    if declaration.name and repo.manifest.id and not repo.answers_to(declaration.name):
        return Resolution("target-id-mismatch", None, (repo,))
    return Resolution("ok", repo)


_Link = tuple[tuple[Declaration, ...], Resolution]


def _route_names(links: Collection[_Link]) -> list[str]:
    """Name each link by its target's id, or as declared if another link uses that name too."""
    declared = [declared_name(declarations[0]) for declarations, _ in links]
    ids = [f.target.id if f.target else name for name, (_, f) in zip(declared, links, strict=True)]
    if ids == declared:
        return ids
    pairs = list(zip(ids, declared, strict=True))
    uses = Counter(key for pair in pairs for key in set(map(normalize_name, pair)))
    return [repo_id if uses[normalize_name(repo_id)] == 1 else name for repo_id, name in pairs]


def _mark_if_ambiguous(route: Route, routes: list[Route]) -> Route:
    """Mark a route as ambiguous if its name is shared.

    A hub has no declared name, so the name that it is given can be another route's.
    """
    same_name = [
        other for other in routes if normalize_name(other.name) == normalize_name(route.name)
    ]
    if len(same_name) == 1 or route.is_self or route.is_external:
        return route
    candidates = [other.target for other in same_name if other.target]
    return structs.replace(route, status="target-ambiguous", candidates=candidates)


class Router:
    """Resolves the routes of a scanned tree on demand, and caches them."""

    def __init__(self, scan: Scan, settings: RoutingSettings) -> None:
        self.scan = scan
        self.settings = settings
        self._external = {normalize_name(name) for name in settings.external}
        self._links: dict[RepoInfo, dict[RepoInfo | str, _Link]] = {}
        self._routes: dict[RepoInfo, list[Route]] = {}
        self._statuses: dict[tuple[RepoInfo, bool], Status] = {}

    def routes(self, source: RepoInfo) -> list[Route]:
        """Return one route for each repo or name that `source` declares, sorted by name."""
        if source not in self._routes:
            links = self._links_of(source).values()
            names = _route_names(links)
            keys = list(map(normalize_name, names))
            ordered = sorted(zip(keys, names, links, strict=True), key=itemgetter(0))
            routes = [self._apply_policy(source, name, link) for _, name, link in ordered]
            if len(set(keys)) < len(keys):
                routes = [_mark_if_ambiguous(route, routes) for route in routes]
            self._routes[source] = routes
        return self._routes[source]

    def route(self, source: RepoInfo, to: str) -> Route:
        """Return the route for a send to the name `to`. It may be `target-undeclared`."""
        key, routes = normalize_name(to.strip()), self.routes(source)
        matches = (
            [route for route in routes if normalize_name(route.name) == key]
            or [
                r
                for r in routes
                if any(normalize_name(declared_name(d)) == key for d in r.declarations)
            ]
            or [route for route in routes if route.target and route.target.key == key]
        )
        by_id = self.scan.by_name(key)
        if not matches and all(repo.key != key for repo in by_id):
            matches = [route for route in routes if route.target and route.target.answers_to(key)]
        if len(matches) > 1:
            candidates = [route.target for route in matches if route.target]
            declarations = tuple(d for route in matches for d in route.declarations)
            return Route(source, to, "target-ambiguous", None, declarations, candidates=candidates)
        if matches:
            return matches[0]
        if len(by_id) == 1:
            return Route(source, by_id[0].id, "target-undeclared", by_id[0])
        return Route(source, to, "target-undeclared", candidates=by_id)

    def route_to(self, source: RepoInfo, target: RepoInfo) -> Route:
        """Return the route from one repo to another. It may be `target-undeclared`."""
        if self.declares(source, target):
            return next(route for route in self.routes(source) if route.target is target)
        return Route(source, target.id, "target-undeclared", target)

    def declares(self, source: RepoInfo, target: RepoInfo) -> bool:
        """Return whether one of `source`'s declarations resolves to `target`."""
        return target in self._links_of(source)

    def declarers(self, target: RepoInfo) -> list[RepoInfo]:
        """Return the repos of the tree that declare `target`."""
        return self._declarers.get(target, [])

    @cached_property
    def _declarers(self) -> dict[RepoInfo | str, list[RepoInfo]]:
        declarers = defaultdict(list)
        for source in self.scan.repos:
            for end in self._links_of(source):
                declarers[end].append(source)
        return declarers

    def _links_of(self, source: RepoInfo) -> dict[RepoInfo | str, _Link]:
        """Group a repo's declarations by their target, or by name if they do not resolve."""
        if source in self._links:
            return self._links[source]
        by_name: dict[str, list[Declaration]] = {}
        for declaration in source.declarations:
            key = normalize_name(declaration.name) or f"/{declaration.path}"
            by_name.setdefault(key, []).append(declaration)
        links: dict[RepoInfo | str, _Link] = {}
        for key, group in by_name.items():
            if key in self._external and not any(declaration.path for declaration in group):
                found = Resolution("target-undeclared", is_external=True)
            else:
                found = resolve(source, group, self.scan)
            if found.target is source and group[0].kind == "hub":
                continue  # A shared config or variable makes the hub name itself. That is fine.
            if found.target in links:
                earlier, first = links[found.target]
                broken_paths = first.broken_paths + found.broken_paths
                group, found = [*earlier, *group], Resolution("ok", found.target, (), broken_paths)
            links[found.target or key] = tuple(group), found
        self._links[source] = links
        return links

    def _apply_policy(self, source: RepoInfo, name: str, link: _Link) -> Route:
        declarations, found = link
        target, status, mutual = found.target, found.status, False
        if target is source:
            status = "target-undeclared"
        elif target:
            mutual = source in self._links_of(target)
            status = self._statuses.get((target, mutual)) or self._status_of(target, mutual)
        return Route(
            source,
            name,
            status,
            target,
            declarations,
            mutual,
            found.candidates,
            found.broken_paths,
            found.is_external,
        )

    def _status_of(self, target: RepoInfo, mutual: bool) -> Status:
        status: Status = "ok"
        if target.is_broken:
            status = "target-unreadable"
        elif not mutual and (self.settings.require_mutual or target.config.accepts_only_mutual):
            status = "mutual-required"
        elif not target.paths.has_inbox():
            status = "target-no-inbox"
        self._statuses[target, mutual] = status
        return status
