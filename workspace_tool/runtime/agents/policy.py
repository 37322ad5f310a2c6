"""`wsctl agents persist`: move an override into the repo, as a profile of the agent's name."""

import hashlib
import os
from collections.abc import Sequence

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_body
from workspace_tool.runtime.access import open_workspace
from workspace_tool.runtime.contract.compile import repo_policy
from workspace_tool.runtime.enforcement import apply_agent_policy
from workspace_tool.runtime.model.policy import SWITCHES, Decision, Switches, format_switches
from workspace_tool.runtime.store.agents import Agent, get_agent
from workspace_tool.runtime.store.auth import Caller
from workspace_tool.runtime.store.database import Transaction, runtime_root
from workspace_tool.runtime.store.events import Event, events_about
from workspace_tool.runtime.store.names import validate_roles
from wsctl_manifests.base.errors import BadInput, NotFound, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.editor import Name
from wsctl_manifests.repo import RepoInfo, read_repo
from wsctl_manifests.worktrees import resolve_checkout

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


def show_policy(context: Context, name: str | None = None) -> AgentPolicy:
    """An agent's policy: by default the caller's, or else that of the acting repo's own agent."""
    with open_workspace(context, write=False) as (tx, caller):
        agent = get_agent(tx, name) if name else caller.agent
        return _report(tx, agent or get_agent(tx, context.repo.id))


def show_history(context: Context, name: str) -> AgentHistory:
    """Who changed what about an agent, when and why."""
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
    roles: Sequence[str] | None = None,
    reason: str = "",
) -> AgentPolicy:
    """Override some of an agent's switches, or replace its roles."""
    given = zip(SWITCHES, (enabled, listening, reply), strict=True)
    wanted: Switches = {switch: value for switch, value in given if value is not None}
    if not wanted and roles is None:
        hint = "Name a switch, as in `wsctl agents set NAME --no-reply`."
        raise BadInput("usage", "There is nothing to set.", hint)
    with open_workspace(context) as (tx, caller):
        agent = get_managed_agent(tx, caller, name)
        changes = [f"set {format_switches(wanted)}"] if wanted else []
        if roles is not None:
            caller.require_operator(f"change the roles of {agent.name}")
            agent = structs.replace(agent, roles=validate_roles(roles))
            changes.append(f"given the roles: {', '.join(agent.roles) or 'none'}")
        agent = structs.replace(agent, override=agent.override | wanted)
        _require_overridable(tx, agent, wanted)
        return _change(tx, caller, agent, "policy-set", "; ".join(changes), reason)


def reset_policy(context: Context, name: str, *, reason: str = "") -> AgentPolicy:
    """Drop an agent's override. A suspension stays."""
    with open_workspace(context) as (tx, caller):
        agent = structs.replace(get_managed_agent(tx, caller, name), override={})
        return _change(tx, caller, agent, "policy-reset", "override dropped", reason)


def suspend(context: Context, name: str, *, reason: str = "", force: bool = False) -> AgentPolicy:
    """Disable an agent above every other level. `force` also cancels what it holds."""
    with open_workspace(context) as (tx, caller):
        agent = structs.replace(get_managed_agent(tx, caller, name), suspended=True)
        what = "suspended by force" if force else "suspended"
        return _change(tx, caller, agent, "agent-suspended", what, reason, force=force)


def resume(context: Context, name: str, *, reason: str = "") -> AgentPolicy:
    """Lift a suspension. The levels below it decide again."""
    with open_workspace(context) as (tx, caller):
        agent = structs.replace(get_managed_agent(tx, caller, name), suspended=False)
        return _change(tx, caller, agent, "agent-resumed", "resumed", reason)


def get_managed_agent(tx: Transaction, caller: Caller, name: str) -> Agent:
    """The agent whose policy the caller is about to change, if the caller may."""
    caller.require_orchestrator("change an agent's policy")
    return get_agent(tx, name)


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
    reason = reason.strip() and validate_body(reason.strip(), MAX_REASON_BYTES)
    data = {"override": agent.override, "roles": agent.roles}
    agent = apply_agent_policy(tx, caller, agent, kind, what, reason=reason, force=force, data=data)
    own = caller.agent if caller.agent and caller.agent.key == agent.key else None
    if own and any(agent.switches[switch] > own.switches[switch] for switch in SWITCHES):
        caller.require_operator("turn an orchestrator's own switches on")
    return _report(tx, agent)


def _report(tx: Transaction, agent: Agent) -> AgentPolicy:
    policy = agent.policy(tx.contract)
    who = agent.name, agent.repo, list(agent.roles), agent.suspended, agent.override
    switches = policy["enabled"], policy["listening"], policy["reply"]
    return AgentPolicy(*who, *switches, findings=tx.findings)


class Proposal(Report):
    """A profile for the repo. `digest` binds it to the config as that is now."""

    agent: str
    file: str
    profile: Switches
    digest: str
    applied: bool
    changes: list[FileChange]


def persist(context: Context, name: str, *, apply: str | None = None) -> Proposal:
    """Propose the profile. Given that proposal's digest, write it."""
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
        raise NotFound("repo-unknown", message, "See `wsctl repos`.")
    return read_repo(
        resolve_checkout(os.path.realpath(os.path.join(runtime_root(context), member.path)))
    )


def _propose(
    tx: Transaction, agent: Agent, repo: RepoInfo, changes: Changes, expected: str | None
) -> Proposal:
    decisions = structs.replace(agent, suspended=False).policy(tx.contract)
    # An override that the repo no longer allows must not come into force as a profile.
    profile = {s: decisions[s].effective for s in SWITCHES if decisions[s].source == "override"}
    if not profile:
        hint = f"Make one first, as in `wsctl agents set {agent.name} --no-reply`."
        raise NotFound("override-missing", f"{agent.name} has no override in force.", hint)
    editor = changes.edit(repo.paths.config)
    bound = repr((agent.key, profile, editor.before))
    digest = hashlib.sha256(bound.encode()).hexdigest()[:16]
    if expected is not None and expected.strip() != digest:
        message = f"That digest is not of today's {editor.path} and override. Nothing was written."
        hint = f"See the proposal again with `wsctl agents persist {agent.name}`."
        raise Refused("proposal-stale", message, hint)
    for fault in repo_policy(repo)[1]:
        raise BadInput(fault.code, fault.describe(), fault.hint)
    for switch, value in profile.items():
        editor.set(("agents", "profiles", Name(agent.name), switch), value)
    diffs = changes.finish(dry_run=True)
    return Proposal(agent.name, editor.path, profile, digest, False, diffs, findings=tx.findings)


def _retire_override(context: Context, proposal: Proposal) -> None:
    """Drop what the profile now says. A role's stricter profile may still need overriding."""
    with open_workspace(context) as (tx, caller):
        agent = get_agent(tx, proposal.agent)
        policy = agent.policy(tx.contract)
        kept = {s: value for s, value in agent.override.items() if policy[s].configured != value}
        what, data = "override written to the repo as a profile", {"profile": proposal.profile}
        apply_agent_policy(
            tx, caller, structs.replace(agent, override=kept), "policy-persisted", what, data=data
        )
