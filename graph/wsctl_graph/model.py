"""A tree's nodes and edges as plain records.

`network` makes the networkx graph of them. Writing them out needs no graph algorithm, and so
does not wait for networkx to load, which takes longer than scanning a thousand repos.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from wsctl_graph.router import Route, Router, Status
from wsctl_graph.scan import Scan
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name, pluralize
from wsctl_manifests.declarations import Kind
from wsctl_manifests.owners import code_owners, owners_of
from wsctl_manifests.repo import RepoInfo


class UnadoptedRepo(Struct, frozen=True):
    """A git checkout with no `.prd_plugin/`."""

    id: str
    path: str


class Inferred(Struct, frozen=True):
    """Plain repos, and pairs of paths in which the first depends on the second."""

    repos: list[UnadoptedRepo] = []
    dependencies: list[tuple[str, str]] = []
    findings: list[Finding] = []


NodeKind = Literal["repo", "outside", "plain", "external", "missing"]
REPO_KINDS: tuple[NodeKind, ...] = ("repo", "outside", "plain")


class Node(Struct, frozen=True):
    """A repo, or a declared name that leads to none."""

    id: str
    """Unique in the map: the repo's id, or `id@path` where several repos share it."""
    kind: NodeKind
    """`outside` the tree, a `plain` git repo, `external`, or the `missing` end of a route."""
    repo: str
    path: str | None = None
    """From the root."""
    workspace: str | None = None
    owners: list[str] = []

    @property
    def is_repo(self) -> bool:
        """Whether there is a folder behind it."""
        return self.kind in REPO_KINDS


class Edge(Struct):
    """One direction of a route."""

    source: str
    target: str
    declared_by: list[Kind]
    mutual: bool
    status: Status
    inferred: bool = False
    """Package files state the dependency. If nothing else does, `declared_by` is empty."""


class RouteMap(Struct, frozen=True):
    """Nodes by id, and the edges between them. Both are sorted."""

    nodes: dict[str, Node]
    edges: list[Edge]

    def only(self, ids: Collection[str]) -> "RouteMap":
        """These nodes, and the edges among them."""
        nodes = {key: node for key, node in self.nodes.items() if key in ids}
        return RouteMap(nodes, [e for e in self.edges if e.source in nodes and e.target in nodes])

    def at(self, path: str) -> str:
        """The id of the node at a path from the root."""
        return next(node.id for node in self.nodes.values() if node.path == path)

    def describe(self) -> str:
        """Its size: `8 repos, 16 routes`."""
        declared = [edge for edge in self.edges if edge.declared_by]
        routes = sum(self.nodes[edge.target].kind != "external" for edge in declared)
        size = f"{pluralize(self.repo_count, 'repo')}, {pluralize(routes, 'route')}"
        inferred = len(self.edges) - len(declared)
        return f"{size}, {inferred:,} inferred" if inferred else size

    @property
    def repo_count(self) -> int:
        """How many of the nodes are repos."""
        return sum(node.is_repo for node in self.nodes.values())


def map_routes(router: Router, inferred: Inferred | None = None) -> RouteMap:
    """A node for each repo of the tree, and an edge for each route."""
    scan, inferred = router.scan, inferred or Inferred()
    routes = [route for repo in scan.repos for route in router.routes(repo) if not route.is_self]
    repos = dict.fromkeys([*scan.repos, *(route.target for route in routes if route.target)])
    ids = {repo.path: repo.id for repo in inferred.repos} | {repo.path: repo.id for repo in repos}
    keys, taken = node_ids(ids, scan), set(map(normalize_name, ids.values()))

    nodes = [
        Node(
            keys[p.path], "plain", p.id, scan.relative(p.path), None, code_owners(p.path, scan.root)
        )
        for p in inferred.repos
    ]
    nodes += (_repo_node(keys[repo.path], repo, router) for repo in repos)
    dead_ends: dict[str, Node] = {}
    edges: dict[tuple[str, str], Edge] = {}
    for route in routes:
        end = keys[route.target.path] if route.target else _dead_end(route, dead_ends, taken)
        ends = keys[route.source.path], end
        edges[ends] = Edge(*ends, route.declared_by, route.mutual, route.status)
    for source, target in inferred.dependencies:
        if source != target and source in keys and target in keys:
            ends = keys[source], keys[target]
            edges.setdefault(ends, Edge(*ends, [], False, "target-undeclared")).inferred = True

    ordered = sorted(
        [*nodes, *dead_ends.values()], key=lambda node: (normalize_name(node.id), node.id)
    )
    rank = {node.id: place for place, node in enumerate(ordered)}
    return RouteMap(
        {node.id: node for node in ordered},
        sorted(edges.values(), key=lambda edge: (rank[edge.source], rank[edge.target])),
    )


def node_ids(ids: Mapping[str, str], scan: Scan) -> dict[str, str]:
    """From each repo's path and id to its path and the id of its node."""
    uses = Counter(map(normalize_name, ids.values()))
    return {
        path: name if uses[normalize_name(name)] == 1 else f"{name}@{scan.relative(path)}"
        for path, name in ids.items()
    }


def dependencies_along(
    source: str, target: str, declared_by: Collection[Kind], *, inferred: bool = False
) -> Iterator[tuple[str, str]]:
    """What an edge between two repos says, as pairs in which the first depends on the second.

    A depends on B if A consumes from B, B provides to A, or A's package files require B.
    """
    if inferred or "consumes" in declared_by:
        yield source, target
    if "provides" in declared_by:
        yield target, source


def _repo_node(key: str, repo: RepoInfo, router: Router) -> Node:
    scan = router.scan
    kind: NodeKind = "repo" if repo in scan else "outside"
    owners = owners_of(repo, scan.root)
    return Node(key, kind, repo.id, scan.relative(repo.path), repo.workspace, owners)


def _dead_end(route: Route, known: dict[str, Node], taken: set[str]) -> str:
    """The node for a name that leads to no repo. It never shares an id with one that does."""
    name = normalize_name(route.name)
    if name not in known:
        key = f"{route.name}?" if name in taken else route.name
        known[name] = Node(key, "external" if route.is_external else "missing", route.name)
    return known[name].id
