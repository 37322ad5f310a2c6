"""Build the graph of dependencies, which answers "does A depend on B?".

A depends on B if A consumes from B, B provides to A, or a package file of A requires B. The edge
leads from A to B. It has the attributes of `DependencyEdge`, and keeps its evidence in two more:

- `declared_services`: the services that either manifest names.
- `requirements`: the `Dependency`s that package files state, the most important scope first.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

import networkx as nx

from wsctl_graph.model import Dependency, UnadoptedRepo
from wsctl_graph.network import Attributes, Graph, NodeTable, keys_by_path, repo_keys
from wsctl_graph.router import Router
from wsctl_manifests.packages.scopes import Scope


def build_dependencies(
    router: Router,
    unadopted: Iterable[UnadoptedRepo] = (),
    requirements: Iterable[Dependency] = (),
) -> Graph:
    """Return the dependencies of a whole tree, in every scope.

    External providers and names that match no repo are nodes too, if an edge leads to them.
    """
    nodes = NodeTable(router, unadopted)
    services: dict[tuple[str, str], set[str]] = defaultdict(set)
    for source, target, route in nodes.routes():
        for declaration in route.declarations:
            if declaration.kind == "consumes":
                services[source, target].add(declaration.service)
            elif declaration.kind == "provides":
                services[target, source].add(declaration.service)
    required: dict[tuple[str, str], list[Dependency]] = defaultdict(list)
    for requirement in requirements:
        pair = nodes.keys[requirement.source], nodes.keys[requirement.provider]
        required[pair].append(requirement)
    edges = {
        pair: _edge(services.get(pair, ()), required.get(pair, []), is_declared=pair in services)
        for pair in services.keys() | required.keys()
    }
    graph = nodes.to_graph(edges)
    graph.graph["view"] = "dependencies"
    graph.remove_nodes_from([key for key in nx.isolates(graph) if not graph.nodes[key]["info"]])
    return graph


def is_in_scopes(edge: Attributes, scopes: Collection[Scope]) -> bool:
    """Return whether an edge is declared, or is required in one of the scopes."""
    return bool(edge["declared"]) or any(each.scope in scopes for each in edge["requirements"])


def in_scopes(graph: Graph, scopes: Collection[Scope], *, non_repos: bool = False) -> Graph:
    """Return a copy without the requirements of other scopes, for drawings, cycles and order.

    It has only repos, unless `non_repos` is set.
    """
    kept = set(graph if non_repos else repo_keys(graph))
    part: Graph = nx.DiGraph(view="dependencies")
    part.add_nodes_from((key, node) for key, node in graph.nodes(data=True) if key in kept)
    for consumer, provider, edge in graph.edges(data=True):
        if consumer in kept and provider in kept and is_in_scopes(edge, scopes):
            requirements = [each for each in edge["requirements"] if each.scope in scopes]
            narrowed = _edge(edge["declared_services"], requirements, is_declared=edge["declared"])
            part.add_edge(consumer, provider, **narrowed)
    return part


def with_requirements(graph: Graph, requirements: Collection[Dependency]) -> Graph:
    """Return a graph that has these requirements too. The given one is not changed."""
    if not requirements:
        return graph
    extended, keys = graph.copy(), keys_by_path(graph)
    no_edge = _edge((), [], is_declared=False)
    for requirement in requirements:
        pair = keys[requirement.source], keys[requirement.provider]
        old = extended.edges[pair] if extended.has_edge(*pair) else no_edge
        required = [*old["requirements"], requirement]
        extended.add_edge(
            *pair, **_edge(old["declared_services"], required, is_declared=old["declared"])
        )
    return extended


def _edge(
    services: Iterable[str], requirements: list[Dependency], *, is_declared: bool
) -> Attributes:
    named = {service for service in services if service}
    return {
        "services": sorted(named.union(each.package for each in requirements)),
        "declared": is_declared,
        "inferred": bool(requirements),
        "declared_services": sorted(named),
        "requirements": requirements,
    }
