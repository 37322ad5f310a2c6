"""`wsctl goals audit`: find drift from the plans, expired leases and blocked chains."""

import copy
import os
from collections.abc import Iterator

from workspace_tool.core.context import Context
from workspace_tool.team.access import open_workspace
from workspace_tool.team.goal_state.dependency_graph import blocked_dependents
from workspace_tool.team.goal_state.plan_tree import done_too_early
from workspace_tool.team.goal_state.rows import UNFINISHED, GoalRow, rows_of
from workspace_tool.team.goal_state.transitions import state_of
from workspace_tool.team.goal_state.validation import as_chain
from workspace_tool.team.goal_state.views import Entries, entries_where, missing
from workspace_tool.team.goals.commits import unverified_commits
from workspace_tool.team.goals.compile import changes_in, merge_plan
from workspace_tool.team.goals.plan_file import read_plan
from workspace_tool.team.goals.plan_options import Sender
from workspace_tool.team.store.agents import all_agents
from workspace_tool.team.store.database import Transaction, runtime_root
from workspace_tool.team.store.events import time_of
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list, normalize_name, one_line, pluralize

_CLOCK_TOLERANCE = 300
_LEASE_EVENTS = ("goal-claimed", "goal-renewed", "goal-assigned", "goal-handed-off")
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
    plans, root = [], runtime_root(context)
    with open_workspace(context, write=False) as (tx, _):
        findings = list(tx.findings)
        for plan, file in tx.db.execute("SELECT id, file FROM plans ORDER BY id").fetchall():
            rows = rows_of(tx, plan)
            if rows[0].stage != "retired":
                plans.append(plan)
                path, entries = os.path.join(root, file), entries_where(tx, "plan = ?", plan)
                findings += _check_drift(context, tx, rows, os.path.normpath(path))
                findings += [
                    *_check_leases(tx, rows),
                    *_check_chains(tx, rows),
                    *done_too_early(rows),
                ]
                findings += _check_evidence(rows, entries)
                findings += unverified_commits(root, tx.contract, rows, entries)
                findings += [*_check_clocks(tx, rows), *_check_flags(rows)]
    return GoalAudit(plans, all(f.severity == "info" for f in findings), findings=findings)


def _check_drift(
    context: Context, tx: Transaction, rows: list[GoalRow], path: str
) -> Iterator[Finding]:
    name = rows[0].id
    if added := [row.id for row in rows if not row.planned and row.stage != "retired"]:
        message, hint = (
            f"added by hand: {format_list(added)}",
            "To record them, put them in the plan.",
        )
        yield Finding("goal-unplanned", "info", None, message, hint, file=path)
    try:
        plan = read_plan(path, tx.contract, _sender_of(context, tx, rows))
        if normalize_name(plan.goals[0].id) != normalize_name(name):
            message = f"{path} now holds the plan {plan.goals[0].id}."
            raise BadInput("plan-invalid", message, f"If {name} is no longer needed, remove it.")
        changes = changes_in(merge_plan(list(map(copy.copy, rows)), plan, path))
    except BadInput as error:
        message = f"{name} cannot be compared with its plan: {error.message.rstrip('.')}"
        hint = Hint(error.full_hint, " If the plan has moved, compile it from its new location.")
        yield Finding("plan-unusable", "warning", None, message, hint)
        return
    for kind, description in _DRIFT_DESCRIPTIONS.items():
        found = (change for change in changes if change.change == kind)
        if ids := [c.id + (f" ({', '.join(c.fields)})" if c.fields else "") for c in found]:
            message = f"the plan of {name} {description}: {format_list(ids)}"
            hint = Hint(
                "Change the plan, or update the goals with ",
                wsctl("goals compile PLAN", complete=False),
                ".",
            )
            yield Finding("plan-drift", "warning", None, message, hint, path)


def _sender_of(context: Context, tx: Transaction, rows: list[GoalRow]) -> Sender:
    name = next((row.request_from for row in rows if row.request_from and not row.dropped), "")
    if member := tx.contract.member(name):
        return Sender(context, context.scan.at(os.path.join(runtime_root(context), member.path)))
    return Sender(context, context.current_repo)


def _check_flags(rows: list[GoalRow]) -> Iterator[Finding]:
    for goal in rows:
        if goal.reopened_upstream and goal.stage in (*UNFINISHED, "done"):
            reopened = format_list(goal.reopened_upstream)
            message = f"{goal.id} builds on {reopened}, which was reopened after it had started"
            hint = "Its holder should check the new result before completing it."
            if goal.completed_by:
                hint = Hint(
                    "Check it, then run ", wsctl("goals accept", goal.id), ", or reopen it too."
                )
            elif goal.request:
                hint = f"Tell {goal.repo} what changes, and check its answer."
            yield Finding("upstream-reopened", "warning", goal.repo, message, hint)


def _check_clocks(tx: Transaction, rows: list[GoalRow]) -> Iterator[Finding]:
    for goal in rows:
        if goal.free_at > tx.now and (start := _lease_start(tx, goal)) > tx.now + _CLOCK_TOLERANCE:
            message = (
                f"{goal.id}: its lease to {goal.holder} was taken at {time_of(start)}, which is "
                f"in the future, and lasts until {time_of(goal.free_at)}"
            )
            hint = Hint(
                "Its holder can renew it. To free it, run ",
                wsctl("goals assign", goal.id, "--anyone"),
                ".",
            )
            yield Finding("lease-in-future", "warning", goal.repo, message, hint)


def _lease_start(tx: Transaction, goal: GoalRow) -> float:
    query = f"SELECT at FROM events WHERE subject = ? AND kind IN {_LEASE_EVENTS} ORDER BY id DESC"
    return next((at for [at] in tx.db.execute(query, (f"goal:{goal.id}",))), 0)


def _check_evidence(rows: list[GoalRow], entries: Entries) -> Iterator[Finding]:
    goals = {row.id: row for row in rows}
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
        hint = Hint("To free it, run ", wsctl("goals assign", goal.id, "--anyone"), ".")
        yield Finding(code, "warning", goal.repo, f"{goal.id}: {problem}", hint)


def _check_chains(tx: Transaction, rows: list[GoalRow]) -> Iterator[Finding]:
    stuck = [row for row in rows if row.blocked or row.stage not in (*UNFINISHED, "done")]
    held_up = (
        blocked_dependents({row.id: row for row in rows}, [row.id for row in stuck])
        if stuck
        else {}
    )
    for goal in stuck:
        if goal.blocked:
            message = f"{goal.id} is blocked ({one_line(goal.blocked, 200)})"
            hint: str = Hint("When that is resolved, run ", wsctl("goals unblock", goal.id), ".")
        else:
            message = f"{goal.id} is {state_of(goal, tx.now)}, so it will never be done"
            hint = "Remove it from `depends_on`, or cancel what waits for it."
        if blocked := held_up.get(goal.id):
            message += (
                f", and holds up {pluralize(blocked.leaves, 'task')}: {as_chain(blocked.chain)}"
            )
        if blocked or goal.blocked:
            yield Finding("chain-blocked", "warning", goal.repo, message, hint)
