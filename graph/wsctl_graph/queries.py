"""Questions about the graph. Each takes time in step with its size, and has one stable answer."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

import networkx as nx

from wsctl_graph.routemap import RouteMap, dependencies_along

if TYPE_CHECKING:
    from wsctl_graph.network import Graph


def dependency_graph(routes: RouteMap) -> Graph:
    """The repos of a map, with an edge from each to the repos that it depends on."""
    pairs = {
        pair
        for e in routes.edges
        if routes.nodes[e.target].is_repo
        for pair in dependencies_along(e.source, e.target, e.declared_by, inferred=e.inferred)
    }
    dependencies: Graph = nx.DiGraph()
    dependencies.add_nodes_from(key for key, node in routes.nodes.items() if node.is_repo)
    dependencies.add_edges_from(sorted(pairs))
    return dependencies


def dependents(dependencies: Graph, key: str) -> dict[str, str]:
    """Each repo that depends on `key`, nearest first, with its next step towards `key`."""
    return {far: near for near, far in nx.bfs_edges(dependencies, key, reverse=True)}


def shortest_chain(dependencies: Graph, source: str, target: str) -> list[str]:
    """A shortest chain by which `source` depends on `target`; empty if it does not."""
    try:
        return list(nx.shortest_path(dependencies, source, target))
    except nx.NetworkXNoPath:
        return []


def stages(dependencies: Graph) -> list[list[str]]:
    """Repos in stages, each after all that it depends on. A knot shares one stage."""
    merged = nx.condensation(dependencies.reverse(copy=False))
    return [
        sorted(key for part in stage for key in merged.nodes[part]["members"])
        for stage in nx.topological_generations(merged)
    ]


def within(graph: Graph, keys: Iterable[str], depth: int) -> set[str]:
    """The nodes that are at most `depth` routes from one of `keys`, in either direction."""
    layers = nx.bfs_layers(graph.to_undirected(as_view=True), list(keys))
    return {key for layer in islice(layers, min(depth, len(graph)) + 1) for key in layer}
