"""`wsctl mcp`."""

from workspace_tool.cli.command import command
from workspace_tool.core.context import Context


@command(None, example="wsctl mcp --root ~/code", interactive=True)
def mcp(context: Context) -> None:
    """Serve wsctl's tools to an agent host over stdio.

    It acts for the repo that it is started in. With --root it covers the whole tree, and each
    tool takes a `repo` argument. `wsctl install HOST` sets a host up to start it.
    """
    from workspace_tool.mcp_server.server import serve

    serve(context)
