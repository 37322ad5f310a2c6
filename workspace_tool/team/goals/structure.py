"""`wsctl goals add|edit|move|split|remove`: change the structure of a plan."""

import itertools
from collections.abc import Iterator, Sequence

from workspace_tool.core.context import Context
from workspace_tool.team.goal_state import model, validation
from workspace_tool.team.goal_state.plan_tree import differences
from workspace_tool.team.goal_state.rows import LIVE, UNFINISHED, GoalRow, get_goal
from workspace_tool.team.goal_state.transitions import (
    refusal,
    require_leaf,
    require_stage,
)
from workspace_tool.team.goals.revision import GoalEditResult, Revision, revising
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list, normalize_name

MAX_PARTS = 100


def add(
    context: Context,
    parent: str,
    title: str,
    *,
    name: str | None = None,
    description: str = "",
    repo: str | None = None,
    depends_on: Sequence[str] = (),
    validations: Sequence[str] = (),
    evidence: Sequence[str] = (),
) -> GoalEditResult:
    """Add a task that is not in the plan file. `name` is its id within the plan."""
    with revising(context, parent, "add") as revision:
        goal = _new_task(revision, next(_unused_ids(revision, name)), title, repo)
        _set_details(revision, goal, description, depends_on, validations, evidence)
        return _validate_and_finish(revision, goal, "added", f"was added under {goal.parent}")


def edit(
    context: Context,
    id: str,
    *,
    title: str | None = None,
    description: str | None = None,
    repo: str | None = None,
    depends_on: Sequence[str] | None = None,
    validations: Sequence[str] | None = None,
    evidence: Sequence[str] | None = None,
) -> GoalEditResult:
    """Replace some of a task's fields."""
    if all(v is None for v in (title, description, repo, depends_on, validations, evidence)):
        hint = Hint(
            "Pass a field, as in ", wsctl("goals edit ID --title TEXT", complete=False), "."
        )
        raise BadInput("usage", "There is nothing to change.", hint)
    with revising(context, id, "edit") as revision:
        goal = _require_task(revision)
        if goal.request and (repo is not None or validations or evidence):
            raise refusal(goal, "request")
        if title is not None:
            goal.title = validation.validate_title(title)
        if repo is not None:
            _change_repo(revision, goal, validation.validate_repo(revision.tx.contract, repo))
        _set_details(revision, goal, description, depends_on, validations, evidence)
        fields = ", ".join(differences(revision.tree.before[goal.id], goal))
        return _validate_and_finish(revision, goal, "edited", f"was edited: {fields}")


def move(context: Context, id: str, parent: str) -> GoalEditResult:
    """Move a task under another goal of its plan. An inherited repo follows the new parent."""
    with revising(context, id, "move") as revision:
        goal, target = _require_task(revision), _find_in_plan(revision, parent)
        _require_can_have_tasks(target)
        if any(descendant is target for descendant, _ in revision.tree.walk(goal)):
            message = (
                f"{goal.id} cannot go under {target.id}, which is itself or one of its subtasks."
            )
            raise BadInput("dependency-cycle", message, "Choose a goal outside it.")
        if target.repo and goal.repo == revision.tree.goals[goal.parent or ""].repo:
            _change_repo(revision, goal, target.repo)
        goal.parent = target.id
        return _validate_and_finish(revision, goal, "moved", f"was moved under {target.id}")


def split(context: Context, id: str, titles: Sequence[str]) -> GoalEditResult:
    """Split a leaf into subtasks, which inherit its requirements. Its holder loses it."""
    if isinstance(titles, str) or not 2 <= len(titles) <= MAX_PARTS:
        hint = Hint(
            "Pass a title for each part, as in ",
            wsctl("goals split ID Form Styles", complete=False),
            ".",
        )
        raise BadInput("usage", f"A goal is split into 2 to {MAX_PARTS} parts.", hint)
    with revising(context, id, "split") as revision:
        require_leaf(revision.goal)
        ids = zip(titles, _unused_ids(revision, None), strict=False)
        parts = [_new_task(revision, goal_id, title, None).id for title, goal_id in ids]
        summary = f"was split into {format_list(parts)}"
        return _validate_and_finish(revision, revision.goal, "split", summary)


def remove(context: Context, id: str, *, reason: str = "") -> GoalEditResult:
    """Retire a goal and its descendants. Their evidence and history are kept."""
    with revising(context, id, "remove") as revision:
        goal, tree = revision.goal, revision.tree
        leaving = {descendant.id for descendant, _ in tree.walk(goal)}
        staying = (g for g in tree.goals.values() if g.id not in leaving and g.stage in UNFINISHED)
        if dependents := [g.id for g in staying if not leaving.isdisjoint(g.depends_on)]:
            message = f"{goal.id} is needed by {format_list(dependents)}."
            hint = Hint(
                "Change that first, with ",
                wsctl("goals edit ID --depends-on ...", complete=False),
                ".",
            )
            raise Refused("goal-needed", message, hint)
        goal.dropped = True
        _warn_of_drift(revision, goal)
        return revision.finish(
            goal, "removed", "was removed", validation.validate_text(reason, "reason")
        )


