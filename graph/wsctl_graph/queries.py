"""Derive the dependency graph from the route graph, and query it.

Each query takes time proportional to the size of the graph, and has one stable answer.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import networkx as nx

from wsctl_graph.network import Graph, repo_keys

# The number of cycles can grow exponentially, so only some in each component are listed.
MAX_CYCLES_PER_COMPONENT = 10


def dependency_graph(routes: Graph, *, non_repos: bool = False) -> Graph:
    """Return a graph with an edge from each repo to each repo that it depends on.

    A depends on B if A consumes from B, B provides to A, or A's package files require B. Nodes
    keep their attributes, and edges have those of `DependencyEdge`. With `non_repos`, external
    providers and unresolved names are included too.
    """
    services: dict[tuple[str, str], set[str]] = defaultdict(set)
    declared, inferred = set(), set()
    for source, target, edge in routes.edges(data=True):
        for route in edge["routes"]:
            for declaration in route.declarations:
                if declaration.kind in ("consumes", "provides"):
                    pair = (source, target) if declaration.kind == "consumes" else (target, source)
                    declared.add(pair)
                    services[pair].add(declaration.service)
        if edge["required"]:
            inferred.add((source, target))
            services[source, target].update(found.package for found in edge["required"])
    kept = set(repo_keys(routes))
    if non_repos:
        kept.update(*services)
    dependencies: Graph = nx.DiGraph(view="dependencies")
    dependencies.add_nodes_from(node for node in routes.nodes(data=True) if node[0] in kept)
    for pair in sorted(services):  # Sorted, so that searches break ties the same way.
        if kept.issuperset(pair):
            names = sorted(filter(None, services[pair]))
            dependencies.add_edge(
                *pair, services=names, declared=pair in declared, inferred=pair in inferred
            )
    return dependencies


def dependents(dependencies: Graph, key: str) -> dict[str, str]:
    """Return each repo that depends on `key`, nearest first, with its next step towards `key`."""
    return {far: near for near, far in nx.bfs_edges(dependencies, key, reverse=True)}


def shortest_chain(dependencies: Graph, source: str, target: str) -> list[str]:
    """Return a shortest chain by which `source` depends on `target`, or an empty list."""
    try:
        return list(nx.shortest_path(dependencies, source, target))
    except nx.NetworkXNoPath:
        return []


def strongly_connected(dependencies: Graph) -> list[list[str]]:
    """Return the strongly connected components that have more than one repo."""
    components = nx.strongly_connected_components(dependencies)
    return sorted(sorted(component) for component in components if len(component) > 1)


def cycles(dependencies: Graph) -> Iterator[list[str]]:
    """Yield cycles such as `[a, b, a]`: a shortest one through each repo that is not yet listed."""
    for component in strongly_connected(dependencies):
        listed: set[str] = set()
        for start in islice(
            (key for key in component if key not in listed), MAX_CYCLES_PER_COMPONENT
        ):
            chain = _shortest_cycle(dependencies, set(component), start)
            listed.update(chain)
            yield chain


def stages(dependencies: Graph) -> list[list[str]]:
    """Return the repos in stages, providers first. The repos of a cycle share one stage."""
    condensed = nx.condensation(dependencies.reverse(copy=False))
    return [
        sorted(key for component in stage for key in condensed.nodes[component]["members"])
        for stage in nx.topological_generations(condensed)
    ]


def _shortest_cycle(dependencies: Graph, component: set[str], start: str) -> list[str]:
    steps = nx.generic_bfs_edges(
        dependencies, start, lambda key: filter(component.__contains__, dependencies[key])
    )
    last = next(far for _, far in steps if dependencies.has_edge(far, start))
    return [*shortest_chain(dependencies, start, last), start]
