"""Apply a change to an agent's switches, whether it comes from a command or a new contract."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import structs

from workspace_tool.team.goals.state.agent_claims import (
    cancel_release_requests,
    goals_summary,
    request_release,
)
from workspace_tool.team.model.channels import ROLES
from workspace_tool.team.model.policy import Switches, format_switches
from workspace_tool.team.store.agents import Agent, find_agent, save_agent
from workspace_tool.team.store.auth import WSCTL, Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import append_event, last_event, withdraw
from workspace_tool.team.store.sessions import present_sessions
from wsctl_manifests.base.text import one_line

MAX_HANDLES_LISTED = 8
MAX_LINE_LENGTH = 300


def summarize(tx: Transaction, agent: Agent) -> str:
    """Return the summary for an agent that is switched back on. It contains no one else's text."""
    lines = (part(tx, agent) for part in _SUMMARY_PARTS)
    return "\n".join(one_line(line, MAX_LINE_LENGTH) for line in lines if line)


def _switches_line(_: Transaction, agent: Agent) -> str:
    return f"{agent.name} is switched back on: {format_switches(agent.switches)}."


def _sessions_line(tx: Transaction, agent: Agent) -> str:
    others = sorted(s.handle for s in present_sessions(tx) if s.agent.key != agent.key)
    more = (
        f", and {len(others) - MAX_HANDLES_LISTED} more" if len(others) > MAX_HANDLES_LISTED else ""
    )
    return f"Here now: {', '.join(others[:MAX_HANDLES_LISTED]) or 'no one else'}{more}."


def _posts_line(tx: Transaction, agent: Agent) -> str:
    since, query = agent.off_since or 0, "SELECT count(*) FROM events WHERE channel = ? AND id > ?"
    roles = (role for role in ROLES if agent.listening or role != "lobby")
    counts = {role: tx.db.execute(query, (role, since)).fetchone()[0] for role in roles}
    posted = ", ".join(f"{count:,} in {role}" for role, count in counts.items() if count)
    return posted and f"Posted meanwhile: {posted}. To read it: `wsctl chat log --since {since}`."


_SUMMARY_PARTS: tuple[Callable[[Transaction, Agent], str], ...] = (
    _switches_line,
    _sessions_line,
    _posts_line,
    goals_summary,
)


def apply_agent_policy(
    tx: Transaction,
    caller: Caller,
    agent: Agent,
    kind: str,
    description: str,
    *,
    reason: str = "",
    force: bool = False,
    data: Mapping[str, Any] | None = None,
) -> Agent:
    """Save an agent with its effective switches, log the change, and apply its side effects.

    `kind` and `description` go into the agent's history. If nothing changed, nothing is logged.
    """
    before = find_agent(tx, agent.key)
    switches: Switches = {name: d.effective for name, d in agent.policy(tx.contract).items()}
    agent = structs.replace(agent, **{str(name): value for name, value in switches.items()})
    if agent == before and not force:
        return agent
    is_on = agent.enabled and agent.listening
    off_since = agent.off_since or last_event(tx)
    if before and before.listening and not agent.listening:
        # Make the summary cover the unread posts that are withdrawn here.
        unread = [withdraw(tx, s, "lobby", "chat") for s in present_sessions(tx, agent)]
        off_since = min([off_since, *(event - 1 for events in unread for event in events)])
    updated = structs.replace(agent, off_since=None if is_on else off_since)
    save_agent(tx, updated)
    details = {"agent": agent.name, "reason": reason, "effective": switches, **(data or {})}
    body = f"{agent.name}: {description}. Now {format_switches(switches)}."
    append_event(tx, caller, "system", kind, body, subject=agent.subject, data=details)
    if before:
        _apply_side_effects(tx, caller, before, agent, force)
    return updated


def _apply_side_effects(
    tx: Transaction, caller: Caller, before: Agent, agent: Agent, force: bool
) -> None:
    sessions = present_sessions(tx, agent)
    if force or (before.enabled and not agent.enabled):
        request_release(tx, caller, agent, force)
    if agent.enabled and not before.enabled:
        cancel_release_requests(tx, caller, agent)
    is_reenabled = agent.enabled and (not before.enabled or agent.listening > before.listening)
    if is_reenabled or not agent.enabled:
        for session in sessions:
            withdraw(tx, session, "system", "summary")
    if is_reenabled and sessions:
        append_event(tx, WSCTL, "system", "summary", summarize(tx, agent), to=sessions)
