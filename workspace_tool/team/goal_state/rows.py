"""Read and write the `goals` table."""

import sqlite3
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from workspace_tool.team.goal_state.model import GoalSpec
from workspace_tool.team.store.database import Transaction
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list, normalize_name, one_line

# `emptied` is a parent with only cancelled children. Unlike a cancelled one, new work reopens it.
Stage = Literal[
    "open", "claimed", "release_requested", "in-review", "done", "emptied", "cancelled", "retired"
]
HELD: tuple[Stage, ...] = ("claimed", "release_requested")
LIVE: tuple[Stage, ...] = ("open", *HELD)
UNFINISHED: tuple[Stage, ...] = (*LIVE, "in-review")

# SQLite uses a partial index only for a query that repeats its condition.
_CLAIMABLE = f"stage IN {LIVE} AND leaf AND NOT waiting AND NOT paused AND blocked IS NULL"
IN_REPO = f"INDEXED BY goals_offered_in_repo WHERE {_CLAIMABLE} AND assignee IS NULL"
TO_AGENT = f"INDEXED BY goals_offered_to_agent WHERE {_CLAIMABLE} AND assignee IS NOT NULL"
CLAIM_ORDER = "ORDER BY free_at, plan, position"


class GoalRow(GoalSpec, kw_only=True):
    """One stored goal. Only `transitions.apply` changes its stage, attempt and blockers."""

    planned: bool = True
    dropped: bool = False
    """Dropped from the plan or removed by hand. It and its descendants are retired."""
    position: int = 0
    stage: Stage = "open"
    leaf: bool = False
    waiting: bool = False
    """Whether it or an ancestor has an unfinished dependency."""
    paused: bool = False
    blocked: str | None = None
    assignee: str | None = None
    session: str | None = None
    holder: str | None = None
    attempt: int = 0
    free_at: float = 0
    """When its lease ends, or 0 if it has no lease."""
    note: str | None = None
    completed_by: str | None = None
    """Kept while the goal is retired or has subtasks, so that the work is not repeated."""
    finished_at: float | None = None
    request_from: str | None = None
    request_id: str | None = None
    reopened_upstream: tuple[str, ...] = ()


_LISTS = ("validations", "evidence", "reopened_upstream")
_COLUMNS = [name for name in GoalRow.__struct_fields__ if name != "depends_on"]
_NEEDS = "SELECT group_concat(needs, ' ') FROM goal_needs WHERE goal = id"
_SELECT = f"SELECT {', '.join(_COLUMNS)}, ({_NEEDS}) AS depends_on FROM goals"
_UPDATES = ", ".join(f"{name} = excluded.{name}" for name in _COLUMNS if name != "id")
_SAVE = (
    f"INSERT INTO goals (key, short_key, {', '.join(_COLUMNS)})"
    f" VALUES (?, ?{', ?' * len(_COLUMNS)}) ON CONFLICT (id) DO UPDATE SET {_UPDATES}"
)


def select(tx: Transaction, clause: str, *values: object) -> list[GoalRow]:
    """Return the goals selected by `clause`, the SQL that follows `FROM goals`."""
    query = f"{_SELECT} {clause}"
    return [_row_from(found) for found in tx.db.execute(query, values)]


def row_of(tx: Transaction, goal_id: str) -> GoalRow:
    """Return the goal with this exact id, which must exist."""
    return select(tx, "WHERE id = ?", goal_id)[0]


def rows_of(tx: Transaction, plan: str) -> list[GoalRow]:
    """Return a plan's goals in depth-first order."""
    return select(tx, "WHERE plan = ? ORDER BY position", plan)


def lineage(tx: Transaction, goal: GoalRow) -> list[GoalRow]:
    """Return a goal followed by its ancestors, nearest first."""
    ancestors = [goal]
    while parent := ancestors[-1].parent:
        ancestors.append(row_of(tx, parent))
    return ancestors


def get_goal(tx: Transaction, name: str) -> GoalRow:
    """Find a goal by its id, or by the part after the `/` if that is unique."""
    key = normalize_name(one_line(name))
    found = select(tx, "WHERE key = ?", key) or select(tx, "WHERE short_key = ?", key)
    if len(found) == 1:
        return found[0]
    if found:
        message = f"'{name}' could be {format_list([goal.id for goal in found])}."
        raise BadInput("goal-ambiguous", message, "Use the full id.")
    ids = [goal_id for [goal_id] in tx.db.execute("SELECT id FROM goals")]
    suggestion = did_you_mean(key, ids if "/" in key else (id.rpartition("/")[2] for id in ids))
    hint = (
        Hint(f"{suggestion}See ", wsctl("goals tree"), ".")
        if ids
        else Hint("Run ", wsctl("goals compile PLAN", complete=False), " first.")
    )
    raise NotFound("goal-unknown", f"There is no goal '{one_line(name, 100)}'.", hint)


def claimable_goals(tx: Transaction, agent: str, repo: str | None, limit: int) -> list[GoalRow]:
    """Return an agent's next claimable goals: those assigned to it, then those in `repo`.

    A `repo` of None means any repo.
    """
    page = f"AND NOT request AND free_at <= ? {CLAIM_ORDER} LIMIT ?"
    assigned = select(tx, f"{TO_AGENT} AND assignee = ? {page}", agent, tx.now, limit)
    in_repo = f"{IN_REPO} AND repo {'=' if repo else 'IS NOT'} ? {page}"
    return assigned + select(tx, in_repo, repo, tx.now, limit - len(assigned))


def held_by(tx: Transaction, agent: str) -> list[GoalRow]:
    """Return the goals that an agent's sessions hold."""
    sessions = "SELECT id FROM sessions WHERE agent = ?"
    return select(tx, f"WHERE session IN ({sessions}) ORDER BY +plan, position", agent)


def save(tx: Transaction, *goals: GoalRow) -> None:
    """Write goals without their dependencies. A new parent must come before its children."""
    tx.db.executemany(_SAVE, map(_values_of, goals))


def save_needs(tx: Transaction, goals: Iterable[GoalRow]) -> None:
    """Write the dependencies of goals that are already saved."""
    for goal in goals:
        tx.db.execute("DELETE FROM goal_needs WHERE goal = ?", (goal.id,))
        pairs = ((goal.id, needed) for needed in goal.depends_on)
        tx.db.executemany("INSERT INTO goal_needs VALUES (?, ?)", pairs)


def _values_of(goal: GoalRow) -> list[object]:
    key, values = normalize_name(goal.id), (getattr(goal, name) for name in _COLUMNS)
    return [
        key,
        key.rpartition("/")[2],
        *("\n".join(value) if isinstance(value, tuple) else value for value in values),
    ]


def _row_from(found: sqlite3.Row) -> GoalRow:
    values: dict[str, Any] = dict(zip(found.keys(), found, strict=True))
    values["depends_on"] = sorted((found["depends_on"] or "").split())
    for name in _LISTS:
        values[name] = values[name].splitlines()
    return msgspec.convert(values, GoalRow, strict=False)
