"""Policy checks and rate limits for direct messages, and the log that they are counted from."""

from workspace_tool.team.direct.outcomes import (
    MAX_TARGETS,
    MAX_WAITING,
    PASTE_WINDOW_SECONDS,
    PAUSE_SECONDS,
    TURN_SECONDS,
    Outcome,
)
from workspace_tool.team.direct.targets import Target
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.sessions import Session

_UNREAD = (
    "SELECT event FROM deliveries INDEXED BY deliveries_waiting CROSS JOIN direct USING (event)"
    " WHERE deliveries.session = ? AND deliveries.state = 'waiting'"
)


def record(tx: Transaction, event: int, sender: Session, target: Session) -> None:
    """Count a message against its sender's rate limits."""
    tx.db.execute(
        "INSERT INTO direct (event, at, agent, session, turn, target_agent, target)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (event, tx.now, sender.agent.key, sender.id, sender.turns, target.agent.key, target.id),
    )


def _messaged_recently(tx: Transaction, sender: Session, target: Session) -> bool:
    """Return whether the sender's agent messaged this session in the last `PAUSE_SECONDS`."""
    query = "SELECT 1 FROM direct WHERE agent = ? AND at > ? AND target = ?"
    values = sender.agent.key, tx.now - PAUSE_SECONDS, target.id
    return tx.db.execute(query, values).fetchone() is not None


def targets_in_turn(tx: Transaction, sender: Session) -> set[str]:
    """Return the sessions messaged in this turn, or recently by the agent's other sessions."""
    rows = tx.db.execute(
        "SELECT target FROM direct WHERE session = ? AND turn = ? AND turn > 0 UNION"
        " SELECT target FROM direct CROSS JOIN sessions ON id = session"
        " WHERE direct.agent = ? AND at > ? AND turn = turns",
        (sender.id, sender.turns, sender.agent.key, tx.now - TURN_SECONDS),
    )
    return {target for [target] in rows}


def recent_pastes(tx: Transaction, sender: Session, target: Session) -> int:
    """Count the pastes from the sender's agent to the target's agent within the window."""
    query = "SELECT count(*) FROM direct WHERE agent = ? AND at > ? AND target_agent = ? AND pasted"
    values = sender.agent.key, tx.now - PASTE_WINDOW_SECONDS, target.agent.key
    return int(tx.db.execute(query, values).fetchone()[0])


def count_waiting(tx: Transaction, target: Session) -> int:
    """Count the messages that the target has neither read nor received as a prompt."""
    query = f"{_UNREAD} AND direct.state != 'delivered'"
    return len(tx.db.execute(query, (target.id,)).fetchall())


def mark_announced(tx: Transaction, target: Session) -> int:
    """Mark the target's unannounced, unread messages as announced. Return how many there were."""
    update = f"UPDATE direct SET state = 'told' WHERE state = 'queued' AND event IN ({_UNREAD})"
    return tx.db.execute(update, (target.id,)).rowcount


def unmark_announced(tx: Transaction, target: Session) -> None:
    """Undo `mark_announced` after a hook's output was lost."""
    update = f"UPDATE direct SET state = 'queued' WHERE state = 'told' AND event IN ({_UNREAD})"
    tx.db.execute(update, (target.id,))


def mark_pasted(tx: Transaction, event: int) -> None:
    """Count a paste against the sender's limit."""
    tx.db.execute("UPDATE direct SET pasted = 1 WHERE event = ?", (event,))


def unmark_pasted(tx: Transaction, event: int) -> None:
    """Undo `mark_pasted` after a failed paste."""
    tx.db.execute("UPDATE direct SET pasted = 0 WHERE event = ?", (event,))


def mark_delivered(tx: Transaction, event: int) -> None:
    """Remove a message from the queue. It stays unread until `chat read`."""
    tx.db.execute("UPDATE direct SET state = 'delivered' WHERE event = ?", (event,))


def is_waiting(tx: Transaction, event: int, target: Session) -> bool:
    """Return whether an event is a message to this session that has not started a turn."""
    query = "SELECT 1 FROM direct WHERE event = ? AND target = ? AND state != 'delivered'"
    return tx.db.execute(query, (event, target.id)).fetchone() is not None


def check_message(tx: Transaction, sender: Session, target: Target) -> Outcome | None:
    """Return the outcome of the first check that fails, if any. Write nothing."""
    if not allows_messaging(tx, sender.agent.repo):
        return "switch-off"
    if target.repo is not None and not allows_messaging(tx, target.repo):
        return "switch-off"
    if not sender.agent.enabled:
        return "agent-disabled"
    if target.name == sender.handle:
        return "self-send"
    if target.repo is None:
        return "target-unknown"
    if target.session is None or target.session.has_ended:
        return "target-gone"
    if not target.session.agent.enabled:
        return "target-disabled"
    return _exceeded_limit(tx, sender, target.session)


def allows_messaging(tx: Transaction, repo: str) -> bool:
    """Return whether a repo has enabled direct messages."""
    policy = tx.contract.policy.repos.get(repo)
    return policy is not None and policy.messaging


def _exceeded_limit(tx: Transaction, sender: Session, target: Session) -> Outcome | None:
    if _messaged_recently(tx, sender, target):
        return "rate-limited"
    if len(targets_in_turn(tx, sender) - {target.id}) >= MAX_TARGETS:
        return "fan-out-exceeded"
    if count_waiting(tx, target) >= MAX_WAITING:
        return "queue-full"
    return None
