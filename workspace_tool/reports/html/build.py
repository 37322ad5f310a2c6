"""Assemble the HTML page from its template, style, scripts, picture and data."""

import base64
import hashlib
import html
import json
import os
from collections import defaultdict
from string import Template
from typing import Any

import msgspec

from workspace_tool.audit.run import run_audit
from workspace_tool.core.context import Context
from workspace_tool.messages.transport.health import WaitingMail, waiting_mail
from workspace_tool.reports.graph_selection import GraphView, portable
from wsctl_graph.export import svg
from wsctl_graph.export.drawing import NODE_NOTES, GroupBy, lines_of, styles_in
from wsctl_graph.export.json_graphml import xml_text
from wsctl_graph.export.labels import NAME_SIZE, text_width
from wsctl_graph.export.layout import Panel, lay_out
from wsctl_graph.model import Node
from wsctl_graph.network import (
    Graph,
    format_size,
    list_nodes,
)
from wsctl_manifests.base.bounded import read_packaged
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name

_MAX_UNFOLDED = 80


def _page_data(context: Context, view: GraphView, panels: list[Panel]) -> Any:
    """Return the page's data: the graph, with each repo's findings and waiting mail."""
    graph = view.graph
    findings = _by_node(graph, _findings(context, view))
    drawn = {(c.line.source, c.line.target) for panel in panels for c in panel.curves}
    nodes = [
        msgspec.structs.asdict(node)
        | {
            "note": NODE_NOTES[node.kind],
            "findings": findings[node.id],
            "mail": _mail(context, node),
        }
        for node in list_nodes(graph)
    ]
    lines = [
        msgspec.structs.asdict(line) | {"drawn": (line.source, line.target) in drawn}
        for line in lines_of(graph)
    ]
    data = {
        "nodes": nodes,
        "lines": lines,
        "size": format_size(graph),
        "panels": [_panel(panel) for panel in panels],
        "findings": findings[None],
        "focus": view.focus,
        "most_unfolded": _MAX_UNFOLDED,
    }
    return _escape_controls(msgspec.to_builtins(data))


def _findings(context: Context, view: GraphView) -> list[Finding]:
    found = dict.fromkeys([*run_audit(context).findings, *view.findings])
    is_empty = not view.graph
    return [portable(f, context.scan) for f in found if is_empty or f.code != "tree-empty"]


def _by_node(graph: Graph, findings: list[Finding]) -> dict[str | None, list[Finding]]:
    """Group findings by node. If repos share an id, the file in a finding identifies the repo."""
    named: dict[str, list[Node]] = defaultdict(list)
    for node in list_nodes(graph):
        if node.is_repo:
            named[normalize_name(node.repo)].append(node)
    by_node: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.repo is None:
            by_node[None].append(finding)
            continue
        candidates = named[normalize_name(finding.repo)]
        containing = [
            node for node in candidates if (finding.file or "").startswith(f"{node.path}/")
        ]
        for node in containing or candidates:
            by_node[node.id].append(finding)
    return by_node


def _mail(context: Context, node: Node) -> WaitingMail | None:
    is_member = node.kind == "repo"
    repo = is_member and context.scan.at(os.path.join(context.root, node.path or ""))
    return waiting_mail(repo) if repo else None


def _panel(panel: Panel) -> dict[str, Any]:
    title = panel.frames[0].title if panel.frames else ""
    size = {"width": panel.width, "height": panel.height, "origin": panel.origin}
    return size | {"title": title, "title_width": text_width(title, NAME_SIZE)}


def _escape_controls(value: Any) -> Any:
    """Escape control characters as the picture does, so that the script can match ids."""
    if isinstance(value, dict):
        return {key: _escape_controls(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_escape_controls(inner) for inner in value]
    return xml_text(value) if isinstance(value, str) else value


_SCRIPTS = ("model.js", "camera.js", "board.js", "side.js", "main.js")


def build_page(context: Context, view: GraphView, group_by: GroupBy) -> str:
    """Return one HTML file, whose security policy blocks other scripts and all requests."""
    panels = lay_out(view.graph, group_by)
    script = "\n".join(map(_source, _SCRIPTS))
    data = json.dumps(_page_data(context, view, panels), separators=(",", ":"))
    return Template(_source("template.html")).substitute(
        style=svg.stylesheet() + _source("page.css"),
        script=script,
        script_hash="sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        arrowheads=svg.arrowheads(),
        panels="\n".join(f"<g>{svg.panel_markup(panel, None)}</g>" for panel in panels),
        legend=_legend(view, panels),
        data=data.replace("<", r"\u003c"),
    )


def _legend(view: GraphView, panels: list[Panel]) -> str:
    entries = [
        f'<svg width="{svg.legend_width(style)}" height="18">'
        f'<g transform="translate(0 9)">{svg.legend_entry(style)}</g></svg>'
        for style in styles_in(lines_of(view.graph))
    ]
    if svg.has_written_routes(panels):
        entries.append(f"<p>{html.escape(svg.WRITTEN_ROUTES)}</p>")
    return "\n".join(entries)


def _source(name: str) -> str:
    return read_packaged(__file__, name)
