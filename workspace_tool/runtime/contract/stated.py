"""Policy as people typed it. A slip makes it broken, since skipping the key could loosen it."""

from msgspec import structs

from workspace_tool.runtime.contract.model import RepoPolicy
from workspace_tool.runtime.policy import SWITCHES, Switches
from wsctl_manifests.base.errors import did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import fold
from wsctl_manifests.documents.fields import Field, Reading, plain_key
from wsctl_manifests.repo import Repo

_CODE = "policy-invalid"
_KEYS = ("messaging", "defaults", "profiles", "overridable")


def repo_policy(repo: Repo) -> tuple[RepoPolicy, list[Finding]]:
    """A repo's `agents` table, and the faults that keep it from being trusted."""
    if repo.config.top is None:
        return RepoPolicy(), list(repo.config.findings)
    reading = Reading(_CODE)
    top = reading.top(repo.config.top.document)
    [agents] = top.pick("agents")
    if agents.value is None and not any(map(_looks_like_policy, top.value.values())):
        return RepoPolicy(), []  # Other tools share this file, and may have a key like ours.
    messaging, defaults, profiles, overridable = agents.pick(*_KEYS)
    named = {item.choice(*SWITCHES) for item in overridable.items()}
    policy = RepoPolicy(
        messaging=messaging.value is True,
        defaults=_switches(defaults),
        profiles={fold(name): _switches(profile) for name, profile in profiles.entries()},
        overridable=[switch for switch in SWITCHES if switch in named],
    )
    return policy, _as_errors(reading)


def workspace_policy(top: Field | None, name: str) -> tuple[Switches, list[Finding]]:
    """A workspace's `defaults` in `wsctl.toml`, and the faults in them."""
    if top is None:
        return {}, []
    [workspaces] = Reading(_CODE).top(top.document).pick("workspaces")
    for known, table in workspaces.entries():
        if fold(known) == fold(name):
            reading = Reading(_CODE)
            [defaults] = Field(reading, table.document, table.keys, table.value).pick("defaults")
            return _switches(defaults), _as_errors(reading)
    return {}, []


def _switches(table: Field) -> Switches:
    switches: Switches = {}
    for key, field in table.entries():
        switch = next((known for known in SWITCHES if known == plain_key(key)), None)
        if switch is None:
            hint = f"{did_you_mean(key, SWITCHES)}The switches are {', '.join(SWITCHES)}."
            field.fault("is not a switch", hint)
        elif (value := field.flag()) is not None:
            switches[switch] = value and switches.get(switch, True)
    return switches


def _looks_like_policy(value: object) -> bool:
    return isinstance(value, dict) and any(plain_key(key) in _KEYS for key in value)


def _as_errors(reading: Reading) -> list[Finding]:
    return [structs.replace(found, code=_CODE, severity="error") for found in reading.findings]
