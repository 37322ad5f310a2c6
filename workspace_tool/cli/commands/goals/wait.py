"""`wsctl goals wait`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.chat import print_event
from workspace_tool.cli.commands.goals.query import print_ready
from workspace_tool.core.context import Context
from workspace_tool.team import goal_mail
from workspace_tool.team.goals.query import Ready
from workspace_tool.team.goals.wait import GoalUpdates


def _print_updates(result: GoalUpdates) -> None:
    for event in result.events:
        print_event(event)
    if result.goals:
        print_ready(Ready(result.goals, len(result.goals)))


@command(_print_updates, example="wsctl goals wait --timeout 600", scans=False, interactive=True)
def wait(
    context: Context,
    timeout: Annotated[
        float, typer.Option("--timeout", metavar="SECONDS", help="How long to wait.")
    ] = goal_mail.DEFAULT_WAIT_SECONDS,
) -> GoalUpdates:
    """Wait until a task is ready for you, or a goal event arrives.

    The events are marked as read. Meanwhile, this sends the repo's request tasks and applies
    their answers. Exits with 5 at the timeout.
    """
    return goal_mail.wait(context, timeout=timeout)
