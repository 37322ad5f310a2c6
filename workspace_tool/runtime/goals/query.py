"""`wsctl goals tree|show|ready|history|receipts`."""

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.runtime.access import open_workspace
from workspace_tool.runtime.goals.state.history import completions_in, history_of
from workspace_tool.runtime.goals.state.model import EvidenceEntry, Goal, State
from workspace_tool.runtime.goals.state.rows import (
    CLAIM_ORDER,
    IN_REPO,
    TO_AGENT,
    GoalRow,
    get_goal,
    rows_of,
    select,
)
from workspace_tool.runtime.goals.state.transitions import state_of
from workspace_tool.runtime.goals.state.validation import validate_repo
from workspace_tool.runtime.goals.state.views import (
    GoalDetail,
    entries_where,
    load_goal_detail,
    to_goals,
)
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.events import MAX_NUMBER, Event, time_of
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Report

PAGE = 50


class GoalTree(Report):
    """Goals in depth-first order. `total` includes those beyond the limit."""

    workspace: str
    goals: list[Goal]
    total: int


class ReadyGoal(Struct):
    """A leaf that can be claimed. If it has an `assignee`, only that agent can claim it."""

    id: str
    title: str
    repo: str | None
    state: State
    assignee: str | None


class Ready(Report):
    """The goals that can be claimed now. `total` includes those beyond the limit."""

    goals: list[ReadyGoal]
    total: int


class GoalHistory(Report):
    """A goal's events, oldest first."""

    id: str
    events: list[Event]


class GoalReceipt(Struct):
    """A goal as it was when it finished, and its evidence.

    `by` is None for a parent that finished with its subtasks.
    """

    id: str
    title: str
    repo: str | None
    plan_file: str
    plan_digest: str
    finished_at: str
    by: str | None
    retired: bool
    note: str | None
    entries: list[EvidenceEntry]


class Receipts(Report):
    """Proposed records for the repos to keep. wsctl does not write them."""

    workspace: str
    receipts: list[GoalReceipt]
    total: int


def goal_tree(
    context: Context,
    id: str | None = None,
    *,
    depth: int | None = None,
    retired: bool = False,
    limit: int | None = None,
) -> GoalTree:
    """Return the goals of every plan, or one goal and `depth` levels below it."""
    goals: list[Goal] = []
    with open_workspace(context, write=False) as (tx, _):
        top = None if id is None else get_goal(tx, id)
        for plan in _plans(tx, top):
            rows = {row.id: row for row in rows_of(tx, plan)}
            levels = _levels(rows, top)
            goals += [
                goal
                for goal in to_goals(rows, entries_where(tx, "plan = ?", plan), tx.now)
                if goal.id in levels
                and (depth is None or levels[goal.id] <= depth)
                and (retired or goal.state != "retired" or (top and top.stage == "retired"))
            ]
    page = goals[: _validate_limit(limit)]
    return GoalTree(tx.contract.workspace, page, len(goals), findings=tx.findings)


def show_goal(context: Context, id: str) -> GoalDetail:
    """Return one goal in full."""
    with open_workspace(context, write=False) as (tx, _):
        return load_goal_detail(tx, get_goal(tx, id).id)


def list_ready(context: Context, *, repo: str | None = None, limit: int | None = PAGE) -> Ready:
    """List the leaves that can be claimed, in the whole workspace or in one repo."""
    rows: list[GoalRow] = []
    total = 0
    with open_workspace(context, write=False) as (tx, _):
        values = tx.now, None if repo is None else validate_repo(tx.contract, repo)
        for index in (TO_AGENT, IN_REPO):
            clause = f"{index} AND free_at <= ? AND repo = ifnull(?, repo)"
            rows += select(tx, f"{clause} {CLAIM_ORDER} LIMIT ?", *values, _validate_limit(limit))
            total += tx.db.execute(f"SELECT count(*) FROM goals {clause}", values).fetchone()[0]
    rows.sort(key=lambda row: (row.free_at, row.plan, row.position))
    goals = [ReadyGoal(r.id, r.title, r.repo, state_of(r, tx.now), r.assignee) for r in rows]
    return Ready(goals[:limit], total, findings=tx.findings)


def goal_history(context: Context, id: str) -> GoalHistory:
    """Return a goal's events, including changes that it inherited from a parent."""
    with open_workspace(context, write=False) as (tx, _):
        goal = get_goal(tx, id)
        return GoalHistory(goal.id, history_of(tx, goal), findings=tx.findings)


def list_receipts(
    context: Context,
    id: str | None = None,
    *,
    repo: str | None = None,
    limit: int | None = None,
) -> Receipts:
    """List the finished goals at or below one goal, or in every plan, including retired ones."""
    receipts: list[GoalReceipt] = []
    with open_workspace(context, write=False) as (tx, _):
        top = None if id is None else get_goal(tx, id)
        repo = None if repo is None else validate_repo(tx.contract, repo)
        for plan in _plans(tx, top):
            receipts += [r for r in _receipts_of(tx, plan, top) if repo in (None, r.repo)]
    page = receipts[: _validate_limit(limit)]
    return Receipts(tx.contract.workspace, page, len(receipts), findings=tx.findings)


def _receipts_of(tx: Transaction, plan: str, top: GoalRow | None) -> list[GoalReceipt]:
    file, digest = tx.db.execute("SELECT file, digest FROM plans WHERE id = ?", (plan,)).fetchone()
    rows = {row.id: row for row in rows_of(tx, plan)}
    entries, completions = entries_where(tx, "plan = ?", plan), completions_in(tx, plan)
    receipts = []
    for goal in map(rows.__getitem__, _levels(rows, top)):
        if goal.stage == "done" or (goal.stage == "retired" and goal.completed_by):
            title, repo = completions.get(goal.id, (goal.title, goal.repo))
            receipt = GoalReceipt(
                id=goal.id,
                title=title,
                repo=repo,
                plan_file=file,
                plan_digest=digest,
                finished_at=time_of(goal.finished_at or 0),
                by=goal.completed_by,
                retired=goal.stage == "retired",
                note=goal.note,
                entries=entries.get(goal.id, []),
            )
            receipts.append(receipt)
    return receipts


def _plans(tx: Transaction, top: GoalRow | None) -> list[str]:
    return [top.plan] if top else [id for [id] in tx.db.execute("SELECT id FROM plans ORDER BY id")]


def _levels(rows: dict[str, GoalRow], top: GoalRow | None) -> dict[str, int]:
    """Return the depth of each goal below `top`, or below the plan's root."""
    levels = {top.id if top else next(iter(rows)): 0}
    for row in rows.values():
        if row.parent in levels:
            levels[row.id] = levels[row.parent] + 1
    return levels


def _validate_limit(limit: int | None) -> int:
    if limit is not None and limit < 1:
        raise BadInput("usage", f"The limit is {limit}.", "Pass 1 or more.")
    return min(limit or MAX_NUMBER, MAX_NUMBER)
