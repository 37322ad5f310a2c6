"""Export a graph as a Mermaid flowchart, which code hosts render in Markdown."""

import re
from collections import defaultdict

from wsctl_graph.export.drawing import (
    LINE_COLOURS,
    LINE_MEANINGS,
    NODE_NOTES,
    GroupBy,
    LineStyle,
    groups_of,
    lines_of,
    styles_in,
)
from wsctl_graph.model import Node
from wsctl_graph.network import Graph
from wsctl_manifests.base.text import one_line

_ARROWS: dict[LineStyle, str] = {
    "mutual": "<==>",
    "one-sided": "-->",
    "broken": "-.-x",
    "inferred": "-.->",
    "external": "-.-o",
    "declared": "-->",
    "required": "-.->",
}
# A label is read as Markdown, HTML, maths and icon names, so nearly all punctuation is special.
_SPECIAL = re.compile(r"[!-,:-?\[-`{-~]|^-|(?<=\d)\.(?= )")


def to_mermaid(graph: Graph, group_by: GroupBy, focus: str | None = None) -> str:
    """Return a flowchart with a subgraph for each group, and a legend."""
    names = {key: f"n{number}" for number, key in enumerate(graph)}
    body: list[str] = []
    for number, group in enumerate(groups_of(graph, group_by)):
        nodes = [_node(names[node.id], node) for node in group.nodes]
        body += _subgraph(f"g{number}", group.name, nodes) if group.name else nodes
    lines = lines_of(graph)
    for line in lines:
        text = line.status if line.style == "broken" else mermaid_text(line.label)
        label = f'|"{text}"|' if text else ""
        body.append(f"{names[line.source]} {_ARROWS[line.style]}{label} {names[line.target]}")
    if styles := styles_in(lines):
        body += _legend(styles)
    body += _link_colours([line.style for line in lines] + styles)
    body.append("classDef hollow fill:none,stroke-dasharray:4 3")
    if focus:
        body.append(f"style {names[focus]} stroke-width:3px")
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in body)


def _subgraph(name: str, label: str, body: list[str]) -> list[str]:
    return [f'subgraph {name}["{mermaid_text(label)}"]', *(f"  {line}" for line in body), "end"]


def _node(name: str, node: Node) -> str:
    note = NODE_NOTES[node.kind]
    return (
        f'{name}("{mermaid_text(node.id)}<br>{note}"):::hollow'
        if note
        else f'{name}("{mermaid_text(node.id)}")'
    )


def _legend(styles: list[LineStyle]) -> list[str]:
    rows = [
        f'a{number}[" "]:::key {_ARROWS[style]} b{number}["{LINE_MEANINGS[style]}"]:::key'
        for number, style in enumerate(styles)
    ]
    block = _subgraph("legend", "Legend", ["direction LR", *rows])
    return [*block, "classDef key fill:none,stroke:none"]


def _link_colours(styles: list[LineStyle]) -> list[str]:
    """Return the `linkStyle` lines. Mermaid identifies a link by its index among all links."""
    indexes = defaultdict(list)
    for index, style in enumerate(styles):
        indexes[style].append(str(index))
    return [f"linkStyle {','.join(at)} stroke:{LINE_COLOURS[s]}" for s, at in indexes.items()]


def mermaid_text(text: str) -> str:
    """Escape text for use inside a quoted label."""
    # Icon names are found even when escaped, so an invisible joiner breaks them up.
    plain = one_line(text).replace(":fa-", ":\u2060fa-")
    return _SPECIAL.sub(lambda found: f"#{ord(found[0])};", plain)
