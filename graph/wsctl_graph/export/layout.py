"""Position the boxes, frames and lines of a picture.

A small graph is one panel, with a cluster for each group and a line for each route. In a large
graph that many lines would be unreadable, so each group gets its own panel, and a route between
groups is written in the boxes at its ends. A group with too many routes is laid out as a grid.
"""

import json
import math
from typing import Any

from msgspec import Struct

from wsctl_graph.export import graphviz
from wsctl_graph.export.drawing import (
    DEPENDENCY_STYLES,
    DrawnEdge,
    Group,
    GroupBy,
    groups_of,
    lines_of,
)
from wsctl_graph.export.labels import (
    NOTE_SIZE,
    Box,
    make_boxes,
    split_hub_lines,
    text_width,
)
from wsctl_graph.network import (
    Graph,
)

Point = tuple[float, float]

TITLE_SIZE, TITLE_HEIGHT, MARGIN = 13, 36, 16
_MAX_IN_ONE_PANEL = 50
_MAX_LINES_IN_GROUP = 120
_GRID_GAP = 10
_POINTS_PER_INCH = 72
_COURIER_EM = 0.6
_MAX_LABEL_WIDTH = 60_000


class Frame(Struct, frozen=True):
    """The outline of a group."""

    title: str
    x: int
    y: int
    width: int
    height: int


class Curve(Struct, frozen=True):
    """A line as cubic Bézier points. Arrowheads extend beyond the first and last points."""

    line: DrawnEdge
    points: list[Point]
    label_center: Point | None = None


class Panel(Struct, frozen=True):
    """A part of a picture, with its own coordinate system."""

    width: int
    height: int
    frames: list[Frame]
    boxes: list[Box]
    curves: list[Curve]
    origin: tuple[int, int] = (0, 0)
    """The position of (0, 0), from the panel's top left corner."""


def lay_out(graph: Graph, group_by: GroupBy) -> list[Panel]:
    """Lay out a graph, and return the panels of its picture."""
    groups = groups_of(graph, group_by)
    lines, hubs = split_hub_lines(lines_of(graph))
    if lines and max(len(graph), len(lines)) <= _MAX_IN_ONE_PANEL and len(groups) > 1:
        return [_by_graphviz(groups, make_boxes(graph, (), hubs), lines)]

    group_of = {node.id: number for number, group in enumerate(groups) for node in group.nodes}
    inner: list[list[DrawnEdge]] = [[] for _ in groups]
    for line in lines:
        if group_of[line.source] == group_of[line.target]:
            inner[group_of[line.source]].append(line)
    inner = [own if len(own) <= _MAX_LINES_IN_GROUP else [] for own in inner]
    drawn = {(line.source, line.target) for own in inner for line in own}
    boxes = make_boxes(graph, (n for n in lines if (n.source, n.target) not in drawn), hubs)
    return [
        _framed(group.name or f"no {group_by}", _one_group(group, boxes, own))
        for group, own in zip(groups, inner, strict=True)
    ]


