"""`wsctl goals tree`."""

import sys
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.findings import print_findings
from workspace_tool.cli.goals.options import TopId
from workspace_tool.cli.goals.words import standing
from workspace_tool.cli.terminal import Styled, columns, say, width
from workspace_tool.runtime.callers import local_credentials
from workspace_tool.runtime.goals.looking import GoalTree, goal_tree
from workspace_tool.runtime.goals.model import Goal
from workspace_tool.runtime.goals.views import percent
from workspace_tool.tree.context import Context
from wsctl_manifests.base.text import one_line

_BAR = 10
_LEAST_ROOM = 20


def _print(result: GoalTree) -> None:
    for goal, branch, trunk in _branches(result.goals):
        filled, state = int(goal.progress * _BAR), standing(goal)
        bar = Styled("█" * filled, "green"), Styled("░" * (_BAR - filled), "dim")
        lead = f" {percent(goal):>4}  "
        head = (*bar, lead, Styled(branch, "dim"), Styled(goal.id, "bold"), "  ", state)
        margin = _BAR + len(lead)
        title = "" if goal.kind == "repo" else one_line(goal.title)
        if not title:
            say(*head)
        elif margin + columns(f"{branch}{goal.id}  {state.text}  {title}") <= width():
            say(*head, "  ", title)
        else:
            say(*head)
            room = max(width() - margin - len(trunk), _LEAST_ROOM)
            say(" " * margin, Styled(trunk, "dim"), one_line(title, room))
    if not result.goals:
        say("No goals. An orchestrator makes them with `wsctl goals compile PLAN`.")


def _branches(goals: Sequence[Goal]) -> Iterator[tuple[Goal, str, str]]:
    """Each goal, the lines that lead to it, and those that pass a second row under it."""
    last = {goal.parent: goal.id for goal in goals}
    trunks: dict[str | None, str] = {}
    for goal in goals:
        above, is_last = trunks.get(goal.parent), last[goal.parent] == goal.id
        branch = "" if above is None else above + ("└ " if is_last else "├ ")
        trunks[goal.id] = "" if above is None else above + ("  " if is_last else "│ ")
        yield goal, branch, trunks[goal.id] + ("│ " if goal.id in last else "  ")


@command(
    _print,
    example="wsctl goals tree\nwsctl goals tree IMP-007 --format dot | dot -Tsvg -o goals.svg",
    scans=False,
)
def tree(
    context: Context,
    id: TopId = None,
    depth: Annotated[
        int | None, typer.Option("--depth", min=0, metavar="N", help="Go N levels down.")
    ] = None,
    retired: Annotated[bool, typer.Option("--retired", help="Show retired goals too.")] = False,
    format: Annotated[
        Literal["text", "json", "dot", "mermaid"], typer.Option("--format", help="What to print.")
    ] = "text",
) -> GoalTree | None:
    """Show the goals and their progress.

    A leaf's progress counts its recorded entries, and a parent has the mean of its leaves.
    """
    result = goal_tree(context, local_credentials(context), id, depth=depth, retired=retired)
    if format in ("text", "json"):
        return result
    from workspace_tool.runtime.goals.drawing import to_dot, to_mermaid

    sys.stdout.write((to_dot if format == "dot" else to_mermaid)(result.goals))
    print_findings(result.findings, aside=True)
    return None
