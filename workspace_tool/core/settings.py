"""The declaration of the tree's settings, and the names of the variables that override them.

To add a setting, add a field. Parsing, validation, `wsctl config`, the schema and the reference
page are all derived from these classes.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from typing import Any, NamedTuple, get_args, get_origin

import msgspec

from wsctl_graph.settings import (
    ChannelRole,
    RoutingSettings,
    ScanSettings,
    WorkspaceSettings,
    section,
    setting,
)
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.findings import Severity
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.fields import normalize_key

ENV_PREFIX = "WSCTL_"
ENV_DELIMITER = "__"

# These go into the contract that all agents of a workspace share, so one caller's environment
# must not change them.
FILE_ONLY_WORKSPACE_KEYS = ("defaults", "channels")


@dataclass(frozen=True)
class Ignore:
    """A finding that the owner accepts. Without `repo`, it applies to every repo."""

    code: str
    reason: str
    repo: str = ""


@section
class AuditSettings:
    """Which findings the audit reports."""

    ignore: tuple[Ignore, ...] = setting(
        (), "Findings to accept: `code`, `reason` and optionally `repo`."
    )
    severity: dict[str, Severity] = setting(
        {}, "The severity of the finding with that code: error, warning or info."
    )


@section
class WakeSettings:
    """The limit on waking."""

    max_between_prompts: int = setting(
        20, "How often a session may be woken between two prompts from its user.", ge=0
    )


@section
class Settings:
    """The content of `wsctl.toml`."""

    scan: ScanSettings = field(default_factory=ScanSettings)
    routing: RoutingSettings = field(default_factory=RoutingSettings)
    workspaces: dict[str, WorkspaceSettings] = field(default_factory=dict)
    audit: AuditSettings = field(default_factory=AuditSettings)
    wake: WakeSettings = field(default_factory=WakeSettings)

    def workspace(self, name: str | None) -> WorkspaceSettings:
        """Return one workspace's settings, or the defaults."""
        key = normalize_name(name or "")
        named = (found for known, found in self.workspaces.items() if normalize_name(known) == key)
        return next(named, _NO_WORKSPACE) if key else _NO_WORKSPACE

    def with_scan_of(self, other: "Settings") -> "Settings":
        """Return a copy with the scan settings of `other`."""
        return replace(self, scan=other.scan)


_NO_WORKSPACE = WorkspaceSettings()


class SettingSpec(NamedTuple):
    """The declaration of one setting. Users choose the keys that are in capitals."""

    keys: tuple[str, ...]
    shape: Any
    default: Any
    description: str


def shapes_of(table: Any) -> dict[str, Any]:
    """Return the type of each key in a table of settings."""
    return {key.name: key.type for key in fields(table)}


def known_settings(table: Any = Settings) -> Iterator[SettingSpec]:
    """Yield every setting of a table, and of the tables inside it."""
    for key in fields(table):
        is_named = get_origin(key.type) is dict
        keys = (key.name, key.metadata.get("key", "NAME")) if is_named else (key.name,)
        shape = get_args(key.type)[1] if is_named else key.type
        if is_dataclass(shape):
            yield from (inner._replace(keys=keys + inner.keys) for inner in known_settings(shape))
        else:
            default = None if key.default is MISSING else key.default
            yield SettingSpec(keys, shape, default, key.metadata["description"])


def variable_for(keys: Sequence[object]) -> str:
    """Return the name of the variable that overrides a setting."""
    return ENV_PREFIX + ENV_DELIMITER.join(map(str, keys)).upper()


def keys_for(variable: str) -> list[str]:
    """Return the keys of the setting that a variable overrides."""
    return variable[len(ENV_PREFIX) :].lower().split(ENV_DELIMITER)


def is_file_only(keys: Sequence[str]) -> bool:
    """Return whether a setting is read only from `wsctl.toml`, and never from a variable."""
    return len(keys) > 2 and keys[0] == "workspaces" and keys[2] in FILE_ONLY_WORKSPACE_KEYS


def parse_channel(name: str) -> ChannelRole:
    """Return the channel that has switches under this name, or raise `BadInput`."""
    roles: tuple[ChannelRole, ...] = get_args(ChannelRole)
    for role in roles:
        if normalize_key(role) == normalize_key(name):
            return role
    hint = f"{did_you_mean(name, roles)}Use one of: {', '.join(roles)}."
    raise BadInput("channel-unknown", f"'{name}' is not a channel that agents post in.", hint)


def parse_list(text: str) -> list[Any]:
    """Parse a list from an argument or a variable: JSON, or comma-separated values."""
    with suppress(ValueError, msgspec.DecodeError):
        if isinstance(items := msgspec.json.decode(text), list):
            return items
    return [item.strip() for item in text.split(",") if item.strip()]
