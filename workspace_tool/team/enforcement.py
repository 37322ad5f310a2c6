"""Apply a change to an agent's switches, whether it comes from a command or a new contract."""

from collections.abc import Mapping
from typing import Any

from workspace_tool.team.goal_state.agent_claims import (
    cancel_release_requests,
    goals_summary,
    request_release,
)
from workspace_tool.team.model.channels import KINDS, ROLES, Role
from workspace_tool.team.store.agents import Agent, find_agent, save_agent
from workspace_tool.team.store.auth import WSCTL, Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import append_event, last_event, withdraw
from workspace_tool.team.store.sessions import present_sessions
from wsctl_manifests.base.text import format_list, one_line

MAX_HANDLES_LISTED = 8
MAX_LINE_LENGTH = 300


def summarize(tx: Transaction, before: Agent, agent: Agent) -> str:
    """Return the summary for an agent that is switched back on. It contains no one else's text."""
    lines = (
        f"{agent.name} is switched back on: {agent.describe_switches()}.",
        _sessions_line(tx, agent),
        _posts_line(tx, before, agent),
        goals_summary(tx, agent),
    )
    return "\n".join(one_line(line, MAX_LINE_LENGTH) for line in lines if line)


def _sessions_line(tx: Transaction, agent: Agent) -> str:
    others = sorted(s.handle for s in present_sessions(tx) if s.agent.key != agent.key)
    return f"Here now: {format_list(others, MAX_HANDLES_LISTED) or 'no one else'}."


def _posts_line(tx: Transaction, before: Agent, agent: Agent) -> str:
    # An agent that was disabled or out of the lobby is told about every channel.
    was_away = not before.enabled or agent.listening > before.listening
    query = "SELECT count(*) FROM events WHERE channel = ? AND id > ?"
    counts, starts = [], []
    for channel in ROLES:
        marks = [before.in_channel(channel).off_since, before.off_since if was_away else None]
        since = min((mark for mark in marks if mark is not None), default=None)
        if since is not None and agent.in_channel(channel).listening:
            [count] = tx.db.execute(query, (channel, since)).fetchone()
            if count:
                counts.append(f"{count:,} in {channel}")
                starts.append(since)
    if not counts:
        return ""
    command = f"wsctl chat log --since {min(starts)}"
    return f"Posted meanwhile: {', '.join(counts)}. To read it: `{command}`."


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
    for channel in ROLES:
        decisions = agent.policy(tx.contract, channel)
        effective: dict[str, bool] = {name: found.effective for name, found in decisions.items()}
        agent = agent.with_channel(channel, **effective)
    if agent == before and not force:
        return agent
    for channel in ROLES:
        agent = agent.with_channel(channel, off_since=_off_since(tx, before, agent, channel))
    save_agent(tx, agent)
    details = {"agent": agent.name, "reason": reason, "effective": agent.switches, **(data or {})}
    if agent.channels:
        details["channels"] = {
            channel: {
                "override": state.override,
                "listening": state.listening,
                "reply": state.reply,
            }
            for channel, state in agent.channels.items()
        }
    body = f"{agent.name}: {description}. Now {agent.describe_switches()}."
    append_event(tx, caller, "system", kind, body, subject=agent.subject, data=details)
    if before:
        _apply_side_effects(tx, caller, before, agent, force)
    return agent


def _off_since(tx: Transaction, before: Agent | None, agent: Agent, channel: Role) -> int | None:
    """Return where a channel's next summary starts. Withdraw its posts if listening has stopped."""
    state = agent.in_channel(channel)
    if state.listening and agent.enabled:
        return None
    if state.listening and channel != "lobby":
        return state.off_since  # The lobby's mark says when the agent was disabled.
    marks = [state.off_since or last_event(tx)]
    if before and before.in_channel(channel).listening and not state.listening:
        # Make the summary cover the unread posts that are withdrawn here.
        for session in present_sessions(tx, agent):
            marks += [event - 1 for event in withdraw(tx, session, channel, KINDS[channel])]
    return min(marks)


def _apply_side_effects(
    tx: Transaction, caller: Caller, before: Agent, agent: Agent, force: bool
) -> None:
    sessions = present_sessions(tx, agent)
    if force or (before.enabled and not agent.enabled):
        request_release(tx, caller, agent, force)
    if agent.enabled and not before.enabled:
        cancel_release_requests(tx, caller, agent)
    listens_again = any(
        agent.in_channel(channel).listening > before.in_channel(channel).listening
        for channel in ROLES
    )
    is_reenabled = agent.enabled and (not before.enabled or listens_again)
    # A summary of every channel replaces unread summaries. One of a single channel does not.
    if not agent.enabled or not before.enabled or agent.listening > before.listening:
        for session in sessions:
            withdraw(tx, session, "system", "summary")
    if is_reenabled and sessions:
        append_event(tx, WSCTL, "system", "summary", summarize(tx, before, agent), to=sessions)
