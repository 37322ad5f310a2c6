"""`wsctl destinations`: whom the acting repo can reach, and how."""

from collections import defaultdict

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.reports.graph_selection import inferred_in
from wsctl_graph.destinations import Destination, describe, destination_routes
from wsctl_graph.model import Inferred
from wsctl_graph.route_errors import route_finding
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo import RepoInfo


class RepoDestinations(Struct):
    """One repo's destinations, in a report on the whole tree."""

    repo: str
    path: str
    destinations: list[Destination]
    inferred: bool = False


class Destinations(Report):
    """Outside any repo, `repo` is None and `repos` has the destinations of each repo."""

    repo: str | None
    root: str
    destinations: list[Destination]
    repos: list[RepoDestinations] = []


def list_destinations(
    context: Context, *, everyone: bool = False, infer: bool = False
) -> Destinations:
    """What the acting repo declares and its workspace peers; with `everyone`, all other repos.

    `infer` adds plain git repos, and the dependencies that package files state.
    """
    inferred, findings = inferred_in(context, wanted=infer)
    guesses = _Guesses(context, inferred)
    if repo := context.current_repo:
        found = _of(context, repo, findings, everyone=everyone, with_peers=True)
        found = guesses.add_to(found, repo.path, every_plain_repo=everyone)
        return Destinations(repo.id, context.root, found, findings=findings)
    repos = [
        RepoDestinations(r.id, r.path, guesses.add_to(_of(context, r, findings), r.path))
        for r in context.scan.repos
    ]
    repos += (
        RepoDestinations(plain.id, plain.path, guesses.add_to([], plain.path), inferred=True)
        for plain in inferred.repos
    )
    repos.sort(key=lambda source: normalize_name(source.repo))
    return Destinations(None, context.root, [], repos, findings=findings)


def _of(
    context: Context,
    repo: RepoInfo,
    findings: list[Finding],
    *,
    everyone: bool = False,
    with_peers: bool = False,
) -> list[Destination]:
    router = context.router
    routes = destination_routes(router, repo, everyone=everyone, with_peers=with_peers)
    broken = (route_finding(route, router) for route in routes if route.declarations)
    findings += filter(None, broken)
    return [describe(route, router, context.settings.workspace) for route in routes]


class _Guesses:
    """The destinations that nobody has declared, but package files imply."""

    def __init__(self, context: Context, inferred: Inferred) -> None:
        self._context = context
        self._plain = {plain.path: plain for plain in inferred.repos}
        self._needs: dict[str, set[str]] = defaultdict(set)
        for source, target in inferred.dependencies:
            self._needs[source].add(target)

    def add_to(
        self, known: list[Destination], source: str, *, every_plain_repo: bool = False
    ) -> list[Destination]:
        paths = self._needs[source].union(self._plain if every_plain_repo else ())
        paths -= {source, *(found.path for found in known if found.declared_by)}
        if not paths:
            return known
        guessed = filter(None, (self._describe(source, path) for path in sorted(paths)))
        others = (found for found in known if found.path not in paths)
        return sorted([*others, *guessed], key=lambda found: normalize_name(found.id))

    def _describe(self, source_path: str, path: str) -> Destination | None:
        context, router = self._context, self._context.router
        source, target = context.scan.at(source_path), context.scan.at(path)
        if source and target:
            found = describe(router.route_to(source, target), router, context.settings.workspace)
            return structs.replace(found, inferred=True)
        named = target or self._plain.get(path)
        if named is None:
            return None
        return Destination(
            id=named.id,
            path=path,
            prd_installed=target is not None,
            workspace=target.workspace if target else None,
            workspace_peer=False,
            channel="messages",
            substrate="none",
            declared_by=[],
            mutual=False,
            addressable=False,
            status="target-undeclared",
            send_with="wsctl init --all",
            inferred=True,
        )
