"""Build the route graph: a `networkx.DiGraph` with a node per repo and an edge per route.

Nodes have the attributes of `Node`, and edges those of `Edge`. Four more attributes hold the
resolver's own objects, so that a finding can name a file and line. They are never exported:

- `info`, on a node: its `RepoInfo` or `UnadoptedRepo`, or None if it is only a name.
- `self_route`, on a node: the `Route` by which the repo declares itself, or None.
- `routes`, on an edge: the `Route`s behind it. An inferred edge has none, and an edge has
  several only if two unresolved declarations share a name.
- `required`, on an edge: the `Dependency`s that package files state for it.

Nodes and edges are inserted in sorted order, so the same tree always gives the same output.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import networkx as nx

from wsctl_graph.model import (
    REPO_KINDS,
    DependencyEdge,
    Edge,
    Inferred,
    Node,
    NodeKind,
    UnadoptedRepo,
    View,
)
from wsctl_graph.routes.router import Route, Router
from wsctl_graph.scan import Scan
from wsctl_manifests.base.text import normalize_name, pluralize
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.owners import folder_owners, owners_of

if TYPE_CHECKING:
    Graph = nx.DiGraph[str]
else:
    Graph = nx.DiGraph

Attributes = dict[str, Any]
_node_fields = itemgetter(*Node.__struct_fields__[1:])
_edge_fields = itemgetter(*Edge.__struct_fields__[2:])


def build_graph(router: Router, inferred: Inferred | None = None) -> Graph:
    """Return the route graph of a whole tree, with what was `inferred` from package files."""
    scan, inferred = router.scan, inferred or Inferred()
    targets = [r.target for repo in scan.repos for r in router.routes(repo) if r.target]
    repos: dict[str, RepoInfo | UnadoptedRepo] = {repo.path: repo for repo in inferred.repos}
    repos |= {repo.path: repo for repo in dict.fromkeys(scan.repos + targets)}
    id_counts = Counter(normalize_name(repo.id) for repo in repos.values())
    keys = {
        path: repo.id
        if id_counts[normalize_name(repo.id)] == 1
        else f"{repo.id}@{scan.relative(path)}"
        for path, repo in repos.items()
    }
    nodes = {keys[path]: _repo_attributes(repo, scan) for path, repo in repos.items()}

    edges: dict[str, dict[str, Attributes]] = defaultdict(dict)
    unresolved: dict[str, str] = {}
    for repo in scan.repos:
        source = keys[repo.path]
        for route in router.routes(repo):
            if route.target is repo:
                nodes[source]["self_route"] = route
                continue
            if route.target:
                target = keys[route.target.path]
            elif (name := normalize_name(route.name)) in unresolved:
                target = unresolved[name]
            else:
                # The suffix keeps a name that did not resolve apart from a repo with that id.
                target = unresolved[name] = f"{route.name}?" if name in id_counts else route.name
                kind: NodeKind = "external" if route.is_external else "missing"
                nodes[target] = _node_attributes(kind, route.name)
            earlier = edges[source].get(target)
            edges[source][target] = _declared_edge(route, earlier["routes"] if earlier else [])
    for dependency in inferred.dependencies:
        leaving, target = edges[keys[dependency.source]], keys[dependency.provider]
        edge = leaving.setdefault(target, _undeclared_edge())
        edge["inferred"] = True
        edge["required"].append(dependency)
    return _sorted_graph(nodes, edges)


def get_node(graph: Graph, key: str) -> Node:
    """Return the public attributes of one node."""
    return Node(key, *_node_fields(graph.nodes[key]))


def list_nodes(graph: Graph) -> list[Node]:
    """Return the public attributes of every node."""
    return [Node(key, *_node_fields(node)) for key, node in graph.nodes(data=True)]


def list_edges(graph: Graph) -> list[Edge]:
    """Return the public attributes of every edge of a route graph."""
    return [
        Edge(source, target, *_edge_fields(edge))
        for source, edges in graph.adjacency()
        for target, edge in edges.items()
    ]


def view_of(graph: Graph) -> View:
    """Return whether a graph is the route graph, or the dependency graph derived from it."""
    view: View = graph.graph.get("view", "routes")
    return view


def list_dependencies(graph: Graph) -> list[DependencyEdge]:
    """Return the public attributes of every edge of a dependency graph."""
    return [
        DependencyEdge(source=source, target=target, **attributes)
        for source, target, attributes in graph.edges(data=True)
    ]


def repo_keys(graph: Graph) -> list[str]:
    """Return the nodes that stand for a folder on disk, as opposed to only a name."""
    return [key for key, node in graph.nodes(data=True) if node["kind"] in REPO_KINDS]


def key_of(graph: Graph, repo: RepoInfo) -> str:
    """Return the key of a repo's node. This searches all nodes."""
    return next(key for key, node in graph.nodes(data=True) if node["info"] is repo)


