"""The one way that an agent's switches change, whether by a command or by a new contract."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import structs

from workspace_tool.runtime.goals.state.agent_claims import goals_summary, request_release
from workspace_tool.runtime.model.channels import ROLES
from workspace_tool.runtime.model.policy import Switches, format_switches
from workspace_tool.runtime.store.agents import Agent, find_agent, save_agent
from workspace_tool.runtime.store.auth import WSCTL, Caller
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.events import append_event, last_event, withdraw
from workspace_tool.runtime.store.sessions import present_sessions
from wsctl_manifests.base.text import one_line

MAX_NAMED = 8
MAX_LINE = 300


def summarise(tx: Transaction, agent: Agent) -> str:
    """One short line from each of `PARTS`. It quotes no one."""
    lines = (part(tx, agent) for part in PARTS)
    return "\n".join(one_line(line, MAX_LINE) for line in lines if line)


def _switches(_: Transaction, agent: Agent) -> str:
    return f"{agent.name} is switched back on: {format_switches(agent.switches)}."


def _company(tx: Transaction, agent: Agent) -> str:
    others = sorted(s.handle for s in present_sessions(tx) if s.agent.key != agent.key)
    more = f", and {len(others) - MAX_NAMED} more" if len(others) > MAX_NAMED else ""
    return f"Here now: {', '.join(others[:MAX_NAMED]) or 'no one else'}{more}."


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


def apply_agent_policy(
    tx: Transaction,
    caller: Caller,
    agent: Agent,
    kind: str,
    what: str,
    *,
    reason: str = "",
    force: bool = False,
    data: Mapping[str, Any] | None = None,
) -> Agent:
    """Store an agent with the switches that it now has, record that, and act on what changed.

    `kind` and `what` describe the change in its history. If nothing differs, nothing is recorded.
    """
    before = find_agent(tx, agent.key)
    switches: Switches = {name: d.effective for name, d in agent.policy(tx.contract).items()}
    agent = structs.replace(agent, **{str(name): value for name, value in switches.items()})
    if agent == before and not force:
        return agent
    is_on = agent.enabled and agent.listening
    off_since = agent.off_since or last_event(tx)
    if before and before.listening and not agent.listening:
        # Its summary starts before the posts that it never read.
        unread = [withdraw(tx, s, "lobby", "chat") for s in present_sessions(tx, agent)]
        off_since = min([off_since, *(event - 1 for events in unread for event in events)])
    settled = structs.replace(agent, off_since=None if is_on else off_since)
    save_agent(tx, settled)
    facts = {"agent": agent.name, "reason": reason, "effective": switches, **(data or {})}
    body = f"{agent.name}: {what}. Now {format_switches(switches)}."
    append_event(tx, caller, "system", kind, body, subject=agent.subject, data=facts)
    if before:
        _act(tx, caller, before, agent, force)
    return settled


def _act(tx: Transaction, caller: Caller, before: Agent, agent: Agent, force: bool) -> None:
    sessions = present_sessions(tx, agent)
    if force or (before.enabled and not agent.enabled):
        request_release(tx, caller, agent, force)
    is_back = agent.enabled and (not before.enabled or agent.listening > before.listening)
    if is_back or not agent.enabled:
        for session in sessions:
            withdraw(tx, session, "system", "summary")
    if is_back and sessions:
        append_event(tx, WSCTL, "system", "summary", summarise(tx, agent), to=sessions)
