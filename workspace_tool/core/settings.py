"""The declaration of the tree's settings, and the names of the variables that override them.

To add a setting, add a field. Parsing, validation, `wsctl config`, the schema and the reference
page are all derived from these classes.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import Meta, Struct, field, structs

from wsctl_graph.settings import RoutingSettings, ScanSettings, WorkspaceSettings
from wsctl_manifests.base.findings import Severity
from wsctl_manifests.base.text import normalize_name

ENV_PREFIX = "WSCTL_"
ENV_DELIMITER = "__"

# These go into the contract that all agents of a workspace share, so one caller's environment
# must not change them.
FILE_ONLY_WORKSPACE_KEYS = ("defaults", "channels")


class Ignore(Struct, frozen=True):
    """A finding that the owner accepts. Without `repo`, it applies to every repo."""

    code: str
    reason: str
    repo: str = ""


class AuditSettings(Struct, frozen=True):
    """Which findings the audit reports."""

    ignore: Annotated[
        tuple[Ignore, ...],
        Meta(description="Findings to accept: `code`, `reason` and optionally `repo`."),
    ] = ()
    severity: Annotated[
        dict[str, Severity],
        Meta(description="The severity of the finding with that code: error, warning or info."),
    ] = {}


class WakeSettings(Struct, frozen=True):
    """The limit on waking."""

    max_between_prompts: Annotated[
        int,
        Meta(
            description="How often a session may be woken between two prompts from its user.", ge=0
        ),
    ] = 20


class Settings(Struct, frozen=True):
    """The content of `wsctl.toml`."""

    scan: ScanSettings = field(default_factory=ScanSettings)
    routing: RoutingSettings = field(default_factory=RoutingSettings)
    workspaces: dict[str, WorkspaceSettings] = {}
    audit: AuditSettings = field(default_factory=AuditSettings)
    wake: WakeSettings = field(default_factory=WakeSettings)

    def workspace(self, name: str | None) -> WorkspaceSettings:
        """Return one workspace's settings, or the defaults."""
        key = normalize_name(name or "")
        named = (found for known, found in self.workspaces.items() if normalize_name(known) == key)
        return next(named, _NO_WORKSPACE) if key else _NO_WORKSPACE

    def with_scan_of(self, other: "Settings") -> "Settings":
        """Return a copy with the scan settings of `other`."""
        return structs.replace(self, scan=other.scan)


_NO_WORKSPACE = WorkspaceSettings()


class Key(Struct, frozen=True):
    """One field of a table of settings."""

    name: str
    shape: Any
    default: Any
    meta: Meta


def is_table(shape: Any) -> bool:
    """Return whether a type is a table of settings."""
    return isinstance(shape, type) and issubclass(shape, Struct)


def keys_of(table: Any) -> list[Key]:
    """Return the fields of a table of settings. A required one has the default `NODEFAULT`."""
    keys = []
    for info in structs.fields(table):
        is_described = get_origin(info.type) is Annotated
        shape, meta = get_args(info.type) if is_described else (info.type, Meta())
        has_factory = info.default_factory is not msgspec.NODEFAULT
        default = info.default_factory() if has_factory else info.default
        keys.append(Key(info.name, shape, default, meta))
    return keys


def variable_for(keys: Sequence[object]) -> str:
    """Return the name of the variable that overrides a setting."""
    return ENV_PREFIX + ENV_DELIMITER.join(map(str, keys)).upper()


def keys_for(variable: str) -> list[str]:
    """Return the keys of the setting that a variable overrides."""
    return variable[len(ENV_PREFIX) :].lower().split(ENV_DELIMITER)


def is_file_only(keys: Sequence[str]) -> bool:
    """Return whether a setting is read only from `wsctl.toml`, and never from a variable."""
    return len(keys) > 2 and keys[0] == "workspaces" and keys[2] in FILE_ONLY_WORKSPACE_KEYS


def parse_list(text: str) -> list[Any]:
    """Parse a list from an argument or a variable: JSON, or comma-separated values."""
    with suppress(ValueError, msgspec.DecodeError):
        if isinstance(items := msgspec.json.decode(text), list):
            return items
    return [item.strip() for item in text.split(",") if item.strip()]
