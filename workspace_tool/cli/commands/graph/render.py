"""Draw the route graph in the terminal."""

import itertools
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from workspace_tool.cli import output
from workspace_tool.map.graph_selection import RouteMap
from wsctl_graph.export.drawing import NODE_NOTES, DrawnEdge, Group, groups_of, lines_of
from wsctl_graph.model import Node
from wsctl_graph.network import (
    Graph,
    format_size,
    get_node,
    list_edges,
    list_nodes,
)
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import one_line, pluralize


class _Arrow(NamedTuple):
    symbol: str
    style: str
    meaning: str


_MUTUAL = _Arrow("<─>", "green", "mutual")
_OUT = _Arrow("──>", "cyan", "outgoing")
_IN = _Arrow("<──", "magenta", "incoming")
_BROKEN_OUT = _Arrow("─x>", "red", "broken")
_BROKEN_IN = _Arrow("<x─", "red", "broken, incoming")
_INFERRED_OUT = _Arrow("··>", "yellow", "inferred, not addressable")
_INFERRED_IN = _Arrow("<··", "yellow", "inferred, incoming")
_EXTERNAL = _Arrow("──o", "dim", "external provider")
_UNDECLARED = _Arrow(" · ", "dim", "not declared")
_FROM_BOTH_ENDS = {
    "mutual": (_MUTUAL, _MUTUAL),
    "one-sided": (_OUT, _IN),
    "broken": (_BROKEN_OUT, _BROKEN_IN),
    "inferred": (_INFERRED_OUT, _INFERRED_IN),
    "external": (_EXTERNAL, _EXTERNAL),
}
_ARROWS = [*dict.fromkeys(a for pair in _FROM_BOTH_ENDS.values() for a in pair), _UNDECLARED]
_OUTGOING_NOTES = {
    "consumes": "we consume from it",
    "provides": "we provide to it",
    "peers": "in our peers",
    "hub": "our hub",
}
_INCOMING_NOTES = {
    "consumes": "consumes from us",
    "provides": "provides to us",
    "peers": "has us in its peers",
    "hub": "has us as its hub",
}
_DIRECTIONS = {
    (True, False): "depends on ",
    (False, True): "used by ",
    (True, True): "depends on and used by ",
    (False, False): "",
}
_MAX_NAME_COLUMN = 28

_Ends = dict[str, list[tuple[_Arrow, str, DrawnEdge]]]


def print_map(result: RouteMap) -> None:
    """Draw the routes around the focus, or those of every repo if there is no focus."""
    graph, ends = result.graph, _ends(result.graph)
    if not graph:
        return
    if result.focus:
        tree = _around(graph, result.focus, ends, result.dependencies)
        used = {arrow for arrow, *_ in ends[result.focus]}
        is_listed = {result.focus, *(other for _, other, _ in ends[result.focus])}
        used |= {_UNDECLARED} if set(graph) - is_listed else set()
    else:
        tree = _whole(graph, result.root, ends, result.dependencies)
        used = {arrow for key in ends if get_node(graph, key).is_repo for arrow, *_ in ends[key]}
    _print(tree)
    if used:
        output.echo()
        _print(_legend([arrow for arrow in _ARROWS if arrow in used]))
    if any(node.kind == "plain" and node.path != "." for node in list_nodes(graph)):
        output.echo(Hint("To adopt the repos and turn these into routes: ", wsctl("setup"), "."))
    elif used & {_INFERRED_OUT, _INFERRED_IN}:
        output.echo(Hint("To turn these into routes: ", wsctl("deps suggest --apply"), "."))


def _ends(graph: Graph) -> _Ends:
    """Return each node's lines from its own point of view: the arrow and the other end."""
    ends: _Ends = defaultdict(list)
    for line in lines_of(graph):
        leaving, arriving = _FROM_BOTH_ENDS[line.style]
        ends[line.source].append((leaving, line.target, line))
        ends[line.target].append((arriving, line.source, line))
    return ends