def _require_task(revision: Revision) -> GoalRow:
    goal = revision.goal
    require_stage(goal, (*UNFINISHED, "done", "emptied"))
    if goal.kind != "task":
        message = f"{goal.id} represents a whole {'repo' if goal.repo else 'plan'}, not a task."
        raise Refused("goal-not-task", message, "Change the plan, and compile it again.")
    return goal


def _require_can_have_tasks(parent: GoalRow) -> None:
    require_stage(parent, (*LIVE, "done", "emptied"))
    if parent.request:
        raise refusal(parent, "request")


def _unused_ids(revision: Revision, name: str | None) -> Iterator[str]:
    """Yield the requested id, or else `T2.1`, `T2.2` and so on."""
    parent, taken = revision.goal, set(map(normalize_name, revision.tree.goals))
    if name is None:
        stem = f"{parent.id}." if parent.kind == "task" else f"{parent.plan}/added."
        return (id for n in itertools.count(1) if normalize_name(id := f"{stem}{n}") not in taken)
    goal_id = f"{parent.plan}/{validation.validate_id(name.removeprefix(f'{parent.plan}/'))}"
    if normalize_name(goal_id) in taken:
        raise BadInput("task-repeated", f"There is already a goal {goal_id}.", "Choose another id.")
    return iter([goal_id])


def _new_task(revision: Revision, goal_id: str, title: str, repo: str | None) -> GoalRow:
    parent, goals = revision.goal, revision.tree.goals
    _require_can_have_tasks(parent)
    repo = parent.repo if repo is None else validation.validate_repo(revision.tx.contract, repo)
    if repo is None:
        raise BadInput(
            "usage", f"{parent.id} has no repo to inherit.", "Specify one with --in REPO."
        )
    goals[goal_id] = GoalRow(
        id=goal_id,
        plan=parent.plan,
        kind="task",
        parent=parent.id,
        title=validation.validate_title(title),
        repo=repo,
        planned=False,
        position=len(goals),
    )
    return goals[goal_id]


def _set_details(
    revision: Revision,
    goal: GoalRow,
    description: str | None,
    depends_on: Sequence[str] | None,
    validations: Sequence[str] | None,
    evidence: Sequence[str] | None,
) -> None:
    if description is not None:
        goal.description = validation.validate_text(description, "description")
    if depends_on is not None:
        needs = [_find_in_plan(revision, name) for name in _as_list(depends_on)]
        for needed in needs:
            require_stage(needed, (*UNFINISHED, "done"))
        goal.depends_on = tuple(sorted({needed.id for needed in needs}))
    if validations is not None:
        goal.validations = validation.validate_names(_as_list(validations))
    if evidence is not None:
        goal.evidence = validation.validate_names(_as_list(evidence))


def _as_list(names: Sequence[str]) -> list[str]:
    """Treat a string as one name. Drop empty names, so that a command line can clear a list."""
    return list(filter(None, [names] if isinstance(names, str) else names))


def _find_in_plan(revision: Revision, name: str) -> GoalRow:
    plan, goals = revision.goal.plan, revision.tree.goals
    key = normalize_name(f"{plan}/{name.strip()}")
    matches = (goal for goal in goals.values() if normalize_name(goal.id) == key)
    found = next(matches, None) or get_goal(revision.tx, name)
    if found.plan != plan:
        message = f"{found.id} is not in the plan {plan}."
        raise BadInput("dependency-unknown", message, "Goals are linked only within one plan.")
    return goals[found.id]


def _change_repo(revision: Revision, goal: GoalRow, repo: str) -> None:
    old_repo = goal.repo
    for descendant, _ in revision.tree.walk(goal):
        if descendant.repo == old_repo:
            descendant.repo = repo


def _validate_and_finish(
    revision: Revision, goal: GoalRow, kind: str, summary: str
) -> GoalEditResult:
    # It loads networkx.
    from workspace_tool.team.goal_state.dependency_graph import require_no_cycle

    tree = revision.tree
    levels: dict[str | None, int] = {None: 0}
    for row, _ in tree.walk():
        if row.stage != "retired":
            levels[row.id] = levels[row.parent] + (row.kind == "task")
    tasks = sum(level > 0 for level in levels.values())
    if tasks > model.MAX_TASKS or max(levels.values()) > model.MAX_LEVELS:
        raise BadInput("plan-too-large", f"That takes {goal.plan} past its limits.", model.LIMITS)
    require_no_cycle(tree.goals.values(), "With that change, ")
    if goal.id in tree.before and differences(tree.before[goal.id], goal):
        _warn_of_drift(revision, goal)
    return revision.finish(goal, kind, summary)


def _warn_of_drift(revision: Revision, goal: GoalRow) -> None:
    if goal.planned:
        message = f"{goal.id} comes from a plan, so the next compile will undo this change"
        hint = "To keep this change, make it in the plan too."
        revision.tx.findings.append(Finding("plan-drift", "warning", goal.repo, message, hint))
