"""`wsctl hook`. This provides its help; `__main__` dispatches hosts' calls before Typer loads."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.core.context import Context
from workspace_tool.core.known_hosts import DEFAULT_WATCHED_HOST
from workspace_tool.hooks.main import run_hook
from workspace_tool.hosts.registry import HOSTS

_WAKEABLE = ", ".join(name for name, host in HOSTS.items() if host.wake)


@command(None, example="wsctl hook session-start", scans=False, interactive=True)
def hook(
    context: Context,
    event: Annotated[str, typer.Argument(help="session-start, prompt, stop or watch.")],
    host: Annotated[
        str, typer.Option(metavar="NAME", help=f"For watch: one of {_WAKEABLE}.")
    ] = DEFAULT_WATCHED_HOST,
) -> None:
    """Tell an agent what is new. Hosts call this; `wsctl install HOST` sets them up.

    Reads the host's JSON from stdin, prints nothing if nothing is new, marks nothing as read,
    and exits 0. `watch` waits until there is something to wake its session for. It then prints
    the ids on stderr and exits 2 or, if the host has a command for that, queues a turn.
    """
    if code := run_hook([event, "-C", context.cwd, "--host", host]):
        raise typer.Exit(code)
