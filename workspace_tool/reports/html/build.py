"""Put the template, style, script, picture and data together."""

import base64
import hashlib
import html
import json
import os
from collections import defaultdict
from importlib.resources import files
from string import Template
from typing import Any

import msgspec

from workspace_tool.audit.run import run_audit
from workspace_tool.core.context import Context
from workspace_tool.messages.transport.health import WaitingMail, waiting_mail
from workspace_tool.reports.graph_selection import TreeMap, portable
from wsctl_graph.export import svg
from wsctl_graph.export.drawing import NODE_NOTES, GroupBy, lines_of, styles_in
from wsctl_graph.export.json_graphml import xml_text
from wsctl_graph.export.labels import NAME_SIZE, text_width
from wsctl_graph.export.layout import Panel, lay_out
from wsctl_graph.model import Node, RouteMap
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name

_MAX_UNFOLDED = 80


def gather(context: Context, chosen: TreeMap, panels: list[Panel]) -> Any:
    """The map with each repo's findings and waiting mail."""
    routes = chosen.routes
    findings = _by_node(routes, _findings(context, chosen))
    drawn = {(c.line.source, c.line.target) for panel in panels for c in panel.curves}
    nodes = [
        msgspec.structs.asdict(node)
        | {
            "note": NODE_NOTES[node.kind],
            "findings": findings[node.id],
            "mail": _mail(context, node),
        }
        for node in routes.nodes.values()
    ]
    lines = [
        msgspec.structs.asdict(line) | {"drawn": (line.source, line.target) in drawn}
        for line in lines_of(routes)
    ]
    facts = {
        "nodes": nodes,
        "lines": lines,
        "size": routes.describe(),
        "panels": [_panel(panel) for panel in panels],
        "findings": findings[None],
        "focus": chosen.focus,
        "most_unfolded": _MAX_UNFOLDED,
    }
    return _as_in_picture(msgspec.to_builtins(facts))


def _findings(context: Context, chosen: TreeMap) -> list[Finding]:
    found = dict.fromkeys([*run_audit(context).findings, *chosen.findings])
    is_empty = not chosen.routes.nodes
    return [portable(f, context.scan) for f in found if is_empty or f.code != "tree-empty"]


def _by_node(routes: RouteMap, findings: list[Finding]) -> dict[str | None, list[Finding]]:
    """Where repos share an id, a finding's file tells which of them it is about."""
    named: dict[str, list[Node]] = defaultdict(list)
    for node in routes.nodes.values():
        if node.is_repo:
            named[normalize_name(node.repo)].append(node)
    by_node: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.repo is None:
            by_node[None].append(finding)
            continue
        twins = named[normalize_name(finding.repo)]
        holders = [node for node in twins if (finding.file or "").startswith(f"{node.path}/")]
        for node in holders or twins:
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


def _as_in_picture(value: Any) -> Any:
    """Spell out control characters as the picture does, so that the script can match their ids."""
    if isinstance(value, dict):
        return {key: _as_in_picture(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_as_in_picture(inner) for inner in value]
    return xml_text(value) if isinstance(value, str) else value


_SCRIPTS = ("model.js", "camera.js", "board.js", "side.js", "main.js")


def build_page(context: Context, chosen: TreeMap, group_by: GroupBy) -> str:
    """One HTML file. Its policy lets no other script run, and nothing be fetched."""
    panels = lay_out(chosen.routes, group_by)
    script = "\n".join(map(_source, _SCRIPTS))
    data = json.dumps(gather(context, chosen, panels), separators=(",", ":"))
    return Template(_source("template.html")).substitute(
        style=svg.stylesheet() + _source("page.css"),
        script=script,
        script_hash="sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        arrowheads=svg.arrowheads(),
        panels="\n".join(f"<g>{svg.panel_markup(panel, None)}</g>" for panel in panels),
        legend=_legend(chosen, panels),
        data=data.replace("<", r"\u003c"),
    )


def _legend(chosen: TreeMap, panels: list[Panel]) -> str:
    entries = [
        f'<svg width="{svg.legend_width(style)}" height="18">'
        f'<g transform="translate(0 9)">{svg.legend_entry(style)}</g></svg>'
        for style in styles_in(lines_of(chosen.routes))
    ]
    if svg.has_written_routes(panels):
        entries.append(f"<p>{html.escape(svg.WRITTEN_ROUTES)}</p>")
    return "\n".join(entries)


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
