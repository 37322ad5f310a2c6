"""`wsctl destinations`: whom the acting repo can reach, and how."""

from msgspec import Struct

from workspace_tool.tree.context import Context
from wsctl_graph.destinations import Destination, describe, destination_routes
from wsctl_graph.reasons import route_finding
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.repo import Repo


class RepoDestinations(Struct):
    """One repo's destinations, in a report on the whole tree."""

    repo: str
    path: str
    destinations: list[Destination]


class Destinations(Report):
    """Outside any repo, `repo` is None and `repos` has the destinations of each repo."""

    repo: str | None
    root: str
    destinations: list[Destination]
    repos: list[RepoDestinations] = []


def list_destinations(context: Context, *, everyone: bool = False) -> Destinations:
    """What the acting repo declares and its workspace peers; with `everyone`, all other repos."""
    findings = context.tree_findings()
    if repo := context.acting_repo:
        found = _of(context, repo, findings, everyone=everyone, with_peers=True)
        return Destinations(repo.id, context.root, found, findings=findings)
    repos = [
        RepoDestinations(repo.id, repo.path, _of(context, repo, findings))
        for repo in context.scan.repos
    ]
    return Destinations(None, context.root, [], repos, findings=findings)


def _of(
    context: Context,
    repo: Repo,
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
