"""`wsctl agents set|reset|suspend|resume|policy|history`."""

from collections.abc import Sequence

from msgspec import structs

from workspace_tool.runtime.access import entered
from workspace_tool.runtime.agents import Agent, agent_named
from workspace_tool.runtime.callers import Caller, Credentials
from workspace_tool.runtime.events import Event, events_about
from workspace_tool.runtime.names import checked_roles
from workspace_tool.runtime.policy import SWITCHES, Decision, Switches, in_words
from workspace_tool.runtime.settling import settle
from workspace_tool.runtime.transaction import Transaction
from workspace_tool.tree.bodies import checked_body
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report

MAX_REASON_BYTES = 2000


class AgentPolicy(Report):
    """An agent's three switches, and where each comes from."""

    agent: str
    repo: str
    roles: list[str]
    suspended: bool
    override: Switches
    enabled: Decision
    listening: Decision
    reply: Decision


class AgentHistory(Report):
    """Each change to an agent, oldest first. An event's `data` has the `reason`."""

    agent: str
    events: list[Event]


def show_policy(context: Context, credentials: Credentials, name: str | None = None) -> AgentPolicy:
    """An agent's policy: by default the caller's, or else that of the acting repo's own agent."""
    with entered(context, credentials, write=False) as (tx, caller):
        agent = agent_named(tx, name) if name else caller.agent
        return _report(tx, agent or agent_named(tx, context.repo.id))


def show_history(context: Context, credentials: Credentials, name: str) -> AgentHistory:
    """Who changed what about an agent, when and why."""
    with entered(context, credentials, write=False) as (tx, _):
        agent = agent_named(tx, name)
        return AgentHistory(agent.name, events_about(tx, agent.subject), findings=tx.findings)


def set_policy(
    context: Context,
    credentials: Credentials,
    name: str,
    *,
    enabled: bool | None = None,
    listening: bool | None = None,
    reply: bool | None = None,
    roles: Sequence[str] | None = None,
    reason: str = "",
) -> AgentPolicy:
    """Override some of an agent's switches, or replace its roles."""
    given = zip(SWITCHES, (enabled, listening, reply), strict=True)
    wanted: Switches = {switch: value for switch, value in given if value is not None}
    if not wanted and roles is None:
        hint = "Name a switch, as in `wsctl agents set NAME --no-reply`."
        raise BadInput("usage", "There is nothing to set.", hint)
    with entered(context, credentials) as (tx, caller):
        agent = governed(tx, caller, name)
        changes = [f"set {in_words(wanted)}"] if wanted else []
        if roles is not None:
            caller.require_operator(f"change the roles of {agent.name}")
            agent = structs.replace(agent, roles=checked_roles(roles))
            changes.append(f"given the roles: {', '.join(agent.roles) or 'none'}")
        agent = structs.replace(agent, override=agent.override | wanted)
        _require_overridable(tx, agent, wanted)
        return _change(tx, caller, agent, "policy-set", "; ".join(changes), reason)


def reset_policy(
    context: Context, credentials: Credentials, name: str, *, reason: str = ""
) -> AgentPolicy:
    """Drop an agent's override. A suspension stays."""
    with entered(context, credentials) as (tx, caller):
        agent = structs.replace(governed(tx, caller, name), override={})
        return _change(tx, caller, agent, "policy-reset", "override dropped", reason)


def suspend(
    context: Context, credentials: Credentials, name: str, *, reason: str = "", force: bool = False
) -> AgentPolicy:
    """Disable an agent above every other level. `force` also cancels what it holds."""
    with entered(context, credentials) as (tx, caller):
        agent = structs.replace(governed(tx, caller, name), suspended=True)
        what = "suspended by force" if force else "suspended"
        return _change(tx, caller, agent, "agent-suspended", what, reason, force=force)


def resume(
    context: Context, credentials: Credentials, name: str, *, reason: str = ""
) -> AgentPolicy:
    """Lift a suspension. The levels below it decide again."""
    with entered(context, credentials) as (tx, caller):
        agent = structs.replace(governed(tx, caller, name), suspended=False)
        return _change(tx, caller, agent, "agent-resumed", "resumed", reason)


def governed(tx: Transaction, caller: Caller, name: str) -> Agent:
    """The agent whose policy the caller is about to change, if the caller may."""
    caller.require_governor("change an agent's policy")
    return agent_named(tx, name)


def _require_overridable(tx: Transaction, agent: Agent, wanted: Switches) -> None:
    decisions = structs.replace(agent, suspended=False).policy(tx.contract)
    for switch, value in wanted.items():
        if value and not decisions[switch].effective:
            raise Refused(
                "not-overridable",
                f"{switch} is off for {agent.name} (source: {decisions[switch].source}), "
                f"and {agent.repo} lets no override turn it on.",
                f'Change that source, or add "{switch}" to agents.overridable in its config.json.',
            )


def _change(
    tx: Transaction,
    caller: Caller,
    agent: Agent,
    kind: str,
    what: str,
    reason: str,
    *,
    force: bool = False,
) -> AgentPolicy:
    reason = reason.strip() and checked_body(reason.strip(), MAX_REASON_BYTES)
    data = {"override": agent.override, "roles": agent.roles}
    agent = settle(tx, caller, agent, kind, what, reason=reason, force=force, data=data)
    own = caller.agent if caller.agent and caller.agent.key == agent.key else None
    if own and any(agent.switches[switch] > own.switches[switch] for switch in SWITCHES):
        caller.require_operator("turn an orchestrator's own switches on")
    return _report(tx, agent)


def _report(tx: Transaction, agent: Agent) -> AgentPolicy:
    policy = agent.policy(tx.contract)
    who = agent.name, agent.repo, list(agent.roles), agent.suspended, agent.override
    switches = policy["enabled"], policy["listening"], policy["reply"]
    return AgentPolicy(*who, *switches, findings=tx.findings)
