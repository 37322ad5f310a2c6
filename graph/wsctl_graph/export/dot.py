"""Export a graph in Graphviz's dot language."""

from wsctl_graph.export.drawing import (
    LINE_COLOURS,
    LINE_MEANINGS,
    NODE_NOTES,
    DrawnEdge,
    GroupBy,
    LineStyle,
    groups_of,
    lines_of,
    styles_in,
)
from wsctl_graph.export.json_graphml import xml_text
from wsctl_graph.model import Node, NodeKind
from wsctl_graph.network import Graph, view_of
from wsctl_manifests.base.text import one_line

_PREAMBLE = (
    'graph [rankdir=LR, fontname="Helvetica", fontsize=13, fontcolor="#57606a", labeljust=l,',
    '  bgcolor="white", pad=0.25, nodesep=0.3, ranksep=0.6]',
    'node [shape=box, style="rounded,filled", fillcolor="white", color="#8c959f",',
    '  fontname="Helvetica", fontsize=13, margin="0.18,0.08"]',
    'edge [fontname="Helvetica", fontsize=10, arrowsize=0.8]',
)
_CLUSTER = 'style="rounded,filled", fillcolor="#f1f4f8", color="#d0d7de"'
_LINES: dict[LineStyle, str] = {
    "mutual": "dir=both, penwidth=2",
    "one-sided": "style=solid",
    "broken": "style=dashed, arrowhead=tee, penwidth=1.5",
    "inferred": "style=dotted, arrowhead=empty, penwidth=1.5",
    "external": "style=dotted, arrowhead=odot",
    "declared": "style=solid",
    "required": "style=dashed",
}
_HOLLOW = 'style="rounded,dashed"'
_NODES: dict[NodeKind, str] = {
    "plain": f', {_HOLLOW}, color="{LINE_COLOURS["inferred"]}"',
    "external": f", {_HOLLOW}",
    "missing": f', {_HOLLOW}, color="{LINE_COLOURS["broken"]}"',
}


def to_dot(graph: Graph, group_by: GroupBy, focus: str | None = None) -> str:
    """Return a digraph with a cluster for each group, and a legend."""
    body = list(_PREAMBLE)
    if view_of(graph) == "dependencies":
        body.append("graph [newrank=true]")
    for number, group in enumerate(groups_of(graph, group_by)):
        nodes = [_node(node, is_focus=node.id == focus) for node in group.nodes]
        body += _cluster(str(number), group.name, nodes) if group.name else nodes
    lines = lines_of(graph)
    body += map(_edge, lines)
    if styles := styles_in(lines):
        body += _legend(styles)
    return f"digraph {view_of(graph)} {{\n" + "".join(f"  {line}\n" for line in body) + "}\n"


def _cluster(name: str, label: str, body: list[str]) -> list[str]:
    inner = [f"graph [label={dot_label(label)}, {_CLUSTER}]", *body]
    return [f"subgraph cluster_{name} {{", *(f"  {line}" for line in inner), "}"]


def _node(node: Node, *, is_focus: bool) -> str:
    attributes = _NODES.get(node.kind, "") + (", penwidth=2.5" if is_focus else "")
    return f"{_id(node.id)} [label={dot_label(node.id, NODE_NOTES[node.kind])}{attributes}]"


def _edge(line: DrawnEdge) -> str:
    attributes = _line_attributes(line.style)
    if line.style == "broken":
        attributes += f', label="{line.status}", fontcolor="{LINE_COLOURS["broken"]}"'
    elif line.label:
        attributes += f", label={dot_label(line.label)}"
    return f"{_id(line.source)} -> {_id(line.target)} [{attributes}]"


def _line_attributes(style: LineStyle) -> str:
    return f'{_LINES[style]}, color="{LINE_COLOURS[style]}"'


def _legend(styles: list[LineStyle]) -> list[str]:
    """Return the legend. Its node names start with a space, so they cannot clash with a repo's."""
    body = ['node [shape=plaintext, style="", fontsize=11, height=0.2, width=0.1, margin=0.04]']
    for style in styles:
        tail, head = f'" from {style}"', f'" {style}"'
        body += [f'{tail} [label=""]', f'{head} [label="{LINE_MEANINGS[style]}"]']
        body.append(f"{tail} -> {head} [{_line_attributes(style)}]")
    return _cluster("legend", "Legend", body)


def _id(text: str) -> str:
    escaped = xml_text(text).replace("\n", r"\n").replace("\\", "\\\\").replace('"', r"\"")
    return f'"{escaped}"'


def dot_label(*rows: str) -> str:
    """Join rows of text into a quoted label, escaping the entities and backslashes of Graphviz."""
    return (
        '"'
        + r"\n".join(_id(one_line(row).replace("&", "&amp;"))[1:-1] for row in rows if row)
        + '"'
    )
