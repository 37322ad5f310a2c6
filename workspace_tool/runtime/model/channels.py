"""The channels. A role decides who gets an event; a title is only shown."""

from typing import Literal, NamedTuple

Role = Literal["lobby", "work-log", "decisions", "facts", "cases"]
Channel = Role | Literal["direct", "goals", "system"]
PostKind = Literal["chat", "completion", "decision", "fact", "case"]
Audience = Literal["mentioned-or-everyone", "mentioned", "everyone", "role"]


class ChannelRule(NamedTuple):
    """Where one kind of post goes."""

    role: Role
    title: str
    audience: Audience


RULES: dict[PostKind, ChannelRule] = {
    "chat": ChannelRule("lobby", "Lobby", "mentioned-or-everyone"),
    "completion": ChannelRule("work-log", "Work log", "mentioned"),
    "decision": ChannelRule("decisions", "Decisions", "everyone"),
    "fact": ChannelRule("facts", "Facts", "mentioned"),
    "case": ChannelRule("cases", "Cases", "role"),
}
ROLES: tuple[Role, ...] = tuple(rule.role for rule in RULES.values())
CONVERSATION: tuple[Channel, ...] = (*ROLES, "direct")
CHANNELS: tuple[Channel, ...] = (*CONVERSATION, "goals", "system")
