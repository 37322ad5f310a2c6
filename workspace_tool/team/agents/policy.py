"""`wsctl agents policy|set|reset|suspend|resume|history|persist`."""

import hashlib
import os
from collections.abc import Sequence

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.core.settings import parse_channel
from workspace_tool.core.validation import validate_body
from workspace_tool.team.access import open_workspace
from workspace_tool.team.contract.compile import repo_policy
from workspace_tool.team.enforcement import apply_agent_policy
from workspace_tool.team.model.channels import ROLES, Role
from workspace_tool.team.model.policy import SWITCHES, Decision, Switches, format_by_channel
from workspace_tool.team.store.agents import Agent, get_agent
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction, runtime_root
from workspace_tool.team.store.events import Event, events_about
from workspace_tool.team.store.names import validate_roles
from wsctl_manifests.base.errors import BadInput, NotFound, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.editor import Editor, Name
from wsctl_manifests.repo.info import RepoInfo, read_repo
from wsctl_manifests.repo.paths import real_path
from wsctl_manifests.repo.worktrees import resolve_checkout

MAX_REASON_BYTES = 2000


class ChannelPolicy(Struct):
    """An agent's switches in a channel other than the lobby."""

    override: Switches
    listening: Decision
    reply: Decision


class AgentPolicy(Report):
    """An agent's three switches, and the source of each. `channels` has those that are set."""

    agent: str
    repo: str
    roles: list[str]
    suspended: bool
    override: Switches
    enabled: Decision
    listening: Decision
    reply: Decision
    channels: dict[Role, ChannelPolicy]


class AgentHistory(Report):
    """The changes to an agent, oldest first. Each event's `data` includes the `reason`."""

    agent: str
    events: list[Event]


def show_policy(context: Context, name: str | None = None) -> AgentPolicy:
    """Return an agent's policy. The default is the caller, or else the current repo's agent."""
    with open_workspace(context, write=False) as (tx, caller):
        agent = get_agent(tx, name) if name else caller.agent
        return _report(tx, agent or get_agent(tx, context.repo.id))


def show_history(context: Context, name: str) -> AgentHistory:
    """Return who changed an agent, when and why."""
    with open_workspace(context, write=False) as (tx, _):
        agent = get_agent(tx, name)
        return AgentHistory(agent.name, events_about(tx, agent.subject), findings=tx.findings)


def set_policy(
    context: Context,
    name: str,
    *,
    enabled: bool | None = None,
    listening: bool | None = None,
    reply: bool | None = None,
    channel: str | None = None,
    roles: Sequence[str] | None = None,
    reason: str = "",
) -> AgentPolicy:
    """Override some of an agent's switches, or replace its roles.

    `listening` and `reply` apply to `channel`, which is the lobby by default.
    """
    role = "lobby" if channel is None else parse_channel(channel)
    if channel is not None and (enabled is not None or (listening, reply) == (None, None)):
        hint = "Pass --no-listening or --no-reply with it, and set `enabled` without a channel."
        raise BadInput("usage", "A channel has only the switches listening and reply.", hint)
    values = zip(SWITCHES, (enabled, listening, reply), strict=True)
    requested: Switches = {switch: value for switch, value in values if value is not None}
    if not requested and roles is None:
        hint = Hint(
            "Pass a switch, as in ", wsctl("agents set NAME --no-reply", complete=False), "."
        )
        raise BadInput("usage", "There is nothing to set.", hint)
    with open_workspace(context) as (tx, caller):
        agent = get_managed_agent(tx, caller, name)
        changes = [f"set {format_by_channel({role: requested})}"] if requested else []
        if roles is not None:
            caller.require_operator(f"change the roles of {agent.name}")
            agent = structs.replace(agent, roles=validate_roles(roles))
            changes.append(f"roles set to: {', '.join(agent.roles) or 'none'}")
        agent = agent.with_channel(role, override=agent.in_channel(role).override | requested)
        _require_overridable(tx, agent, role, requested)
        return _change(tx, caller, agent, "policy-set", "; ".join(changes), reason)


