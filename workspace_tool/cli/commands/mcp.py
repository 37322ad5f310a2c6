"""`wsctl mcp`."""

import sys

import typer

from workspace_tool.cli.command import command
from workspace_tool.core.context import Context
from workspace_tool.core.remotes import REMOTE_VARIABLE, remote_address
from workspace_tool.remote.address import parse_address
from workspace_tool.remote.relay import relay_mcp
from wsctl_manifests.base.errors import BadInput, WsctlError


@command(None, example="wsctl mcp --root ~/code", interactive=True)
def mcp(context: Context) -> None:
    """Serve wsctl's tools to an agent host over stdio.

    The server acts for the repo in which it starts. With --root it covers the whole tree, and each
    tool takes a `repo` argument. `wsctl install HOST` configures a host to start it. With
    WSCTL_REMOTE, or after `wsctl install HOST --remote`, it acts for a repo on another machine.
    """
    if address := remote_address(context.cwd, context.env):
        if context.is_root_given:
            message = "--root serves a tree on this machine, but this repo's mail is on another."
            raise BadInput("usage", message, f"Leave out --root, or set {REMOTE_VARIABLE} to ''.")
        try:
            relay_mcp(parse_address(address))
        except WsctlError as error:  # Hosts log each line by itself, so this one is not wrapped.
            print(f"error [{error.code}]: {error}", file=sys.stderr)
            raise typer.Exit(error.exit_code) from None
        return
    from workspace_tool.mcp_server.server import serve  # It loads mcp.

    serve(context)
