"""`wsctl goals wait`: block until there is work or a goal event for the caller."""

import sqlite3
import threading
import time
from collections.abc import Callable

from workspace_tool.core.context import Context
from workspace_tool.team.access import mark_read, open_workspace
from workspace_tool.team.goal_state.rows import claimable_goals
from workspace_tool.team.goal_state.transitions import state_of
from workspace_tool.team.goals.leases import working_repo
from workspace_tool.team.goals.query import PAGE, ReadyGoal
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction, connect, store_path
from workspace_tool.team.store.events import Event, event_from, last_event, waiting_events
from wsctl_manifests.base.errors import BadInput, TryAgain
from wsctl_manifests.base.findings import Report

_PAUSE_SECONDS = 0.1
# A lease that expires, a process that dies and an edited policy do not change the database.
_RECHECK_SECONDS = 1.0
_OPERATOR_EVENTS = ("goal-blocked", "goal-completed", "goal-submitted", "goal-expired")


class GoalUpdates(Report):
    """Up to 50 tasks that the caller can claim, and its goal events, now marked as read."""

    goals: list[ReadyGoal]
    events: list[Event]


def wait_for_goals(
    context: Context,
    timeout: float,
    cancelled: threading.Event | None = None,
    before_check: Callable[[Context], None] = lambda _: None,
) -> GoalUpdates:
    """Wait until a task is ready for the caller, or a goal event arrives. No lock is held.

    The operator has no deliveries, and gets the orchestrators' events from the start of the wait.
    """
    if not timeout >= 0:
        raise BadInput("usage", "The timeout must be 0 or more seconds.", "Correct it.")
    deadline, cancelled = time.monotonic() + timeout, cancelled or threading.Event()
    with open_workspace(context) as (tx, caller):
        caller.require_writer()
        start = last_event(tx)
    with connect(store_path(context, tx.contract.workspace)) as db:
        while not cancelled.is_set():
            version = _data_version(db)
            before_check(context)
            if _has_updates(context, start) and (updates := _take_updates(context, start)):
                return updates
            if time.monotonic() >= deadline:
                break
            recheck = min(time.monotonic() + _RECHECK_SECONDS, deadline)
            while _data_version(db) == version and time.monotonic() < recheck:
                if cancelled.wait(_PAUSE_SECONDS):
                    break
            context = context.reloaded()
    message = f"No task became ready, and no goal event arrived, within {timeout:g} s."
    raise TryAgain("timeout", message, "Wait again; nothing is lost.")


def _data_version(db: sqlite3.Connection) -> int:
    """Return a number that changes whenever another connection commits."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def _has_updates(context: Context, start: int) -> bool:
    """Check without writing, or waiting sessions would keep waking each other."""
    with open_workspace(context, write=False) as (tx, caller):
        return _updates(context, tx, caller, start) is not None


def _take_updates(context: Context, start: int) -> GoalUpdates | None:
    with open_workspace(context) as (tx, caller):
        updates = _updates(context, tx, caller, start)
        if updates and caller.session:
            mark_read(context, tx, caller.session, updates.events)
        return updates


def _updates(context: Context, tx: Transaction, caller: Caller, start: int) -> GoalUpdates | None:
    if caller.agent and not caller.agent.enabled:
        return None
    agent = caller.agent.key if caller.agent else ""
    rows = claimable_goals(tx, agent, working_repo(context, tx, caller), PAGE)
    goals = [ReadyGoal(r.id, r.title, r.repo, state_of(r, tx.now), r.assignee) for r in rows]
    if caller.session:
        events = waiting_events(tx, caller.session, PAGE, channel="goals")
    else:
        query = (
            "SELECT * FROM events WHERE channel = 'goals' AND id > ?"
            f" AND (kind IN {_OPERATOR_EVENTS}"
            " OR kind = 'goal-finished' AND subject NOT LIKE '%/%') ORDER BY id LIMIT ?"
        )
        events = [event_from(row) for row in tx.db.execute(query, (start, PAGE))]
    return GoalUpdates(goals, events, findings=tx.findings) if goals or events else None
