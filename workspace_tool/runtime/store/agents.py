"""An agent: a name in a repo, with its roles and its policy."""

import sqlite3

import msgspec
from msgspec import Struct

from workspace_tool.runtime.model.contract import Contract
from workspace_tool.runtime.model.policy import SWITCHES, Decision, Switch, Switches, decide
from workspace_tool.runtime.store.database import Transaction
from wsctl_manifests.base.errors import NotFound, did_you_mean
from wsctl_manifests.base.text import normalize_name

ORCHESTRATOR = "orchestrator"
AGENT_COLUMNS = "key, name, repo, roles, override, suspended, enabled, listening, reply, off_since"


class Agent(Struct, frozen=True):
    """One agent. `enabled`, `listening` and `reply` are its switches as they are enforced."""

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
    """The last event before it stopped being enabled and listening."""

    @property
    def switches(self) -> Switches:
        """The enforced switches."""
        return {switch: getattr(self, switch) for switch in SWITCHES}

    @property
    def subject(self) -> str:
        """The subject of the events that make up its history."""
        return f"agent:{self.key}"

    def policy(self, contract: Contract) -> dict[Switch, Decision]:
        """Its switches under a contract. A profile applies by role, or by the agent's name."""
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
    """The agent in a row that has `AGENT_COLUMNS`."""
    values = {name: row[name] for name in Agent.__struct_fields__}
    values |= {name: msgspec.json.decode(row[name]) for name in ("roles", "override")}
    return msgspec.convert(values, Agent, strict=False)


def all_agents(tx: Transaction) -> list[Agent]:
    """Every agent, by name."""
    return [agent_from(row) for row in tx.db.execute("SELECT * FROM agents ORDER BY key")]


def find_agent(tx: Transaction, name: str) -> Agent | None:
    """The agent of that name, in any letter case."""
    row = tx.db.execute("SELECT * FROM agents WHERE key = ?", (normalize_name(name),)).fetchone()
    return agent_from(row) if row else None


def get_agent(tx: Transaction, name: str) -> Agent:
    """The agent that a person means. A member's id names one even before it has joined."""
    name = name.strip().removeprefix("@")
    if agent := find_agent(tx, name):
        return agent
    if member := tx.contract.member(name):
        return Agent(normalize_name(member.id), member.id, member.id)
    known = [agent.name for agent in all_agents(tx)] + [m.id for m in tx.contract.members]
    hint = f"{did_you_mean(name, known)}Policy belongs to an agent, not to one of its sessions. "
    message = f"No agent in {tx.contract.workspace} is called '{name}'."
    raise NotFound("agent-unknown", message, f"{hint}See `wsctl agents list`.")


def save_agent(tx: Transaction, agent: Agent) -> None:
    """Write an agent's row. Everything but `settle` goes through `settle` instead."""
    values = msgspec.structs.asdict(agent)
    values |= {name: msgspec.json.encode(values[name]).decode() for name in ("roles", "override")}
    places = ", ".join(f":{name}" for name in values)
    updates = ", ".join(f"{name} = :{name}" for name in values if name != "key")
    insert = f"INSERT INTO agents ({AGENT_COLUMNS}) VALUES ({places})"
    tx.db.execute(f"{insert} ON CONFLICT (key) DO UPDATE SET {updates}", values)
