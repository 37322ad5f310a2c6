"""Resolve the targets of a direct message."""

from collections.abc import Sequence
from typing import NamedTuple

from workspace_tool.core.context import Context
from workspace_tool.team.model.channels import CONVERSATION
from workspace_tool.team.store.agents import find_agent
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import find_event
from workspace_tool.team.store.names import resolve_sessions, suggest_name
from workspace_tool.team.store.sessions import Session, find_session
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name


class Target(NamedTuple):
    """One recipient. An agent with no session has only a repo; an unknown name has neither."""

    name: str
    repo: str | None = None
    session: Session | None = None


def resolve_targets(tx: Transaction, sender: Session, names: Sequence[str]) -> list[Target]:
    """Return each session that the names resolve to, without duplicates."""
    found = (target for name in names for target in _resolve_name(tx, sender, name))
    return list({normalize_name(target.name): target for target in found}.values())


def author_of(tx: Transaction, sender: Session, number: int) -> Target:
    """Return the author of a post, or of a direct message that `sender` sent or received."""
    event = find_event(tx, number)
    delivery_query = "SELECT 1 FROM deliveries WHERE event = ? AND session = ?"
    if event and event.channel in CONVERSATION:
        is_visible = event.channel != "direct" or event.sender == sender.handle
        if is_visible or tx.db.execute(delivery_query, (number, sender.id)).fetchone():
            author = find_session(tx, event.sender)
            return _target(author) if author else Target(event.sender)
    message = f"There is no message {number} that {sender.handle} could answer."
    hint = Hint(
        "Only the session that received a direct message can answer it. See ",
        wsctl("chat log"),
        ".",
    )
    raise NotFound("event-unknown", message, hint)


def suggest_target(context: Context, tx: Transaction, name: str) -> str:
    """Return the first sentence of the hint for an unknown name."""
    outside = [repo for repo in context.scan.by_name(name) if not tx.contract.member(repo.id)]
    if outside:
        repo = outside[0].id
        command = wsctl("messages send --to", repo, complete=False)
        return Hint(f"{repo} is a repo outside this workspace: use ", command, ". ")
    return suggest_name(tx, name)


def _resolve_name(tx: Transaction, sender: Session, name: str) -> list[Target]:
    if sessions := resolve_sessions(tx, name):
        others = [session for session in sessions if session.id != sender.id]
        return [_target(session) for session in others or sessions]
    agent = find_agent(tx, name)
    return [Target(agent.name, agent.repo) if agent else Target(name)]


def _target(session: Session) -> Target:
    return Target(session.handle, session.agent.repo, session)
