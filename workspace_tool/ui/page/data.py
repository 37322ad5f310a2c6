"""Gather what the page shows from the graph, the audit and the mail. Nothing here writes."""

import os
from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct, structs

from workspace_tool.audit.rules import RULES
from workspace_tool.audit.run import run_audit
from workspace_tool.core.context import Context
from workspace_tool.map.graph_selection import GraphView, load_dependencies, portable
from workspace_tool.ui.page.actions import at_root
from workspace_tool.ui.page.mail import Mail, read_mail
from wsctl_graph.export.drawing import NODE_NOTES, DrawnEdge, GroupBy, lines_of
from wsctl_graph.model import DependencyEdge, Infer, Node, View
from wsctl_graph.network import Graph, list_dependencies, list_nodes, subgraph
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name


class PageOptions(Struct, frozen=True):
    """How the page opens, and whether it has the subjects of mail."""

    edges: View = "dependencies"
    group_by: GroupBy = "workspace"
    subjects: bool = False
    filters: list[str] = []
    """What the tree was narrowed to, in words. It is empty for the whole tree."""


class PageNode(Node, frozen=True, kw_only=True):
    """A node, with the words for its kind."""

    note: str


class PlacedFinding(Struct):
    """A finding of the audit, and its nodes. For a broken route, `target` is the far end."""

    finding: Finding
    nodes: list[str]
    target: str | None = None


class PageMap(Struct):
    """The part of the page's data that needs only the graph."""

    nodes: list[PageNode]
    dependencies: list[DependencyEdge]
    routes: list[DrawnEdge]


class PageData(PageMap, kw_only=True):
    """Everything that the Map, Mail and Findings views show."""

    name: str
    options: PageOptions
    focus: str | None
    findings: list[PlacedFinding]
    codes: dict[str, str]
    """What each finding's code means."""
    ignored: int
    notes: list[Finding]
    """Findings that the audit does not report, such as dependencies that were not inferred."""
    mail: Mail
    exported_at: str | None = None
    left_out: list[str] = []
    """The nodes that a filter dropped, and that are drawn only as the end of a broken route."""


def page_tree(context: Context, infer: Infer) -> Context:
    """Return the tree that the page shows. Its routes have the same nodes as its dependencies."""
    return context.dependency_tree(True if infer is None else infer)


def page_map(tree: Context, view: GraphView) -> PageMap:
    """Return the nodes and lines for a view of the route graph."""
    dependencies = [
        edge
        for edge in list_dependencies(load_dependencies(tree).graph)
        if view.graph.has_edge(edge.source, edge.target)
        or view.graph.has_edge(edge.target, edge.source)
    ]
    return PageMap(
        nodes=[_page_node(node) for node in list_nodes(view.graph)],
        # In this order, the page's search finds the same shortest paths as `graph impact`.
        dependencies=sorted(dependencies, key=lambda edge: (edge.source, edge.target)),
        routes=lines_of(view.graph),
    )


def with_map(data: PageData, new: PageMap) -> PageData:
    """Return older data with a newer map, and without what refers to nodes that have gone."""
    gone = {node.id for node in data.nodes} - {node.id for node in new.nodes}
    findings = [f for f in data.findings if f.target not in gone and gone.isdisjoint(f.nodes)]
    counts = [(key, count) for key, count in data.mail.counts if key not in gone]
    watched = [key for key in data.mail.watched if key not in gone]
    mail = structs.replace(data.mail, counts=counts, watched=watched)
    return structs.replace(data, **structs.asdict(new), findings=findings, mail=mail)


def page_data(
    tree: Context,
    view: GraphView,
    options: PageOptions,
    known_map: PageMap | None = None,
    left_out: Collection[str] = (),
) -> PageData:
    """Return the data for a view of the route graph. Its commands work in the tree's root."""
    kept = subgraph(view.graph, set(view.graph).difference(left_out)) if left_out else view.graph
    with at_root(tree):
        audit = run_audit(tree, rescan=False)
        mail = read_mail(tree, kept, subjects=options.subjects)
    findings = _place(tree, view.graph, audit.findings)
    if options.filters:
        findings = [f for f in findings if any(map(kept.has_node, f.nodes)) or not f.finding.repo]
    audited = [*audit.findings, *(ignored.finding for ignored in audit.ignored)]
    known = {(finding.code, finding.message) for finding in audited}
    notes = [f for f in dict.fromkeys(view.findings) if (f.code, f.message) not in known]
    rules = filter(None, map(RULES.get, sorted({placed.finding.code for placed in findings})))
    return PageData(
        **structs.asdict(known_map or page_map(tree, view)),
        name=os.path.basename(tree.root) or "tree",
        options=options,
        focus=view.focus,
        findings=findings,
        codes={rule.code: rule.meaning for rule in rules},
        ignored=len(audit.ignored),
        notes=[portable(finding, tree.scan) for finding in notes],
        mail=mail,
        left_out=sorted(left_out),
    )


def _page_node(node: Node) -> PageNode:
    return PageNode(**structs.asdict(node), note=NODE_NOTES[node.kind])


def _place(tree: Context, graph: Graph, findings: list[Finding]) -> list[PlacedFinding]:
    """Find each finding's nodes. If repos share an id, the finding's file identifies the repo."""
    named: dict[str, list[Node]] = defaultdict(list)
    for node in list_nodes(graph):
        if node.is_repo:
            named[normalize_name(node.repo)].append(node)
    far_ends = {
        (found.code, found.file, found.message): target
        for _, target, edge in graph.edges(data=True)
        for route in edge["routes"]
        if (found := route_finding(route, tree.router))
    }
    placed = []
    for finding in findings:
        shown = portable(finding, tree.scan)
        candidates = named.get(normalize_name(finding.repo or ""), [])
        containing = [n for n in candidates if (shown.file or "").startswith(f"{n.path}/")]
        target = far_ends.get((finding.code, finding.file, finding.message))
        placed.append(PlacedFinding(shown, [node.id for node in containing or candidates], target))
    return placed
