"""`wsctl graph export`: write the routes or dependencies in a format that can be shared."""

import os
from typing import Literal, get_args

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.map.graph_selection import (
    GraphView,
    Selection,
    explain_if_empty,
    load_dependencies,
    load_routes,
    portable,
    select,
)
from wsctl_graph.export.dot import to_dot
from wsctl_graph.export.drawing import GroupBy
from wsctl_graph.export.graphviz import to_png
from wsctl_graph.export.json_graphml import to_graphml, to_json
from wsctl_graph.export.mermaid import to_mermaid
from wsctl_graph.model import Infer, View
from wsctl_graph.network import repo_keys
from wsctl_manifests.base.atomic import replace_file
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report

Format = Literal["dot", "mermaid", "json", "graphml", "svg", "png", "html"]

_EXTENSIONS: dict[str, Format] = {".gv": "dot", ".mmd": "mermaid", ".htm": "html"}
_EXTENSIONS |= {f".{name}": name for name in get_args(Format)}
# Beyond this `dot` takes minutes, and shrinks its PNG until nothing can be read.
_MAX_EDGES_IN_PNG = 600


class Export(Struct, frozen=True):
    """The graph, rendered in one format."""

    format: Format
    content: bytes
    repos: int
    findings: list[Finding]


class ExportSaved(Report):
    """An export that was written to a file."""

    file: str
    format: Format
    repos: int


def export_graph(
    context: Context,
    format: Format,
    selection: Selection | None = None,
    *,
    group_by: GroupBy = "workspace",
    infer: Infer = None,
    view: View | None = None,
) -> Export:
    """Export the whole tree, or the selected part. The same tree always gives the same bytes."""
    if view == "dependencies":
        tree = context.dependency_tree(infer)
        whole = load_dependencies(tree)
    else:
        tree = context.without_repo().inferring(infer)
        whole = load_routes(tree)
    part = select(tree, explain_if_empty(tree, whole), selection or Selection())
    return export_view(tree, part, format, group_by)


def export_view(
    context: Context, view: GraphView, format: Format, group_by: GroupBy = "workspace"
) -> Export:
    """Export a view that was loaded in this context, in any format but the page."""
    if format == "png":
        content = _png(context, view, group_by)
    elif format == "json":
        content = to_json(view.graph, [portable(f, context.scan) for f in view.findings])
    else:
        content = _text(view, format, group_by).encode()
    return Export(format, content, len(repo_keys(view.graph)), view.findings)


def choose_format(requested: Format | None, file: str | None) -> Format:
    """Return the requested format, or else the one that the file extension implies."""
    implied = _EXTENSIONS.get(os.path.splitext(file or "")[1].lower())
    if requested and implied and requested != implied:
        message = f"The format is {requested}, but {file} is named like {implied}."
        raise BadInput("usage", message, "Drop --format or --json, or use another file extension.")
    if file and not (requested or implied):
        hint = f"Pass --format, or end the name in one of: {', '.join(sorted(_EXTENSIONS))}."
        raise BadInput("usage", f"The name {file} does not say which format to write.", hint)
    return requested or implied or "dot"


def save(export: Export, file: str) -> ExportSaved:
    """Write an export to a file, atomically replacing any that is there."""
    path = os.path.abspath(os.path.expanduser(file))
    if not os.path.isdir(os.path.dirname(path)):
        message = f"The folder {os.path.dirname(path)} does not exist."
        raise BadInput("folder-missing", message, "Create it first, or choose another file.")
    if os.path.exists(path) and not os.path.isfile(path):
        hint = "Name a file, or leave out -o to print the export."
        raise BadInput("usage", f"{file} is not a regular file.", hint)
    replace_file(path, export.content)
    return ExportSaved(path, export.format, export.repos, findings=export.findings)


def _text(view: GraphView, format: Format, group_by: GroupBy) -> str:
    graph = view.graph
    match format:
        case "graphml":
            return to_graphml(graph)
        case "mermaid":
            return to_mermaid(graph, group_by, view.focus)
        case "svg":
            from wsctl_graph.export.svg import to_svg  # It loads rich.

            return to_svg(graph, group_by, view.focus)
        case _:
            return to_dot(graph, group_by, view.focus)


def _png(context: Context, view: GraphView, group_by: GroupBy) -> bytes:
    if (edges := view.graph.number_of_edges()) > _MAX_EDGES_IN_PNG:
        message = f"A PNG can show {_MAX_EDGES_IN_PNG} routes, and this graph has {edges:,}."
        hint = "Use `--format svg` or `--format html`, or narrow it with --workspace or --focus."
        raise BadInput("picture-too-large", message, hint)
    return to_png(_text(view, "dot", group_by), context.env)
