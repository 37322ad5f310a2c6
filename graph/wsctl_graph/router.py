"""Turn declarations into routes. Every command that asks "can A reach B?" asks here."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct, structs

from wsctl_graph.scan import Scan
from wsctl_graph.settings import RoutingSettings
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.declarations import KINDS, Declaration, Kind
from wsctl_manifests.identity import id_from_folder
from wsctl_manifests.repo import RepoInfo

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


class Resolution(Struct, frozen=True):
    """Where the declarations of one name lead, before any gate."""

    status: Status
    target: RepoInfo | None = None
    candidates: Sequence[RepoInfo] = ()
    """The repos that made it ambiguous, or the other repo that was found at the path."""
    broken_paths: tuple[Declaration, ...] = ()
    is_external: bool = False


class Route(Struct, frozen=True):
    """All that one repo declares about another, and what a send along it would do."""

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
        """The kinds of declaration behind it."""
        kinds = {declaration.kind for declaration in self.declarations}
        return [kind for kind in KINDS if kind in kinds]

    @property
    def verdict(self) -> Verdict:
        """What happens to a send."""
        if self.status in ("target-undeclared", "mutual-required"):
            return "refused"
        return "delivered" if self.status == "ok" else "held"

    @property
    def is_self(self) -> bool:
        """Whether the repo names itself."""
        return self.target is self.source


def resolve(source: RepoInfo, declarations: Sequence[Declaration], scan: Scan) -> Resolution:
    """Resolve the declarations that share a name. A path wins, then the id. It never guesses."""
    dead: list[tuple[Declaration, Resolution]] = []
    for declaration in declarations:
        if declaration.path:
            found = _follow_path(source, declaration, scan)
            if found.target:
                return found
            dead.append((declaration, found))
    dead_paths = tuple(declaration for declaration, _ in dead)
    named = scan.by_name(declarations[0].name) if len(dead) < len(declarations) else ()
    if len(named) == 1:
        return Resolution("ok", named[0], broken_paths=dead_paths)
    if named:
        return Resolution("target-ambiguous", None, named, dead_paths)
    if dead:
        return Resolution(dead[0][1].status, None, dead[0][1].candidates, dead_paths)
    return Resolution("target-unresolved")


def declared_name(declaration: Declaration) -> str:
    """The name in a declaration. One that is only a path goes by its last part."""
    return declaration.name or id_from_folder(declaration.path.rstrip("/").rpartition("/")[2])


def _follow_path(source: RepoInfo, declaration: Declaration, scan: Scan) -> Resolution:
    folder = declaration.folder(source.path)
    if declaration.is_for_another_system or not os.path.exists(folder):
        return Resolution("target-unreachable")
    repo = scan.at(folder)
    if repo is None:
        is_closed = os.path.isdir(folder) and not os.access(folder, os.X_OK)
        return Resolution("target-unreachable" if is_closed else "target-not-prd")
    if declaration.name and repo.manifest.id and not repo.answers_to(declaration.name):
        return Resolution("target-id-mismatch", None, (repo,))
    return Resolution("ok", repo)


_Link = tuple[tuple[Declaration, ...], Resolution]


def _route_names(links: Collection[_Link]) -> list[str]:
    """For each link its target's id, unless another link goes by that too: then as declared."""
    declared = [declared_name(declarations[0]) for declarations, _ in links]
    ids = [f.target.id if f.target else name for name, (_, f) in zip(declared, links, strict=True)]
    if ids == declared:
        return ids
    pairs = list(zip(ids, declared, strict=True))
    uses = Counter(key for pair in pairs for key in set(map(normalize_name, pair)))
    return [repo_id if uses[normalize_name(repo_id)] == 1 else name for repo_id, name in pairs]


def _held_if_shared(route: Route, routes: list[Route]) -> Route:
    """A hub has no declared name, so the one that it gets may be another route's."""
    alike = [other for other in routes if normalize_name(other.name) == normalize_name(route.name)]
    if len(alike) == 1 or route.is_self or route.is_external:
        return route
    candidates = [other.target for other in alike if other.target]
    return structs.replace(route, status="target-ambiguous", candidates=candidates)


