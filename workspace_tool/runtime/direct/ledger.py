"""The record of accepted direct messages, and what the budgets count in it.

A budget is checked and taken in one write transaction, which keeps every other process out.
It belongs to the agent, so joining again does not renew it.
"""

from workspace_tool.runtime.direct.outcomes import (
    PASTE_WINDOW_SECONDS,
    PAUSE_SECONDS,
    TURN_SECONDS,
)
from workspace_tool.runtime.sessions import Session
from workspace_tool.runtime.transaction import Transaction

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
