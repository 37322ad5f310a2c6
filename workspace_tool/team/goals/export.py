"""Export goals as dot or Mermaid. Solid lines lead to subtasks, and dashed lines to dependents."""

from collections.abc import Iterator, Sequence

from workspace_tool.team.goal_state.model import Goal, State
from workspace_tool.team.goal_state.views import percent
from wsctl_graph.export.dot import dot_label
from wsctl_graph.export.mermaid import mermaid_text
from wsctl_manifests.base.text import one_line

_MAX_TITLE = 60
_FILLS: dict[State, str] = {
    "waiting": "#ffffff",
    "open": "#f1f4f8",
    "ready": "#ddf4ff",
    "claimed": "#fff8c5",
    "expired": "#ffe7d1",
    "release_requested": "#ffe7d1",
    "blocked": "#ffebe9",
    "paused": "#fbefff",
    "unsent": "#ddf4ff",
    "requested": "#fff8c5",
    "in-review": "#e6e0ff",
    "done": "#dafbe1",
    "cancelled": "#d8dee4",
    "retired": "#d8dee4",
}
_DOT_PREAMBLE = (
    'graph [rankdir=LR, bgcolor="white", pad=0.25, nodesep=0.3, ranksep=0.6]',
    'node [shape=box, style="rounded,filled", color="#8c959f", fontname="Helvetica", fontsize=12]',
    'edge [color="#8c959f", arrowsize=0.8]',
)


def to_dot(goals: Sequence[Goal]) -> str:
    """Render goals as a Graphviz digraph."""
    body = list(_DOT_PREAMBLE)
    for number, goal in enumerate(goals):
        body.append(
            f'g{number} [label={dot_label(*_label_lines(goal))}, fillcolor="{_FILLS[goal.state]}"]'
        )
    for tail, head, is_subtask in _links(goals):
        style = "arrowhead=none" if is_subtask else 'style=dashed, color="#0969da"'
        body.append(f"g{tail} -> g{head} [{style}]")
    return "digraph goals {\n" + "".join(f"  {line}\n" for line in body) + "}\n"


def to_mermaid(goals: Sequence[Goal]) -> str:
    """Render goals as a Mermaid flowchart."""
    body = [
        f'g{number}("{"<br>".join(map(mermaid_text, _label_lines(goal)))}"):::{goal.state}'
        for number, goal in enumerate(goals)
    ]
    body += [
        f"g{tail} {'---' if is_subtask else '-.->'} g{head}"
        for tail, head, is_subtask in _links(goals)
    ]
    for state in sorted({goal.state for goal in goals}):
        body.append(f"classDef {state} fill:{_FILLS[state]},stroke:#8c959f,color:#1f2328")
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in body)


def _label_lines(goal: Goal) -> list[str]:
    title = [] if goal.kind == "repo" else [one_line(goal.title, _MAX_TITLE)]
    return [goal.id, *title, ", ".join(filter(None, (goal.state, goal.holder, percent(goal))))]


def _links(goals: Sequence[Goal]) -> Iterator[tuple[int, int, bool]]:
    numbers = {goal.id: number for number, goal in enumerate(goals)}
    for goal in goals:
        if goal.parent in numbers:
            yield numbers[goal.parent], numbers[goal.id], True
        for needed in filter(numbers.__contains__, goal.depends_on):
            yield numbers[needed], numbers[goal.id], False
