"""The session under which the operator holds goals.

A lease needs a session row. This one has no token and has always left, so it is never listed,
addressed or delivered to. Its agent belongs to no repo, so no policy changes it.
"""

from workspace_tool.team.store.agents import OPERATOR_KEY, Agent, save_agent
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.sessions import Session, sessions_where


def holder_session(tx: Transaction, caller: Caller) -> Session:
    """Return the session that holds the caller's goals. Refuse an anonymous caller."""
    caller.require_writer()
    if caller.session:
        return caller.session
    if not (found := sessions_where(tx, "id = ?", OPERATOR_KEY)):
        agent = Agent(OPERATOR_KEY, caller.name, "", enabled=False, listening=False, reply=False)
        save_agent(tx, agent)
        tx.db.execute(
            "INSERT INTO sessions"
            " (id, agent, handle, handle_key, token_hash, joined_at, seen_at, left_at)"
            " VALUES (:key, :key, :handle, :key, '', 0, 0, 0)",
            {"key": OPERATOR_KEY, "handle": caller.name},
        )
        found = sessions_where(tx, "id = ?", OPERATOR_KEY)
    return found[0]