def subgraph(graph: Graph, keys: Collection[str]) -> Graph:
    """Return a copy with only these nodes. Unlike `DiGraph.subgraph`, it keeps their order."""
    part = graph.copy()
    part.remove_nodes_from([key for key in graph if key not in keys])
    return part


def public_copy(graph: Graph) -> Graph:
    """Return a copy whose attributes are only the public, plain values."""
    copy = graph.copy()
    for _, attributes in copy.nodes(data=True):
        del attributes["info"], attributes["self_route"]
    if view_of(copy) == "routes":
        for _, _, attributes in copy.edges(data=True):
            del attributes["routes"], attributes["required"]
    return copy


def format_size(graph: Graph) -> str:
    """Return the size of a graph as text, such as `8 repos, 16 routes`."""
    repos = pluralize(len(repo_keys(graph)), "repo")
    if view_of(graph) == "dependencies":
        return f"{repos}, {pluralize(graph.number_of_edges(), 'dependency', 'dependencies')}"
    declared = [target for _, target, edge in graph.edges(data=True) if edge["declared_by"]]
    routes = sum(graph.nodes[target]["kind"] != "external" for target in declared)
    size = f"{repos}, {pluralize(routes, 'route')}"
    inferred = graph.number_of_edges() - len(declared)
    return f"{size}, {inferred:,} inferred" if inferred else size


def _repo_attributes(repo: RepoInfo | UnadoptedRepo, scan: Scan) -> Attributes:
    if isinstance(repo, UnadoptedRepo):
        attributes = _node_attributes("plain", repo.id)
        attributes["owners"] = folder_owners(repo.path, scan.root)
    else:
        attributes = _node_attributes("repo" if repo in scan else "outside", repo.id)
        attributes.update(workspace=repo.workspace, owners=owners_of(repo, scan.root))
        attributes["aliases"] = list(repo.manifest.aliases)
        attributes["description"] = repo.manifest.description or None
    attributes.update(path=scan.relative(repo.path), info=repo)
    return attributes


def _node_attributes(kind: NodeKind, name: str) -> Attributes:
    return {
        "kind": kind,
        "repo": name,
        "path": None,
        "workspace": None,
        "owners": [],
        "aliases": [],
        "description": None,
        "info": None,
        "self_route": None,
    }


def _declared_edge(route: Route, earlier: list[Route]) -> Attributes:
    return {
        "declared_by": route.declared_by,
        "mutual": route.mutual,
        "status": route.status,
        "inferred": False,
        "services": route.services,
        "routes": [*earlier, route],
        "required": [],
    }


def _undeclared_edge() -> Attributes:
    return {
        "declared_by": [],
        "mutual": False,
        "status": "target-undeclared",
        "inferred": False,
        "services": [],
        "routes": [],
        "required": [],
    }


def _sorted_graph(nodes: dict[str, Attributes], edges: dict[str, dict[str, Attributes]]) -> Graph:
    order = sorted(nodes, key=lambda key: (normalize_name(key), key))
    rank = {key: index for index, key in enumerate(order)}
    graph: Graph = nx.DiGraph()
    graph.add_nodes_from((key, nodes[key]) for key in order)
    for source in order:
        leaving = edges.pop(source, {})
        graph.add_edges_from(
            [(source, to, leaving[to]) for to in sorted(leaving, key=rank.__getitem__)]
        )
    return graph
