"""The tree's settings: `WSCTL_*` variables over `wsctl.toml` over the defaults."""

import dataclasses
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, get_args, get_origin

from wsctl_graph.settings import RoutingSettings, ScanSettings, WorkspaceSettings, setting
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.fields import Field, ParseContext, normalize_key

ENV_PREFIX = "WSCTL_"
ENV_DELIMITER = "__"


@dataclass(frozen=True)
class Ignore:
    """A finding that the owner accepts. With no `repo`, it is accepted on every repo."""

    code: str
    reason: str
    repo: str = ""


@dataclass(frozen=True)
class AuditSettings:
    """What the audit leaves out."""

    ignore: tuple[Ignore, ...] = setting((), "Findings to accept: `code`, `reason`, maybe `repo`.")


@dataclass(frozen=True)
class Settings:
    """Everything that `wsctl.toml` can say."""

    scan: ScanSettings = field(default_factory=ScanSettings)
    routing: RoutingSettings = field(default_factory=RoutingSettings)
    workspaces: dict[str, WorkspaceSettings] = field(default_factory=dict)
    audit: AuditSettings = field(default_factory=AuditSettings)

    def workspace(self, name: str | None) -> WorkspaceSettings:
        """One workspace's settings, or the defaults."""
        key = normalize_name(name or "")
        named = (found for known, found in self.workspaces.items() if normalize_name(known) == key)
        return next(named, _NO_WORKSPACE) if key else _NO_WORKSPACE

    def with_scan_of(self, other: "Settings") -> "Settings":
        """These settings, but scanning as `other` does."""
        return dataclasses.replace(self, scan=other.scan)


_NO_WORKSPACE = WorkspaceSettings()
_TABLE_OF = {
    normalize_key(known.name): table
    for table, shape in [
        ("[scan]", ScanSettings),
        ("[routing]", RoutingSettings),
        ("[workspaces.NAME]", WorkspaceSettings),
    ]
    for known in dataclasses.fields(shape)
}
_SECTIONS = tuple(
    f"{ENV_PREFIX}{section.name.upper()}{ENV_DELIMITER}" for section in dataclasses.fields(Settings)
)


class LoadedSettings:
    """Effective settings, and where they came from. A broken file raises `BadInput`.

    The file holds the gates, so going on without it could let through what it forbids.
    """

    def __init__(self, path: str | None, env: Mapping[str, str], top: Field | None = None) -> None:
        self.path = path
        reading = top.reading if top else ParseContext("settings-invalid")
        self.top = top or (reading.open(path) if path else None)
        self.from_file: dict[str, Any] = _clean(self.top, Settings) if self.top else {}
        self.findings: list[Finding] = reading.findings
        if fault := first_error(reading.findings):
            raise BadInput(fault.code, fault.describe(), fault.hint)
        self.variables = {key: env[key] for key in env if key.upper().startswith(_SECTIONS)}
        self.settings = Settings()
        if self.from_file or self.variables:
            from workspace_tool.core.settings_sources import layered

            self.settings = layered(self)


def list_from_words(words: str) -> list[Any]:
    """A list as it is typed in a shell: JSON, or words between commas."""
    with suppress(ValueError):
        if isinstance(items := json.loads(words), list):
            return items
    return [word.strip() for word in words.split(",") if word.strip()]


def _clean(found: Field, shape: Any) -> Any:
    """A value as the clean file would have it, or None if it is not set."""
    if found.value is None:
        return None
    if dataclasses.is_dataclass(shape):
        fields = dataclasses.fields(shape)
        own = {normalize_key(known.name) for known in fields}
        found.report_misplaced_keys(
            {key: table for key, table in _TABLE_OF.items() if key not in own}
        )
        picked = zip(fields, found.pick(*(known.name for known in fields)), strict=True)
        values = {known.name: _clean(child, known.type) for known, child in picked}
        return {name: value for name, value in values.items() if value not in (None, {})}
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is dict:
        return {name: _clean(child, arguments[1]) for name, child in found.entries()}
    if origin is tuple:
        return [_clean(item, arguments[0]) for item in found.items()]
    if origin is Literal:
        return found.choice(*arguments)
    if type(None) in arguments:
        return _clean(found, arguments[0])
    return found.flag() if shape is bool else found.text() if shape is str else found.value
