"""`wsctl serve-remote`."""

from typing import Annotated

import typer

from workspace_tool import remote_server
from workspace_tool.cli.command import command
from workspace_tool.core.context import Context


@command(None, example="wsctl serve-remote /code/billing", scans=False, interactive=True)
def serve_remote(
    context: Context, path: Annotated[str, typer.Argument(help="The one repo to serve.")]
) -> None:
    """Serve an agent on another machine. Its ssh runs this.

    It offers only the MCP tools and the hooks of one repo, over stdio, so a key can be restricted
    to it in authorized_keys. `wsctl install HOST --remote ADDRESS` sets up the agent's machine.
    """
    remote_server.serve_remote(path)
