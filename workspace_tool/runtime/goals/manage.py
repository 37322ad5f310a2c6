"""`wsctl goals assign|pause|resume|cancel`."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.runtime.access import open_workspace
from workspace_tool.runtime.goals.state import model, validation
from workspace_tool.runtime.goals.state.plan_tree import PlanTree, differences
from workspace_tool.runtime.goals.state.rows import LIVE, GoalRow, get_goal, rows_of
from workspace_tool.runtime.goals.state.transitions import (
    apply,
    refusal,
    require_leaf,
    require_stage,
)
from workspace_tool.runtime.goals.state.validation import validate_text
from workspace_tool.runtime.goals.state.views import GoalDetail, load_goal_detail
from workspace_tool.runtime.goals.work import DEFAULT_TTL, reassign
from workspace_tool.runtime.store.auth import Caller
from workspace_tool.runtime.store.database import Transaction
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name


class GoalEditResult(GoalDetail, kw_only=True):
    """A goal after a change, how many goals that reached, and the holders who lost one.

    `added` lists the new goals.
    """

    changed: int
    added: list[str]
    superseded: list[str]


@dataclass(frozen=True)
class Revision:
    """A change to one plan, under way. `goal` is the one that was named."""

    tx: Transaction
    caller: Caller
    board: PlanTree
    goal: GoalRow

    def finish(self, goal: GoalRow, kind: str, what: str, note: str = "") -> GoalEditResult:
        """Settle the plan, and store it if anything is different."""
        board = self.board
        board.recompute()
        changed = board.changed()
        if board.goals != board.before:
            board.commit(self.tx, self.caller, goal, kind, what, note)
        return GoalEditResult(
            **structs.asdict(load_goal_detail(self.tx, goal.id)),
            changed=len(changed),
            added=[goal_id for goal_id in changed if goal_id not in board.before],
            superseded=sorted({old.holder for old in board.superseded() if old.holder}),
        )


@contextmanager
def revising(context: Context, name: str, verb: str) -> Iterator[Revision]:
    """A revision of the plan that has this goal, if the caller may make one."""
    with open_workspace(context) as (tx, caller):
        caller.require_orchestrator(f"{verb} a goal")
        named = get_goal(tx, name)
        board = PlanTree(rows_of(tx, named.plan))
        yield Revision(tx, caller, board, board.goals[named.id])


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
    """Add a task that the plan does not have. `name` is its id within the plan."""
    with revising(context, parent, "add") as revision:
        goal = _new_task(revision, next(_free_ids(revision, name)), title, repo)
        _describe(revision, goal, description, depends_on, validations, evidence)
        return _checked(revision, goal, "added", f"was added under {goal.parent}")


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
        hint = "Name a field, as in `wsctl goals edit ID --title TEXT`."
        raise BadInput("usage", "There is nothing to change.", hint)
    with revising(context, id, "edit") as revision:
        goal = _task(revision)
        if title is not None:
            goal.title = validation.validate_title(title)
        if repo is not None:
            _rehome(revision, goal, validation.validate_repo(revision.tx.contract, repo))
        _describe(revision, goal, description, depends_on, validations, evidence)
        fields = ", ".join(differences(revision.board.before[goal.id], goal))
        return _checked(revision, goal, "edited", f"was edited: {fields}")


def move(context: Context, id: str, parent: str) -> GoalEditResult:
    """Put a task under another goal of its plan. If it had its parent's repo, it gets the new."""
    with revising(context, id, "move") as revision:
        goal, target = _task(revision), _in_plan(revision, parent)
        require_stage(target, (*LIVE, "done", "emptied"))
        if any(below is target for below, _ in revision.board.walk(goal)):
            message = f"{goal.id} cannot go under {target.id}, which is itself or a part of it."
            raise BadInput("dependency-cycle", message, "Choose a goal outside it.")
        if target.repo and goal.repo == revision.board.goals[goal.parent or ""].repo:
            _rehome(revision, goal, target.repo)
        goal.parent = target.id
        return _checked(revision, goal, "moved", f"was moved under {target.id}")


