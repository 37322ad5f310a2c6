"""What every drawing shows, whatever its format: groups of nodes, and the lines between them."""

from collections import defaultdict
from typing import Literal

from msgspec import Struct

from wsctl_graph.model import Edge, Node, NodeKind, RouteMap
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
    """An edge, or the two edges of a mutual route that delivers both ways."""

    source: str
    target: str
    style: LineStyle
    status: Status
    declared_by: list[Kind]


class Group(Struct, frozen=True):
    """The nodes of one workspace or owner. Those that have none are in a group with no name."""

    name: str | None
    nodes: list[Node]


def lines_of(routes: RouteMap) -> list[DrawnEdge]:
    """The lines to draw for a map's edges."""
    statuses = {(edge.source, edge.target): edge.status for edge in routes.edges}
    lines: dict[tuple[str, str], DrawnEdge] = {}
    for edge in routes.edges:
        back = edge.target, edge.source
        style = _style(edge, routes.nodes[edge.target], statuses.get(back, "ok"))
        if style != "mutual" or back not in lines:
            ends = edge.source, edge.target
            lines[ends] = DrawnEdge(*ends, style, edge.status, edge.declared_by)
    return list(lines.values())


def groups_of(routes: RouteMap, by: GroupBy) -> list[Group]:
    """Groups by name, the unnamed one last. A repo with several owners is with its first."""
    members: dict[str, list[Node]] = defaultdict(list)
    for node in routes.nodes.values():
        members[normalize_name(_group_name(node, by) or "")].append(node)
    keys = sorted(members, key=lambda key: (not key, key))
    return [Group(_group_name(members[key][0], by), members[key]) for key in keys]


def styles_in(lines: list[DrawnEdge]) -> list[LineStyle]:
    """The styles that a legend must explain."""
    used = {line.style for line in lines}
    return [style for style in LINE_MEANINGS if style in used]


def _style(edge: Edge, target: Node, status_back: Status) -> LineStyle:
    if target.kind == "external":
        return "external"
    if not edge.declared_by:
        return "inferred"
    if edge.status != "ok":
        return "broken"
    return "mutual" if edge.mutual and status_back == "ok" else "one-sided"


def _group_name(node: Node, by: GroupBy) -> str | None:
    return node.workspace if by == "workspace" else next(iter(node.owners), None)
