"""`wsctl agents persist`: move an override into the repo, as a profile of the agent's name."""

import hashlib
import os

from msgspec import structs

from workspace_tool.runtime.access import entered
from workspace_tool.runtime.agents import Agent, agent_named
from workspace_tool.runtime.callers import Credentials
from workspace_tool.runtime.contract.stated import repo_policy
from workspace_tool.runtime.governing import governed
from workspace_tool.runtime.policy import SWITCHES, Switches
from workspace_tool.runtime.settling import settle
from workspace_tool.runtime.store import home_of
from workspace_tool.runtime.transaction import Transaction
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import BadInput, NotFound, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.checkouts import locate
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.editor import Name
from wsctl_manifests.repo import Repo, read_repo


class Proposal(Report):
    """A profile for the repo. `digest` binds it to the config as that is now."""

    agent: str
    file: str
    profile: Switches
    digest: str
    applied: bool
    changes: list[FileChange]


def persist(
    context: Context, credentials: Credentials, name: str, *, apply: str | None = None
) -> Proposal:
    """Propose the profile. Given that proposal's digest, write it."""
    with entered(context, credentials, write=apply is not None) as (tx, caller):
        agent = agent_named(tx, name) if apply is None else governed(tx, caller, name)
        if apply is not None and caller.agent and caller.agent.repo != agent.repo:
            caller.require_operator("write to another repo's config")
        changes = Changes(home_of(context))
        proposal = _propose(tx, agent, _repo_of(context, tx, agent), changes, apply)
        if apply is None:
            return proposal
        changes.finish(dry_run=False)
    _retire_override(context.afresh(), credentials, proposal)
    return structs.replace(proposal, applied=True)


def _repo_of(context: Context, tx: Transaction, agent: Agent) -> Repo:
    member = tx.contract.member(agent.repo)
    if member is None:
        message = f"{agent.repo}, the repo of {agent.name}, has left the workspace."
        raise NotFound("repo-unknown", message, "See `wsctl repos`.")
    return read_repo(locate(os.path.realpath(os.path.join(home_of(context), member.path))))


def _propose(
    tx: Transaction, agent: Agent, repo: Repo, changes: Changes, expected: str | None
) -> Proposal:
    decisions = structs.replace(agent, suspended=False).policy(tx.contract)
    # An override that the repo no longer allows must not come into force as a profile.
    profile = {s: decisions[s].effective for s in SWITCHES if decisions[s].source == "override"}
    if not profile:
        hint = f"Make one first, as in `wsctl agents set {agent.name} --no-reply`."
        raise NotFound("override-missing", f"{agent.name} has no override in force.", hint)
    editor = changes.edit(repo.places.config)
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


def _retire_override(context: Context, credentials: Credentials, proposal: Proposal) -> None:
    """Drop what the profile now says. A role's stricter profile may still need overriding."""
    with entered(context, credentials) as (tx, caller):
        agent = agent_named(tx, proposal.agent)
        policy = agent.policy(tx.contract)
        kept = {s: value for s, value in agent.override.items() if policy[s].configured != value}
        what, data = "override written to the repo as a profile", {"profile": proposal.profile}
        settle(
            tx, caller, structs.replace(agent, override=kept), "policy-persisted", what, data=data
        )