def split(context: Context, id: str, titles: Sequence[str]) -> GoalEditResult:
    """Divide a leaf into tasks. Each owes its validations and evidence; its holder loses it."""
    if isinstance(titles, str) or not 2 <= len(titles) <= MAX_PARTS:
        hint = "Give a title for each part, as in `wsctl goals split ID Form Styles`."
        raise BadInput("usage", f"A goal is split into 2 to {MAX_PARTS} parts.", hint)
    with revising(context, id, "split") as revision:
        require_leaf(revision.goal)
        ids = zip(titles, _free_ids(revision, None), strict=False)
        parts = [_new_task(revision, goal_id, title, None).id for title, goal_id in ids]
        what = f"was split into {validation.format_list(parts)}"
        return _checked(revision, revision.goal, "split", what)


def remove(context: Context, id: str, *, reason: str = "") -> GoalEditResult:
    """Retire a goal and all below it. Its evidence and history stay."""
    with revising(context, id, "remove") as revision:
        goal, board = revision.goal, revision.board
        leaving = {below.id for below, _ in board.walk(goal)}
        staying = (g for g in board.goals.values() if g.id not in leaving and g.stage in LIVE)
        if dependents := [g.id for g in staying if not leaving.isdisjoint(g.depends_on)]:
            message = f"{goal.id} is needed by {validation.format_list(dependents)}."
            hint = "Change that first, with `wsctl goals edit ID --depends-on ...`."
            raise Refused("goal-needed", message, hint)
        goal.dropped = True
        _warn_of_drift(revision, goal)
        return revision.finish(
            goal, "removed", "was removed", validation.validate_text(reason, "reason")
        )


def _task(revision: Revision) -> GoalRow:
    goal = revision.goal
    require_stage(goal, (*LIVE, "done", "emptied"))
    if goal.kind != "task":
        message = f"{goal.id} stands for a whole {'repo' if goal.repo else 'plan'}, not a task."
        raise Refused("goal-not-task", message, "Change the plan, and compile it again.")
    return goal


def _free_ids(revision: Revision, name: str | None) -> Iterator[str]:
    """The id that was asked for, or else `T2.1`, `T2.2` and so on."""
    parent, taken = revision.goal, set(map(normalize_name, revision.board.goals))
    if name is None:
        stem = f"{parent.id}." if parent.kind == "task" else f"{parent.plan}/added."
        return (id for n in itertools.count(1) if normalize_name(id := f"{stem}{n}") not in taken)
    goal_id = f"{parent.plan}/{validation.validate_id(name.removeprefix(f'{parent.plan}/'))}"
    if normalize_name(goal_id) in taken:
        raise BadInput("task-repeated", f"There is already a goal {goal_id}.", "Give another id.")
    return iter([goal_id])


def _new_task(revision: Revision, goal_id: str, title: str, repo: str | None) -> GoalRow:
    parent, goals = revision.goal, revision.board.goals
    require_stage(parent, (*LIVE, "done", "emptied"))
    repo = parent.repo if repo is None else validation.validate_repo(revision.tx.contract, repo)
    if repo is None:
        raise BadInput("usage", f"{parent.id} has no repo to pass on.", "Name one with --in REPO.")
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


