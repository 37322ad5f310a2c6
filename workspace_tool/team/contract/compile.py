"""Compile a contract from `wsctl.toml` and the members' config."""

import os
from collections import Counter
from typing import NamedTuple

from msgspec import UNSET, structs, to_builtins

from workspace_tool.core.context import Context
from workspace_tool.team.model.channels import ROLES, RULES, Role
from workspace_tool.team.model.contract import (
    CONTRACT_VERSION,
    Contract,
    ContractChannel,
    Member,
    Policy,
    RepoPolicy,
    digest_of,
)
from workspace_tool.team.model.policy import ALL_OFF, CHANNEL_SWITCHES, SWITCHES, Switch, Switches
from workspace_tool.team.store.database import runtime_root
from wsctl_graph.scan import Scan
from wsctl_manifests.base.errors import did_you_mean
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.fields import Field, ParseContext, normalize_key
from wsctl_manifests.repo.info import RepoInfo

_CODE = "policy-invalid"
_KEYS = ("messaging", "defaults", "profiles", "overridable")
_ROLE_BY_KEY = {normalize_key(role): role for role in ROLES}
_ALL_OFF_POLICY = RepoPolicy(defaults=ALL_OFF)


class _Level(NamedTuple):
    """A table of defaults, or a profile: its own switches, and those of channels but the lobby."""

    switches: Switches
    channels: dict[Role, Switches]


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
    default = _level(defaults)
    levels = {normalize_name(name): _level(profile) for name, profile in profiles.entries()}
    profile_channels = {name: level.channels for name, level in levels.items() if level.channels}
    policy = RepoPolicy(
        messaging=messaging.value is True,
        defaults=default.switches,
        channels=default.channels,
        profiles={name: level.switches for name, level in levels.items()},
        profile_channels=profile_channels or UNSET,
        overridable=[switch for switch in SWITCHES if switch in named],
    )
    return policy, _as_errors(parser)


def _workspace_policy(top: Field | None, name: str) -> tuple[_Level, list[Finding]]:
    """Return a workspace's `defaults` from `wsctl.toml`, and any errors in them."""
    if top is None:
        return _Level({}, {}), []
    [workspaces] = ParseContext(_CODE).top(top.document).pick("workspaces")
    for known, table in workspaces.entries():
        if normalize_name(known) == normalize_name(name):
            parser = ParseContext(_CODE)
            [defaults] = Field(parser, table.document, table.keys, table.value).pick("defaults")
            return _level(defaults), _as_errors(parser)
    return _Level({}, {}), []


def _level(table: Field) -> _Level:
    level = _Level({}, {})
    for key, field in table.entries():
        if normalize_key(key) != "channels":
            _read_switch(key, field, SWITCHES, level.switches)
            continue
        for name, channel in field.entries():
            role = _ROLE_BY_KEY.get(normalize_key(name))
            if role is None:
                hint = f"{did_you_mean(name, ROLES)}The channels are {', '.join(ROLES)}."
                channel.add_error("is not a channel that agents post in", hint)
                continue
            switches = level.switches if role == "lobby" else level.channels.setdefault(role, {})
            for switch, value in channel.entries():
                _read_switch(switch, value, CHANNEL_SWITCHES, switches)
    return _Level(level.switches, {role: found for role, found in level.channels.items() if found})


def _read_switch(key: str, field: Field, known: tuple[Switch, ...], switches: Switches) -> None:
    """Add a switch to `switches`. If it is set twice, the stricter value wins."""
    switch = next((name for name in known if name == normalize_key(key)), None)
    if switch is None:
        hint = f"{did_you_mean(key, known)}The switches are {', '.join(known)}."
        if normalize_key(key) in _ROLE_BY_KEY:
            hint = f"A channel's switches go in channels.{key}."
        field.add_error("is not a switch", hint)
        return
    value = field.flag()
    if value is not None:
        switches[switch] = value and switches.get(switch, True)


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
    findings += _unreadable_manifests(context.scan, workspace)
    name_variants = (repo.workspace for repo in repos.values() if repo.workspace)
    channels = _channels(context, workspace, findings)
    defaults = _defaults(context, workspace, last, findings)
    contract = Contract(
        contract_version=CONTRACT_VERSION,
        digest="",
        workspace=min(name_variants, default=workspace),
        members=list(repos),
        channels=channels,
        policy=Policy(defaults.switches, policies, defaults.channels),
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


def _unreadable_manifests(scan: Scan, workspace: str) -> list[Finding]:
    """Warn about each invalid manifest that may be a member's."""
    findings = []
    for repo in scan.repos:
        error = first_error(repo.manifest.findings)
        if error and normalize_name(repo.manifest.workspace) in ("", normalize_name(workspace)):
            findings.append(structs.replace(error, severity="warning", repo=repo.id))
    return findings


def _last_policy(last: Contract | None, member: Member) -> RepoPolicy | None:
    if last is None:
        return None
    earlier = last.member(member.id) or next(
        (known for known in last.members if known.path == member.path), None
    )
    return last.policy.repos[earlier.id] if earlier else None


def _defaults(
    context: Context, workspace: str, last: Contract | None, findings: list[Finding]
) -> _Level:
    defaults, errors = _workspace_policy(context.loaded_settings.top, workspace)
    if errors:
        defaults = (
            _Level(last.policy.defaults, last.policy.channels) if last else _Level(ALL_OFF, {})
        )
        findings += _with_fallback_hint(errors, None, is_kept=defaults.switches != ALL_OFF)
    return defaults


def _channels(context: Context, workspace: str, findings: list[Finding]) -> list[ContractChannel]:
    titles = {}
    for key, title in context.settings.workspace(workspace).channels.items():
        if role := _ROLE_BY_KEY.get(normalize_key(key)):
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
