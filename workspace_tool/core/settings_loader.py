"""Load the settings. `WSCTL_*` variables override `wsctl.toml`, which overrides the defaults."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import cache, cached_property
from typing import Any, Literal, get_args, get_origin

from workspace_tool.core.settings import (
    ENV_DELIMITER,
    Settings,
    known_settings,
    shapes_of,
    variable_for,
)
from workspace_tool.core.settings_cache import SettingsCache
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.documents.fields import Field, ParseContext, normalize_key
from wsctl_manifests.repo.misplaced import REPO_KEYS

_VARIABLE_PREFIXES = tuple(
    variable_for([section]) + ENV_DELIMITER for section in shapes_of(Settings)
)


class LoadedSettings:
    """The effective settings and their sources. An invalid file or variable raises `BadInput`.

    The file holds the routing policy, so continuing without it could allow what it forbids.
    """

    def __init__(
        self,
        path: str | None,
        env: Mapping[str, str],
        top: Field | None = None,
        cache_folder: str | None = None,
    ) -> None:
        self.path = path
        self.variables = {
            name: env[name]
            for name in env
            if name.upper().startswith(_VARIABLE_PREFIXES) and env[name]
        }
        self._parsing = top.reading if top else ParseContext("settings-invalid")
        self.findings: list[Finding] = self._parsing.findings
        if top:
            self.top = top
        self._cache = None
        if cache_folder and (path or self.variables):
            self._cache = SettingsCache(cache_folder, path, self.variables)
        self.settings = (self._cache and self._cache.read()) or self._load()

    @cached_property
    def top(self) -> Field | None:
        """The parsed file."""
        return self._parsing.open(self.path) if self.path else None

    @cached_property
    def from_file(self) -> dict[str, Any]:
        """The file's values, with canonical keys."""
        return _normalize(self.top, Settings) if self.top else {}

    def save(self) -> None:
        """Cache the settings, unless their file has findings, which must be reported again."""
        if self._cache and not self.findings:
            self._cache.write(self.settings)

    def _load(self) -> Settings:
        is_default = not self.from_file and not self.variables
        if error := first_error(self.findings):
            raise BadInput(error.code, error.describe(), error.hint)
        return Settings() if is_default else self._validate()

    def _validate(self) -> Settings:
        # It loads pydantic.
        from workspace_tool.core.settings_sources import InvalidSetting, merge_sources

        try:
            return merge_sources(self.from_file, self.variables)
        except InvalidSetting as error:
            label = ".".join(map(str, error.keys))
            message = f"{self._source_of(error.keys)}: {label}: {error.cause}"
        raise BadInput(
            "settings-invalid", message, "`wsctl schema settings` shows what is allowed."
        )

    def _source_of(self, keys: tuple[str | int, ...]) -> str:
        """Return the variable, or else the file and line, that set a value."""
        for name in self.variables:
            if variable_for(keys).startswith(name.upper()):
                return name
        return f"{self.path}:{self.top.document.line_of(keys)}" if self.top else "A variable"


def _normalize(field: Field, shape: Any) -> Any:
    """Return a value with canonical keys and types, or None if it is not set."""
    if field.value is None:
        return None
    if is_dataclass(shape):
        return _normalize_table(field, shape)
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is dict:
        return {name: _normalize(child, arguments[1]) for name, child in field.entries()}
    if origin is tuple:
        return [_normalize(item, arguments[0]) for item in field.items()]
    if origin is Literal:
        return field.choice(*arguments)
    if type(None) in arguments:
        return _normalize(field, arguments[0])
    return field.flag() if shape is bool else field.text() if shape is str else field.value


def _normalize_table(table: Field, shape: Any) -> dict[str, Any]:
    types = shapes_of(shape)
    _report_misplaced_keys(table, set(map(normalize_key, types)))
    children = zip(types, table.pick(*types), strict=True)
    values = {name: _normalize(child, types[name]) for name, child in children}
    return {name: value for name, value in values.items() if value not in (None, {})}


def _report_misplaced_keys(table: Field, own_keys: set[str]) -> None:
    """Report the known keys that a table does not take, also inside its unknown tables."""
    homes = {key: home for key, home in _homes().items() if key not in own_keys}
    table.report_misplaced_keys(homes)
    for key in table.value if isinstance(table.value, dict) else ():
        if normalize_key(key) not in own_keys and normalize_key(key) not in homes:
            for unknown in table.child(key).items():
                if isinstance(unknown.value, dict):
                    _report_misplaced_keys(unknown, set())


@cache
def _homes() -> dict[str, str]:
    """Return where each key belongs. One that several tables take gets the first of them."""
    homes: dict[str, str] = {}
    for spec in known_settings():
        for depth, key in enumerate(spec.keys):
            if not key.isupper():
                home = f"[{'.'.join(spec.keys[:depth])}]" if depth else "the top level"
                homes.setdefault(normalize_key(key), home)
    return REPO_KEYS | homes
