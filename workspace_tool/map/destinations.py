"""`wsctl destinations`: list the repos that the current repo can reach, and how."""

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.map.graph_selection import explain_if_empty, load_routes
from workspace_tool.waking.ledger import will_wake
from wsctl_graph.model import Infer
from wsctl_graph.network import Graph, key_of, repo_keys
from wsctl_graph.router import Route
from wsctl_graph.routes import queries as route_queries
from wsctl_graph.routes.destinations import Destination, describe, describe_unadopted
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.info import RepoInfo


class RepoDestinations(Struct):
    """One repo's destinations, in a report on the whole tree."""

    repo: str
    path: str
    destinations: list[Destination]
    inferred: bool = False


class Destinations(Report):
    """The current repo's destinations. Outside a repo, `repos` has those of every repo instead."""

    repo: str | None
    root: str
    destinations: list[Destination]
    repos: list[RepoDestinations] = []


def list_destinations(
    context: Context, *, everyone: bool = False, infer: Infer = None
) -> Destinations:
    """List the repos that the current repo declares, and its workspace peers.

    `everyone` adds all other repos. `infer` adds unadopted git repos, and the dependencies that
    package files state.
    """
    context = context.inferring(infer)
    tree = explain_if_empty(context, load_routes(context))
    graph, findings = tree.graph, tree.findings
    local = [key for key in repo_keys(graph) if graph.nodes[key]["kind"] != "outside"]
    if repo := context.current_repo:
        source = key_of(graph, repo)
        others = local if everyone else route_queries.workspace_peers(graph, source)
        found = _destinations(context, graph, source, others)
        findings += _route_findings(context, graph, source)
        return Destinations(repo.id, context.root, found, findings=findings)
    repos = []
    for source in local:
        info, found = graph.nodes[source]["info"], _destinations(context, graph, source, [])
        is_unadopted = not isinstance(info, RepoInfo)
        repos.append(RepoDestinations(info.id, info.path, found, inferred=is_unadopted))
        findings += _route_findings(context, graph, source)
    return Destinations(None, context.root, [], repos, findings=findings)


def _destinations(
    context: Context, graph: Graph, source: str, others: list[str]
) -> list[Destination]:
    """Describe the edges that leave `source`, and the nodes in `others` that no edge leads to."""
    found = [
        _describe(context, route)
        for route in route_queries.declared_routes(graph, source)
        if not route.is_external
    ]
    found += (
        structs.replace(
            _undeclared(context, graph, source, target),
            inferred=True,
            services=_packages(graph, source, target),
        )
        for target in route_queries.inferred_targets(graph, source)
    )
    found += (
        _undeclared(context, graph, source, other)
        for other in others
        if other != source and not graph.has_edge(source, other)
    )
    return sorted(found, key=lambda destination: normalize_name(destination.id))


def _undeclared(context: Context, graph: Graph, source: str, target: str) -> Destination:
    sender, recipient = graph.nodes[source]["info"], graph.nodes[target]["info"]
    if isinstance(sender, RepoInfo) and isinstance(recipient, RepoInfo):
        route = context.router.route_to(sender, recipient)
        return _describe(context, route)
    return describe_unadopted(recipient)


def _describe(context: Context, route: Route) -> Destination:
    watched = route.target is not None and will_wake(route.target.paths, route.source.id)
    return describe(route, context.router, context.settings.workspace, watched=watched)


def _packages(graph: Graph, source: str, target: str) -> list[str]:
    return sorted({found.package for found in graph.edges[source, target]["required"]})


def _route_findings(context: Context, graph: Graph, source: str) -> list[Finding]:
    routes = route_queries.broken_routes(graph, source)
    return [finding for route in routes if (finding := route_finding(route, context.router))]
