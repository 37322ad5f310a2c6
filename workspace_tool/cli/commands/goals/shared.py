"""A goal, as people read it."""

from typing import TYPE_CHECKING, Annotated

import typer

from workspace_tool.cli.output import Cell, Style, Styled, echo, paragraph, quote, table
from workspace_tool.runtime.goals.state.model import Goal, State
from workspace_tool.runtime.goals.state.validation import format_list
from workspace_tool.runtime.goals.state.views import GoalDetail, percent
from wsctl_manifests.base.text import pluralize

GoalId = Annotated[
    str, typer.Argument(metavar="ID", help="A goal: IMP-007/T1, or T1 if only one has that.")
]
TopId = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="Only this goal and those below it.")
]
InRepo = Annotated[str | None, typer.Option("--in", metavar="REPO", help="Only work in REPO.")]
Ttl = Annotated[int, typer.Option("--ttl", metavar="SECONDS", help="How long the lease lasts.")]
Note = Annotated[str, typer.Option("--note", metavar="TEXT", help="What others should know.")]
Reason = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why, for the history.")]
Attempt = Annotated[
    int | None,
    typer.Option("--attempt", metavar="N", help="Refuse unless the goal is still in attempt N."),
]


if TYPE_CHECKING:
    from workspace_tool.runtime.goals.manage import GoalEditResult

STYLES: dict[State, Style] = {
    "waiting": "dim",
    "open": "",
    "ready": "cyan",
    "claimed": "yellow",
    "expired": "red",
    "release_requested": "red",
    "blocked": "red",
    "paused": "yellow",
    "done": "green",
    "cancelled": "dim",
    "retired": "dim",
}


def format_state(goal: Goal) -> Styled:
    """The state, and whose the goal is."""
    whose = f" ({goal.holder})" if goal.holder else f" (for {goal.assignee})" * bool(goal.assignee)
    return Styled(goal.state + whose, STYLES[goal.state])


def print_brief(goal: GoalDetail) -> None:
    """Where a goal stands after a command."""
    until = f", until {goal.expires_at}" if goal.expires_at else ""
    paragraph(
        f"{format_state(goal).text}, {percent(goal)}{until}", label=Styled(f"{goal.id}:", "bold")
    )
    if goal.holder and goal.missing:
        paragraph(", ".join(goal.missing), label="Still needs:")


def print_revised(result: "GoalEditResult") -> None:
    """The same, and how far an orchestrator's change reached."""
    print_brief(result)
    if added := [goal_id for goal_id in result.added if goal_id != result.id]:
        paragraph(", ".join(added), label="Added:")
    elif result.changed != 1:
        echo(f"{pluralize(result.changed, 'goal')} changed.")
    if result.superseded:
        paragraph(format_list(result.superseded), label=Styled("Taken from:", "yellow"))


def print_goal(goal: GoalDetail) -> None:
    """A goal in full."""
    paragraph(goal.title, label=Styled(goal.id, "bold"))
    if goal.description:
        quote(goal.description)
    facts = {
        "progress": percent(goal),
        "repo": goal.repo,
        "part of": goal.parent,
        "attempt": goal.attempt and str(goal.attempt),
        "lease ends": goal.expires_at,
        "depends on": format_list(goal.depends_on, 20),
        "waits for": format_list(goal.waits_for, 20),
        "still needs": ", ".join(goal.missing),
        "origin": not goal.planned and "added by hand",
    }
    rows: list[list[Cell]] = [[Styled(label, "dim"), text] for label, text in facts.items() if text]
    table([], [[Styled("state", "dim"), format_state(goal)], *rows])
    texts = [("Blocked:", goal.blocked), ("Last note:", goal.note)]
    texts += [
        (f"{entry.name}, from {entry.by} at {entry.at}:", entry.ref) for entry in goal.entries
    ]
    for label, text in texts:
        if text:
            paragraph(label)
            quote(text)