def _one_group(group: Group, boxes: dict[str, Box], lines: list[DrawnEdge]) -> Panel:
    """Lay out the connected repos with Graphviz, and the others in a grid below them."""
    ends = {end for line in lines for end in (line.source, line.target)}
    joined = Group(None, [node for node in group.nodes if node.id in ends])
    top = _by_graphviz([joined], boxes, lines) if lines else Panel(0, 0, [], [], [])
    unconnected = [boxes[node.id] for node in group.nodes if node.id not in ends]
    if not unconnected:
        return top
    cell_width = max(box.width for box in unconnected) + _GRID_GAP
    cell_height = max(box.height for box in unconnected) + _GRID_GAP
    landscape_count = math.ceil(math.sqrt(1.4 * len(unconnected) * cell_height / cell_width))
    count = max(landscape_count, top.width // cell_width)
    start = top.height + 2 * _GRID_GAP if lines else 0
    for number, box in enumerate(unconnected):
        box.x, box.y = number % count * cell_width, start + number // count * cell_height
        box.width = cell_width - _GRID_GAP
    width = max(top.width, *(box.x + box.width for box in unconnected))
    height = max(box.y + box.height for box in unconnected)
    return Panel(width, height, [], top.boxes + unconnected, top.curves)


def _framed(title: str, panel: Panel) -> Panel:
    width = max(panel.width, text_width(title, TITLE_SIZE) + MARGIN) + 2 * MARGIN
    height = panel.height + TITLE_HEIGHT + MARGIN
    frame = Frame(title, -MARGIN, -TITLE_HEIGHT, width, height)
    return Panel(width, height, [frame], panel.boxes, panel.curves, (MARGIN, TITLE_HEIGHT))


def _by_graphviz(groups: list[Group], boxes: dict[str, Box], lines: list[DrawnEdge]) -> Panel:
    members = [boxes[node.id] for group in groups for node in group.nodes]
    layout = json.loads(graphviz.positions(_layout_input(groups, members, lines)))
    *_, width, height = _numbers(layout["bb"])
    placed: dict[str, Any] = {found["name"]: found for found in layout["objects"]}

    def point(text: str) -> Point:
        x, y = _numbers(text)
        return round(x, 1), round(height - y, 1)

    for number, box in enumerate(members):
        x, y = point(placed[f"n{number}"]["pos"])
        box.x, box.y = round(x - box.width / 2), round(y - box.height / 2)
    frames = []
    for number, group in enumerate(groups):
        if group.name:
            left, bottom, right, top = map(round, _numbers(placed[f"cluster{number}"]["bb"]))
            frames.append(Frame(group.name, left, round(height) - top, right - left, top - bottom))
    curves = [
        Curve(
            lines[int(edge["id"])],
            [point(text) for text in edge["pos"].split() if text[:2] not in ("s,", "e,")],
            point(edge["lp"]) if "lp" in edge else None,
        )
        for edge in layout["edges"]
    ]
    return Panel(math.ceil(width), math.ceil(height), frames, members, curves)


def _layout_input(groups: list[Group], members: list[Box], lines: list[DrawnEdge]) -> str:
    """Return the dot source to lay out. It has only sizes, so fonts and names do not affect it."""
    names = {box.node.id: f"n{number}" for number, box in enumerate(members)}
    # Labels take a rank of their own, which already separates the boxes.
    gap = 0.3 if any(line.label for line in lines) else 0.7
    body = [f'rankdir=LR nodesep=0.25 ranksep={gap} node [shape=box fixedsize=true label=""]']
    if any(line.style in DEPENDENCY_STYLES for line in lines):
        body.append("newrank=true")  # Keep the layers even where arrows cross between groups.
    for box in members:
        width, height = box.width / _POINTS_PER_INCH, box.height / _POINTS_PER_INCH
        body.append(f"{names[box.node.id]} [width={width:.4f} height={height:.4f}]")
    for number, group in enumerate(groups):
        if group.name:
            title = _spacer_label(text_width(group.name, TITLE_SIZE) + MARGIN, TITLE_SIZE)
            inside = " ".join(names[node.id] for node in group.nodes)
            body.append(f"subgraph cluster{number} {{ margin={MARGIN} {title} {inside} }}")
    for number, line in enumerate(lines):
        heads = "both" if line.style == "mutual" else "forward"
        attributes = f"id={number} dir={heads}"
        if line.label:
            attributes += " " + _spacer_label(text_width(line.label, NOTE_SIZE) + 8, NOTE_SIZE)
        body.append(f"{names[line.source]} -> {names[line.target]} [{attributes}]")
    return "digraph {\n" + "\n".join(body) + "\n}"


def _spacer_label(width: int, font_size: int) -> str:
    """Return attributes for a label of this width. The bundled Graphviz has no HTML labels."""
    length = math.ceil(min(width, _MAX_LABEL_WIDTH) / (font_size * _COURIER_EM))
    return f'label="{"x" * length}" fontname=Courier fontsize={font_size}'


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]
