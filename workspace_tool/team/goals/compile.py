"""`wsctl goals compile`: create or update goals from a plan."""

import os
from collections import Counter
from typing import Literal

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.team.access import open_workspace
from workspace_tool.team.contract.export import export_contract
from workspace_tool.team.goal_state.dependency_graph import require_no_cycle
from workspace_tool.team.goal_state.model import Goal, GoalSpec
from workspace_tool.team.goal_state.plan_tree import PlanTree, differences, done_too_early
from workspace_tool.team.goal_state.rows import GoalRow, select
from workspace_tool.team.goal_state.views import to_goals
from workspace_tool.team.goals.plan_file import ParsedPlan, read_plan
from workspace_tool.team.goals.plan_options import Sender
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction, runtime_root, store_path
from workspace_tool.team.store.substrate import embedded_workspace
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list, normalize_name, printable
from wsctl_manifests.repo.paths import is_within, real_path

MAX_LISTED = 100
_WORK_FIELDS = ("title", "repo", "validations", "evidence")


class Change(Struct, frozen=True):
    """The effect of compiling on one goal. `supersedes` is the holder who loses it."""

    id: str
    change: Literal["created", "updated", "retired"]
    fields: list[str] = []
    supersedes: str | None = None


class Compiled(Report):
    """Counts of the goals by effect. `changes` lists up to 100 of them, new goals last."""

    plan: str
    digest: str
    created: int
    updated: int
    retired: int
    unchanged: int
    changes: list[Change]
    dry_run: bool


class Emitted(Report):
    """The goals that a plan defines, in their initial state. Each comes after its parent."""

    workspace: str
    plan: str
    digest: str
    goals: list[Goal]


def emit_plan(context: Context, file: str) -> Emitted:
    """Return a plan's goal graph. This needs no substrate and stores nothing."""
    contract, path = export_contract(context), _resolve_path(context, file)
    plan = read_plan(path, contract, Sender(context, context.current_repo))
    tree = merge_plan([], plan, path)
    goals, findings = to_goals(tree.goals, {}, 0), contract.findings + plan.findings
    return Emitted(contract.workspace, goals[0].id, plan.digest, goals, findings=findings)


def compile_plan(context: Context, file: str, *, dry_run: bool = False) -> Compiled:
    """Update the stored goals to match a plan. Anyone may do a dry run."""
    store, path = store_path(context, embedded_workspace(context)), _resolve_path(context, file)
    sender = Sender(context, context.current_repo)
    if dry_run and not os.path.lexists(store):
        plan = read_plan(path, export_contract(context), sender)
        return _report(merge_plan([], plan, path), plan, [], dry_run=True)
    with open_workspace(context, write=False) as (tx, caller):
        if not dry_run:
            caller.require_orchestrator("compile a plan")
    plan = read_plan(path, tx.contract, sender)  # This is too slow to do under the lock.
    with open_workspace(context, write=not dry_run) as (tx, caller):
        stored = "WHERE plan = (SELECT id FROM goals WHERE key = ?) ORDER BY position"
        tree = merge_plan(select(tx, stored, normalize_name(plan.goals[0].id)), plan, path)
        source = _relative_to_runtime_root(context, path)
        _warn_if_moved(tx, tree.root, source)
        _warn_if_finished_changed(tx, tree)
        if dry_run:
            tx.findings.extend(done_too_early(tree.goals.values()))
        else:
            caller.require_orchestrator("compile a plan")
            _store(tx, caller, tree, source, plan.digest)
    return _report(tree, plan, tx.findings, dry_run=dry_run)


def merge_plan(stored: list[GoalRow], plan: ParsedPlan, path: str) -> PlanTree:
    """Apply a plan to the stored goals in memory, keeping those that were added by hand."""
    tree = PlanTree(stored)
    stored_ids = {normalize_name(row.id): row.id for row in stored}
    for goal in tree.goals.values():
        goal.dropped |= goal.planned
    for position, spec in enumerate(plan.goals):
        fields = structs.asdict(_with_stored_ids(spec, stored_ids) if stored else spec)
        old = tree.goals.get(fields["id"])
        goal = structs.replace(old, **fields) if old else GoalRow(**fields)
        goal.planned, goal.dropped, goal.position = True, False, position
        goal.request_from = plan.sender if goal.request else None
        if old and old.request != goal.request:
            goal.request_id = None
        tree.goals[goal.id] = goal
    tree.recompute()
    for goal in tree.goals.values():
        if goal.request and not goal.leaf and goal.stage != "retired":
            message = f"{path}: {goal.id} is a request, so it cannot have the tasks added by hand."
            raise BadInput(
                "plan-invalid",
                message,
                Hint("Remove them with ", wsctl("goals remove ID", complete=False), "."),
            )
    require_no_cycle(tree.goals.values(), f"{path}: ")
    return tree


