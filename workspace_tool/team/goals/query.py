"""`wsctl goals tree|show|ready|history`."""

import os

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.team.access import open_workspace
from workspace_tool.team.goal_state.history import history_of
from workspace_tool.team.goal_state.model import Goal, State
from workspace_tool.team.goal_state.rows import (
    CLAIM_ORDER,
    IN_REPO,
    TO_AGENT,
    GoalRow,
    claimable_goals,
    get_goal,
    rows_of,
    select,
)
from workspace_tool.team.goal_state.transitions import state_of
from workspace_tool.team.goal_state.upstream import GoalWithUpstream, load_with_upstream
from workspace_tool.team.goal_state.validation import validate_repo
from workspace_tool.team.goal_state.views import (
    entries_where,
    to_goals,
)
from workspace_tool.team.orphans import orphans_for
from workspace_tool.team.store.database import Transaction, runtime_root
from workspace_tool.team.store.events import MAX_NUMBER, Event
from workspace_tool.team.store.sessions import present_sessions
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


class IdleRepo(Struct):
    """A member that has ready tasks, and no session to claim them. `path` is absolute."""

    repo: str
    path: str
    goals: list[str]


class GoalHistory(Report):
    """A goal's events, oldest first."""

    id: str
    events: list[Event]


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
        for plan in plans_of(tx, top):
            rows = {row.id: row for row in rows_of(tx, plan)}
            levels = levels_below(rows, top)
            goals += [
                goal
                for goal in to_goals(rows, entries_where(tx, "plan = ?", plan), tx.now)
                if goal.id in levels
                and (depth is None or levels[goal.id] <= depth)
                and (retired or goal.state != "retired" or (top and top.stage == "retired"))
            ]
    page = goals[: validate_limit(limit)]
    findings = tx.findings + [orphan.finding for orphan in orphans_for(context, tx.contract)]
    return GoalTree(tx.contract.workspace, page, len(goals), findings=findings)


def show_goal(context: Context, id: str) -> GoalWithUpstream:
    """Return one goal in full, with the results of the tasks that it waited for."""
    with open_workspace(context, write=False) as (tx, _):
        return load_with_upstream(tx, get_goal(tx, id).id)


def list_ready(context: Context, *, repo: str | None = None, limit: int | None = PAGE) -> Ready:
    """List the leaves that can be claimed, in the whole workspace or in one repo."""
    rows: list[GoalRow] = []
    total = 0
    with open_workspace(context, write=False) as (tx, _):
        values = tx.now, None if repo is None else validate_repo(tx.contract, repo)
        for index in (TO_AGENT, IN_REPO):
            clause = f"{index} AND NOT request AND free_at <= ? AND repo = ifnull(?, repo)"
            rows += select(tx, f"{clause} {CLAIM_ORDER} LIMIT ?", *values, validate_limit(limit))
            total += tx.db.execute(f"SELECT count(*) FROM goals {clause}", values).fetchone()[0]
    rows.sort(key=lambda row: (row.free_at, row.plan, row.position))
    goals = [ReadyGoal(r.id, r.title, r.repo, state_of(r, tx.now), r.assignee) for r in rows]
    return Ready(goals[:limit], total, findings=tx.findings)


def repos_needing_workers(context: Context) -> list[IdleRepo]:
    """List the members with unassigned ready tasks and no session, each with up to 50 tasks."""
    with open_workspace(context, write=False) as (tx, _):
        staffed = {session.agent.repo for session in present_sessions(tx)}
        return [
            IdleRepo(
                member.id,
                os.path.normpath(os.path.join(runtime_root(context), member.path)),
                [goal.id for goal in ready],
            )
            for member in tx.contract.members
            if member.id not in staffed and (ready := claimable_goals(tx, "", member.id, PAGE))
        ]


def goal_history(context: Context, id: str) -> GoalHistory:
    """Return a goal's events, including changes that it inherited from a parent."""
    with open_workspace(context, write=False) as (tx, _):
        goal = get_goal(tx, id)
        return GoalHistory(goal.id, history_of(tx, goal), findings=tx.findings)


def plans_of(tx: Transaction, top: GoalRow | None) -> list[str]:
    """Return the id of the plan that contains `top`, or without `top`, of every plan."""
    return [top.plan] if top else [id for [id] in tx.db.execute("SELECT id FROM plans ORDER BY id")]


def levels_below(rows: dict[str, GoalRow], top: GoalRow | None) -> dict[str, int]:
    """Return the depth of each goal below `top`, or below the plan's root."""
    levels = {top.id if top else next(iter(rows)): 0}
    for row in rows.values():
        if row.parent in levels:
            levels[row.id] = levels[row.parent] + 1
    return levels


def validate_limit(limit: int | None) -> int:
    """Return the number of rows to fetch for a limit, where None means all."""
    if limit is not None and limit < 1:
        raise BadInput("usage", f"The limit is {limit}.", "Pass 1 or more.")
    return min(limit or MAX_NUMBER, MAX_NUMBER)
