"""The store's side of the requests that goals wait for. This module never touches mail.

A request is sent in three steps, so that a kill at any point loses and repeats nothing:
`plan_sends` stores its text and a key, the caller sends it, and `record_sent` stores its id.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.credentials import ANONYMOUS
from workspace_tool.team.access import open_workspace
from workspace_tool.team.goal_state.blocks import save_block, unblock_goal
from workspace_tool.team.goal_state.completion import save_completion
from workspace_tool.team.goal_state.history import record
from workspace_tool.team.goal_state.notifications import withdraw_ready
from workspace_tool.team.goal_state.rows import GoalRow, row_of, save, select
from workspace_tool.team.goal_state.transitions import Verb, allows, apply, state_of
from workspace_tool.team.goal_state.validation import MAX_NOTE_BYTES
from workspace_tool.team.store.auth import WSCTL
from workspace_tool.team.store.database import Transaction, connect, store_path
from wsctl_manifests.base.locks import locked

_DUE = (
    "INDEXED BY goals_unsent WHERE request AND request_id IS NULL AND stage = 'open'"
    " AND NOT waiting AND NOT paused AND blocked IS NULL AND request_from = ?"
)


class GoalRequest(Struct):
    """A row of `goal_requests`, and what its goal needs from it now."""

    id: int
    goal: str
    repo: str
    request_id: str | None
    key: str | None
    target: str
    subject: str
    body: str
    is_wanted: bool = False
    """False once its goal was cancelled, removed, unblocked or given another target."""
    is_due: bool = False


def has_requests(context: Context, *, unsent: bool) -> bool:
    """Return True if goals wait for this repo's requests or, with `unsent`, for it to send one.

    Every goals command and hook asks this, so it loads no settings and takes no lock.
    """
    repo = context.current_repo
    if not (
        repo and repo.workspace and os.path.lexists(path := store_path(context, repo.workspace))
    ):
        return False
    with connect(path) as db:
        queries = ["goal_requests WHERE repo = ?", *([f"goals {_DUE}"] if unsent else [])]
        return any(
            db.execute(f"SELECT 1 FROM {query} LIMIT 1", (repo.id,)).fetchone() for query in queries
        )


@contextmanager
def exchange_lock(context: Context) -> Iterator[None]:
    """Let one command at a time send and resolve the workspace's requests."""
    with locked(store_path(context, context.repo.workspace or "") + ".requests.lock"):
        yield


def plan_sends(context: Context) -> None:
    """Store the text and key of each request task that the current repo should send now."""
    with _transaction(context) as tx:
        planned = {r.goal for r in _requests(tx, "1") if r.key and r.is_wanted}
        for goal in select(tx, f"{_DUE} ORDER BY +plan, position", context.repo.id):
            if goal.id not in planned:
                key = f"goal-{secrets.token_hex(12)}"
                tx.db.execute(
                    "INSERT INTO goal_requests (goal, repo, key, target, subject, body)"
                    " VALUES (?, ?, ?, ?, ?, ?)",
                    (goal.id, goal.request_from, key, goal.repo, goal.title, _body_of(goal)),
                )


def list_requests(context: Context) -> list[GoalRequest]:
    """Return the current repo's requests that are not yet answered or withdrawn."""
    with _transaction(context, write=False) as tx:
        return _requests(tx, "repo = ?", context.repo.id)


def record_sent(context: Context, request: GoalRequest, request_id: str) -> None:
    """Store the id that a request was sent under."""
    with _transaction(context) as tx:
        update = "UPDATE goal_requests SET request_id = ? WHERE id = ?"
        tx.db.execute(update, (request_id, request.id))
        goal = row_of(tx, request.goal)
        if _is_wanted(request, goal):
            goal.request_id, goal.reopened_upstream = request_id, ()
            save(tx, goal)
            withdraw_ready(tx, goal)
        summary = f"was sent to {request.target} as {request_id}"
        record(tx, WSCTL, goal, "requested", summary, request=request_id)


def record_refusal(context: Context, request: GoalRequest, reason: str) -> None:
    """Block a task whose request was refused. Unblocking it retries under the same key."""
    with _transaction(context) as tx:
        goal = row_of(tx, request.goal)
        if state_of(goal, tx.now) == "unsent":
            apply(goal, "block", blocked=_as_note(reason))
            save_block(tx, WSCTL, goal)


def record_answer(context: Context, request: GoalRequest, verdict: str, answer: str) -> bool:
    """Complete, block or unblock the goal of a resolved request. Return True if it changed.

    A task that is blocked or waiting keeps its `done` answer until it can be completed.
    """
    with _transaction(context) as tx:
        goal = row_of(tx, request.goal)
        if not _is_wanted(request, goal):
            return False
        outcome = _as_note(f"{request.request_id} was resolved as {verdict}: {answer}")
        if request.key is None:
            goal.note = outcome
            unblock_goal(tx, WSCTL, goal, outcome)
        elif verdict != "done":
            apply(goal, "block", blocked=outcome, request_id=None)
            save_block(tx, WSCTL, goal)
        elif allows(goal, "answer"):
            verb: Verb = "submit-answer" if goal.review else "answer"
            apply(goal, verb, completed_by=goal.repo, finished_at=tx.now, note=_as_note(answer))
            save_completion(tx, WSCTL, goal)
        else:
            return False
        tx.db.execute("DELETE FROM goal_requests WHERE id = ?", (request.id,))
        return True


def forget(context: Context, request: GoalRequest, *, withdrawn: bool = False) -> None:
    """Drop a request that its goal no longer waits for."""
    with _transaction(context) as tx:
        tx.db.execute("DELETE FROM goal_requests WHERE id = ?", (request.id,))
        goal = row_of(tx, request.goal)
        if request.key and request.request_id and goal.request_id == request.request_id:
            goal.request_id = None
            save(tx, goal)
        if withdrawn:
            summary = f"no longer needs {request.request_id}, which was withdrawn"
            record(tx, WSCTL, goal, "withdrawn", summary, request=request.request_id)


@contextmanager
def _transaction(context: Context, *, write: bool = True) -> Iterator[Transaction]:
    """Open a transaction in which wsctl acts, whoever ran the command."""
    with open_workspace(context.with_credentials(ANONYMOUS), write=write) as (tx, _):
        yield tx


def _requests(tx: Transaction, condition: str, *values: object) -> list[GoalRequest]:
    rows = tx.db.execute(f"SELECT * FROM goal_requests WHERE {condition} ORDER BY id", values)
    requests = [GoalRequest(**row) for row in rows]
    for request in requests:
        goal = row_of(tx, request.goal)
        request.is_wanted = _is_wanted(request, goal)
        is_unsent = request.request_id is None and state_of(goal, tx.now) == "unsent"
        request.is_due = request.is_wanted and is_unsent
    return requests


def _is_wanted(request: GoalRequest, goal: GoalRow) -> bool:
    if request.key is None:
        return bool(goal.blocked) and goal.request_id == request.request_id
    is_same = goal.repo == request.target and goal.request_id in (None, request.request_id)
    return goal.request and goal.stage == "open" and is_same


def _body_of(goal: GoalRow) -> str:
    body = goal.description or goal.title
    return f"{body}\n\nAn earlier answer was sent back: {goal.note}" if goal.note else body


def _as_note(text: str) -> str:
    """Shorten text to the size of a note. The whole answer stays in the mail."""
    data = text.strip().encode(errors="replace")
    if len(data) <= MAX_NOTE_BYTES:
        return data.decode()
    return data[: MAX_NOTE_BYTES - 3].decode(errors="ignore") + "..."
