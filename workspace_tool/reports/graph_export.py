"""`wsctl graph export`: the route map in a format that can be committed or handed on."""

import os
from typing import Literal, get_args

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.reports.graph_selection import Selection, TreeMap, map_tree, portable, select
from wsctl_graph.export.drawing import GroupBy
from wsctl_manifests.base.atomic import replace_file
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report

Format = Literal["dot", "mermaid", "json", "graphml", "svg", "png", "html"]

_EXTENSIONS: dict[str, Format] = {".gv": "dot", ".mmd": "mermaid", ".htm": "html"}
_EXTENSIONS |= {f".{name}": name for name in get_args(Format)}
# Beyond this `dot` takes minutes, and shrinks its PNG until nothing can be read.
_MAX_EDGES_IN_PNG = 600


class Export(Struct, frozen=True):
    """A map in one format."""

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
    infer: bool = False,
) -> Export:
    """Export the whole tree, or the selected part. The same tree gives the same bytes."""
    tree = context.without_repo()
    chosen = select(tree, map_tree(tree, infer=infer), selection or Selection())
    return export_map(tree, chosen, format, group_by)


def export_map(
    context: Context, chosen: TreeMap, format: Format, group_by: GroupBy = "workspace"
) -> Export:
    """Export a map that was made in this context."""
    if format == "png":
        content = _png(context, chosen, group_by)
    else:
        content = _text(context, chosen, format, group_by).encode()
    return Export(format, content, chosen.routes.repo_count, chosen.findings)


def choose_format(given: Format | None, file: str | None) -> Format:
    """The format that was asked for, or else the one that the file's name implies."""
    implied = _EXTENSIONS.get(os.path.splitext(file or "")[1].lower())
    if given and implied and given != implied:
        message = f"The format is {given}, but {file} is named like {implied}."
        raise BadInput("usage", message, "Drop --format or --json, or name the file otherwise.")
    if file and not (given or implied):
        hint = f"Give --format, or end the name in one of: {', '.join(sorted(_EXTENSIONS))}."
        raise BadInput("usage", f"The name {file} does not say which format to write.", hint)
    return given or implied or "dot"


def save(export: Export, file: str) -> ExportSaved:
    """Write an export, replacing an earlier one all at once."""
    path = os.path.abspath(os.path.expanduser(file))
    if not os.path.isdir(os.path.dirname(path)):
        message = f"The folder {os.path.dirname(path)} does not exist."
        raise BadInput("folder-missing", message, "Make it first, or choose another file.")
    if os.path.exists(path) and not os.path.isfile(path):
        hint = "Name a file, or leave out -o to print the export."
        raise BadInput("usage", f"{file} is not a regular file.", hint)
    replace_file(path, export.content)
    return ExportSaved(path, export.format, export.repos, findings=export.findings)


def _text(context: Context, chosen: TreeMap, format: Format, group_by: GroupBy) -> str:
    routes = chosen.routes
    match format:
        case "json":
            from wsctl_graph.export.json_graphml import to_json

            return to_json(routes, [portable(f, context.scan) for f in chosen.findings])
        case "graphml":
            from wsctl_graph.export.json_graphml import to_graphml

            return to_graphml(routes)
        case "mermaid":
            from wsctl_graph.export.mermaid import to_mermaid

            return to_mermaid(routes, group_by, chosen.focus)
        case "svg":
            from wsctl_graph.export.svg import to_svg

            return to_svg(routes, group_by, chosen.focus)
        case "html":
            from workspace_tool.reports.html.build import build_page

            return build_page(context, chosen, group_by)
        case _:
            from wsctl_graph.export.dot import to_dot

            return to_dot(routes, group_by, chosen.focus)


def _png(context: Context, chosen: TreeMap, group_by: GroupBy) -> bytes:
    from wsctl_graph.export.graphviz import to_png

    if (edges := len(chosen.routes.edges)) > _MAX_EDGES_IN_PNG:
        message = f"A PNG can show {_MAX_EDGES_IN_PNG} routes, and this map has {edges:,}."
        hint = "Use `--format svg` or `--format html`, or narrow it with --workspace or --focus."
        raise BadInput("picture-too-large", message, hint)
    return to_png(_text(context, chosen, "dot", group_by), context.env)
