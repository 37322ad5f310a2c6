"""`wsctl mcp`."""

from workspace_tool.cli.command import command
from workspace_tool.core.context import Context


@command(None, example="wsctl mcp --root ~/code", interactive=True)
def mcp(context: Context) -> None:
    """Serve wsctl's tools to an agent host over stdio.

    The server acts for the repo in which it starts. With --root it covers the whole tree, and each
    tool takes a `repo` argument. `wsctl install HOST` configures a host to start it.
    """
    from workspace_tool.mcp_server.server import serve

    serve(context)
