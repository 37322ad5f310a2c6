"""Hand out repos in dependency order, to commands that run something in each."""

import heapq

import networkx as nx

from workspace_tool.change.selectors import SelectedRepos
from wsctl_graph.dependencies import queries
from wsctl_graph.dependencies.graph import in_scopes
from wsctl_graph.network import Graph


class Schedule:
    """Hands out each selected repo once all that it depends on, at any distance, has finished."""

    def __init__(self, dependencies: Graph, selected: set[str]) -> None:
        order = [key for stage in queries.stages(dependencies) for key in stage]
        self.order = [key for key in order if key in selected]
        self._selected = selected
        self._rank = {key: rank for rank, key in enumerate(order)}
        self._precedes = _precedence_graph(dependencies)
        self._waits_for = dict(self._precedes.in_degree)
        self._ready: list[tuple[int, str]] = []
        for key in order:
            if not self._waits_for[key]:
                self._push(key)

    def pop(self) -> str | None:
        """Return a repo that can start now, if there is one."""
        while self._ready:
            _, key = heapq.heappop(self._ready)
            if key in self._selected:
                return key
            self.finish(key)
        return None

    def finish(self, key: str) -> None:
        """Release the repos that waited for this one."""
        for later in self._precedes[key]:
            self._waits_for[later] -= 1
            if not self._waits_for[later]:
                self._push(later)

    def _push(self, key: str) -> None:
        heapq.heappush(self._ready, (self._rank[key], key))


def order_graph(selected: SelectedRepos) -> Graph:
    """Return the dependencies that decide the order of runs.

    A `dev` or `ci` consumer also waits for its provider, unless that would make a cycle.
    """
    graph = in_scopes(selected.graph, selected.tree.inference.scopes)
    components = nx.strongly_connected_components(selected.graph)
    component_of = {key: number for number, keys in enumerate(components) for key in keys}
    graph.add_edges_from(
        (consumer, provider)
        for consumer, provider in selected.graph.edges
        if consumer in graph and provider in graph
        if component_of[consumer] != component_of[provider]
    )
    return graph


def _precedence_graph(dependencies: Graph) -> Graph:
    """Return a DAG from each repo to those that wait for it. A cycle becomes a chain by name."""
    precedes: Graph = nx.DiGraph()
    precedes.add_nodes_from(dependencies)
    chains = {key: [key] for key in dependencies}
    for members in queries.strongly_connected(dependencies):
        nx.add_path(precedes, members)
        chains.update(dict.fromkeys(members, members))
    precedes.add_edges_from(
        (chains[provider][-1], chains[consumer][0])
        for consumer, provider in dependencies.edges
        if chains[provider] is not chains[consumer]
    )
    return precedes
