"""Build the public view of goals, with progress computed from their evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from workspace_tool.team.goal_state.model import EvidenceEntry, Goal, GoalSpec
from workspace_tool.team.goal_state.rows import (
    LIVE,
    UNFINISHED,
    GoalRow,
    lineage,
    row_of,
    rows_of,
)
from workspace_tool.team.goal_state.transitions import state_of
from workspace_tool.team.goal_state.validation import name_key
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import time_of
from wsctl_manifests.base.findings import Finding

Entries = Mapping[str, Sequence[EvidenceEntry]]
_COPIED = (
    *GoalSpec.__struct_fields__,
    *("leaf", "planned", "holder", "attempt", "assignee", "blocked", "note"),
    *("request_from", "request_id", "reopened_upstream"),
)
_UNMET = "SELECT needs FROM goal_needs JOIN goals ON id = needs WHERE goal = ? AND stage != 'done'"


class GoalDetail(Goal, kw_only=True):
    """One goal in full. `missing` lists the entries that `complete` still requires.

    `failed` lists the names whose latest entry is a failure.
    """

    waits_for: list[str]
    missing: list[str]
    entries: list[EvidenceEntry]
    failed: list[str] = []
    findings: list[Finding] = []


def load_goal_detail(tx: Transaction, goal_id: str) -> GoalDetail:
    """Load a goal in full. For a leaf, the cost does not depend on the size of the plan."""
    goal = row_of(tx, goal_id)
    ancestors = lineage(tx, goal)
    goals = {row.id: row for row in (reversed(ancestors) if goal.leaf else rows_of(tx, goal.plan))}
    if goal.leaf:
        entries = entries_where(tx, "id = ?", goal.id)
    else:
        entries = entries_where(tx, "plan = ?", goal.plan)
    unmet = (tx.db.execute(_UNMET, (row.id,)) for row in ancestors if row.waiting)
    return GoalDetail(
        **fields_of(goal, progress_of(goals, entries)[goal.id], tx.now),
        waits_for=sorted({needed for found in unmet for [needed] in found}),
        missing=missing(goal, goals, entries) if goal.leaf and goal.stage in LIVE else [],
        entries=list(entries.get(goal.id, ())),
        failed=[entry.name for entry in latest(entries.get(goal.id, ())).values() if entry.failed],
        findings=tx.findings,
    )


def to_goals(goals: Mapping[str, GoalRow], entries: Entries, now: float) -> list[Goal]:
    """Convert all rows of a plan to goals. Each row must come after its parent."""
    progress = progress_of(goals, entries)
    return [Goal(**fields_of(goal, progress[goal.id], now)) for goal in goals.values()]


def fields_of(goal: GoalRow, progress: float, now: float) -> dict[str, Any]:
    """Return the keyword arguments for a `Goal`."""
    return {name: getattr(goal, name) for name in _COPIED} | {
        "state": state_of(goal, now),
        "progress": progress,
        "expires_at": time_of(goal.free_at) if goal.session else None,
    }


def entries_where(tx: Transaction, condition: str, value: str) -> dict[str, list[EvidenceEntry]]:
    """Return the entries of the goals that meet an SQL condition, oldest first."""
    query = (
        "SELECT goal, name, ref, entry.holder, entry.attempt, at, failed FROM goals"
        f" JOIN goal_entries AS entry ON goal = id WHERE {condition} ORDER BY entry.rowid"
    )
    entries = defaultdict(list)
    for goal_id, name, ref, holder, attempt, at, failed in tx.db.execute(query, (value,)):
        entries[goal_id].append(
            EvidenceEntry(name, ref, holder, attempt, time_of(at), bool(failed))
        )
    return entries


def latest(entries: Iterable[EvidenceEntry]) -> dict[str, EvidenceEntry]:
    """Return the entry that counts for each name, keyed by the name's normalized form."""
    return {name_key(entry.name): entry for entry in entries}


def required(goal: GoalRow, goals: Mapping[str, GoalRow]) -> dict[str, str]:
    """Return the entry names that a leaf requires, keyed by their normalized form.

    A goal that was added by hand also inherits its parent's requirements. Otherwise, splitting a
    task would bypass the plan.
    """
    names = [*goal.validations, *goal.evidence]
    while not goal.planned and goal.parent:
        goal = goals[goal.parent]
        names += [*goal.validations, *goal.evidence]
    return {name_key(name): name for name in names}


def missing(goal: GoalRow, goals: Mapping[str, GoalRow], entries: Entries) -> list[str]:
    """Return the required names that have no entry, or whose latest entry is a failure."""
    recorded = {key for key, entry in latest(entries.get(goal.id, ())).items() if not entry.failed}
    return [name for key, name in required(goal, goals).items() if key not in recorded]


def progress_of(goals: Mapping[str, GoalRow], entries: Entries) -> dict[str, float]:
    """Compute the progress of each goal.

    A leaf has one step for each required entry and one for completion. A parent has the mean of its
    leaves.
    """
    sums: dict[str | None, float] = defaultdict(float)
    leaves: Counter[str | None] = Counter()
    for goal in reversed(list(goals.values())):
        if goal.leaf:
            sums[goal.id], leaves[goal.id] = _leaf_progress(goal, goals, entries), 1
        if goal.stage in (*UNFINISHED, "done"):
            sums[goal.parent] += sums[goal.id]
            leaves[goal.parent] += leaves[goal.id]
    return {
        id: 1.0 if goal.stage == "done" else min(round(sums[id] / (leaves[id] or 1), 4), 0.9999)
        for id, goal in goals.items()
    }


def percent(goal: Goal) -> str:
    """Format progress as a percentage, rounded down so that only a finished goal shows 100%."""
    return f"{int(round(goal.progress * 100, 2))}%"


def _leaf_progress(leaf: GoalRow, goals: Mapping[str, GoalRow], entries: Entries) -> float:
    if leaf.stage == "done":
        return 1
    if leaf.id not in entries:
        return 0
    steps = len(required(leaf, goals))
    return (steps - len(missing(leaf, goals, entries))) / (steps + 1)