def _around(graph: Graph, focus: str, ends: _Ends, dependencies: Graph) -> Tree:
    center = get_node(graph, focus)
    tree = Tree(_repo_label(center), guide_style="dim")
    outgoing = {edge.target: edge.declared_by for edge in list_edges(graph) if edge.source == focus}
    rows: dict[str, list[tuple[_Arrow, str]]] = defaultdict(list)
    for arrow, other, line in ends[focus]:
        kinds = outgoing.get(other, ()) if arrow is _MUTUAL else line.declared_by
        notes = [(_INCOMING_NOTES if arrow is _IN else _OUTGOING_NOTES)[kind] for kind in kinds]
        uses, is_used = ("provides", "consumes") if arrow is _IN else ("consumes", "provides")
        if dependencies.has_edge(focus, other) and uses not in kinds:
            notes.append("we depend on it")
        if dependencies.has_edge(other, focus) and is_used not in kinds:
            notes.append("depends on us")
        note = ", ".join(notes)
        rows[other].append((arrow, line.status if line.style == "broken" else note))
    names = (output.display_width(one_line(key)) for key in graph if key != focus)
    name_width = min(max(names, default=0), _MAX_NAME_COLUMN)
    groups = groups_of(graph, "workspace")
    for group in sorted(groups, key=lambda group: not (group.name and center in group.nodes)):
        others = [node for node in group.nodes if node != center]
        if not others:
            continue
        is_own_workspace = group.name and center in group.nodes
        branch = tree.add(_group_label(group, "this workspace" if is_own_workspace else ""))
        for node in others:
            for arrow, note in rows.get(node.id, [(_UNDECLARED, "")]):
                branch.add(_row(arrow, _remote_label(node, arrow, note, name_width)))
    if not tree.children:
        tree.add(Text("no routes yet: declare one with `wsctl peers add ID`", "dim"))
    return tree


def _remote_label(node: Node, arrow: _Arrow, note: str, name_width: int) -> Text:
    name, is_broken = one_line(node.id), arrow.style == "red"
    notes = [note] if is_broken else [note, NODE_NOTES[node.kind]]
    padding = " " * (max(name_width - output.display_width(name), 0) + 2)
    return Text.assemble(
        name, padding, (", ".join(filter(None, notes)), "red" if is_broken else "dim")
    )


def _whole(graph: Graph, root: str, ends: _Ends, dependencies: Graph) -> Tree:
    size = format_size(graph)
    tree = Tree(
        Text.assemble((size, "bold"), (f" under {one_line(root)}", "dim")), guide_style="dim"
    )
    for group in groups_of(graph, "workspace"):
        repos = [node for node in group.nodes if node.is_repo]
        if not repos:
            continue
        branch = tree.add(_group_label(group, pluralize(len(repos), "repo")))
        for node in repos:
            repo_branch = branch.add(_repo_label(node))
            for row in _rows(node.id, ends, dependencies):
                repo_branch.add(row)
    return tree


def _rows(key: str, ends: _Ends, dependencies: Graph) -> Iterator[RenderableType]:
    """Yield a row for each kind of arrow and direction of dependency."""
    names: dict[tuple[_Arrow, str], list[Text]] = defaultdict(list)
    for arrow, other, line in ends[key]:
        direction = _DIRECTIONS[
            dependencies.has_edge(key, other), dependencies.has_edge(other, key)
        ]
        names[arrow, direction].append(_named(other, line))
    for arrow, direction in itertools.product(_ARROWS, _DIRECTIONS.values()):
        found = names.get((arrow, direction), [])
        # Each broken route has its own status, so it gets its own row.
        for text in found if arrow.style == "red" or not found else [Text(", ").join(found)]:
            yield _row(arrow, Text.assemble((direction, "dim"), text))


def _named(other: str, line: DrawnEdge) -> Text:
    if line.style == "broken":
        return Text.assemble(one_line(other), "  ", (line.status, "red"))
    return Text(one_line(other))


def _row(arrow: _Arrow, text: Text) -> RenderableType:
    """Return an arrow and its text, with a hanging indent if the text must wrap."""
    symbol = Text.assemble((arrow.symbol, arrow.style), " ")
    if text.cell_len < output.width() // 2:
        return symbol + text
    grid = Table.grid()
    grid.add_column(width=symbol.cell_len)
    grid.add_column(overflow="fold")
    grid.add_row(symbol, text)
    return grid


def _repo_label(node: Node) -> Text:
    notes = one_line(" ".join([*node.owners, NODE_NOTES[node.kind]]))
    return Text.assemble((one_line(node.id), "bold"), "  ", (notes, "dim"))


def _group_label(group: Group, note: str) -> Text:
    name = (one_line(group.name), "bold blue") if group.name else ("no workspace", "blue")
    return Text.assemble(name, "  ", (note, "dim"))


def _legend(arrows: list[_Arrow]) -> Text:
    rows = [Text()]
    for arrow in arrows:
        entry = Text.assemble((arrow.symbol, arrow.style), " ", (arrow.meaning, "dim"), "   ")
        if rows[-1].cell_len + entry.cell_len - 3 > output.width():
            rows.append(Text())
        rows[-1] += entry
    return Text("\n").join(rows)


def _print(drawing: RenderableType) -> None:
    colours = output.has_colour(sys.stdout)
    console = Console(width=output.width(), color_system="standard" if colours else None)
    with console.capture() as captured:
        console.print(drawing)
    sys.stdout.writelines(line.rstrip(" ") + "\n" for line in captured.get().splitlines())