def reset_policy(
    context: Context, name: str, *, channel: str | None = None, reason: str = ""
) -> AgentPolicy:
    """Remove an agent's overrides, or that for one channel. This does not lift a suspension."""
    only = None if channel is None else parse_channel(channel)
    with open_workspace(context) as (tx, caller):
        agent = get_managed_agent(tx, caller, name)
        for role, override in agent.overrides.items():
            if only is None:
                agent = agent.with_channel(role, override={})
            elif role == only:
                # `enabled` is kept with the lobby's switches, but belongs to no channel.
                kept = {switch: value for switch, value in override.items() if switch == "enabled"}
                agent = agent.with_channel(role, override=kept)
        description = f"override for {only} removed" if only else "override removed"
        return _change(tx, caller, agent, "policy-reset", description, reason)


def suspend(context: Context, name: str, *, reason: str = "", force: bool = False) -> AgentPolicy:
    """Disable an agent regardless of its other settings. `force` also cancels its claims."""
    with open_workspace(context) as (tx, caller):
        agent = structs.replace(get_managed_agent(tx, caller, name), suspended=True)
        description = "suspended by force" if force else "suspended"
        return _change(tx, caller, agent, "agent-suspended", description, reason, force=force)


def resume(context: Context, name: str, *, reason: str = "") -> AgentPolicy:
    """Lift a suspension, so that the agent's other settings apply again."""
    with open_workspace(context) as (tx, caller):
        agent = structs.replace(get_managed_agent(tx, caller, name), suspended=False)
        return _change(tx, caller, agent, "agent-resumed", "resumed", reason)


def get_managed_agent(tx: Transaction, caller: Caller, name: str) -> Agent:
    """Return the agent to change. Raise `Refused` if the caller may not change policy."""
    caller.require_orchestrator("change an agent's policy")
    return get_agent(tx, name)


def _require_overridable(tx: Transaction, agent: Agent, channel: Role, requested: Switches) -> None:
    decisions = structs.replace(agent, suspended=False).policy(tx.contract, channel)
    where = "" if channel == "lobby" else f" in {channel}"
    for switch, value in requested.items():
        if value and not decisions[switch].effective:
            raise Refused(
                "not-overridable",
                f"{switch} is off for {agent.name}{where} (source: {decisions[switch].source}), "
                f"and {agent.repo} does not allow an override to turn it on.",
                f'Change that source, or add "{switch}" to agents.overridable in its config.json.',
            )


def _change(
    tx: Transaction,
    caller: Caller,
    agent: Agent,
    kind: str,
    description: str,
    reason: str,
    *,
    force: bool = False,
) -> AgentPolicy:
    reason = reason.strip() and validate_body(reason.strip(), MAX_REASON_BYTES)
    data = {"override": agent.override, "roles": agent.roles}
    agent = apply_agent_policy(
        tx, caller, agent, kind, description, reason=reason, force=force, data=data
    )
    own = caller.agent if caller.agent and caller.agent.key == agent.key else None
    if own and _switches_off(own) - _switches_off(agent):
        caller.require_operator("turn an orchestrator's own switches on")
    return _report(tx, agent)


def _switches_off(agent: Agent) -> set[tuple[str, str]]:
    off = {("lobby", switch) for switch, is_on in agent.switches.items() if not is_on}
    return {
        *off,
        *((role, switch) for role, found in agent.muted_channels.items() for switch in found),
    }


def _report(tx: Transaction, agent: Agent) -> AgentPolicy:
    channels: dict[Role, ChannelPolicy] = {}
    for channel in ROLES:
        found, override = agent.policy(tx.contract, channel), agent.in_channel(channel).override
        sources = {decision.source for decision in found.values()}
        if channel != "lobby" and (override or sources - {"built-in", "not-a-member"}):
            channels[channel] = ChannelPolicy(override, found["listening"], found["reply"])
    policy = agent.policy(tx.contract)
    return AgentPolicy(
        agent=agent.name,
        repo=agent.repo,
        roles=list(agent.roles),
        suspended=agent.suspended,
        override=agent.override,
        enabled=policy["enabled"],
        listening=policy["listening"],
        reply=policy["reply"],
        channels=channels,
        findings=tx.findings,
    )


