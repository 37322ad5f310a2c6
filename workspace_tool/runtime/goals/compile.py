"""`wsctl goals compile`."""

import os
from collections import Counter
from typing import Literal

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.runtime.access import open_workspace
from workspace_tool.runtime.contract.export import export_contract
from workspace_tool.runtime.goals.plan_file import ReadPlan, read_plan
from workspace_tool.runtime.goals.state.dependency_graph import require_no_cycle
from workspace_tool.runtime.goals.state.model import Goal, GoalSpec
from workspace_tool.runtime.goals.state.plan_tree import PlanTree, differences, done_too_early
from workspace_tool.runtime.goals.state.rows import GoalRow, select
from workspace_tool.runtime.goals.state.validation import format_list
from workspace_tool.runtime.goals.state.views import to_goals
from workspace_tool.runtime.store.auth import Caller
from workspace_tool.runtime.store.database import Transaction, runtime_root, store_path
from workspace_tool.runtime.store.substrate import embedded_workspace
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import normalize_name, printable
from wsctl_manifests.paths import is_within

MAX_LISTED = 100
_THE_WORK = ("title", "repo", "validations", "evidence")


class Change(Struct, frozen=True):
    """What compiling does to one goal. `supersedes` is a holder who loses it."""

    id: str
    change: Literal["created", "updated", "retired"]
    fields: list[str] = []
    supersedes: str | None = None


class Compiled(Report):
    """How many goals each thing happened to. `changes` lists at most 100, new goals last."""

    plan: str
    digest: str
    created: int
    updated: int
    retired: int
    unchanged: int
    changes: list[Change]
    dry_run: bool


class Emitted(Report):
    """The goals that a plan makes, as they are before any work. Each comes after its parent."""

    workspace: str
    plan: str
    digest: str
    goals: list[Goal]


def emit_plan(context: Context, file: str) -> Emitted:
    """A plan's goal graph. It needs no substrate, and stores nothing."""
    contract, path = export_contract(context), _located(context, file)
    plan = read_plan(path, contract)
    board = reconciled([], plan, path)
    goals, findings = to_goals(board.goals, {}, 0), contract.findings + plan.findings
    return Emitted(contract.workspace, goals[0].id, plan.digest, goals, findings=findings)


def compile_plan(context: Context, file: str, *, dry_run: bool = False) -> Compiled:
    """Make the stored goals say what the plan says. Anyone may ask for a dry run."""
    store, path = store_path(context, embedded_workspace(context)), _located(context, file)
    if dry_run and not os.path.lexists(store):
        plan = read_plan(path, export_contract(context))
        return _report(reconciled([], plan, path), plan, [], dry_run=True)
    with open_workspace(context, write=False) as (tx, caller):
        if not dry_run:
            caller.require_orchestrator("compile a plan")
    plan = read_plan(path, tx.contract)  # A large one takes too long to read under the lock.
    with open_workspace(context, write=not dry_run) as (tx, caller):
        stored = "WHERE plan = (SELECT id FROM goals WHERE key = ?) ORDER BY position"
        board = reconciled(select(tx, stored, normalize_name(plan.goals[0].id)), plan, path)
        source = _from_home(context, path)
        _warn_if_moved(tx, board.root, source)
        _warn_if_finished_changed(tx, board)
        if dry_run:
            tx.findings.extend(done_too_early(board.goals.values()))
        else:
            caller.require_orchestrator("compile a plan")
            _store(tx, caller, board, source, plan.digest)
    return _report(board, plan, tx.findings, dry_run=dry_run)


def reconciled(stored: list[GoalRow], plan: ReadPlan, path: str) -> PlanTree:
    """The stored goals as the plan would leave them. Those added by hand stay."""
    board = PlanTree(stored)
    spellings = {normalize_name(row.id): row.id for row in stored}
    for goal in board.goals.values():
        goal.dropped |= goal.planned
    for position, shape in enumerate(plan.goals):
        fields = structs.asdict(_respelled(shape, spellings) if stored else shape)
        old = board.goals.get(fields["id"])
        goal = structs.replace(old, **fields) if old else GoalRow(**fields)
        goal.planned, goal.dropped, goal.position = True, False, position
        board.goals[goal.id] = goal
    board.recompute()
    require_no_cycle(board.goals.values(), f"{path}: ")
    return board


