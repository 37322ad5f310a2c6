"""Compile a contract from `wsctl.toml` and the members' config."""

import os
from collections import Counter

from msgspec import structs, to_builtins

from workspace_tool.runtime.channels import ROLES, RULES
from workspace_tool.runtime.contract.model import (
    CONTRACT_VERSION,
    Contract,
    ContractChannel,
    Member,
    Policy,
    RepoPolicy,
    digest_of,
)
from workspace_tool.runtime.contract.stated import repo_policy, workspace_policy
from workspace_tool.runtime.policy import ALL_OFF, Switches
from workspace_tool.runtime.store import home_of
from workspace_tool.tree.context import Context
from wsctl_graph.scan import Scan
from wsctl_manifests.base.errors import did_you_mean
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.base.text import fold
from wsctl_manifests.documents.fields import plain_key
from wsctl_manifests.repo import Repo

_CLOSED = RepoPolicy(defaults=ALL_OFF)


def compile_contract(
    context: Context, workspace: str, last: Contract | None
) -> tuple[Contract, list[Finding]]:
    """Today's contract. What is broken keeps its part of `last`, or else is switched off."""
    context = _files_only(context)
    findings: list[Finding] = []
    repos = _members(context.scan, workspace, last)
    uses = Counter(fold(member.id) for member in repos)
    policies = {}
    for member, repo in repos.items():
        policy, faults = repo_policy(repo)
        if uses[fold(member.id)] > 1:
            faults += filter(None, [context.scan.duplicate_finding(repo)])
        if faults:
            kept = _last_policy(last, member)
            policy = kept or _CLOSED
            findings += _with_consequence(faults, member.id, is_kept=policy != _CLOSED)
        policies[member.id] = policy
    spellings = (repo.workspace for repo in repos.values() if repo.workspace)
    contract = Contract(
        CONTRACT_VERSION,
        "",
        min(spellings, default=workspace),
        list(repos),
        _channels(context, workspace, findings),
        Policy(_defaults(context, workspace, last, findings), policies),
    )
    return structs.replace(contract, digest=digest_of(to_builtins(contract))), findings


def _files_only(context: Context) -> Context:
    """All callers share one contract, so no caller's variables or `--root` may shape it."""
    home = home_of(context)
    if context.root == home and not context.loaded_settings.variables:
        return context
    return Context(context.start, home, env={}, clock=context.clock)


def _members(scan: Scan, workspace: str, last: Contract | None) -> dict[Member, Repo]:
    """Those that declare the workspace, and earlier ones that the scan misses or cannot read."""
    by_path = {repo.path: (repo.id, repo) for repo in scan.members(workspace)}
    for member in last.members if last else ():
        repo = scan.at(os.path.join(scan.root, member.path))
        if repo and first_error(repo.manifest.findings):
            by_path[repo.path] = member.id, repo
        elif repo and fold(repo.manifest.workspace) == fold(workspace):
            by_path[repo.path] = repo.id, repo
    members = {
        Member(name, scan.relative(path), tuple(repo.manifest.aliases)): repo
        for path, (name, repo) in by_path.items()
    }
    return {m: members[m] for m in sorted(members, key=lambda m: (fold(m.id), m.path))}


def _last_policy(last: Contract | None, member: Member) -> RepoPolicy | None:
    if last is None:
        return None
    earlier = last.member(member.id) or next(
        (known for known in last.members if known.path == member.path), None
    )
    return last.policy.repos[earlier.id] if earlier else None


def _defaults(
    context: Context, workspace: str, last: Contract | None, findings: list[Finding]
) -> Switches:
    defaults, faults = workspace_policy(context.loaded_settings.top, workspace)
    if faults:
        defaults = last.policy.defaults if last else ALL_OFF
        findings += _with_consequence(faults, None, is_kept=defaults != ALL_OFF)
    return defaults


def _channels(context: Context, workspace: str, findings: list[Finding]) -> list[ContractChannel]:
    roles = {plain_key(role): role for role in ROLES}
    titles = {}
    for key, title in context.settings.workspace(workspace).channels.items():
        if role := roles.get(plain_key(key)):
            titles[role] = title
        else:
            message = f"'{key}' is not a channel's role, so its title is not used"
            hint = f"{did_you_mean(key, ROLES)}The roles are {', '.join(ROLES)}."
            findings.append(
                Finding("channel-unknown", "warning", None, message, hint, context.tree_file)
            )
    return [
        ContractChannel(rule.role, titles.get(rule.role) or rule.title, kind, rule.audience)
        for kind, rule in RULES.items()
    ]


def _with_consequence(faults: list[Finding], repo: str | None, *, is_kept: bool) -> list[Finding]:
    meanwhile = "the last good policy stays in force" if is_kept else "its agents are switched off"
    return [
        structs.replace(fault, repo=repo, hint=f"{fault.hint} Until then, {meanwhile}.")
        for fault in faults
    ]
