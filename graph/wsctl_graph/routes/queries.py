"""Queries on the route graph: addressability, mutual declarations, identity and workspaces."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import networkx as nx

from wsctl_graph.network import Graph
from wsctl_graph.router import Route
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.info import RepoInfo


def tree_repos(graph: Graph) -> dict[str, RepoInfo]:
    """Return the adopted repos under the root, by node key."""
    return {key: node["info"] for key, node in graph.nodes(data=True) if node["kind"] == "repo"}


def repos_sharing_an_id(graph: Graph) -> list[RepoInfo]:
    """Return the repos under the root whose id is not unique there."""
    by_id = defaultdict(list)
    for repo in tree_repos(graph).values():
        by_id[repo.key].append(repo)
    return [repo for repos in by_id.values() if len(repos) > 1 for repo in repos]


def declared_routes(graph: Graph, source: str | None = None) -> Iterator[Route]:
    """Yield the declared routes that leave one node, or any node. None leads back to its source."""
    for _, edges in graph.adjacency() if source is None else [(source, graph[source])]:
        for edge in edges.values():
            yield from edge["routes"]


def self_routes(graph: Graph) -> Iterator[Route]:
    """Yield the routes by which a repo declares itself."""
    return (node["self_route"] for node in graph.nodes.values() if node["self_route"])


def broken_routes(graph: Graph, source: str | None = None) -> Iterator[Route]:
    """Yield the declared routes along which a send would be held or refused.

    An external provider is not a repo, so a route to one does not count.
    """
    return (r for r in declared_routes(graph, source) if r.status != "ok" and not r.is_external)


def one_sided_routes(graph: Graph) -> Iterator[Route]:
    """Yield the routes whose target does not declare the source, and does not require it either.

    An unreadable target is left out, because the declaration may be in the broken file.
    """
    for _, _, edge in graph.edges(data=True):
        if not edge["mutual"] and edge["status"] in ("ok", "target-no-inbox"):
            yield from edge["routes"]


def inferred_targets(graph: Graph, source: str) -> list[str]:
    """Return the nodes that `source` requires in its package files, but does not declare."""
    return [target for target, edge in graph[source].items() if not edge["routes"]]


def workspace_members(graph: Graph) -> dict[str, list[RepoInfo]]:
    """Return the repos under the root by the normalized name of their workspace."""
    members = defaultdict(list)
    for node in graph.nodes.values():
        if node["kind"] == "repo" and node["workspace"]:
            members[normalize_name(node["workspace"])].append(node["info"])
    return members


def workspace_peers(graph: Graph, key: str) -> list[str]:
    """Return the other repos under the root that share a repo's workspace."""
    repo: RepoInfo = graph.nodes[key]["info"]
    return [other for other, info in tree_repos(graph).items() if repo.is_workspace_peer(info)]


def adjacent_workspaces(graph: Graph, key: str) -> list[str]:
    """Return the workspaces of the repos that share a route with a node, in either direction."""
    names = (graph.nodes[other]["workspace"] for other in nx.all_neighbors(graph, key))
    by_key: dict[str, str] = {}
    for name in filter(None, names):
        by_key.setdefault(normalize_name(name), name)
    return sorted(by_key.values())


def neighborhood(graph: Graph, keys: Iterable[str], depth: int) -> set[str]:
    """Return the nodes that are at most `depth` edges from one of `keys`, in either direction."""
    layers = nx.bfs_layers(graph.to_undirected(as_view=True), list(keys))
    return {key for layer in islice(layers, min(depth, len(graph)) + 1) for key in layer}
