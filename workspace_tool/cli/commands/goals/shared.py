"""The options and output formats that the `goals` commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from workspace_tool.cli.output import Cell, Style, Styled, echo, paragraph, quote, table
from workspace_tool.team.goal_state.model import Goal, State
from workspace_tool.team.goal_state.views import GoalDetail, percent
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list, pluralize

GoalId = Annotated[
    str, typer.Argument(metavar="ID", help="A goal: IMP-007/T1, or just T1 if that is unique.")
]
TopId = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="Only this goal and its subtasks.")
]
InRepo = Annotated[str | None, typer.Option("--in", metavar="REPO", help="Only work in REPO.")]
Ttl = Annotated[int, typer.Option("--ttl", metavar="SECONDS", help="How long the lease lasts.")]
Note = Annotated[str, typer.Option("--note", metavar="TEXT", help="A note for others.")]
Reason = Annotated[
    str, typer.Option("--reason", metavar="TEXT", help="The reason, kept in the history.")
]
Attempt = Annotated[
    int | None,
    typer.Option("--attempt", metavar="N", help="Fail unless the goal is still in attempt N."),
]


if TYPE_CHECKING:
    from workspace_tool.team.goal_state.upstream import GoalWithUpstream
    from workspace_tool.team.goals.revision import GoalEditResult

STYLES: dict[State, Style] = {
    "waiting": "dim",
    "open": "",
    "ready": "cyan",
    "claimed": "yellow",
    "expired": "red",
    "release_requested": "red",
    "blocked": "red",
    "paused": "yellow",
    "unsent": "cyan",
    "requested": "yellow",
    "in-review": "cyan",
    "done": "green",
    "cancelled": "dim",
    "retired": "dim",
}


def format_state(goal: Goal) -> Styled:
    """Format a goal's state with its holder or assignee."""
    owner = f" ({goal.holder})" if goal.holder else f" (for {goal.assignee})" * bool(goal.assignee)
    if goal.state == "unsent":
        owner = " (waits to be sent)"
    elif goal.state == "requested":
        owner = f" ({goal.request_id})"
    return Styled(
        goal.state + owner + ", flagged" * bool(goal.reopened_upstream), STYLES[goal.state]
    )


def print_brief(goal: GoalDetail) -> None:
    """Print a goal's state after a command."""
    until = f", until {goal.expires_at}" if goal.expires_at else ""
    paragraph(
        f"{format_state(goal).text}, {percent(goal)}{until}", label=Styled(f"{goal.id}:", "bold")
    )
    if goal.holder and goal.missing:
        paragraph(", ".join(goal.missing), label="Still needs:")
    if goal.failed:
        paragraph(", ".join(goal.failed), label=Styled("Failed:", "red"))


def print_edit_result(result: "GoalEditResult") -> None:
    """Print a goal's state, and what else an orchestrator's change affected."""
    print_brief(result)
    if added := [goal_id for goal_id in result.added if goal_id != result.id]:
        paragraph(", ".join(added), label="Added:")
    elif result.changed != 1:
        echo(f"{pluralize(result.changed, 'goal')} changed.")
    if result.superseded:
        paragraph(format_list(result.superseded), label=Styled("Taken from:", "yellow"))


def print_goal(goal: "GoalWithUpstream") -> None:
    """Print a goal in full."""
    paragraph(goal.title, label=Styled(goal.id, "bold"))
    if goal.description:
        quote(goal.description)
    fields = {
        "progress": percent(goal),
        "repo": goal.repo,
        "asked by": goal.request_from,
        "part of": goal.parent,
        "attempt": goal.attempt and str(goal.attempt),
        "lease ends": goal.expires_at,
        "depends on": format_list(goal.depends_on, 20),
        "waits for": format_list(goal.waits_for, 20),
        "still needs": ", ".join(goal.missing),
        "failed": ", ".join(goal.failed),
        "review": goal.review and "required",
        "reopened since": format_list(goal.reopened_upstream),
        "origin": not goal.planned and "added by hand",
    }
    rows: list[list[Cell]] = [
        [Styled(label, "dim"), text] for label, text in fields.items() if text
    ]
    table([], [[Styled("state", "dim"), format_state(goal)], *rows])
    texts = [("Blocked:", goal.blocked), ("Last note:", goal.note)]
    texts += [
        (f"{entry.name}{' failed' * entry.failed}, from {entry.by} at {entry.at}:", entry.ref)
        for entry in goal.entries
    ]
    for result in goal.upstream:
        lines = [result.note, *(f"{entry.name}: {entry.ref}" for entry in result.evidence)]
        texts.append((f"From {result.id}:", "\n".join(filter(None, lines))))
    for label, text in texts:
        if text:
            paragraph(label)
            quote(text)
    if goal.more_upstream:
        echo(Hint("For the results of the other tasks, see ", wsctl("goals receipts"), "."))
