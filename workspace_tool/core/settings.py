"""The declaration of the tree's settings, and the names of the variables that override them.

To add a setting, add a field. Parsing, validation, `wsctl config`, the schema and the reference
page are all derived from these classes.
"""

import dataclasses
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from wsctl_graph.settings import RoutingSettings, ScanSettings, WorkspaceSettings, setting
from wsctl_manifests.base.findings import Severity
from wsctl_manifests.base.text import normalize_name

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


@dataclass(frozen=True)
class AuditSettings:
    """Which findings the audit reports."""

    ignore: tuple[Ignore, ...] = setting(
        (), "Findings to accept: `code`, `reason` and optionally `repo`."
    )
    severity: dict[str, Severity] = field(
        default_factory=dict,
        metadata={
            "description": "The severity of the finding with that code: error, warning or info."
        },
    )


@dataclass(frozen=True)
class WakeSettings:
    """The limit on waking."""

    max_between_prompts: int = setting(
        20, "How often a session may be woken between two prompts from its user.", ge=0
    )


@dataclass(frozen=True)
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
        return dataclasses.replace(self, scan=other.scan)


_NO_WORKSPACE = WorkspaceSettings()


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
    with suppress(ValueError):
        if isinstance(items := json.loads(text), list):
            return items
    return [item.strip() for item in text.split(",") if item.strip()]
