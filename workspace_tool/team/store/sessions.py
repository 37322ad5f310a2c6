"""A session: one running instance of an agent."""

import sqlite3
from typing import Any, Literal

import msgspec
from msgspec import Struct

from workspace_tool.team.store.agents import Agent, agent_from
from workspace_tool.team.store.database import Transaction
from wsctl_manifests.base.processes import Pane, Process
from wsctl_manifests.base.text import normalize_name

Presence = Literal["idle", "busy", "away", "gone", "unknown"]
AWAY_AFTER_SECONDS = 15 * 60


class Session(Struct, frozen=True):
    """A session's row at the time it was read. Times are Unix times."""

    id: str
    handle: str
    agent: Agent
    joined_at: float
    seen_at: float
    left_at: float | None
    idle_since: float | None
    """Set by its `stop` hook, and cleared by any later activity."""
    turns: int
    """The number of prompts that its hooks have reported; 0 if it has no hooks."""
    in_turn: bool
    input_mark: int | None
    """Its terminal's access time when it became idle, used to detect later input."""
    host_session: str | None
    host: Process | None
    """The program that runs its hooks."""
    process: Process | None
    pane: Pane | None
    waiting: int
    told_through: int
    """The last event that a hook has announced to it."""

    @property
    def has_ended(self) -> bool:
        """Whether it has left, or its process is known to have ended."""
        return self.left_at is not None or self._is_running() is False

    def has_other_host(self, program: Process | None) -> bool:
        """Return whether its hooks come from another program that is still running."""
        return bool(self.host and program and self.host != program and self.host.is_running())

    def presence(self, now: float) -> Presence:
        """Return its presence. An inactive session is `away`, unless it is idle and running.

        Only hooks report turns, so an active session without hooks is `unknown`.
        """
        if self.has_ended:
            return "gone"
        is_recent = now - self.seen_at < AWAY_AFTER_SECONDS
        if self.idle_since is not None and (is_recent or self._is_running()):
            return "idle"
        if not is_recent:
            return "away"
        return "busy" if self.in_turn or self.host else "unknown"

    def _is_running(self) -> bool | None:
        return self.process.is_running() if self.process else None


def sessions_where(tx: Transaction, condition: str, *values: object) -> list[Session]:
    """Return the sessions that match an SQL condition, in the order that they joined."""
    query = f"SELECT * FROM sessions JOIN agents ON agents.key = sessions.agent WHERE {condition}"
    sessions = map(_session_from, tx.db.execute(query, values))
    return sorted(sessions, key=lambda session: (session.joined_at, session.handle))


def present_sessions(tx: Transaction, agent: Agent | None = None) -> list[Session]:
    """Return the sessions that have not left: all of them, or one agent's."""
    if agent:
        return sessions_where(tx, "agent = ? AND left_at IS NULL", agent.key)
    return sessions_where(tx, "left_at IS NULL")


def find_session(tx: Transaction, name: str) -> Session | None:
    """Return the session with this handle or id, even if it has left."""
    key = normalize_name(name)
    return next(iter(sessions_where(tx, "handle_key = ? OR id = ?", key, key)), None)


def session_of_host(tx: Transaction, host_session: str | None) -> Session | None:
    """Return the running session that has this id in its host."""
    matches = sessions_where(tx, "host_session = ? AND left_at IS NULL", host_session)
    running = (session for session in reversed(matches) if not session.has_ended)
    return next((session for session in running if tx.admits(session.agent.repo)), None)


def update_session(tx: Transaction, session_id: str, **columns: object) -> None:
    """Change some of a session's columns."""
    values = [
        msgspec.json.encode(v).decode() if isinstance(v, Struct) else v for v in columns.values()
    ]
    changes = ", ".join(f"{name} = ?" for name in columns)
    tx.db.execute(f"UPDATE sessions SET {changes} WHERE id = ?", (*values, session_id))


def _session_from(row: sqlite3.Row) -> Session:
    values: dict[str, Any] = {name: row[name] for name in Session.__struct_fields__}
    values |= {"agent": agent_from(row), "in_turn": bool(row["in_turn"])}
    for name, struct_type in (("process", Process), ("host", Process), ("pane", Pane)):
        values[name] = row[name] and msgspec.json.decode(row[name], type=struct_type)
    return Session(**values)
