"""What is written in each repo's box, and how much room that takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct
from rich.cells import cell_len

from wsctl_graph.export.drawing import NODE_NOTES, DrawnEdge, LineStyle, lines_of
from wsctl_graph.export.json_graphml import xml_text
from wsctl_graph.model import Node, RouteMap
from wsctl_manifests.base.text import one_line, pluralize

# Pictures use a monospaced font, so the width of a text is known without the font at hand.
_EM = 0.61
NAME_SIZE, NOTE_SIZE, NOTE_HEIGHT, PADDING = 14, 11, 15, 12
NAME_HEIGHT = 34
_MAX_NOTE = 28
_MAX_HUB_LINES = 8
_SIGNS: dict[LineStyle, tuple[str, str]] = {
    "mutual": ("⇄", "⇄"),
    "one-sided": ("→", "←"),
    "broken": ("×", ""),
    "inferred": ("⇢", "⇠"),
    "external": ("○", "←"),
}


class Box(Struct):
    """A node's name, notes under it with their styles, and its place once it has one."""

    node: Node
    notes: list[tuple[str, str]]
    width: int
    height: int
    x: int = 0
    y: int = 0


def text_width(text: str, size: int) -> int:
    """The room that one line of text takes. Other scripts may fall back to a wider font."""
    cells = sum(1 if c.isascii() else max(cell_len(c), 1.5) for c in xml_text(one_line(text)))
    return round(cells * size * _EM)


def split_hub_lines(lines: list[DrawnEdge]) -> tuple[list[DrawnEdge], dict[str, int]]:
    """Set aside the lines to a hub that so many name that they would bury the rest."""

    def is_hub_line(line: DrawnEdge) -> bool:
        return line.style == "one-sided" and line.declared_by == ["hub"]

    counts = Counter(line.target for line in lines if is_hub_line(line))
    hubs = {hub: count for hub, count in counts.items() if count > _MAX_HUB_LINES}
    return [line for line in lines if not (line.target in hubs and is_hub_line(line))], hubs


def make_boxes(
    routes: RouteMap, written: Iterable[DrawnEdge], hubs: dict[str, int]
) -> dict[str, Box]:
    """A box for each node, which says why routes to it are broken and lists its `written` lines."""
    others: dict[str, dict[tuple[LineStyle, str], list[str]]] = defaultdict(dict)
    for line in written:
        leaving, arriving = _SIGNS[line.style]
        others[line.source].setdefault((line.style, leaving), []).append(line.target)
        others[line.target].setdefault((line.style, arriving), []).append(line.source)
    faults: dict[str, set[str]] = defaultdict(set)
    for line in lines_of(routes):
        if line.style == "broken":
            faults[line.target].add(line.status)
    order = [(style, sign) for style, signs in _SIGNS.items() for sign in dict.fromkeys(signs)]
    boxes = {}
    for key, node in routes.nodes.items():
        notes = [("why", status) for status in sorted(faults[key])]
        if NODE_NOTES[node.kind] and not (notes and node.kind == "missing"):
            notes.insert(0, ("note", NODE_NOTES[node.kind]))
        notes += [("note", f"hub of {pluralize(hubs[key], 'repo')}")] if key in hubs else []
        notes += [
            (style, _listing(sign, others[key][style, sign]))
            for style, sign in order
            if sign and (style, sign) in others[key]
        ]
        widths = [text_width(key, NAME_SIZE), *(text_width(text, NOTE_SIZE) for _, text in notes)]
        height = NAME_HEIGHT + NOTE_HEIGHT * len(notes)
        boxes[key] = Box(node, notes, max(widths) + 2 * PADDING, height)
    return boxes


def _listing(sign: str, names: list[str]) -> str:
    """As many whole names as fit, at least one, and how many are left."""
    text, shown = f"{sign} {names[0]}", 1
    while shown < len(names) and cell_len(f"{text}, {names[shown]}") <= _MAX_NOTE:
        text, shown = f"{text}, {names[shown]}", shown + 1
    return text if shown == len(names) else f"{text} +{len(names) - shown}"
