"""What the two graphs share: their nodes, and the functions that read and copy them.

`routes/graph.py` builds the graph of routes, and `dependencies/graph.py` that of dependencies.
Both are a `networkx.DiGraph`, and give a repo the same key. Nodes have the attributes of `Node`,
and two more that hold the resolver's own objects and are never exported:

- `info`: its `RepoInfo` or `UnadoptedRepo`, or None if it is only a name.
- `self_route`: the `Route` by which the repo declares itself, or None.

Nodes and edges are inserted in sorted order, so the same tree always gives the same output.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import networkx as nx

from wsctl_graph.model import REPO_KINDS, DependencyEdge, Edge, Node, NodeKind, UnadoptedRepo, View
from wsctl_graph.router import Route, Router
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


class NodeTable:
    """The nodes of a tree: its repos, the targets of their routes, and the `unadopted` repos."""

    def __init__(self, router: Router, unadopted: Iterable[UnadoptedRepo]) -> None:
        scan = router.scan
        routes = [route for repo in scan.repos for route in router.routes(repo)]
        targets = [route.target for route in routes if route.target]
        repos: dict[str, RepoInfo | UnadoptedRepo] = {repo.path: repo for repo in unadopted}
        repos |= {repo.path: repo for repo in dict.fromkeys(scan.repos + targets)}
        self._id_counts = Counter(normalize_name(repo.id) for repo in repos.values())
        self.keys: dict[str, str] = {}
        """The key of each repo, by its path."""
        for path, repo in repos.items():
            is_unique = self._id_counts[normalize_name(repo.id)] == 1
            self.keys[path] = repo.id if is_unique else f"{repo.id}@{scan.relative(path)}"
        self._nodes = {self.keys[path]: _repo_attributes(r, scan) for path, r in repos.items()}
        self._unresolved: dict[str, str] = {}
        self._routes = []
        for route in routes:
            source = self.keys[route.source.path]
            if route.is_self:
                self._nodes[source]["self_route"] = route
            else:
                self._routes.append((source, self._target_key(route), route))

    def routes(self) -> Iterator[tuple[str, str, Route]]:
        """Yield each route between two nodes, behind the keys of its source and its target."""
        return iter(self._routes)

    def to_graph(self, edges: Mapping[tuple[str, str], Attributes]) -> Graph:
        """Return a graph of all the nodes and these edges."""
        order = sorted(self._nodes, key=lambda key: (normalize_name(key), key))
        rank = {key: index for index, key in enumerate(order)}
        pairs = sorted(edges, key=lambda pair: (rank[pair[0]], rank[pair[1]]))
        graph: Graph = nx.DiGraph()
        graph.add_nodes_from((key, self._nodes[key]) for key in order)
        graph.add_edges_from([(*pair, edges[pair]) for pair in pairs])
        return graph

    def _target_key(self, route: Route) -> str:
        if route.target:
            return self.keys[route.target.path]
        name = normalize_name(route.name)
        if name not in self._unresolved:
            # The suffix keeps a name that did not resolve apart from a repo with that id.
            key = f"{route.name}?" if name in self._id_counts else route.name
            self._unresolved[name] = key
            kind: NodeKind = "external" if route.is_external else "missing"
            self._nodes[key] = _node_attributes(kind, route.name)
        return self._unresolved[name]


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
    """Return whether a graph has routes or dependencies as its edges."""
    view: View = graph.graph.get("view", "routes")
    return view


def list_dependencies(graph: Graph) -> list[DependencyEdge]:
    """Return the public attributes of every edge of a dependency graph."""
    return [
        DependencyEdge(source, target, edge["services"], edge["declared"], edge["inferred"])
        for source, target, edge in graph.edges(data=True)
    ]


def repo_keys(graph: Graph) -> list[str]:
    """Return the nodes that stand for a folder on disk, as opposed to only a name."""
    return [key for key, node in graph.nodes(data=True) if node["kind"] in REPO_KINDS]


def key_of(graph: Graph, repo: RepoInfo) -> str:
    """Return the key of a repo's node. This searches all nodes."""
    return next(key for key, node in graph.nodes(data=True) if node["info"] is repo)


def keys_by_path(graph: Graph) -> dict[str, str]:
    """Return the key of each repo's node, by the path of its main checkout."""
    return {node["info"].path: key for key, node in graph.nodes(data=True) if node["info"]}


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
    public = Edge if view_of(copy) == "routes" else DependencyEdge
    for _, _, attributes in copy.edges(data=True):
        for name in attributes.keys() - set(public.__struct_fields__):
            del attributes[name]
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
