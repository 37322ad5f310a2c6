"""The channels. A role decides who gets an event; a title is only shown."""

from typing import Literal, NamedTuple

Role = Literal["lobby", "work-log", "decisions", "facts", "cases"]
Channel = Role | Literal["direct", "goals", "system"]
PostKind = Literal["chat", "completion", "decision", "fact", "case"]
Audience = Literal["mentioned-or-everyone", "mentioned", "everyone", "role"]


class Rule(NamedTuple):
    """Where one kind of post goes."""

    role: Role
    title: str
    audience: Audience


RULES: dict[PostKind, Rule] = {
    "chat": Rule("lobby", "Lobby", "mentioned-or-everyone"),
    "completion": Rule("work-log", "Work log", "mentioned"),
    "decision": Rule("decisions", "Decisions", "everyone"),
    "fact": Rule("facts", "Facts", "mentioned"),
    "case": Rule("cases", "Cases", "role"),
}
ROLES: tuple[Role, ...] = tuple(rule.role for rule in RULES.values())
CONVERSATION: tuple[Channel, ...] = (*ROLES, "direct")
CHANNELS: tuple[Channel, ...] = (*CONVERSATION, "goals", "system")
