"""Build the graph of routes, which answers "may A send to B?".

Edges have the attributes of `Edge`, and two more that are never exported:

- `routes`: the `Route`s behind the edge. An inferred edge has none, and an edge has several only
  if two unresolved declarations share a name.
- `required`: the `Dependency`s that package files state for it, if they were asked for.
"""

from collections.abc import Iterable

from wsctl_graph.model import Dependency, UnadoptedRepo
from wsctl_graph.network import Attributes, Graph, NodeTable
from wsctl_graph.router import Route, Router


def build_routes(
    router: Router,
    unadopted: Iterable[UnadoptedRepo] = (),
    requirements: Iterable[Dependency] = (),
) -> Graph:
    """Return the routes of a whole tree. `requirements` add the routes that are not declared."""
    nodes = NodeTable(router, unadopted)
    edges: dict[tuple[str, str], Attributes] = {}
    for source, target, route in nodes.routes():
        earlier = edges.get((source, target))
        edges[source, target] = _declared_edge(route, earlier["routes"] if earlier else [])
    for requirement in requirements:
        pair = nodes.keys[requirement.source], nodes.keys[requirement.provider]
        edge = edges.setdefault(pair, _undeclared_edge())
        edge["inferred"] = True
        edge["required"].append(requirement)
    return nodes.to_graph(edges)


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
