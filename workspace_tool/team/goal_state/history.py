"""Write and read goal events in the workspace's event log."""

from collections.abc import Iterable

from workspace_tool.team.goal_state.rows import GoalRow
from workspace_tool.team.goal_state.transitions import state_of
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import Event, append_event, event_from
from workspace_tool.team.store.sessions import Session, sessions_where


def record(
    tx: Transaction,
    caller: Caller,
    goal: GoalRow,
    kind: str,
    summary: str,
    note: str = "",
    *,
    to: Iterable[Session] = (),
    also: Iterable[str] = (),
    key: str | None = None,
    **details: object,
) -> None:
    """Log an event for a goal, deliver it to `to`, and add it to the history of `also`."""
    body = f"{goal.id} {summary}." + (f"\n{note}" if note else "")
    status = {"state": state_of(goal, tx.now), "holder": goal.holder, "attempt": goal.attempt}
    event = append_event(
        tx,
        caller,
        "goals",
        f"goal-{kind}",
        body,
        to=[session for session in to if session.handle != caller.name],
        subject=f"goal:{goal.id}",
        key=key,
        data={"goal": goal.id, **status, **details},
    ).event
    links = ((goal_id, event) for goal_id in sorted({goal.id, *also}))
    tx.db.executemany("INSERT INTO goal_events VALUES (?, ?)", links)


def holder_of(tx: Transaction, goal: GoalRow) -> list[Session]:
    """Return the session that holds a goal, as a list of recipients."""
    return sessions_where(tx, "id = ?", goal.session) if goal.session else []


def history_of(tx: Transaction, goal: GoalRow) -> list[Event]:
    """Return the events that changed a goal, oldest first."""
    query = "SELECT events.* FROM goal_events JOIN events ON id = event WHERE goal = ?"
    return [event_from(row) for row in tx.db.execute(f"{query} ORDER BY event", (goal.id,))]


def completions_in(tx: Transaction, plan: str) -> dict[str, tuple[str, str | None]]:
    """Return the title and repo that each leaf of a plan had when it was last completed."""
    query = (
        "SELECT events.* FROM goals JOIN goal_events ON goal = goals.id"
        " JOIN events ON events.id = event"
        " WHERE plan = ? AND events.kind IN ('goal-completed', 'goal-submitted')"
        " ORDER BY event"
    )
    details = (event_from(row).data for row in tx.db.execute(query, (plan,)))
    return {detail["goal"]: (detail["title"], detail["repo"]) for detail in details}
