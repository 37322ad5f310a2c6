"""Questions about the graph. Each takes time in step with its size, and has one stable answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

import networkx as nx

from wsctl_graph.model import RouteMap, dependencies_along

if TYPE_CHECKING:
    from wsctl_graph.network import Graph

# The number of cycles can grow exponentially, so only some of each knot's are named.
MAX_CYCLES_PER_KNOT = 10


def dependency_graph(routes: RouteMap) -> Graph:
    """The repos of a map, with an edge from each to the repos that it depends on."""
    pairs = {
        pair
        for e in routes.edges
        if routes.nodes[e.target].is_repo
        for pair in dependencies_along(e.source, e.target, e.declared_by, inferred=e.inferred)
    }
    return graph_of((key for key, node in routes.nodes.items() if node.is_repo), pairs)


def graph_of(keys: Iterable[str], pairs: Iterable[tuple[str, str]]) -> Graph:
    """A dependency graph. Its edges are sorted, so that searches always take the same way."""
    dependencies: Graph = nx.DiGraph()
    dependencies.add_nodes_from(keys)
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


def strongly_connected(dependencies: Graph) -> list[list[str]]:
    """The largest sets of repos in which each depends on every other."""
    parts = nx.strongly_connected_components(dependencies)
    return sorted(sorted(part) for part in parts if len(part) > 1)


def cycles(dependencies: Graph) -> Iterator[list[str]]:
    """Closed chains such as `[a, b, a]`: a shortest through each repo that no earlier one names."""
    for knot in strongly_connected(dependencies):
        named: set[str] = set()
        for start in islice((key for key in knot if key not in named), MAX_CYCLES_PER_KNOT):
            chain = _shortest_cycle(dependencies, set(knot), start)
            named.update(chain)
            yield chain


def _shortest_cycle(dependencies: Graph, knot: set[str], start: str) -> list[str]:
    steps = nx.generic_bfs_edges(
        dependencies, start, lambda key: filter(knot.__contains__, dependencies[key])
    )
    last = next(far for _, far in steps if dependencies.has_edge(far, start))
    return [*shortest_chain(dependencies, start, last), start]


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
