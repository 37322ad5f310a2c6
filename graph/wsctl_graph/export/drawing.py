"""The parts that every drawing format shares: groups of nodes, and styled lines."""

from collections import defaultdict
from typing import Literal

from msgspec import Struct

from wsctl_graph.model import Edge, Node, NodeKind
from wsctl_graph.network import (
    Graph,
    list_edges,
    list_nodes,
)
from wsctl_graph.router import Status
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.declarations import Kind

GroupBy = Literal["workspace", "owner"]
LineStyle = Literal["mutual", "one-sided", "broken", "inferred", "external"]

LINE_MEANINGS: dict[LineStyle, str] = {
    "mutual": "mutual",
    "one-sided": "one-sided",
    "broken": "broken",
    "inferred": "inferred, not addressable",
    "external": "external provider",
}
LINE_COLOURS: dict[LineStyle, str] = {
    "mutual": "#1a7f37",
    "one-sided": "#0969da",
    "broken": "#cf222e",
    "inferred": "#9a6700",
    "external": "#6e7781",
}
NODE_NOTES: dict[NodeKind, str] = {
    "repo": "",
    "outside": "outside the tree",
    "plain": "not adopted",
    "external": "external",
    "missing": "unresolved",
}


class DrawnEdge(Struct, frozen=True):
    """A line in a drawing: one edge, or both edges of a mutual route that works both ways."""

    source: str
    target: str
    style: LineStyle
    status: Status
    declared_by: list[Kind]


class Group(Struct, frozen=True):
    """The nodes of one workspace or owner. `name` is None for the nodes that have none."""

    name: str | None
    nodes: list[Node]


def lines_of(graph: Graph) -> list[DrawnEdge]:
    """Return the lines to draw for a graph's edges."""
    lines: dict[tuple[str, str], DrawnEdge] = {}
    for edge in list_edges(graph):
        style = _style(graph, edge)
        if style != "mutual" or (edge.target, edge.source) not in lines:
            lines[edge.source, edge.target] = DrawnEdge(
                source=edge.source,
                target=edge.target,
                style=style,
                status=edge.status,
                declared_by=edge.declared_by,
            )
    return list(lines.values())


def groups_of(graph: Graph, by: GroupBy) -> list[Group]:
    """Group nodes by workspace or by first owner. The unnamed group comes last."""
    members: dict[str, list[Node]] = defaultdict(list)
    for node in list_nodes(graph):
        members[normalize_name(_group_name(node, by) or "")].append(node)
    keys = sorted(members, key=lambda key: (not key, key))
    return [Group(_group_name(members[key][0], by), members[key]) for key in keys]


def styles_in(lines: list[DrawnEdge]) -> list[LineStyle]:
    """Return the line styles that the legend must explain."""
    used = {line.style for line in lines}
    return [style for style in LINE_MEANINGS if style in used]


def _style(graph: Graph, edge: Edge) -> LineStyle:
    if graph.nodes[edge.target]["kind"] == "external":
        return "external"
    if not edge.declared_by:
        return "inferred"
    if edge.status != "ok":
        return "broken"
    # The routes of a repo outside the tree are not in the graph, so the reverse edge may be absent.
    reverse = graph.get_edge_data(edge.target, edge.source, {"status": "ok"})
    return "mutual" if edge.mutual and reverse["status"] == "ok" else "one-sided"


def _group_name(node: Node, by: GroupBy) -> str | None:
    return node.workspace if by == "workspace" else next(iter(node.owners), None)
