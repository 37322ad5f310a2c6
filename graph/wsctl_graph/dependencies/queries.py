"""Query the dependency graph for chains, cycles and the order of its repos.

Each query takes time proportional to the size of the graph, and has one stable answer.
"""

from collections.abc import Iterator
from itertools import islice

import networkx as nx

from wsctl_graph.network import Graph

# The number of cycles can grow exponentially, so only some in each component are listed.
MAX_CYCLES_PER_COMPONENT = 10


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
