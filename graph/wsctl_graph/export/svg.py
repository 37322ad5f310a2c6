"""Export a graph as SVG that follows the viewer's light or dark theme."""

import html
import math

from wsctl_graph.export import labels
from wsctl_graph.export.drawing import LINE_MEANINGS, GroupBy, LineStyle, lines_of, styles_in
from wsctl_graph.export.json_graphml import xml_text
from wsctl_graph.export.layout import MARGIN, Curve, Frame, Panel, lay_out
from wsctl_graph.network import (
    Graph,
    repo_keys,
    view_of,
)
from wsctl_manifests.base.bounded import read_packaged
from wsctl_manifests.base.text import one_line, pluralize

_GAP, _LEGEND_HEIGHT, _SAMPLE_WIDTH = 24, 26, 46
_ARROW = "M0,-4 10,0 0,4z"
_HEADS: dict[LineStyle, str] = {
    "mutual": _ARROW,
    "one-sided": _ARROW,
    "broken": "M0,-4 8,4M0,4 8,-4",
    "inferred": "M0,-4 9,0 0,4z",
    "external": "M0,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0",
    "declared": _ARROW,
    "required": _ARROW,
}
WRITTEN_ROUTES = (
    "In a box, routes not drawn: ⇄ mutual, → outgoing, ← incoming, × broken, ⇢ inferred"
)
WRITTEN_DEPENDENCIES = "In a box, lines not drawn: → depends on, ← used by, ⇢ ⇠ inferred"


def to_svg(graph: Graph, group_by: GroupBy, focus: str | None = None) -> str:
    """Return a picture with a legend, and its own background so that it is legible on any page."""
    panels = lay_out(graph, group_by)
    corners, width, height = _pack(panels)
    body = [
        f'<g transform="translate({x} {y})">\n{panel_markup(panel, focus)}</g>'
        for panel, (x, y) in zip(panels, corners, strict=True)
    ]
    x, y = _GAP, height + _LEGEND_HEIGHT // 2
    for style in styles_in(lines_of(graph)):
        body.append(f'<g transform="translate({x} {y})">{legend_entry(style)}</g>')
        x += legend_width(style)
    if has_written_routes(panels):
        y += _LEGEND_HEIGHT
        note = WRITTEN_ROUTES if view_of(graph) == "routes" else WRITTEN_DEPENDENCIES
        body.append(_text("note", _GAP, y + 4, note))
        x = max(x, labels.text_width(note, labels.NOTE_SIZE) + 2 * _GAP)
    width, height = max(width, x), y + _GAP
    title = f"{view_of(graph).title()} among {pluralize(len(repo_keys(graph)), 'repo')}"
    size = f'width="{width}" height="{height}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">',
            f"<title>{title}</title>",
            f"<style>\n{stylesheet()}</style>",
            arrowheads(),
            f'<rect class="paper" {size} rx="10"/>',
            *body,
            "</svg>\n",
        ]
    )


def stylesheet() -> str:
    """Return the CSS for a picture."""
    return read_packaged(__file__, "picture.css")


def arrowheads() -> str:
    """Return the markers that the stylesheet refers to."""
    shape = 'markerUnits="userSpaceOnUse" orient="auto-start-reverse" overflow="visible"'
    markers = (
        f'<marker id="head-{style}" {shape}><path class="head {style}" d="{path}"/></marker>\n'
        for style, path in _HEADS.items()
    )
    return f"<defs>\n{''.join(markers)}</defs>"


def panel_markup(panel: Panel, focus: str | None) -> str:
    """Return a panel's frames, lines and boxes, with its top left corner at the origin."""
    parts = [
        *map(_frame, panel.frames),
        *map(_curve, panel.curves),
        *(
            _text("label", c.label_center[0], c.label_center[1] + 4, c.line.label)
            for c in panel.curves
            if c.label_center
        ),
        *(_text("title", f.x + MARGIN, f.y + 23, f.title) for f in panel.frames),
        *(_box(box, is_focus=box.node.id == focus) for box in panel.boxes),
    ]
    x, y = panel.origin
    return f'<g transform="translate({x} {y})">\n' + "".join(f"{p}\n" for p in parts) + "</g>"


def has_written_routes(panels: list[Panel]) -> bool:
    """Return whether any box lists routes that are not drawn as lines."""
    return any(style in LINE_MEANINGS for p in panels for box in p.boxes for style, _ in box.notes)


def legend_entry(style: LineStyle) -> str:
    """Return a sample of a line style, centred on y = 0, with its meaning."""
    sample = f'<path class="line {style}" d="M{10 if style == "mutual" else 0},0H28"/>'
    return sample + _text("note", _SAMPLE_WIDTH, 4, LINE_MEANINGS[style])


def legend_width(style: LineStyle) -> int:
    """Return the width of `legend_entry`, including the gap after it."""
    return _SAMPLE_WIDTH + labels.text_width(LINE_MEANINGS[style], labels.NOTE_SIZE) + _GAP


def _pack(panels: list[Panel]) -> tuple[list[tuple[int, int]], int, int]:
    """Pack panels into rows of a landscape picture. Return their corners, and its total size."""
    row_width = math.sqrt(2 * sum((panel.width + _GAP) * (panel.height + _GAP) for panel in panels))
    corners, x, y, right, bottom = [], _GAP, _GAP, _GAP, _GAP
    for panel in panels:
        if x > _GAP and x + panel.width / 2 > row_width:
            x, y = _GAP, bottom
        corners.append((x, y))
        x += panel.width + _GAP
        right, bottom = max(right, x), max(bottom, y + panel.height + _GAP)
    return corners, right, bottom


def _frame(frame: Frame) -> str:
    bounds = f'x="{frame.x}" y="{frame.y}" width="{frame.width}" height="{frame.height}"'
    return f'<rect class="frame" {bounds} rx="10"/>'


def _curve(curve: Curve) -> str:
    line = curve.line
    first, *rest = (f"{x:g},{y:g}" for x, y in curve.points)
    ends = f'data-source="{_escape(line.source)}" data-target="{_escape(line.target)}"'
    return f'<path class="line {line.style}" {ends} d="M{first}C{" ".join(rest)}"/>'


def _box(box: labels.Box, *, is_focus: bool) -> str:
    node, left = box.node, box.x + labels.PADDING
    parts = [
        f'<rect x="{box.x}" y="{box.y}" width="{box.width}" height="{box.height}" rx="6"/>',
        _text("name", left, box.y + 22, node.id),
    ]
    for number, (style, text) in enumerate(box.notes, 1):
        parts.append(_text(style, left, box.y + 23 + number * labels.NOTE_HEIGHT, text))
    classes = f"box {node.kind}-node" + (" focus" if is_focus else "")
    return f'<g class="{classes}" data-id="{_escape(node.id)}">{"".join(parts)}</g>'


def _text(classes: str, x: float, y: float, text: str) -> str:
    return f'<text class="{classes}" x="{x:g}" y="{y:g}">{_escape(one_line(text))}</text>'


def _escape(text: str) -> str:
    return html.escape(xml_text(text))