def changes_in(board: PlanTree) -> list[Change]:
    """What a reconciled board does to each goal, new goals last."""
    changes = []
    for old in board.before.values():
        goal = board.goals[old.id]
        loser = old.holder if goal.session is None else None
        fields = differences(old, goal) + ["planned"] * (goal.planned != old.planned)
        if goal.stage == "retired" != old.stage:
            changes.append(Change(goal.id, "retired", [], loser))
        elif old.stage == "retired" != goal.stage:
            changes.append(Change(goal.id, "updated", ["state", *fields]))
        elif fields or loser:
            changes.append(Change(goal.id, "updated", fields or ["state"], loser))
    return changes + [Change(id, "created") for id in board.goals if id not in board.before]


def _respelled(shape: GoalSpec, spellings: dict[str, str]) -> GoalSpec:
    """An id keeps the letter case that it was first compiled with."""

    def known(goal_id: str) -> str:
        plan, slash, rest = goal_id.partition("/")
        return (
            spellings.get(normalize_name(goal_id)) or spellings[normalize_name(plan)] + slash + rest
        )

    return structs.replace(
        shape,
        id=known(shape.id),
        plan=known(shape.plan),
        parent=shape.parent and known(shape.parent),
        depends_on=tuple(sorted(map(known, shape.depends_on))),
    )


def _report(board: PlanTree, plan: ReadPlan, findings: list[Finding], *, dry_run: bool) -> Compiled:
    changes = changes_in(board)
    counts = Counter(change.change for change in changes)
    touched = {change.id for change in changes}
    kept = (goal for goal in board.goals.values() if goal.planned and not goal.dropped)
    return Compiled(
        board.root.id,
        plan.digest,
        counts["created"],
        counts["updated"],
        counts["retired"],
        sum(goal.id not in touched for goal in kept),
        changes[:MAX_LISTED],
        dry_run,
        findings=findings + plan.findings,
    )


def _store(tx: Transaction, caller: Caller, board: PlanTree, source: str, digest: str) -> None:
    tx.db.execute(
        "INSERT INTO plans VALUES (?, ?, ?) ON CONFLICT (id)"
        " DO UPDATE SET file = excluded.file, digest = excluded.digest",
        (board.root.id, source, digest),
    )
    if board.goals != board.before:
        counts = Counter(change.change for change in changes_in(board))
        summary = ", ".join(f"{count:,} {change}" for change, count in sorted(counts.items()))
        what = f"was compiled from {source}: {summary or 'in a new order'}"
        board.commit(tx, caller, board.root, "compiled", what)


def _warn_if_moved(tx: Transaction, root: GoalRow, source: str) -> None:
    for [file] in tx.db.execute(
        "SELECT file FROM plans WHERE id = ? AND file != ?", (root.id, source)
    ):
        message = f"{root.id} was last compiled from another file, {file}"
        hint = "If these are two plans, give one another id, and compile both."
        tx.findings.append(Finding("plan-moved", "warning", None, message, hint))


def _warn_if_finished_changed(tx: Transaction, board: PlanTree) -> None:
    """Renumbering a plan would otherwise pass off one task's work as another's."""
    changed = [
        f"{old.id} ({', '.join(fields)})"
        for old in board.before.values()
        if old.completed_by and (goal := board.goals[old.id]).leaf
        if (fields := [name for name in differences(old, goal) if name in _THE_WORK])
    ]
    if changed:
        message = f"done, but now described otherwise: {format_list(changed)}"
        hint = "They stay done. If one is new work, give it an id that has not been used."
        tx.findings.append(Finding("finished-changed", "warning", None, message, hint))


def _located(context: Context, file: str) -> str:
    """A path is from the folder that the command acts in, or else from the one that it ran in."""
    path = os.path.join(context.cwd, os.path.expanduser(file))
    is_elsewhere = not os.path.lexists(path) and os.path.lexists(file)
    return os.path.abspath(file if is_elsewhere else path)


def _from_home(context: Context, path: str) -> str:
    home, path = runtime_root(context), os.path.realpath(path)
    relative = os.path.relpath(path, home) if is_within(path, home) else path
    return printable(relative.replace(os.sep, "/"))
