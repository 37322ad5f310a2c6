"""Channels. A channel's role determines who receives an event; its title is only for display."""

from typing import Literal, NamedTuple

from wsctl_graph.settings import ChannelRole

Role = ChannelRole
Channel = Role | Literal["direct", "goals", "system"]
PostKind = Literal["chat", "completion", "decision", "fact", "case"]
Audience = Literal["mentioned-or-everyone", "mentioned", "everyone", "role"]


class ChannelRule(NamedTuple):
    """The channel and audience for one kind of post."""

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
KINDS: dict[Role, PostKind] = {rule.role: kind for kind, rule in RULES.items()}
CONVERSATION: tuple[Channel, ...] = (*ROLES, "direct")
CHANNELS: tuple[Channel, ...] = (*CONVERSATION, "goals", "system")