class Proposal(Report):
    """A proposed profile. `digest` ties it to the current contents of the repo's config."""

    agent: str
    file: str
    profile: Switches
    channels: dict[Role, Switches]
    digest: str
    applied: bool
    changes: list[FileChange]


def persist(context: Context, name: str, *, apply: str | None = None) -> Proposal:
    """Propose an agent's override as a profile. If `apply` is the proposal's digest, write it."""
    with open_workspace(context, write=apply is not None) as (tx, caller):
        agent = get_agent(tx, name) if apply is None else get_managed_agent(tx, caller, name)
        if apply is not None and caller.agent and caller.agent.repo != agent.repo:
            caller.require_operator("write to another repo's config")
        changes = Changes(runtime_root(context))
        proposal = _propose(tx, agent, _repo_of(context, tx, agent), changes, apply)
        if apply is None:
            return proposal
        changes.finish(dry_run=False)
    _retire_override(context.reloaded(), proposal)
    return structs.replace(proposal, applied=True)


def _repo_of(context: Context, tx: Transaction, agent: Agent) -> RepoInfo:
    member = tx.contract.member(agent.repo)
    if member is None:
        message = f"{agent.repo}, the repo of {agent.name}, has left the workspace."
        raise NotFound("repo-unknown", message, Hint("See ", wsctl("repos"), "."))
    return read_repo(resolve_checkout(real_path(os.path.join(runtime_root(context), member.path))))


def _propose(
    tx: Transaction, agent: Agent, repo: RepoInfo, changes: Changes, expected: str | None
) -> Proposal:
    profile: dict[Role, Switches] = {}
    for channel in agent.overrides:
        decisions = structs.replace(agent, suspended=False).policy(tx.contract, channel)
        for switch, decision in decisions.items():
            # An override that the repo no longer allows must not take effect as a profile.
            if decision.source == "override":
                profile.setdefault(channel, {})[switch] = decision.effective
    if not profile:
        hint = Hint("Set one first, as in ", wsctl("agents set", agent.name, "--no-reply"), ".")
        raise NotFound("override-missing", f"{agent.name} has no effective override.", hint)
    editor = changes.edit(repo.paths.config)
    inputs = repr((agent.key, profile, editor.before))
    digest = hashlib.sha256(inputs.encode()).hexdigest()[:16]
    if expected is not None and expected.strip() != digest:
        message = f"The digest does not match {editor.path} and the override. Nothing was written."
        hint = Hint("Get a new proposal with ", wsctl("agents persist", agent.name), ".")
        raise Refused("proposal-stale", message, hint)
    if errors := repo_policy(repo)[1]:
        raise BadInput(errors[0].code, errors[0].describe(), errors[0].hint)
    _write_profile(editor, agent.name, profile)
    diffs = changes.finish(dry_run=True)
    return Proposal(
        agent=agent.name,
        file=editor.path,
        profile=profile.pop("lobby", {}),
        channels=profile,
        digest=digest,
        applied=False,
        changes=diffs,
        findings=tx.findings,
    )


def _write_profile(editor: Editor, name: str, profile: dict[Role, Switches]) -> None:
    table = ("agents", "profiles", Name(name))
    for channel, switches in profile.items():
        for switch, value in switches.items():
            if channel == "lobby":
                editor.set((*table, switch), value)
            # The lobby can be named as a channel too, and the stricter of the two values wins.
            keys = (*table, "channels", channel, switch)
            if channel != "lobby" or editor.get(keys) is not None:
                editor.set(keys, value)


def _retire_override(context: Context, proposal: Proposal) -> None:
    """Remove the overrides that the profile replaces, except any that a stricter role needs."""
    with open_workspace(context) as (tx, caller):
        agent = get_agent(tx, proposal.agent)
        for channel, override in agent.overrides.items():
            policy = agent.policy(tx.contract, channel)
            remaining = {s: value for s, value in override.items() if policy[s].configured != value}
            agent = agent.with_channel(channel, override=remaining)
        description = "override written to the repo as a profile"
        data = {"profile": proposal.profile, "profile_channels": proposal.channels}
        apply_agent_policy(tx, caller, agent, "policy-persisted", description, data=data)