def changes_in(tree: PlanTree) -> list[Change]:
    """List the changes in a merged tree, new goals last."""
    changes = []
    for old in tree.before.values():
        goal = tree.goals[old.id]
        lost_by = old.holder if goal.session is None else None
        fields = differences(old, goal) + ["planned"] * (goal.planned != old.planned)
        if goal.stage == "retired" != old.stage:
            changes.append(Change(goal.id, "retired", [], lost_by))
        elif old.stage == "retired" != goal.stage:
            changes.append(Change(goal.id, "updated", ["state", *fields]))
        elif fields or lost_by:
            changes.append(Change(goal.id, "updated", fields or ["state"], lost_by))
    return changes + [Change(id, "created") for id in tree.goals if id not in tree.before]


def _with_stored_ids(spec: GoalSpec, stored_ids: dict[str, str]) -> GoalSpec:
    """Rewrite ids to the letter case that they were first compiled with."""

    def stored_id(goal_id: str) -> str:
        plan, slash, rest = goal_id.partition("/")
        return (
            stored_ids.get(normalize_name(goal_id))
            or stored_ids[normalize_name(plan)] + slash + rest
        )

    return structs.replace(
        spec,
        id=stored_id(spec.id),
        plan=stored_id(spec.plan),
        parent=spec.parent and stored_id(spec.parent),
        depends_on=tuple(sorted(map(stored_id, spec.depends_on))),
    )


def _report(
    tree: PlanTree, plan: ParsedPlan, findings: list[Finding], *, dry_run: bool
) -> Compiled:
    changes = changes_in(tree)
    counts = Counter(change.change for change in changes)
    touched = {change.id for change in changes}
    kept = (goal for goal in tree.goals.values() if goal.planned and not goal.dropped)
    return Compiled(
        plan=tree.root.id,
        digest=plan.digest,
        created=counts["created"],
        updated=counts["updated"],
        retired=counts["retired"],
        unchanged=sum(goal.id not in touched for goal in kept),
        changes=changes[:MAX_LISTED],
        dry_run=dry_run,
        findings=findings + plan.findings,
    )


def _store(tx: Transaction, caller: Caller, tree: PlanTree, source: str, digest: str) -> None:
    tx.db.execute(
        "INSERT INTO plans VALUES (?, ?, ?) ON CONFLICT (id)"
        " DO UPDATE SET file = excluded.file, digest = excluded.digest",
        (tree.root.id, source, digest),
    )
    if tree.goals != tree.before:
        counts = Counter(change.change for change in changes_in(tree))

        totals = ", ".join(f"{count:,} {change}" for change, count in sorted(counts.items()))
        summary = f"was compiled from {source}: {totals or 'reordered'}"
        tree.commit(tx, caller, tree.root, "compiled", summary)


def _warn_if_moved(tx: Transaction, root: GoalRow, source: str) -> None:
    for [file] in tx.db.execute(
        "SELECT file FROM plans WHERE id = ? AND file != ?", (root.id, source)
    ):
        message = f"{root.id} was last compiled from another file, {file}"
        hint = "If these are two plans, change the id of one, and compile both."
        tx.findings.append(Finding("plan-moved", "warning", None, message, hint))


def _warn_if_finished_changed(tx: Transaction, tree: PlanTree) -> None:
    """Warn if a finished task was redefined, as happens when a plan is renumbered."""
    changed = [
        f"{old.id} ({', '.join(fields)})"
        for old in tree.before.values()
        if old.completed_by and (goal := tree.goals[old.id]).leaf
        if (fields := [name for name in differences(old, goal) if name in _WORK_FIELDS])
    ]
    if changed:
        message = f"done, but since changed in the plan: {format_list(changed)}"
        hint = "They stay done. Reopen one to have it redone, and give new work a new id."
        tx.findings.append(Finding("finished-changed", "warning", None, message, hint))


def _resolve_path(context: Context, file: str) -> str:
    """Resolve a path against the `-C` folder, falling back to the process's working folder."""
    path = os.path.join(context.cwd, os.path.expanduser(file))
    if context.served_repo is not None:  # Even the error about a file quotes part of it.
        if "\0" not in path and is_within(real := real_path(path), context.cwd):
            return real
        message = f"An agent on another machine can only compile a plan in {context.served_repo}."
        raise Refused("not-permitted", message, "Give the plan's path from the top of that repo.")
    is_elsewhere = not os.path.lexists(path) and os.path.lexists(file)
    return os.path.abspath(file if is_elsewhere else path)


def _relative_to_runtime_root(context: Context, path: str) -> str:
    root, path = runtime_root(context), os.path.realpath(path)
    relative = os.path.relpath(path, root) if is_within(path, root) else path
    return printable(relative.replace(os.sep, "/"))