class Router:
    """The routes of a scanned tree, each worked out when it is first asked for."""

    def __init__(self, scan: Scan, settings: RoutingSettings) -> None:
        self.scan = scan
        self.settings = settings
        self._external = {normalize_name(name) for name in settings.external}
        self._links: dict[RepoInfo, dict[RepoInfo | str, _Link]] = {}
        self._routes: dict[RepoInfo, list[Route]] = {}

    def routes(self, source: RepoInfo) -> list[Route]:
        """One route for each repo or name that `source` declares, sorted by name."""
        if source not in self._routes:
            links = self._links_of(source).values()
            routes = [
                self._gate(source, name, *link)
                for name, link in zip(_route_names(links), links, strict=True)
            ]
            if len({normalize_name(route.name) for route in routes}) < len(routes):
                routes = [_held_if_shared(route, routes) for route in routes]
            self._routes[source] = sorted(routes, key=lambda route: normalize_name(route.name))
        return self._routes[source]

    def route(self, source: RepoInfo, to: str) -> Route:
        """The route that a send to the name `to` takes. It may be `target-undeclared`."""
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
        named = self.scan.by_name(key)
        if not matches and all(repo.key != key for repo in named):
            matches = [route for route in routes if route.target and route.target.answers_to(key)]
        if len(matches) > 1:
            candidates = [route.target for route in matches if route.target]
            declarations = tuple(d for route in matches for d in route.declarations)
            return Route(source, to, "target-ambiguous", None, declarations, candidates=candidates)
        if matches:
            return matches[0]
        if len(named) == 1:
            return Route(source, named[0].id, "target-undeclared", named[0])
        return Route(source, to, "target-undeclared", candidates=named)

    def route_to(self, source: RepoInfo, target: RepoInfo) -> Route:
        """The route from one known repo to another. It may be `target-undeclared`."""
        if self.declares(source, target):
            return next(route for route in self.routes(source) if route.target is target)
        return Route(source, target.id, "target-undeclared", target)

    def declares(self, source: RepoInfo, target: RepoInfo) -> bool:
        """Whether one of `source`'s declarations resolves to `target`."""
        return target in self._links_of(source)

    def declarers(self, target: RepoInfo) -> list[RepoInfo]:
        """The repos of the tree that declare `target`."""
        return self._declarers.get(target, [])

    @cached_property
    def _declarers(self) -> dict[RepoInfo | str, list[RepoInfo]]:
        declarers = defaultdict(list)
        for source in self.scan.repos:
            for end in self._links_of(source):
                declarers[end].append(source)
        return declarers

    def _links_of(self, source: RepoInfo) -> dict[RepoInfo | str, _Link]:
        """Declarations grouped by the repo that they lead to; those that lead nowhere, by name."""
        if source in self._links:
            return self._links[source]
        by_name: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in source.declarations:
            by_name[normalize_name(declaration.name) or f"/{declaration.path}"].append(declaration)
        links: dict[RepoInfo | str, _Link] = {}
        for key, group in by_name.items():
            if key in self._external and not any(declaration.path for declaration in group):
                found = Resolution("target-undeclared", is_external=True)
            else:
                found = resolve(source, group, self.scan)
            if found.target is source and group[0].kind == "hub":
                continue  # The hub's own config, or a variable set for every repo, names it.
            if found.target in links:
                earlier, first = links[found.target]
                dead_paths = first.broken_paths + found.broken_paths
                group, found = [*earlier, *group], Resolution("ok", found.target, (), dead_paths)
            links[found.target or key] = tuple(group), found
        self._links[source] = links
        return links

    def _gate(
        self, source: RepoInfo, name: str, declarations: tuple[Declaration, ...], found: Resolution
    ) -> Route:
        target, status, mutual = found.target, found.status, False
        if target is source:
            status = "target-undeclared"
        elif target:
            mutual = self.declares(target, source)
            wants_mutual = self.settings.require_mutual or target.config.accepts_only_mutual
            if target.is_broken:
                status = "target-unreadable"
            elif wants_mutual and not mutual:
                status = "mutual-required"
            elif not target.paths.has_inbox():
                status = "target-no-inbox"
        details = found.candidates, found.broken_paths, found.is_external
        return Route(source, name, status, target, declarations, mutual, *details)
