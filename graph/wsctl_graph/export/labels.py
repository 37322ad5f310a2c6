"""The text in each repo's box, and the size of the box."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct
from rich.cells import cell_len

from wsctl_graph.export.drawing import NODE_NOTES, DrawnEdge, LineStyle, lines_of, list_that_fits
from wsctl_graph.export.json_graphml import xml_text
from wsctl_graph.model import Node
from wsctl_graph.network import (
    Graph,
    list_nodes,
)
from wsctl_manifests.base.text import one_line, pluralize

# Pictures use a monospaced font, so the width of a text is known without loading the font.
_EM = 0.61
NAME_SIZE, NOTE_SIZE, NOTE_HEIGHT, PADDING = 14, 11, 15, 12
NAME_HEIGHT = 34
_MAX_NOTE_WIDTH = 26
_MAX_HUB_LINES = 8
_SYMBOLS: dict[LineStyle, tuple[str, str]] = {
    "mutual": ("⇄", "⇄"),
    "one-sided": ("→", "←"),
    "broken": ("×", ""),
    "inferred": ("⇢", "⇠"),
    "external": ("○", "←"),
    "declared": ("→", "←"),
    "required": ("⇢", "⇠"),
}


class Box(Struct):
    """A node's box: its notes as (style, text) pairs, its size, and its position after layout."""

    node: Node
    notes: list[tuple[str, str]]
    width: int
    height: int
    x: int = 0
    y: int = 0


def text_width(text: str, size: int) -> int:
    """Return the width of one line in pixels. Non-ASCII text may use a wider fallback font."""
    cells = sum(1 if c.isascii() else max(cell_len(c), 1.5) for c in xml_text(one_line(text)))
    return round(cells * size * _EM)


def split_hub_lines(lines: list[DrawnEdge]) -> tuple[list[DrawnEdge], dict[str, int]]:
    """Remove the lines to busy hubs, which would hide the rest, and count them for each hub."""

    def is_hub_line(line: DrawnEdge) -> bool:
        return line.style == "one-sided" and line.declared_by == ["hub"]

    counts = Counter(line.target for line in lines if is_hub_line(line))
    hubs = {hub: count for hub, count in counts.items() if count > _MAX_HUB_LINES}
    return [line for line in lines if not (line.target in hubs and is_hub_line(line))], hubs


def make_boxes(graph: Graph, written: Iterable[DrawnEdge], hubs: dict[str, int]) -> dict[str, Box]:
    """Make a box for each node, noting broken routes to it and the `written` (undrawn) lines."""
    others: dict[str, dict[tuple[LineStyle, str], list[str]]] = defaultdict(dict)
    for line in written:
        leaving, arriving = _SYMBOLS[line.style]
        others[line.source].setdefault((line.style, leaving), []).append(line.target)
        others[line.target].setdefault((line.style, arriving), []).append(line.source)
    broken_statuses: dict[str, set[str]] = defaultdict(set)
    for line in lines_of(graph):
        if line.style == "broken":
            broken_statuses[line.target].add(line.status)
    order = [
        (style, symbol) for style, symbols in _SYMBOLS.items() for symbol in dict.fromkeys(symbols)
    ]
    boxes = {}
    for node in list_nodes(graph):
        key = node.id
        notes = [("why", status) for status in sorted(broken_statuses[key])]
        if NODE_NOTES[node.kind] and not (notes and node.kind == "missing"):
            notes.insert(0, ("note", NODE_NOTES[node.kind]))
        if key in hubs:
            notes.append(("note", f"hub of {pluralize(hubs[key], 'repo')}"))
        notes += [
            (style, f"{symbol} {list_that_fits(others[key][style, symbol], _MAX_NOTE_WIDTH)}")
            for style, symbol in order
            if symbol and (style, symbol) in others[key]
        ]
        widths = [text_width(key, NAME_SIZE), *(text_width(text, NOTE_SIZE) for _, text in notes)]
        height = NAME_HEIGHT + NOTE_HEIGHT * len(notes)
        boxes[key] = Box(node, notes, max(widths) + 2 * PADDING, height)
    return boxes
