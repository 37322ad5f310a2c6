"""The gates between a verified sender and one target, in the order that they are asked."""

from workspace_tool.runtime.direct.outcomes import (
    MAX_TARGETS,
    MAX_WAITING,
    PASTE_WINDOW_SECONDS,
    PAUSE_SECONDS,
    TURN_SECONDS,
    Outcome,
)
from workspace_tool.runtime.direct.targets import Target
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.sessions import Session

_UNREAD = (
    "SELECT event FROM deliveries INDEXED BY deliveries_waiting CROSS JOIN direct USING (event)"
    " WHERE deliveries.session = ? AND deliveries.state = 'waiting'"
)


def record(tx: Transaction, event: int, sender: Session, target: Session) -> None:
    """Charge a message to its sender."""
    tx.db.execute(
        "INSERT INTO direct (event, at, agent, session, turn, target_agent, target)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (event, tx.now, sender.agent.key, sender.id, sender.turns, target.agent.key, target.id),
    )


def reached_just_now(tx: Transaction, sender: Session, target: Session) -> bool:
    """Whether the sender's agent has reached this session within the pause."""
    query = "SELECT 1 FROM direct WHERE agent = ? AND at > ? AND target = ?"
    values = sender.agent.key, tx.now - PAUSE_SECONDS, target.id
    return tx.db.execute(query, values).fetchone() is not None


def targets_in_turn(tx: Transaction, sender: Session) -> set[str]:
    """The sessions reached in this turn, and lately in the turns of the agent's other sessions."""
    rows = tx.db.execute(
        "SELECT target FROM direct WHERE session = ? AND turn = ? AND turn > 0 UNION"
        " SELECT target FROM direct CROSS JOIN sessions ON id = session"
        " WHERE direct.agent = ? AND at > ? AND turn = turns",
        (sender.id, sender.turns, sender.agent.key, tx.now - TURN_SECONDS),
    )
    return {target for [target] in rows}


def recent_pastes(tx: Transaction, sender: Session, target: Session) -> int:
    """How often the one's agent has lately pasted to the other's."""
    query = "SELECT count(*) FROM direct WHERE agent = ? AND at > ? AND target_agent = ? AND pasted"
    values = sender.agent.key, tx.now - PASTE_WINDOW_SECONDS, target.agent.key
    return int(tx.db.execute(query, values).fetchone()[0])


def count_waiting(tx: Transaction, target: Session) -> int:
    """How many messages the target has neither read nor been given as a prompt."""
    query = f"{_UNREAD} AND direct.state != 'delivered'"
    return len(tx.db.execute(query, (target.id,)).fetchall())


def take_untold(tx: Transaction, target: Session) -> int:
    """How many unread messages no hook has told the target of. From now on they count as told."""
    update = f"UPDATE direct SET state = 'told' WHERE state = 'queued' AND event IN ({_UNREAD})"
    return tx.db.execute(update, (target.id,)).rowcount


def note_pasted(tx: Transaction, event: int) -> None:
    """Charge a paste to the message's sender."""
    tx.db.execute("UPDATE direct SET pasted = 1 WHERE event = ?", (event,))


def note_not_pasted(tx: Transaction, event: int) -> None:
    """Give back the charge for a paste that failed."""
    tx.db.execute("UPDATE direct SET pasted = 0 WHERE event = ?", (event,))


def note_delivered(tx: Transaction, event: int) -> None:
    """Take a message out of the queue. It stays unread, for `chat read`."""
    tx.db.execute("UPDATE direct SET state = 'delivered' WHERE event = ?", (event,))


def refusal_of(tx: Transaction, sender: Session, target: Target) -> Outcome | None:
    """The first gate that is shut, if any. It writes nothing."""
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
    return _spent_budget(tx, sender, target.session)


def allows_messaging(tx: Transaction, repo: str) -> bool:
    """Whether a repo has switched direct messages on."""
    policy = tx.contract.policy.repos.get(repo)
    return policy is not None and policy.messaging


def _spent_budget(tx: Transaction, sender: Session, target: Session) -> Outcome | None:
    if reached_just_now(tx, sender, target):
        return "rate-limited"
    if len(targets_in_turn(tx, sender) - {target.id}) >= MAX_TARGETS:
        return "fan-out-exceeded"
    if count_waiting(tx, target) >= MAX_WAITING:
        return "queue-full"
    return None
