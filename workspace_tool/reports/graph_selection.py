"""The route map of a tree, or the part of it that a command asks for."""

import os
import re
import shlex
from collections.abc import Iterable

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.core.filters import filter_by
from wsctl_graph.model import Inferred, Node, RouteMap, map_routes
from wsctl_graph.scan import Scan
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import normalize_name


class TreeMap(Report):
    """A map, and what kept the tree from being read in full."""

    root: str
    routes: RouteMap
    focus: str | None = None
    """The node that the map is drawn around."""


class Selection(Struct, frozen=True):
    """Which repos to keep. Each given field narrows it further."""

    owner: str | None = None
    workspace: str | None = None
    focus: str | None = None
    depth: int | None = None
    """Routes to follow from the focus (1 if None). With no focus, from the other filters (0)."""


def inferred_in(context: Context, *, wanted: bool) -> tuple[Inferred, list[Finding]]:
    """What package files add to the tree if that is `wanted`, and all findings from reading it."""
    findings = context.tree_findings()
    if not wanted:
        return Inferred(), findings
    from workspace_tool.adopt.dependencies import infer

    inferred = infer(context)
    if any(repo.path != context.root for repo in inferred.repos):
        findings = [f for f in findings if f.code != "tree-empty"]
    # The usual hint for an empty tree is to add --infer.
    hint = "Run this in the folder that holds your git repos, or name it with --root PATH."
    findings = [structs.replace(f, hint=hint) if f.code == "tree-empty" else f for f in findings]
    return inferred, findings + inferred.findings


def map_tree(context: Context, *, infer: bool = False) -> TreeMap:
    """The map of every repo under the root."""
    inferred, findings = inferred_in(context, wanted=infer)
    return TreeMap(context.root, map_routes(context.router, inferred), findings=findings)


def map_destinations(context: Context, *, everyone: bool = False, infer: bool = False) -> TreeMap:
    """The acting repo's routes in both directions, and its workspace peers.

    Outside any repo it is the whole tree.
    """
    whole, repo = map_tree(context, infer=infer), context.current_repo
    if repo is None:
        return whole
    routes, scan = whole.routes, context.scan
    focus = routes.at(scan.relative(repo.path))
    peers = {scan.relative(peer.path) for peer in scan.members(repo.manifest.workspace)}
    kept = _within(routes, [focus], 1)
    kept |= {n.id for n in routes.nodes.values() if n.path in peers or (everyone and n.is_repo)}
    edges = [edge for edge in routes.edges if focus in (edge.source, edge.target)]
    near = RouteMap(routes.only(kept).nodes, edges)
    return TreeMap(whole.root, near, focus, findings=whole.findings)


def select(context: Context, whole: TreeMap, selection: Selection) -> TreeMap:
    """Narrow a map. A kept repo's routes that lead to no repo stay, so that no fault is hidden."""
    if selection == Selection():
        return whole
    routes, focus = whole.routes, None
    kept = set(routes.nodes)
    if selection.owner is not None:
        held = {node.id: node.owners for node in routes.nodes.values()}
        kept &= filter_by("owner", [selection.owner], held)
    if selection.workspace is not None:
        held = {node.id: [node.workspace] for node in routes.nodes.values() if node.workspace}
        kept &= filter_by("workspace", [selection.workspace], held)
    if selection.focus is not None:
        focus = find_node(context, routes, selection.focus)
        near = _within(routes, [focus], 1 if selection.depth is None else selection.depth)
        kept = kept & near | {focus}
    elif selection.depth:
        kept = _within(routes, kept, selection.depth)
    if focus is None:
        ends = (routes.nodes[edge.target] for edge in routes.edges if edge.source in kept)
        kept |= {node.id for node in ends if not node.is_repo}
    return TreeMap(whole.root, routes.only(kept), focus, findings=whole.findings)


def find_node(context: Context, routes: RouteMap, name: str) -> str:
    """The node that a person means: by its id in the map, an alias, or a path."""
    repos, scan = [node for node in routes.nodes.values() if node.is_repo], context.scan
    key = normalize_name(name.strip())
    found = [node for node in repos if key in (normalize_name(node.id), normalize_name(node.repo))]
    if len(found) > 1:
        message = f"Several repos are called '{name}': {', '.join(n.id for n in found)}."
        raise BadInput("target-ambiguous", message, "Name the one you mean as it is written here.")
    if found or scan.by_name(name):
        return found[0].id if found else routes.at(scan.relative(scan.one(name).path))
    return _at_path(context, repos, name)


def _at_path(context: Context, repos: list[Node], name: str) -> str:
    from workspace_tool.adopt.identity import typed_folder
    from workspace_tool.adopt.unadopted import adoption_hints

    by_path = {node.path: node.id for node in repos}
    for start in (context.cwd, context.root) if name else ():
        path = context.scan.relative(os.path.realpath(typed_folder(start, name)))
        if path in by_path:
            return by_path[path]
    hint = did_you_mean(name, by_path.values()) + "See `wsctl repos`."
    if adoption := adoption_hints(context.scan).get(normalize_name(name)):
        hint = f"{adoption} Or add --infer."
    raise NotFound("repo-unknown", f"No repo under {context.root} is called '{name}'.", hint)


def portable(finding: Finding, scan: Scan) -> Finding:
    """A finding with its paths from the root, so that it is the same in every clone."""
    root = re.compile(rf"(?<![^\s'\"`(]){re.escape(scan.root)}(?:([/\\])|(?![\w-]))")
    quoted = re.compile(rf"'{re.escape(scan.root)}(?:[/\\]([^']*))?'")

    def relative(text: str) -> str:
        text = quoted.sub(lambda found: shlex.quote(found[1] or "."), text)
        return root.sub(lambda found: "" if found[1] else ".", text)

    file = finding.file and scan.relative(finding.file)
    message, hint = relative(finding.message), relative(finding.hint)
    return structs.replace(finding, message=message, hint=hint, file=file)


def _within(routes: RouteMap, keys: Iterable[str], depth: int) -> set[str]:
    from wsctl_graph.network import to_networkx
    from wsctl_graph.queries import within

    return within(to_networkx(routes), keys, depth)
