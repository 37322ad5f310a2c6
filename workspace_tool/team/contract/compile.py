"""Compile a contract from `wsctl.toml` and the members' config."""

import os
from collections import Counter

from msgspec import structs, to_builtins

from workspace_tool.core.context import Context
from workspace_tool.team.model.channels import ROLES, RULES
from workspace_tool.team.model.contract import (
    CONTRACT_VERSION,
    Contract,
    ContractChannel,
    Member,
    Policy,
    RepoPolicy,
    digest_of,
)
from workspace_tool.team.model.policy import ALL_OFF, SWITCHES, Switches
from workspace_tool.team.store.database import runtime_root
from wsctl_graph.scan import Scan
from wsctl_manifests.base.errors import did_you_mean
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.fields import Field, ParseContext, normalize_key
from wsctl_manifests.repo.info import RepoInfo

_CODE = "policy-invalid"
_KEYS = ("messaging", "defaults", "profiles", "overridable")
_ALL_OFF_POLICY = RepoPolicy(defaults=ALL_OFF)


def repo_policy(repo: RepoInfo) -> tuple[RepoPolicy, list[Finding]]:
    """Return a repo's `agents` policy, and any errors that make it unusable."""
    if repo.config.top is None:
        return RepoPolicy(), list(repo.config.findings)
    parser = ParseContext(_CODE)
    top = parser.top(repo.config.top.document)
    [agents] = top.pick("agents")
    if agents.value is None and not any(map(_looks_like_policy, top.value.values())):
        return RepoPolicy(), []  # Other tools share this file, and may use a similar key.
    messaging, defaults, profiles, overridable = agents.pick(*_KEYS)
    named = {item.choice(*SWITCHES) for item in overridable.items()}
    policy = RepoPolicy(
        messaging=messaging.value is True,
        defaults=_switches(defaults),
        profiles={normalize_name(name): _switches(profile) for name, profile in profiles.entries()},
        overridable=[switch for switch in SWITCHES if switch in named],
    )
    return policy, _as_errors(parser)


def workspace_policy(top: Field | None, name: str) -> tuple[Switches, list[Finding]]:
    """Return a workspace's `defaults` from `wsctl.toml`, and any errors in them."""
    if top is None:
        return {}, []
    [workspaces] = ParseContext(_CODE).top(top.document).pick("workspaces")
    for known, table in workspaces.entries():
        if normalize_name(known) == normalize_name(name):
            parser = ParseContext(_CODE)
            [defaults] = Field(parser, table.document, table.keys, table.value).pick("defaults")
            return _switches(defaults), _as_errors(parser)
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


def _as_errors(parser: ParseContext) -> list[Finding]:
    return [structs.replace(found, code=_CODE, severity="error") for found in parser.findings]


def compile_contract(
    context: Context, workspace: str, last: Contract | None
) -> tuple[Contract, list[Finding]]:
    """Compile the current contract. An invalid part keeps its value from `last`, or is all off."""
    context = _files_only(context)
    findings: list[Finding] = []
    repos = _members(context.scan, workspace, last)
    id_counts = Counter(normalize_name(member.id) for member in repos)
    policies = {}
    for member, repo in repos.items():
        policy, errors = repo_policy(repo)
        if id_counts[normalize_name(member.id)] > 1:
            errors += filter(None, [context.scan.duplicate_finding(repo)])
        if errors:
            previous = _last_policy(last, member)
            policy = previous or _ALL_OFF_POLICY
            findings += _with_fallback_hint(errors, member.id, is_kept=policy != _ALL_OFF_POLICY)
        policies[member.id] = policy
    name_variants = (repo.workspace for repo in repos.values() if repo.workspace)
    contract = Contract(
        contract_version=CONTRACT_VERSION,
        digest="",
        workspace=min(name_variants, default=workspace),
        members=list(repos),
        channels=_channels(context, workspace, findings),
        policy=Policy(_defaults(context, workspace, last, findings), policies),
    )
    return structs.replace(contract, digest=digest_of(to_builtins(contract))), findings


def _files_only(context: Context) -> Context:
    """Return a context without the caller's variables or `--root`: all callers share a contract."""
    root = runtime_root(context)
    if context.root == root and not context.loaded_settings.variables:
        return context
    return Context(context.cwd, root, env={}, clock=context.clock)


def _members(scan: Scan, workspace: str, last: Contract | None) -> dict[Member, RepoInfo]:
    """Return the repos that declare the workspace, and former members not scanned or unreadable."""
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
    defaults, errors = workspace_policy(context.loaded_settings.top, workspace)
    if errors:
        defaults = last.policy.defaults if last else ALL_OFF
        findings += _with_fallback_hint(errors, None, is_kept=defaults != ALL_OFF)
    return defaults


def _channels(context: Context, workspace: str, findings: list[Finding]) -> list[ContractChannel]:
    roles = {normalize_key(role): role for role in ROLES}
    titles = {}
    for key, title in context.settings.workspace(workspace).channels.items():
        if role := roles.get(normalize_key(key)):
            titles[role] = title
        else:
            message = f"'{key}' is not a channel role, so its title is ignored"
            hint = f"{did_you_mean(key, ROLES)}The roles are {', '.join(ROLES)}."
            findings.append(
                Finding("channel-unknown", "warning", None, message, hint, context.tree_file)
            )
    return [
        ContractChannel(rule.role, titles.get(rule.role) or rule.title, kind, rule.audience)
        for kind, rule in RULES.items()
    ]


def _with_fallback_hint(errors: list[Finding], repo: str | None, *, is_kept: bool) -> list[Finding]:
    fallback = "the last valid policy applies" if is_kept else "its agents are disabled"
    return [
        structs.replace(error, repo=repo, hint=f"{error.hint} Until then, {fallback}.")
        for error in errors
    ]
