"""An agent: a name in a repo, with its roles and its policy."""

import sqlite3

import msgspec
from msgspec import Struct

from workspace_tool.team.model.contract import Contract
from workspace_tool.team.model.policy import SWITCHES, Decision, Switch, Switches, decide
from workspace_tool.team.store.database import Transaction
from wsctl_manifests.base.errors import NotFound, did_you_mean
from wsctl_manifests.base.text import normalize_name

ORCHESTRATOR = "orchestrator"
OPERATOR_KEY = "(operator)"
"""The key of the row that lets the operator hold goals. It is not a valid agent name."""
AGENT_COLUMNS = "key, name, repo, roles, override, suspended, enabled, listening, reply, off_since"


class Agent(Struct, frozen=True):
    """An agent. `enabled`, `listening` and `reply` are its effective switches."""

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

    @property
    def switches(self) -> Switches:
        """The effective switches."""
        return {switch: getattr(self, switch) for switch in SWITCHES}

    @property
    def subject(self) -> str:
        """The subject of the events that make up its history."""
        return f"agent:{self.key}"

    def policy(self, contract: Contract) -> dict[Switch, Decision]:
        """Return its switches under a contract. A profile applies by role or by agent name."""
        repo = contract.policy.repos.get(self.repo)
        if repo is None:
            return dict.fromkeys(SWITCHES, Decision(False, False, "not-a-member"))
        names = (name for name in (*self.roles, self.key) if name in repo.profiles)
        return decide(
            suspended=self.suspended,
            override=self.override,
            profiles=[(f"profile:{name}", repo.profiles[name]) for name in names],
            defaults=[("repo", repo.defaults), ("workspace", contract.policy.defaults)],
            overridable=repo.overridable,
        )


def agent_from(row: sqlite3.Row) -> Agent:
    """Build an agent from a row with `AGENT_COLUMNS`."""
    values = {name: row[name] for name in Agent.__struct_fields__}
    values |= {name: msgspec.json.decode(row[name]) for name in ("roles", "override")}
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
    raise NotFound("agent-unknown", message, f"{hint}See `wsctl agents list`.")


def save_agent(tx: Transaction, agent: Agent) -> None:
    """Write an agent's row. To change an agent, call `apply_agent_policy` instead."""
    values = msgspec.structs.asdict(agent)
    values |= {name: msgspec.json.encode(values[name]).decode() for name in ("roles", "override")}
    placeholders = ", ".join(f":{name}" for name in values)
    updates = ", ".join(f"{name} = :{name}" for name in values if name != "key")
    insert = f"INSERT INTO agents ({AGENT_COLUMNS}) VALUES ({placeholders})"
    tx.db.execute(f"{insert} ON CONFLICT (key) DO UPDATE SET {updates}", values)
