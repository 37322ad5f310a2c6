"""What an agent is told when it is switched back on: the present state, never the backlog."""

from collections.abc import Callable

from workspace_tool.runtime.agents import Agent
from workspace_tool.runtime.channels import ROLES
from workspace_tool.runtime.goals.standing import goals_summary
from workspace_tool.runtime.policy import in_words
from workspace_tool.runtime.sessions import present_sessions
from workspace_tool.runtime.transaction import Transaction
from wsctl_manifests.base.text import one_line

MOST_NAMED = 8
LONGEST_LINE = 300


def summarise(tx: Transaction, agent: Agent) -> str:
    """One short line from each of `PARTS`. It quotes no one."""
    lines = (part(tx, agent) for part in PARTS)
    return "\n".join(one_line(line, LONGEST_LINE) for line in lines if line)


def _switches(_: Transaction, agent: Agent) -> str:
    return f"{agent.name} is switched back on: {in_words(agent.switches)}."


def _company(tx: Transaction, agent: Agent) -> str:
    others = sorted(s.handle for s in present_sessions(tx) if s.agent.key != agent.key)
    more = f", and {len(others) - MOST_NAMED} more" if len(others) > MOST_NAMED else ""
    return f"Here now: {', '.join(others[:MOST_NAMED]) or 'no one else'}{more}."


def _posted(tx: Transaction, agent: Agent) -> str:
    since, query = agent.off_since or 0, "SELECT count(*) FROM events WHERE channel = ? AND id > ?"
    roles = (role for role in ROLES if agent.listening or role != "lobby")
    counts = {role: tx.db.execute(query, (role, since)).fetchone()[0] for role in roles}
    posted = ", ".join(f"{count:,} in {role}" for role, count in counts.items() if count)
    return posted and f"Posted meanwhile: {posted}. To read it: `wsctl chat log --since {since}`."


PARTS: tuple[Callable[[Transaction, Agent], str], ...] = (
    _switches,
    _company,
    _posted,
    goals_summary,
)
