"""`wsctl hook`. This provides its help; `__main__` dispatches hosts' calls before Typer loads."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.core.context import Context
from workspace_tool.hooks.main import run_hook


@command(None, example="wsctl hook session-start", scans=False, interactive=True)
def hook(
    context: Context,
    event: Annotated[str, typer.Argument(help="session-start, prompt or stop.")],
) -> None:
    """Tell an agent what is new. Hosts call this; `wsctl install HOST` sets them up.

    Reads the host's JSON from stdin, prints nothing if nothing is new, marks nothing as read,
    and always exits 0.
    """
    run_hook([event, "-C", context.cwd])
