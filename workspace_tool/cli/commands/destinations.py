"""`wsctl destinations`."""

from typing import Annotated, Literal

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.graph.export import (
    Exported,
    Output,
    print_export,
    resolve_format,
    save_or_return,
)
from workspace_tool.cli.inference_options import Dev, Infer, Packages, Scopes, inference
from workspace_tool.cli.output import Cell, Styled, display_width, echo, paragraph, table, width
from workspace_tool.core.context import Context
from workspace_tool.map.destinations import Destinations, list_destinations
from workspace_tool.map.graph_export import Format, export_view
from workspace_tool.map.graph_selection import RouteMap, destinations_graph
from wsctl_graph.routes.destinations import Destination
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import one_line, pluralize

_HEADERS = ("to", "workspace", "route", "send with")


def _status(destination: Destination) -> Styled:
    if destination.addressable:
        route = "mutual" if destination.mutual else "one-sided"
        return Styled(f"{route}, watched" if destination.watched else route, "green")
    if destination.inferred:
        return Styled("inferred", "yellow")
    if destination.status == "target-undeclared":
        return Styled("undeclared", "dim")
    return Styled(destination.status, "red")


def _print_one(result: Destinations) -> None:
    """Print the table. A command too long for its cell goes below it, so that it can be copied."""
    found = result.destinations
    rows = [(Styled(d.id, "bold"), Styled(d.workspace or "-", ""), _status(d)) for d in found]
    available = width() - sum(
        max(len(header), *(display_width(one_line(cell.text)) for cell in column)) + 2
        for header, column in zip(_HEADERS, zip(*rows, strict=True), strict=False)
    )
    long = list(dict.fromkeys(d.send_with for d in found if display_width(d.send_with) > available))
    footnotes = {text: Styled(f"[{number}]", "cyan") for number, text in enumerate(long, 1)}
    commands = [
        footnotes.get(destination.send_with, destination.send_with) for destination in found
    ]
    table(_HEADERS, [(*row, last) for row, last in zip(rows, commands, strict=True)])
    if footnotes:
        echo()
    for text, footnote in footnotes.items():
        echo(footnote, " ", one_line(text))
    _print_purposes(found)


def _print_purposes(destinations: list[Destination]) -> None:
    """Print what each repo is for, so that the reader can tell whom to ask."""
    known = [d for d in destinations if d.description or d.services]
    if known:
        echo()
    for destination in known:
        services = f"[{', '.join(destination.services)}]" if destination.services else ""
        text = one_line(f"{destination.description or ''} {services}")
        paragraph(text, label=Styled(one_line(f"{destination.id}:"), "bold"))


def _print_all(result: Destinations) -> None:
    rows: list[tuple[Cell, ...]] = []
    for source in result.repos:
        name = Styled(source.repo, "bold")
        rows += [(name, d.id, _status(d), ", ".join(d.declared_by)) for d in source.destinations]
        if source.inferred and not source.destinations:
            rows.append((name, "-", Styled("not adopted", "yellow"), ""))
    table(("from", "to", "route", "declared by"), rows)


def _print_table(result: Destinations) -> None:
    subject = Styled(result.repo, "bold") if result.repo else pluralize(len(result.repos), "repo")
    echo("Destinations of ", subject, f" under {result.root}")
    if result.destinations or any(s.destinations or s.inferred for s in result.repos):
        echo()
        (_print_one if result.repo else _print_all)(result)
    elif result.repo or result.repos:
        echo("None yet. Declare one with `wsctl peers add ID`, or try `wsctl deps suggest`.")


def _print(result: Destinations | RouteMap | Exported) -> None:
    if isinstance(result, Destinations):
        _print_table(result)
    elif isinstance(result, RouteMap):
        from workspace_tool.cli.commands.graph.render import print_map  # It loads rich.

        print_map(result)
    else:
        print_export(result)


@command(_print, example="wsctl destinations --graph\nwsctl destinations --graph --format mermaid")
def destinations(
    context: Context,
    graph: Annotated[bool, typer.Option("--graph", help="Draw it, with incoming routes.")] = False,
    everyone: Annotated[bool, typer.Option("--all", help="Add every other repo.")] = False,
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
    packages: Packages = False,
    format: Annotated[
        Literal["text", Format],
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="text or json. With --graph also dot, mermaid, graphml, svg, png or html.",
        ),
    ] = "text",
    output: Output = None,
) -> Destinations | RouteMap | Exported:
    """Show which repos a repo can reach, and how.

    Lists what the repo declares, and its workspace peers. Outside a repo, it covers every
    repo in the tree.
    """
    if not graph and (output or format not in ("text", "json")):
        flag = "--output" if output else f"--format {format}"
        raise BadInput("usage", f"{flag} exports a graph.", "Add --graph.")
    inferring = inference(infer, dev, scopes, packages)
    if not graph:
        return list_destinations(context, everyone=everyone, infer=inferring)
    if format == "text" and not output:
        return destinations_graph(context, everyone=everyone, infer=inferring)
    chosen = resolve_format(None if format == "text" else format, output)
    view = destinations_graph(context, everyone=everyone, infer=inferring)
    if chosen == "html":
        # It loads all that the page shows, and the parsers.
        from workspace_tool.ui.export import export_routes_page

        page = export_routes_page(context.inferring(inferring or False), view)
        return save_or_return(page, output, format)
    return save_or_return(export_view(context, view, chosen), output, format)
