"""Put the template, style, script, picture and data together."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template

from workspace_tool.overview.maps import TreeMap
from workspace_tool.overview.page.facts import gather
from workspace_tool.tree.context import Context
from wsctl_graph.export import svg
from wsctl_graph.export.figure import GroupBy, lines_of, styles_in
from wsctl_graph.export.layout import Panel, lay_out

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
