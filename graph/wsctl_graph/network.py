"""The networkx graph of a tree: a node for each repo and an edge for each route."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import networkx as nx
from msgspec import Struct, structs

from wsctl_graph.model import Inferred, RouteMap, map_routes
from wsctl_graph.router import Router

if TYPE_CHECKING:
    Graph = nx.DiGraph[str]


def build_graph(router: Router, inferred: Inferred | None = None) -> Graph:
    """The routing graph of a whole tree."""
    return to_networkx(map_routes(router, inferred))


def to_networkx(routes: RouteMap) -> Graph:
    """A graph whose attributes are the fields of `Node` and `Edge`, in the map's order."""
    graph: Graph = nx.DiGraph()
    graph.add_nodes_from((key, _fields(node, "id")) for key, node in routes.nodes.items())
    graph.add_edges_from((e.source, e.target, _fields(e, "source", "target")) for e in routes.edges)
    return graph


def _fields(record: Struct, *without: str) -> dict[str, Any]:
    fields = structs.asdict(record)
    for name in without:
        del fields[name]
    return fields
