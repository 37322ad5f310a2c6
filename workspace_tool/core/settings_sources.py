"""Merge and validate the sources of settings with pydantic-settings, which is slow to import."""

import dataclasses
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, get_origin

from pydantic import Field, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from workspace_tool.core.settings import (
    ENV_DELIMITER,
    ENV_PREFIX,
    FILE_ONLY_WORKSPACE_KEYS,
    Settings,
    parse_list,
)

# pydantic-settings builds its sources in a class method, which has no way to take an argument.
_variables: ContextVar[Mapping[str, str]] = ContextVar("variables")


class InvalidSetting(Exception):
    """The value at `keys` failed validation."""

    def __init__(self, keys: tuple[str | int, ...], cause: str) -> None:
        super().__init__(keys, cause)
        self.keys = keys
        self.cause = cause


class _ContextVariables(EnvSettingsSource):
    """Reads the context's environment instead of the process's."""

    def prepare_field_value(
        self, field_name: str, field: FieldInfo, value: Any, value_is_complex: bool
    ) -> Any:
        table = self.explode_env_vars(field_name, field, _variables.get())
        if dataclasses.is_dataclass(field.annotation):
            for key in dataclasses.fields(field.annotation):
                if get_origin(key.type) is tuple and isinstance(table.get(key.name), str):
                    table[key.name] = parse_list(table[key.name])
        return table or None


class _Sources(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_nested_delimiter=ENV_DELIMITER)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return _ContextVariables(settings_cls), init_settings


def _build_model() -> type[BaseSettings]:
    """Derive the pydantic model from `Settings`, so that each section is declared only there."""
    sections: dict[str, Any] = {
        section.name: (section.type, Field(default=getattr(Settings(), section.name)))
        for section in dataclasses.fields(Settings)
    }
    return create_model("Settings", __base__=_Sources, **sections)


_MODEL = _build_model()


def merge_sources(from_file: Mapping[str, Any], variables: Mapping[str, str]) -> Settings:
    """Return the effective settings, or raise `InvalidSetting`."""
    settings = _validate(from_file, variables)
    if not variables:
        return settings
    in_file = _validate({"workspaces": _file_only_values(from_file)}, {})
    workspaces = {
        name: dataclasses.replace(
            workspace,
            **{key: getattr(in_file.workspace(name), key) for key in FILE_ONLY_WORKSPACE_KEYS},
        )
        for name, workspace in settings.workspaces.items()
    }
    return dataclasses.replace(settings, workspaces=workspaces)


def _file_only_values(from_file: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: {key: table[key] for key in FILE_ONLY_WORKSPACE_KEYS if key in table}
        for name, table in from_file.get("workspaces", {}).items()
    }


def _validate(from_file: Mapping[str, Any], variables: Mapping[str, str]) -> Settings:
    # Variable names are lowercased, and must match the name of the table that they override.
    workspaces = {name.lower(): table for name, table in from_file.get("workspaces", {}).items()}
    _variables.set({name.lower(): value for name, value in variables.items()})
    try:
        return Settings(**dict(_MODEL(**{**from_file, "workspaces": workspaces})))
    except ValidationError as failure:
        error = failure.errors()[0]
        cause = error["msg"].removeprefix("Value error, ")
        raise InvalidSetting(error["loc"], cause[:1].lower() + cause[1:]) from None
