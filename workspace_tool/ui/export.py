"""Export the page as one HTML file."""

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.core.secrets import withhold_secrets
from workspace_tool.core.timestamps import format_timestamp
from workspace_tool.map.graph_export import Export
from workspace_tool.map.graph_selection import (
    GraphView,
    Selection,
    explain_if_empty,
    load_dependencies,
    load_routes,
    select,
)
from workspace_tool.ui.changes.model import for_export
from workspace_tool.ui.changes.read import Changes
from workspace_tool.ui.page.actions import at_root
from workspace_tool.ui.page.build import render_page, to_json
from workspace_tool.ui.page.data import PageOptions, page_data, page_tree
from wsctl_graph.export.drawing import GroupBy, lines_of
from wsctl_graph.model import Infer, View
from wsctl_graph.network import Graph, repo_keys, subgraph


def export_page(
    context: Context,
    selection: Selection,
    *,
    group_by: GroupBy = "workspace",
    infer: Infer = None,
    view: View | None = None,
    mail: bool = False,
) -> Export:
    """Export the page for the selected repos. It has the subjects of mail only with `mail`."""
    tree = page_tree(context, infer)
    routes = load_routes(tree)
    whole = load_dependencies(tree) if view == "dependencies" else routes
    part = select(tree, explain_if_empty(tree, whole), selection)
    if view == "dependencies":  # The page can show the routes of the same repos too.
        kept = routes.graph if selection == Selection() else part.graph
        part = structs.replace(part, graph=subgraph(routes.graph, kept))
    filters = [f"{k} {v}" for k, v in structs.asdict(selection).items() if v is not None]
    options = PageOptions(view or "dependencies", group_by, mail, filters)
    return _export(tree, part, options, routes.graph)


def export_routes_page(context: Context, routes: GraphView) -> Export:
    """Export the page for the routes that `destinations --graph` shows."""
    filters = [f"the routes of {routes.focus}"] if routes.focus else []
    return _export(
        context.without_repo(), routes, PageOptions("routes", filters=filters), routes.graph
    )


def _export(tree: Context, routes: GraphView, options: PageOptions, whole: Graph) -> Export:
    drawn = _with_broken_routes(routes.graph, whole) if options.filters else routes.graph
    left_out = drawn.nodes - routes.graph.nodes
    data = page_data(tree, structs.replace(routes, graph=drawn), options, left_out=left_out)
    data.exported_at = format_timestamp(tree.clock())
    kept = routes.graph if options.filters else None
    shown = structs.asdict(data) | _changes_and_notices(tree, kept, subjects=options.subjects)
    page = render_page(to_json({"data": withhold_secrets(shown)}))
    return Export("html", page.encode(), len(repo_keys(routes.graph)), routes.findings)


def _changes_and_notices(tree: Context, kept: Graph | None, *, subjects: bool) -> dict[str, object]:
    """Return those that concern the kept repos. With None, all are kept."""
    with at_root(tree):
        changes = Changes(tree, subjects=subjects)

    def is_kept(repo: str) -> bool:
        return kept is None or repo in kept

    shown = [for_export(entry.shown, is_kept) for entry in changes.entries]
    return {
        "changes": [c for c in shown if kept is None or c.repos or any(map(is_kept, c.libraries))],
        "notices": [notice for notice in changes.notices if is_kept(notice.origin)],
    }


def _with_broken_routes(part: Graph, whole: Graph) -> Graph:
    """Return a part of the routes, with the broken ones that leave it. So no problem is hidden."""
    drawn = part.copy()
    for line in lines_of(whole):
        if line.style == "broken" and line.source in part and line.target not in part:
            drawn.add_node(line.target, **whole.nodes[line.target])
            drawn.add_edge(line.source, line.target, **whole.edges[line.source, line.target])
    return drawn
