"""`wsctl goals tree|show|ready|history`."""

import sys
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.chat import print_event
from workspace_tool.cli.commands.goals.shared import GoalId, InRepo, TopId, format_state, print_goal
from workspace_tool.cli.options import Limit
from workspace_tool.cli.output import (
    Styled,
    display_width,
    echo,
    print_findings,
    table,
    width,
)
from workspace_tool.core.context import Context
from workspace_tool.team.goal_mail import reading
from workspace_tool.team.goal_state.model import Goal
from workspace_tool.team.goal_state.upstream import GoalWithUpstream
from workspace_tool.team.goal_state.views import percent
from workspace_tool.team.goals import query
from workspace_tool.team.goals.query import GoalHistory, GoalTree, Ready, goal_tree
from wsctl_manifests.base.text import one_line


def print_ready(result: Ready) -> None:
    """Print the goals that can be claimed."""
    if not result.goals:
        echo("Nothing is ready. See `wsctl goals tree`.")
        return
    rows = [
        [goal.id, goal.repo or "", goal.assignee or "anyone", goal.title] for goal in result.goals
    ]
    table(["goal", "repo", "for", "title"], rows)
    if result.total > len(rows):
        echo(f"{result.total - len(rows):,} more: raise --limit.")


def _print_history(result: GoalHistory) -> None:
    for event in result.events:
        print_event(event)


@command(print_goal, example="wsctl goals show IMP-007/T1", scans=False)
@reading
def show(context: Context, id: GoalId) -> GoalWithUpstream:
    """Show one goal: its state, its holder, its evidence and upstream results."""
    return query.show_goal(context, id)


@command(print_ready, example="wsctl goals ready --in storefront", scans=False)
@reading
def ready(context: Context, repo: InRepo = None, limit: Limit = query.PAGE) -> Ready:
    """List the goals that can be claimed now.

    This includes goals whose lease has expired.
    """
    return query.list_ready(context, repo=repo, limit=limit)


@command(_print_history, example="wsctl goals history IMP-007/T1", scans=False)
@reading
def history(context: Context, id: GoalId) -> GoalHistory:
    """Show who did what to a goal, and when."""
    return query.goal_history(context, id)


_BAR_WIDTH = 10
_MIN_TITLE_WIDTH = 20


def _print_tree(result: GoalTree) -> None:
    for goal, branch, trunk in _branches(result.goals):
        filled, state = int(goal.progress * _BAR_WIDTH), format_state(goal)
        bar = Styled("█" * filled, "green"), Styled("░" * (_BAR_WIDTH - filled), "dim")
        lead = f" {percent(goal):>4}  "
        head = (*bar, lead, Styled(branch, "dim"), Styled(goal.id, "bold"), "  ", state)
        margin = _BAR_WIDTH + len(lead)
        title = "" if goal.kind == "repo" else one_line(goal.title)
        if goal.request:
            title = f"{goal.repo}: {title}"
        if not title:
            echo(*head)
        elif margin + display_width(f"{branch}{goal.id}  {state.text}  {title}") <= width():
            echo(*head, "  ", title)
        else:
            echo(*head)
            available = max(width() - margin - len(trunk), _MIN_TITLE_WIDTH)
            echo(" " * margin, Styled(trunk, "dim"), one_line(title, available))
    if not result.goals:
        echo("No goals. An orchestrator creates them with `wsctl goals compile PLAN`.")


def _branches(goals: Sequence[Goal]) -> Iterator[tuple[Goal, str, str]]:
    """Yield each goal, the tree lines before it, and the tree lines for a second row."""
    last = {goal.parent: goal.id for goal in goals}
    trunks: dict[str | None, str] = {}
    for goal in goals:
        above, is_last = trunks.get(goal.parent), last[goal.parent] == goal.id
        branch = "" if above is None else above + ("└ " if is_last else "├ ")
        trunks[goal.id] = "" if above is None else above + ("  " if is_last else "│ ")
        yield goal, branch, trunks[goal.id] + ("│ " if goal.id in last else "  ")


@command(
    _print_tree,
    example="wsctl goals tree\nwsctl goals tree IMP-007 --format dot | dot -Tsvg -o goals.svg",
    scans=False,
)
@reading
def tree(
    context: Context,
    id: TopId = None,
    depth: Annotated[
        int | None, typer.Option("--depth", min=0, metavar="N", help="Show only N levels.")
    ] = None,
    retired: Annotated[bool, typer.Option("--retired", help="Show retired goals too.")] = False,
    format: Annotated[
        Literal["text", "json", "dot", "mermaid"],
        typer.Option("--format", help="The output format."),
    ] = "text",
) -> GoalTree | None:
    """Show the goals and their progress.

    A leaf's progress counts its recorded entries, and a parent has the mean of its leaves.
    """
    result = goal_tree(context, id, depth=depth, retired=retired)
    if format in ("text", "json"):
        return result
    from workspace_tool.team.goals.export import to_dot, to_mermaid  # It loads networkx.

    sys.stdout.write((to_dot if format == "dot" else to_mermaid)(result.goals))
    print_findings(result.findings, err=True)
    return None
