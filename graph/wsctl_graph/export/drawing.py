"""The parts that every drawing format shares: groups of nodes, and styled lines."""

import re
from collections import defaultdict
from typing import Literal

from msgspec import Struct

from wsctl_graph.model import DependencyEdge, Edge, Node, NodeKind
from wsctl_graph.network import (
    Graph,
    list_dependencies,
    list_edges,
    list_nodes,
    view_of,
)
from wsctl_graph.router import Status
from wsctl_manifests.base.text import normalize_name, one_line
from wsctl_manifests.repo.declarations import Kind

GroupBy = Literal["workspace", "owner"]
LineStyle = Literal["mutual", "one-sided", "broken", "inferred", "external", "declared", "required"]

DEPENDENCY_STYLES: tuple[LineStyle, ...] = ("declared", "required")
LINE_MEANINGS: dict[LineStyle, str] = {
    "mutual": "mutual",
    "one-sided": "one-sided",
    "broken": "broken",
    "inferred": "inferred, not addressable",
    "external": "external provider",
    "declared": "depends on",
    "required": "depends on (inferred)",
}
LINE_COLOURS: dict[LineStyle, str] = {
    "mutual": "#1a7f37",
    "one-sided": "#0969da",
    "broken": "#cf222e",
    "inferred": "#9a6700",
    "external": "#6e7781",
    "declared": "#0969da",
    "required": "#9a6700",
}
NODE_NOTES: dict[NodeKind, str] = {
    "repo": "",
    "outside": "outside the tree",
    "plain": "not adopted",
    "external": "external",
    "missing": "unresolved",
}
_MAX_LABEL_LENGTH = 32


class DrawnEdge(Struct, frozen=True):
    """A line in a drawing: one edge, or both edges of a mutual route that works both ways."""

    source: str
    target: str
    style: LineStyle
    status: Status = "ok"
    declared_by: list[Kind] = []
    label: str = ""
    """The services of a dependency."""


class Group(Struct, frozen=True):
    """The nodes of one workspace or owner. `name` is None for the nodes that have none."""

    name: str | None
    nodes: list[Node]


def lines_of(graph: Graph) -> list[DrawnEdge]:
    """Return the lines to draw for a graph's edges."""
    if view_of(graph) == "dependencies":
        return [_dependency_line(edge) for edge in list_dependencies(graph)]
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


def list_that_fits(names: list[str], width: int) -> str:
    """List as many whole names as fit, at least one, followed by the number left out."""
    from rich.cells import cell_len

    text, shown = names[0], 1
    while shown < len(names) and cell_len(f"{text}, {names[shown]}") <= width:
        text, shown = f"{text}, {names[shown]}", shown + 1
    return text if shown == len(names) else f"{text} +{len(names) - shown}"


def styles_in(lines: list[DrawnEdge]) -> list[LineStyle]:
    """Return the line styles that the legend must explain."""
    used = {line.style for line in lines}
    return [style for style in LINE_MEANINGS if style in used]


def _dependency_line(edge: DependencyEdge) -> DrawnEdge:
    style: LineStyle = "declared" if edge.declared else "required"
    return DrawnEdge(source=edge.source, target=edge.target, style=style, label=_label(edge))


def _label(edge: DependencyEdge) -> str:
    """List the services that fit. A single one that only repeats the provider's name is omitted."""
    # A package's namespace takes most of the space and says the least.
    names = edge.services
    if edge.inferred:
        names = list(dict.fromkeys(re.split("[/:]", re.sub(r"/v\d+$", "", n))[-1] for n in names))
    if names in ([], [edge.target]):
        return ""
    return list_that_fits([one_line(name, _MAX_LABEL_LENGTH) for name in names], _MAX_LABEL_LENGTH)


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
