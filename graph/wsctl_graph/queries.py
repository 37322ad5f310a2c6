"""Questions about the graph. Each takes time in step with its size, and has one stable answer."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

import networkx as nx

from wsctl_graph.routemap import REPO_KINDS

if TYPE_CHECKING:
    from wsctl_graph.network import Graph

# The number of cycles can grow exponentially, so only some of each knot's are named.
MOST_CYCLES_PER_KNOT = 10


def dependency_graph(graph: Graph) -> Graph:
    """The repos of a routing graph, with an edge from each to the repos that it depends on.

    A depends on B if A consumes from B, B provides to A, or A's package files require B.
    """
    repos = {key: node for key, node in graph.nodes(data=True) if node["kind"] in REPO_KINDS}
    pairs = set()
    for source, target, edge in graph.edges(data=True):
        if target in repos and ("consumes" in edge["declared_by"] or edge["inferred"]):
            pairs.add((source, target))
        if target in repos and "provides" in edge["declared_by"]:
            pairs.add((target, source))
    dependencies: Graph = nx.DiGraph()
    dependencies.add_nodes_from(repos.items())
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


def knots(dependencies: Graph) -> list[list[str]]:
    """The largest sets of repos in which each depends on every other."""
    parts = nx.strongly_connected_components(dependencies)
    return sorted(sorted(part) for part in parts if len(part) > 1)


def cycles(graph: Graph) -> list[list[str]]:
    """Closed chains of dependencies, such as `[a, b, a]`: at least one for each knot.

    `graph` is a routing graph, or the dependency graph of one.
    """
    is_routing = any("declared_by" in edge for *_, edge in islice(graph.edges(data=True), 1))
    dependencies = dependency_graph(graph) if is_routing else graph
    return [chain for knot in knots(dependencies) for chain in _cycles_in(dependencies, knot)]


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


def _cycles_in(dependencies: Graph, knot: list[str]) -> list[list[str]]:
    """A shortest cycle through each repo that no earlier one names."""
    members = set(knot)
    inner: Graph = nx.DiGraph((a, b) for a in knot for b in dependencies[a] if b in members)
    chains: list[list[str]] = []
    named: set[str] = set()
    for start in islice((key for key in knot if key not in named), MOST_CYCLES_PER_KNOT):
        last = next(far for _, far in nx.bfs_edges(inner, start) if inner.has_edge(far, start))
        chains.append([*shortest_chain(inner, start, last), start])
        named.update(chains[-1])
    return chains
