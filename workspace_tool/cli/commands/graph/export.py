"""`wsctl graph export`."""

import sys
from typing import Annotated

import msgspec
import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.inference_options import Dev, Infer, Packages, Scopes, inference
from workspace_tool.cli.output import echo, print_bytes, short_path
from workspace_tool.core.context import Context
from workspace_tool.map.graph_export import (
    Export,
    ExportSaved,
    Format,
    choose_format,
    export_graph,
    save,
)
from workspace_tool.map.graph_selection import Selection
from wsctl_graph.export.drawing import GroupBy
from wsctl_graph.model import View
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import pluralize

Exported = Export | ExportSaved | msgspec.Raw

Output = Annotated[
    str | None, typer.Option("--output", "-o", metavar="FILE", help="Write FILE, not stdout.")
]


def resolve_format(requested: Format | None, output: str | None) -> Format:
    """Choose and validate the format before any work is done."""
    file = None if output == "-" else output
    format = choose_format(requested, file)
    if format == "png" and not file and sys.stdout.isatty():
        raise BadInput("usage", "A PNG cannot be printed on a terminal.", "Add `-o map.png`.")
    return format


def save_or_return(export: Export, output: str | None, requested: str | None) -> Exported:
    """Save the export if a file was named. With `--json`, the export itself is the result."""
    if output and output != "-":
        return save(export, output)
    return msgspec.Raw(memoryview(export.content)[:-1]) if requested == "json" else export


def print_export(result: Exported) -> None:
    """Print the export, or the name of the file that it was saved to."""
    if isinstance(result, ExportSaved):
        size = pluralize(result.repos, "repo")
        echo(f"Wrote {short_path(result.file)}: {size} as {result.format}.")
    elif isinstance(result, Export):
        print_bytes(result.content)


@command(
    print_export,
    example="wsctl graph export -o map.html\n"
    "wsctl graph export --view dependencies -o map.svg\n"
    "wsctl graph export --format mermaid --focus billing",
)
def export(
    context: Context,
    format: Annotated[
        Format | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="dot, mermaid, json, graphml, svg, png or html. Default: by FILE's extension.",
        ),
    ] = None,
    output: Output = None,
    view: Annotated[
        View | None,
        typer.Option(
            help="Show who may write to whom, or who uses whom. "
            "Default: routes, but dependencies on the page."
        ),
    ] = None,
    mail: Annotated[
        bool, typer.Option("--mail", help="Put the subjects of open mail on the page.")
    ] = False,
    owner: Annotated[
        str | None, typer.Option("--owner", metavar="NAME", help="Keep this owner's repos.")
    ] = None,
    workspace: Annotated[
        str | None, typer.Option("--workspace", metavar="NAME", help="Keep this workspace.")
    ] = None,
    focus: Annotated[
        str | None,
        typer.Option("--focus", metavar="REPO", help="Keep REPO and the repos next to it."),
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option("--depth", min=0, metavar="N", help="Also keep repos up to N edges away."),
    ] = None,
    group_by: Annotated[
        GroupBy, typer.Option(help="How to group the repos in a picture.")
    ] = "workspace",
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
    packages: Packages = False,
) -> Exported:
    """Export the routes or the dependencies as a picture, a page or data.

    The output is sorted and its paths are relative, so it can be committed. The default format
    is dot. Only png needs Graphviz to be installed.
    """
    chosen, selection = resolve_format(format, output), Selection(owner, workspace, focus, depth)
    inferring = inference(infer, dev, scopes, packages)
    if chosen == "html":
        # It loads all that the page shows, and the parsers.
        from workspace_tool.ui.export import export_page

        done = export_page(
            context, selection, group_by=group_by, infer=inferring, view=view, mail=mail
        )
    elif mail:
        raise BadInput("usage", f"--mail is for the page, not for {chosen}.", "Add `-o map.html`.")
    else:
        done = export_graph(
            context, chosen, selection, group_by=group_by, infer=inferring, view=view
        )
    return save_or_return(done, output, format)
