"""Load a graph for drawing, and narrow it to the part that a command asks for."""

import functools
import re

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.core.filters import filter_by
from workspace_tool.core.gaps import find_gaps
from workspace_tool.core.nodes import find_node
from wsctl_graph.dependencies.graph import in_scopes
from wsctl_graph.model import Infer
from wsctl_graph.network import Graph, key_of, list_nodes, repo_keys, subgraph, view_of
from wsctl_graph.routes.graph import build_routes
from wsctl_graph.routes.queries import neighborhood, workspace_peers
from wsctl_graph.scan import Scan
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import pluralize


class GraphView(Struct, frozen=True):
    """A graph or a part of it, with findings about what could not be read."""

    root: str
    graph: Graph
    findings: list[Finding]
    focus: str | None = None
    """The node that a drawing is centered on."""


class RouteMap(GraphView, frozen=True, kw_only=True):
    """Routes to draw in the terminal, with the dependencies that the words beside them name."""

    dependencies: Graph


class Selection(Struct, frozen=True):
    """Filters for the repos to keep. A repo must pass each filter that is set."""

    owner: str | None = None
    workspace: str | None = None
    focus: str | None = None
    depth: int | None = None
    """How many routes to follow from the focus (default 1), or from the other filters (0)."""


def load_routes(tree: Context) -> GraphView:
    """Return the graph of routes. Package files are read only if the user asked to infer."""
    if not tree.infer:
        return GraphView(tree.root, tree.graph, tree.tree_findings())
    required = (each for each in tree.packages.found if each.scope in tree.inference.scopes)
    graph = build_routes(tree.router, tree.unadopted, required)
    return GraphView(tree.root, graph, _drawing_findings(tree))


def load_dependencies(tree: Context) -> GraphView:
    """Return the dependencies in the chosen scopes, with the names that match no repo."""
    graph = in_scopes(tree.dependencies, tree.inference.scopes, non_repos=True)
    return GraphView(tree.root, graph, _drawing_findings(tree))


def _drawing_findings(tree: Context) -> list[Finding]:
    findings = find_gaps(tree).findings
    members = [] if tree.infer is False or tree.inference.packages else tree.packages.members
    if members:
        message = f"monorepos are shown whole, not as their {pluralize(len(members), 'package')}"
        hint = "Add --packages to give each a node."
        findings.append(Finding("packages-not-shown", "info", None, message, hint))
    return findings


def explain_if_empty(tree: Context, view: GraphView) -> GraphView:
    """If a view has no edges, add a finding that says which option may find some."""
    if view.graph.number_of_edges() or tree.infer is False or not view.graph:
        return view
    if view_of(view.graph) == "routes" and not tree.infer:
        message = "no route is declared, and package files were not read"
        hint = "Add --infer to see the dependencies that they state."
    elif count := len({(each.source, each.provider) for each in tree.packages.found}):
        number = pluralize(count, "dependency", "dependencies")
        message = f"package files state {number} for development or CI, which this leaves out"
        hint = "Add --dev and --scope ci to include them."
    else:
        return view
    finding = Finding("dependencies-not-inferred", "info", None, message, hint)
    return structs.replace(view, findings=[finding, *view.findings])


def destinations_graph(
    context: Context, *, everyone: bool = False, infer: Infer = None
) -> RouteMap:
    """Return the current repo's routes in both directions, and its workspace peers.

    Outside a repo, return the whole graph.
    """
    tree = context.inferring(infer)
    routes = explain_if_empty(tree, load_routes(tree))
    same_repos = tree if infer else tree.inferring(False)
    dependencies = in_scopes(same_repos.dependencies, tree.inference.scopes, non_repos=True)
    view = RouteMap(**structs.asdict(routes), dependencies=dependencies)
    if context.current_repo is None:
        return view
    focus = key_of(view.graph, context.current_repo)
    others = repo_keys(view.graph) if everyone else workspace_peers(view.graph, focus)
    graph = subgraph(view.graph, neighborhood(view.graph, [focus], 1).union(others))
    graph.remove_edges_from([pair for pair in graph.edges if focus not in pair])
    return structs.replace(view, graph=graph, focus=focus)


def select(context: Context, view: GraphView, selection: Selection) -> GraphView:
    """Narrow a graph. Unresolved routes from a kept repo stay, so that no problem is hidden."""
    if selection == Selection():
        return view
    graph, focus = view.graph, None
    kept, nodes = set(graph), list_nodes(graph)
    if selection.owner is not None:
        kept &= filter_by("owner", [selection.owner], {n.id: n.owners for n in nodes})
    if selection.workspace is not None:
        workspaces = {node.id: [node.workspace] for node in nodes if node.workspace}
        kept &= filter_by("workspace", [selection.workspace], workspaces)
    if selection.focus is not None:
        focus = find_node(context, graph, selection.focus)
        depth = 1 if selection.depth is None else selection.depth
        kept = kept & neighborhood(graph, [focus], depth) | {focus}
    else:
        kept = neighborhood(graph, kept, selection.depth or 0)
        kept |= {target for _, target in graph.out_edges(kept)}.difference(repo_keys(graph))
    return structs.replace(view, graph=subgraph(graph, kept), focus=focus)


def portable(finding: Finding, scan: Scan) -> Finding:
    """Make the paths in a finding relative to the root, so that it is the same in every clone."""
    root = _root_pattern(scan.root)

    def relative(text: str) -> str:
        return root.sub(lambda found: "" if found[1] else ".", text)

    hint = finding.full_hint.relative_to(scan.root)
    return structs.replace(
        finding,
        message=relative(finding.message),
        hint=relative(hint),
        commands=hint.commands,
        file=finding.file and scan.relative(finding.file),
    )


@functools.lru_cache(maxsize=1)
def _root_pattern(root: str) -> re.Pattern[str]:
    """Return a pattern for the root at the start of a path."""
    return re.compile(rf"(?<![^\s'\"`(]){re.escape(root)}(?:([/\\])|(?![\w-]))")