def _describe(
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
        needs = [_in_plan(revision, name) for name in _listed(depends_on)]
        for needed in needs:
            require_stage(needed, (*LIVE, "done"))
        goal.depends_on = tuple(sorted({needed.id for needed in needs}))
    if validations is not None:
        goal.validations = validation.validate_names(_listed(validations))
    if evidence is not None:
        goal.evidence = validation.validate_names(_listed(evidence))


def _listed(names: Sequence[str]) -> list[str]:
    """One string is one name. An empty one is none, so that a command line can clear a list."""
    return list(filter(None, [names] if isinstance(names, str) else names))


def _in_plan(revision: Revision, name: str) -> GoalRow:
    plan, goals = revision.goal.plan, revision.board.goals
    key = normalize_name(f"{plan}/{name.strip()}")
    near = (goal for goal in goals.values() if normalize_name(goal.id) == key)
    found = next(near, None) or get_goal(revision.tx, name)
    if found.plan != plan:
        message = f"{found.id} belongs to another plan than {plan}."
        raise BadInput("dependency-unknown", message, "Goals are linked only within one plan.")
    return goals[found.id]


def _rehome(revision: Revision, goal: GoalRow, repo: str) -> None:
    was = goal.repo
    for below, _ in revision.board.walk(goal):
        if below.repo == was:
            below.repo = repo


def _checked(revision: Revision, goal: GoalRow, kind: str, what: str) -> GoalEditResult:
    from workspace_tool.runtime.goals.state.dependency_graph import require_no_cycle

    board = revision.board
    levels: dict[str | None, int] = {None: 0}
    for row, _ in board.walk():
        if row.stage != "retired":
            levels[row.id] = levels[row.parent] + (row.kind == "task")
    tasks = sum(level > 0 for level in levels.values())
    if tasks > model.MAX_TASKS or max(levels.values()) > model.MAX_LEVELS:
        raise BadInput("plan-too-large", f"That takes {goal.plan} past its limits.", model.LIMITS)
    require_no_cycle(board.goals.values(), "With that change, ")
    if goal.id in board.before and differences(board.before[goal.id], goal):
        _warn_of_drift(revision, goal)
    return revision.finish(goal, kind, what)


def _warn_of_drift(revision: Revision, goal: GoalRow) -> None:
    if goal.planned:
        message = f"{goal.id} comes from a plan, and the next compile makes it as the plan says"
        hint = "To keep this change, make it in the plan too."
        revision.tx.findings.append(Finding("plan-drift", "warning", goal.repo, message, hint))


def assign(
    context: Context,
    id: str,
    to: str | None = None,
    *,
    anyone: bool = False,
    note: str = "",
    ttl: int = DEFAULT_TTL,
) -> GoalDetail:
    """Take a leaf from whoever holds it, for a session, for an agent, or for `anyone`."""
    if anyone == (to is not None):
        raise BadInput(
            "usage", "A goal goes to one name, or to anyone.", "Give either --to NAME or --anyone."
        )
    with open_workspace(context) as (tx, caller):
        caller.require_orchestrator("assign a goal")
        goal = get_goal(tx, id)
        require_leaf(goal)
        reassign(tx, caller, goal, to, "assigned", note, ttl)
        return load_goal_detail(tx, goal.id)


def pause(context: Context, id: str, *, reason: str = "") -> GoalEditResult:
    """Stop new claims on a goal and all below it. Holders are told, and may still finish."""
    with revising(context, id, "pause") as revision:
        goal = revision.goal
        require_stage(goal, LIVE)
        apply(goal, "pause", paused=True)
        return revision.finish(goal, "paused", "was paused", validate_text(reason, "reason"))


def resume(context: Context, id: str, *, reason: str = "") -> GoalEditResult:
    """Lift every pause on a goal and below it."""
    with revising(context, id, "resume") as revision:
        goal, goals = revision.goal, revision.board.goals
        require_stage(goal, (*LIVE, "done", "emptied"))
        highest = goal
        while highest.parent and goals[highest.parent].paused:
            highest = goals[highest.parent]
        if highest is not goal:
            raise refusal(highest, "paused")
        for below, _ in revision.board.walk(goal):
            apply(below, "resume", paused=False)
        return revision.finish(goal, "resumed", "was resumed", validate_text(reason, "reason"))


def cancel(context: Context, id: str, *, reason: str = "") -> GoalEditResult:
    """End a goal and all that is unfinished below it. Compiling does not bring them back."""
    with revising(context, id, "cancel") as revision:
        goal = revision.goal
        if goal.stage != "cancelled":
            apply(goal, "cancel")
        return revision.finish(goal, "cancelled", "was cancelled", validate_text(reason, "reason"))
