"""Lay variables over the file and validate the result. Loaded only when something is set."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from workspace_tool.core.settings import (
    ENV_DELIMITER,
    ENV_PREFIX,
    AuditSettings,
    LoadedSettings,
    Settings,
    list_from_words,
)
from wsctl_graph.settings import RoutingSettings, ScanSettings, WorkspaceSettings
from wsctl_manifests.base.errors import BadInput

_variables: ContextVar[Mapping[str, str]] = ContextVar("variables")


class _Variables(EnvSettingsSource):
    """Reads the context's environment instead of the process's."""

    def _load_env_vars(self) -> Mapping[str, str | None]:
        return {name.lower(): value for name, value in _variables.get().items() if value}


class _Layers(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_nested_delimiter=ENV_DELIMITER)

    scan: ScanSettings = ScanSettings()
    routing: RoutingSettings = RoutingSettings()
    workspaces: dict[str, WorkspaceSettings] = Field(default_factory=dict)
    audit: AuditSettings = AuditSettings()

    @field_validator("scan", "routing", mode="before")
    @classmethod
    def _split_lists(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        lists = (key for key in ("exclude", "external") if isinstance(table.get(key), str))
        return table | {key: list_from_words(table[key]) for key in lists}

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return _Variables(settings_cls), init_settings


def layered(loaded: LoadedSettings) -> Settings:
    """The effective settings. A bad value raises `BadInput` that names where it was set."""
    from_file = dict(loaded.from_file)
    if "workspaces" in from_file:
        # Variables arrive in lower case, and must meet the table that they override.
        tables = from_file["workspaces"].items()
        from_file["workspaces"] = {name.lower(): table for name, table in tables}
    _variables.set(loaded.variables)
    try:
        return Settings(**dict(_Layers(**from_file)))
    except ValidationError as failure:
        error = failure.errors()[0]
        keys, cause = error["loc"], error["msg"].removeprefix("Value error, ")
    label = ".".join(map(str, keys))
    variable = ENV_PREFIX + ENV_DELIMITER.join(map(str, keys)).upper()
    place = next((name for name in loaded.variables if variable.startswith(name.upper())), None)
    if place is None and loaded.top:
        place = f"{loaded.path}:{loaded.top.document.line_of(keys)}"
    message = f"{place or 'A variable'}: {label}: {cause[:1].lower()}{cause[1:]}"
    raise BadInput("settings-invalid", message, "`wsctl schema settings` shows what is allowed.")
