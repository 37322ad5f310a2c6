"""`wsctl ui`."""

import threading
import webbrowser
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.inference_options import Dev, Infer, Packages, Scopes, inference
from workspace_tool.cli.output import echo
from workspace_tool.core.context import Context
from wsctl_manifests.base.findings import Report


class Serving(Report):
    """The address of the live page, with its token."""

    url: str


def _print(result: Serving) -> None:
    echo(result.url)
    echo("The page is read-only, and follows the tree. Press Ctrl-C to stop.", err=True)


@command(_print, example="wsctl ui\nwsctl ui --port 8400 --no-open", interactive=True)
def ui(
    context: Context,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="N", show_default=False, help="Default: any free port."
        ),
    ] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
    packages: Packages = False,
) -> Iterator[Serving]:
    """Watch the map, mail, work and findings on one live page.

    Serves the page on 127.0.0.1 until Ctrl-C. Only the printed address opens it. Looking marks
    nothing as read and writes nothing.
    """
    # It loads networkx and the web server, which `--help` does not need.
    from workspace_tool.ui.server import open_server

    inferring = inference(infer, dev, scopes, packages)
    with open_server(context, port, infer=inferring) as server, suppress(KeyboardInterrupt):
        yield Serving(server.url)
        if not no_open:  # Opening some browsers blocks until they exit.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.run()
