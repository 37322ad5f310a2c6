"""Compile a contract from `wsctl.toml` and the members' config."""

import os
from collections import Counter

from msgspec import structs, to_builtins

from workspace_tool.core.context import Context
from workspace_tool.runtime.model.channels import ROLES, RULES
from workspace_tool.runtime.model.contract import (
    CONTRACT_VERSION,
    Contract,
    ContractChannel,
    Member,
    Policy,
    RepoPolicy,
    digest_of,
)
from workspace_tool.runtime.model.policy import ALL_OFF, SWITCHES, Switches
from workspace_tool.runtime.store.database import runtime_root
from wsctl_graph.scan import Scan
from wsctl_manifests.base.errors import did_you_mean
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.fields import Field, ParseContext, normalize_key
from wsctl_manifests.repo import RepoInfo

_CODE = "policy-invalid"
_KEYS = ("messaging", "defaults", "profiles", "overridable")


def repo_policy(repo: RepoInfo) -> tuple[RepoPolicy, list[Finding]]:
    """A repo's `agents` table, and the faults that keep it from being trusted."""
    if repo.config.top is None:
        return RepoPolicy(), list(repo.config.findings)
    reading = ParseContext(_CODE)
    top = reading.top(repo.config.top.document)
    [agents] = top.pick("agents")
    if agents.value is None and not any(map(_looks_like_policy, top.value.values())):
        return RepoPolicy(), []  # Other tools share this file, and may have a key like ours.
    messaging, defaults, profiles, overridable = agents.pick(*_KEYS)
    named = {item.choice(*SWITCHES) for item in overridable.items()}
    policy = RepoPolicy(
        messaging=messaging.value is True,
        defaults=_switches(defaults),
        profiles={normalize_name(name): _switches(profile) for name, profile in profiles.entries()},
        overridable=[switch for switch in SWITCHES if switch in named],
    )
    return policy, _as_errors(reading)


def workspace_policy(top: Field | None, name: str) -> tuple[Switches, list[Finding]]:
    """A workspace's `defaults` in `wsctl.toml`, and the faults in them."""
    if top is None:
        return {}, []
    [workspaces] = ParseContext(_CODE).top(top.document).pick("workspaces")
    for known, table in workspaces.entries():
        if normalize_name(known) == normalize_name(name):
            reading = ParseContext(_CODE)
            [defaults] = Field(reading, table.document, table.keys, table.value).pick("defaults")
            return _switches(defaults), _as_errors(reading)
    return {}, []


def _switches(table: Field) -> Switches:
    switches: Switches = {}
    for key, field in table.entries():
        switch = next((known for known in SWITCHES if known == normalize_key(key)), None)
        if switch is None:
            hint = f"{did_you_mean(key, SWITCHES)}The switches are {', '.join(SWITCHES)}."
            field.add_error("is not a switch", hint)
        elif (value := field.flag()) is not None:
            switches[switch] = value and switches.get(switch, True)
    return switches


def _looks_like_policy(value: object) -> bool:
    return isinstance(value, dict) and any(normalize_key(key) in _KEYS for key in value)


def _as_errors(reading: ParseContext) -> list[Finding]:
    return [structs.replace(found, code=_CODE, severity="error") for found in reading.findings]


_CLOSED = RepoPolicy(defaults=ALL_OFF)


def compile_contract(
    context: Context, workspace: str, last: Contract | None
) -> tuple[Contract, list[Finding]]:
    """Today's contract. What is broken keeps its part of `last`, or else is switched off."""
    context = _files_only(context)
    findings: list[Finding] = []
    repos = _members(context.scan, workspace, last)
    uses = Counter(normalize_name(member.id) for member in repos)
    policies = {}
    for member, repo in repos.items():
        policy, faults = repo_policy(repo)
        if uses[normalize_name(member.id)] > 1:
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
    home = runtime_root(context)
    if context.root == home and not context.loaded_settings.variables:
        return context
    return Context(context.cwd, home, env={}, clock=context.clock)


def _members(scan: Scan, workspace: str, last: Contract | None) -> dict[Member, RepoInfo]:
    """Those that declare the workspace, and earlier ones that the scan misses or cannot read."""
    by_path = {repo.path: (repo.id, repo) for repo in scan.members(workspace)}
    for member in last.members if last else ():
        repo = scan.at(os.path.join(scan.root, member.path))
        if repo and first_error(repo.manifest.findings):
            by_path[repo.path] = member.id, repo
        elif repo and normalize_name(repo.manifest.workspace) == normalize_name(workspace):
            by_path[repo.path] = repo.id, repo
    members = {
        Member(name, scan.relative(path), tuple(repo.manifest.aliases)): repo
        for path, (name, repo) in by_path.items()
    }
    return {m: members[m] for m in sorted(members, key=lambda m: (normalize_name(m.id), m.path))}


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
    roles = {normalize_key(role): role for role in ROLES}
    titles = {}
    for key, title in context.settings.workspace(workspace).channels.items():
        if role := roles.get(normalize_key(key)):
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
