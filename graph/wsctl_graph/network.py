"""The networkx graph of a tree: a node for each repo and an edge for each route."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import networkx as nx

from wsctl_graph.inferred import Inferred
from wsctl_graph.resolve import Route, Router
from wsctl_manifests.base.text import fold
from wsctl_manifests.owners import code_owners, owners_of
from wsctl_manifests.repo import Repo

if TYPE_CHECKING:
    Graph = nx.DiGraph[str]


def build_graph(router: Router, inferred: Inferred | None = None) -> Graph:
    """The routing graph.

    A node's key is the repo's id, or `id@path` where several repos share the id. Its attributes
    are `kind`, `repo` (the id), `path` (from the root), `workspace` and `owners`. `kind` is
    `repo`, `outside` (reached by a path that leaves the tree), `plain` (inferred), `external`,
    or `missing` (the far end of a broken route).

    An edge has `declared_by`, `mutual` and `status`. An inferred one has the status
    `target-undeclared`, and `inferred` is true.
    """
    scan, inferred = router.scan, inferred or Inferred()
    routes = [route for repo in scan.repos for route in router.routes(repo) if not route.is_self]
    repos = list(dict.fromkeys([*scan.repos, *(route.target for route in routes if route.target)]))
    ids = {repo.path: repo.id for repo in repos} | {repo.path: repo.id for repo in inferred.repos}
    uses = Counter(map(fold, ids.values()))
    keys = {
        path: name if uses[fold(name)] == 1 else f"{name}@{scan.relative(path)}"
        for path, name in ids.items()
    }

    graph: Graph = nx.DiGraph()
    graph.add_nodes_from((keys[repo.path], _repo_node(repo, router)) for repo in repos)
    for plain in inferred.repos:
        owners = code_owners(plain.path, scan.root)
        node = _node("plain", plain.id, scan.relative(plain.path), None, owners)
        graph.add_node(keys[plain.path], **node)
    dead_ends: dict[str, str] = {}
    for route in routes:
        end = keys[route.target.path] if route.target else _dead_end(graph, route, dead_ends, uses)
        edge = {"declared_by": route.declared_by, "mutual": route.mutual, "status": route.status}
        graph.add_edge(keys[route.source.path], end, **edge)
    for source, target in inferred.dependencies:
        if source in keys and target in keys and not graph.has_edge(keys[source], keys[target]):
            edge = {"declared_by": [], "mutual": False, "status": "target-undeclared"}
            graph.add_edge(keys[source], keys[target], **edge, inferred=True)
    return graph


def node_of(graph: Graph, repo: Repo, router: Router) -> str:
    """The key of a repo's node."""
    qualified = f"{repo.id}@{router.scan.relative(repo.path)}"
    return qualified if qualified in graph else repo.id


def _repo_node(repo: Repo, router: Router) -> dict[str, Any]:
    scan = router.scan
    kind = "repo" if repo in scan else "outside"
    return _node(
        kind, repo.id, scan.relative(repo.path), repo.workspace, owners_of(repo, scan.root)
    )


def _dead_end(graph: Graph, route: Route, known: dict[str, str], uses: Counter[str]) -> str:
    """The node for a name that leads to no repo. It never shares a key with one that does."""
    name = fold(route.name)
    if name not in known:
        known[name] = f"{route.name}?" if name in uses else route.name
        kind = "external" if route.is_external else "missing"
        graph.add_node(known[name], **_node(kind, route.name, None, None, []))
    return known[name]


def _node(
    kind: str, repo_id: str, path: str | None, workspace: str | None, owners: list[str]
) -> dict[str, Any]:
    return {"kind": kind, "repo": repo_id, "path": path, "workspace": workspace, "owners": owners}
