"""An agent: a name in a repo, with its roles and its policy."""

import sqlite3

import msgspec
from msgspec import Struct, structs

from workspace_tool.team.model.channels import ROLES, Role
from workspace_tool.team.model.contract import Contract
from workspace_tool.team.model.policy import (
    CHANNEL_SWITCHES,
    SWITCHES,
    Decision,
    Switch,
    Switches,
    decide,
    format_by_channel,
)
from workspace_tool.team.store.database import Transaction
from wsctl_manifests.base.errors import NotFound, did_you_mean
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name

ORCHESTRATOR = "orchestrator"
OPERATOR_KEY = "(operator)"
"""The key of the row that lets the operator hold goals. It is not a valid agent name."""
_JSON_COLUMNS = ("roles", "override", "channels")


class ChannelState(Struct, frozen=True, omit_defaults=True):
    """An agent's override in one channel, and its effective switches there."""

    override: Switches = {}
    listening: bool = True
    reply: bool = True
    off_since: int | None = None
    """The last event before it stopped listening."""


class Agent(Struct, frozen=True):
    """An agent. `enabled` is its effective switch, as are `listening` and `reply` in the lobby."""

    key: str
    name: str
    repo: str
    roles: tuple[str, ...] = ()
    override: Switches = {}
    suspended: bool = False
    enabled: bool = True
    listening: bool = True
    reply: bool = True
    off_since: int | None = None
    """The last event before it was disabled or stopped listening."""
    channels: dict[Role, ChannelState] = {}
    """The other channels in which it is not simply on. Use `in_channel` to treat all alike."""

    @property
    def switches(self) -> Switches:
        """The effective switches."""
        return {switch: getattr(self, switch) for switch in SWITCHES}

    @property
    def overrides(self) -> dict[Role, Switches]:
        """Its override in each channel that has one."""
        found = {channel: self.in_channel(channel).override for channel in ROLES}
        return {channel: override for channel, override in found.items() if override}

    @property
    def muted_channels(self) -> dict[Role, Switches]:
        """The switches that are off in channels other than the lobby."""
        found: dict[Role, Switches] = {
            channel: {switch: False for switch in CHANNEL_SWITCHES if not getattr(state, switch)}
            for channel, state in self.channels.items()
        }
        return {channel: switches for channel, switches in found.items() if switches}

    @property
    def subject(self) -> str:
        """The subject of the events that make up its history."""
        return f"agent:{self.key}"

    def describe_switches(self) -> str:
        """Format its three switches, and those that are off in other channels."""
        return format_by_channel({"lobby": self.switches, **self.muted_channels})

    def in_channel(self, channel: Role) -> ChannelState:
        """Return its state in one channel."""
        if channel == "lobby":
            return ChannelState(self.override, self.listening, self.reply, self.off_since)
        return self.channels.get(channel, ChannelState())

    def with_channel(self, channel: Role, **changes: object) -> "Agent":
        """Return a copy in which some fields of one channel's state have changed."""
        if channel == "lobby":
            return structs.replace(self, **changes)
        states = self.channels | {channel: structs.replace(self.in_channel(channel), **changes)}
        kept = [role for role in ROLES if role in states and states[role] != ChannelState()]
        return structs.replace(self, channels={role: states[role] for role in kept})

    def policy(self, contract: Contract, channel: Role = "lobby") -> dict[Switch, Decision]:
        """Return its switches in a channel. A profile applies by role or by agent name.

        The lobby's switches include `enabled`, which holds for every channel.
        """
        switches = SWITCHES if channel == "lobby" else CHANNEL_SWITCHES
        repo = contract.policy.repos.get(self.repo)
        if repo is None:
            return dict.fromkeys(switches, Decision(False, False, "not-a-member"))
        names = (*self.roles, self.key)
        decisions = decide(
            suspended=self.suspended,
            override=self.in_channel(channel).override,
            profiles=[(f"profile:{name}", repo.profile_in(name, channel)) for name in names],
            defaults=[
                ("repo", repo.defaults_in(channel)),
                ("workspace", contract.policy.defaults_in(channel)),
            ],
            overridable=repo.overridable,
        )
        return {switch: decisions[switch] for switch in switches}


def agent_from(row: sqlite3.Row) -> Agent:
    """Build an agent from a row of `agents`."""
    values = {name: row[name] for name in Agent.__struct_fields__}
    values |= {name: msgspec.json.decode(row[name]) for name in _JSON_COLUMNS}
    return msgspec.convert(values, Agent, strict=False)


def all_agents(tx: Transaction) -> list[Agent]:
    """Return every agent, sorted by name."""
    rows = tx.db.execute("SELECT * FROM agents WHERE key != ? ORDER BY key", (OPERATOR_KEY,))
    return [agent_from(row) for row in rows]


def find_agent(tx: Transaction, name: str) -> Agent | None:
    """Return the agent with this name, ignoring case, or None."""
    query = "SELECT * FROM agents WHERE key = ? AND key != ?"
    row = tx.db.execute(query, (normalize_name(name), OPERATOR_KEY)).fetchone()
    return agent_from(row) if row else None


def get_agent(tx: Transaction, name: str) -> Agent:
    """Return an agent by name, or raise `NotFound`. A member's id is valid before it joins."""
    name = name.strip().removeprefix("@")
    if agent := find_agent(tx, name):
        return agent
    if member := tx.contract.member(name):
        return Agent(normalize_name(member.id), member.id, member.id)
    known = [agent.name for agent in all_agents(tx)] + [m.id for m in tx.contract.members]
    hint = f"{did_you_mean(name, known)}Policy belongs to an agent, not to one of its sessions. "
    message = f"No agent in {tx.contract.workspace} is named '{name}'."
    raise NotFound("agent-unknown", message, Hint(f"{hint}See ", wsctl("agents list"), "."))


def save_agent(tx: Transaction, agent: Agent) -> None:
    """Write an agent's row. To change an agent, call `apply_agent_policy` instead."""
    values = structs.asdict(agent)
    values |= {name: msgspec.json.encode(values[name]).decode() for name in _JSON_COLUMNS}
    placeholders = ", ".join(f":{name}" for name in values)
    updates = ", ".join(f"{name} = :{name}" for name in values if name != "key")
    insert = f"INSERT INTO agents ({', '.join(values)}) VALUES ({placeholders})"
    tx.db.execute(f"{insert} ON CONFLICT (key) DO UPDATE SET {updates}", values)
