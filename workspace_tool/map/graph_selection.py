"""Load the route graph of a tree, and narrow it to the part that a command asks for."""

import functools
import os
import re

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.core.filters import filter_by
from workspace_tool.map.graph_gaps import find_gaps
from wsctl_graph.model import Inference, Node
from wsctl_graph.network import Graph, build_graph, key_of, list_nodes, repo_keys, subgraph
from wsctl_graph.queries import dependency_graph
from wsctl_graph.routes.queries import neighborhood, workspace_peers
from wsctl_graph.scan import Scan
from wsctl_manifests.base import shell
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.paths import real_path

Infer = Inference | bool | None
"""What to infer from package files. True stands for the defaults."""


class GraphView(Struct, frozen=True):
    """A graph or a part of it, with findings about what could not be read."""

    root: str
    graph: Graph
    findings: list[Finding]
    focus: str | None = None
    """The node that a drawing is centered on."""


class Selection(Struct, frozen=True):
    """Filters for the repos to keep. A repo must pass each filter that is set."""

    owner: str | None = None
    workspace: str | None = None
    focus: str | None = None
    depth: int | None = None
    """How many routes to follow from the focus (default 1), or from the other filters (0)."""


def load_graph(context: Context, *, infer: Infer = None) -> GraphView:
    """Return the whole route graph. `infer` adds unadopted repos and package dependencies."""
    findings = context.tree_findings()
    if not infer:
        return GraphView(context.root, context.graph, findings)
    from wsctl_graph.dependencies import matching

    inferred = matching.infer(context.router, Inference() if infer is True else infer)
    if any(repo.path != context.root for repo in inferred.repos):
        findings = [f for f in findings if f.code != "tree-empty"]
    # The usual hint for an empty tree is to add --infer.
    hint = "Run this in the folder that holds your git repos, or name it with --root PATH."
    findings = [structs.replace(f, hint=hint) if f.code == "tree-empty" else f for f in findings]
    graph = build_graph(context.router, inferred)
    return GraphView(context.root, graph, findings + inferred.findings)


def explain_if_empty(context: Context, view: GraphView, infer: Infer) -> GraphView:
    """If a view has no edges, add findings that say what was not read."""
    if view.graph.number_of_edges():
        return view
    return structs.replace(view, findings=find_gaps(context, infer) + view.findings)


def as_dependencies(view: GraphView) -> GraphView:
    """Replace the routes of a view with the dependencies that they imply."""
    return structs.replace(view, graph=dependency_graph(view.graph, non_repos=True))


def destinations_graph(
    context: Context, *, everyone: bool = False, infer: Infer = None
) -> GraphView:
    """Return the current repo's routes in both directions, and its workspace peers.

    Outside a repo, return the whole graph.
    """
    view = explain_if_empty(context, load_graph(context, infer=infer), infer)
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


def find_node(context: Context, graph: Graph, name: str) -> str:
    """Return the key of the repo that a user names by its node key, id, alias or path."""
    repos = [node for node in list_nodes(graph) if node.is_repo]
    key = normalize_name(name.strip())
    found = [node for node in repos if key in (normalize_name(node.id), normalize_name(node.repo))]
    if len(found) > 1:
        message = f"Several repos are called '{name}': {', '.join(n.id for n in found)}."
        raise BadInput("target-ambiguous", message, "Specify one of them as it is written here.")
    if found:
        return found[0].id
    if context.scan.by_name(name):
        return key_of(graph, context.scan.one(name))
    return _at_path(context, repos, name)


def _at_path(context: Context, repos: list[Node], name: str) -> str:
    from workspace_tool.core.repo_names import typed_folder
    from wsctl_graph.unadopted import adoption_hints

    by_path = {node.path: node.id for node in repos}
    for start in (context.cwd, context.root):
        path = context.scan.relative(real_path(typed_folder(start, name)))
        if name and path in by_path:
            return by_path[path]
    hint = did_you_mean(name, by_path.values()) + "See `wsctl repos`."
    if adoption := adoption_hints(context.scan).get(normalize_name(name)):
        hint = f"{adoption} Or add --infer."
    raise NotFound("repo-unknown", f"No repo under {context.root} is called '{name}'.", hint)


def portable(finding: Finding, scan: Scan) -> Finding:
    """Make the paths in a finding relative to the root, so that it is the same in every clone."""
    root, quoted = _root_patterns(scan.root)

    def relative(text: str) -> str:
        if scan.root not in text:
            return text
        text = quoted.sub(lambda found: shell.quote((found[2] or ".").replace(os.sep, "/")), text)
        return root.sub(lambda found: "" if found[1] else ".", text)

    file = finding.file and scan.relative(finding.file)
    message, hint = relative(finding.message), relative(finding.hint)
    return structs.replace(finding, message=message, hint=hint, file=file)


@functools.lru_cache(maxsize=1)
def _root_patterns(root: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return patterns for the root at the start of a bare path, and for a quoted path in it."""
    return (
        re.compile(rf"(?<![^\s'\"`(]){re.escape(root)}(?:([/\\])|(?![\w-]))"),
        re.compile(rf"""(['"]){re.escape(root)}(?:[/\\]([^'"]*))?\1"""),
    )
