"""`wsctl goals audit`: find drift from the plans, expired leases and blocked chains."""

import copy
import os
from collections.abc import Iterator

from workspace_tool.core.context import Context
from workspace_tool.runtime.access import open_workspace
from workspace_tool.runtime.goals.compile import changes_in, merge_plan
from workspace_tool.runtime.goals.plan_file import read_plan
from workspace_tool.runtime.goals.state.dependency_graph import blocked_dependents
from workspace_tool.runtime.goals.state.plan_tree import done_too_early
from workspace_tool.runtime.goals.state.rows import LIVE, GoalRow, rows_of
from workspace_tool.runtime.goals.state.transitions import state_of
from workspace_tool.runtime.goals.state.validation import as_chain, format_list
from workspace_tool.runtime.goals.state.views import entries_where, missing
from workspace_tool.runtime.store.agents import all_agents
from workspace_tool.runtime.store.database import Transaction, runtime_root
from workspace_tool.runtime.store.events import time_of
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import normalize_name, one_line, pluralize

_DRIFT_DESCRIPTIONS = {
    "created": "has tasks that are not compiled",
    "updated": "differs from these goals",
    "retired": "no longer has",
}


class GoalAudit(Report):
    """The plans that were checked. `ok` is true if every finding is only informational."""

    plans: list[str]
    ok: bool


def audit_goals(context: Context) -> GoalAudit:
    """Check every plan that has not been removed."""
    plans = []
    with open_workspace(context, write=False) as (tx, _):
        findings = list(tx.findings)
        for plan, file in tx.db.execute("SELECT id, file FROM plans ORDER BY id").fetchall():
            rows = rows_of(tx, plan)
            if rows[0].stage != "retired":
                plans.append(plan)
                findings += _check_drift(
                    tx, rows, os.path.normpath(os.path.join(runtime_root(context), file))
                )
                findings += [
                    *_check_leases(tx, rows),
                    *_check_chains(tx, rows),
                    *done_too_early(rows),
                ]
                findings += _check_evidence(tx, rows)
    return GoalAudit(plans, all(f.severity == "info" for f in findings), findings=findings)


def _check_drift(tx: Transaction, rows: list[GoalRow], path: str) -> Iterator[Finding]:
    name = rows[0].id
    if added := [row.id for row in rows if not row.planned and row.stage != "retired"]:
        message, hint = (
            f"added by hand: {format_list(added)}",
            "To record them, put them in the plan.",
        )
        yield Finding("goal-unplanned", "info", None, message, hint, file=path)
    try:
        plan = read_plan(path, tx.contract)
        if normalize_name(plan.goals[0].id) != normalize_name(name):
            message = f"{path} now holds the plan {plan.goals[0].id}."
            raise BadInput("plan-invalid", message, f"If {name} is no longer needed, remove it.")
        changes = changes_in(merge_plan(list(map(copy.copy, rows)), plan, path))
    except BadInput as error:
        message = f"{name} cannot be compared with its plan: {error.message.rstrip('.')}"
        hint = f"{error.hint} If the plan has moved, compile it from its new location."
        yield Finding("plan-unusable", "warning", None, message, hint)
        return
    for kind, description in _DRIFT_DESCRIPTIONS.items():
        found = (change for change in changes if change.change == kind)
        if ids := [c.id + (f" ({', '.join(c.fields)})" if c.fields else "") for c in found]:
            message = f"the plan of {name} {description}: {format_list(ids)}"
            hint = "Change the plan, or update the goals with `wsctl goals compile PLAN`."
            yield Finding("plan-drift", "warning", None, message, hint, path)


def _check_evidence(tx: Transaction, rows: list[GoalRow]) -> Iterator[Finding]:
    goals, entries = {row.id: row for row in rows}, entries_where(tx, "plan = ?", rows[0].id)
    done = (row for row in rows if row.leaf and row.stage == "done")
    if ids := [
        f"{g.id} ({', '.join(names)})" for g in done if (names := missing(g, goals, entries))
    ]:
        message = f"done, but without entries that the plan now requires: {format_list(ids)}"
        hint = "Move the new requirement to a task of its own."
        yield Finding("finished-changed", "warning", None, message, hint)


def _check_leases(tx: Transaction, rows: list[GoalRow]) -> Iterator[Finding]:
    disabled = {agent.key for agent in all_agents(tx) if not agent.enabled}
    for goal in rows:
        if goal.session and goal.free_at <= tx.now:
            code, problem = "lease-expired", f"its lease to {goal.holder} ended at"
            problem += f" {time_of(goal.free_at)}"
        elif goal.stage == "release_requested":
            code, problem = "release-requested", f"{goal.holder} was disabled, and still holds it"
        elif goal.assignee in disabled:
            code, problem = (
                "assignee-disabled",
                f"it is assigned to {goal.assignee}, who is disabled",
            )
        else:
            continue
        hint = f"To free it, run `wsctl goals assign {goal.id} --anyone`."
        yield Finding(code, "warning", goal.repo, f"{goal.id}: {problem}", hint)


def _check_chains(tx: Transaction, rows: list[GoalRow]) -> Iterator[Finding]:
    stuck = [row for row in rows if row.blocked or row.stage not in (*LIVE, "done")]
    held_up = (
        blocked_dependents({row.id: row for row in rows}, [row.id for row in stuck])
        if stuck
        else {}
    )
    for goal in stuck:
        if goal.blocked:
            message = f"{goal.id} is blocked ({one_line(goal.blocked, 200)})"
            hint = f"When that is resolved, run `wsctl goals unblock {goal.id}`."
        else:
            message = f"{goal.id} is {state_of(goal, tx.now)}, so it will never be done"
            hint = "Remove it from `depends_on`, or cancel what waits for it."
        if blocked := held_up.get(goal.id):
            message += (
                f", and holds up {pluralize(blocked.leaves, 'task')}: {as_chain(blocked.chain)}"
            )
        if blocked or goal.blocked:
            yield Finding("chain-blocked", "warning", goal.repo, message, hint)
