"""Merge and validate the sources of settings with pydantic-settings, which is slow to import."""

import json
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import is_dataclass, replace
from typing import Any, get_origin

from pydantic import ValidationError, create_model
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
    shapes_of,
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
        return self.explode_env_vars(field_name, field, _variables.get()) or None

    def next_field(self, field: Any, key: str, case_sensitive: bool | None = None) -> Any:
        # pydantic-settings looks for a variable's type inside models, but not inside dataclasses.
        table = field.annotation if isinstance(field, FieldInfo) else field
        if not is_dataclass(table):
            return super().next_field(field, key, case_sensitive)
        shape = shapes_of(table).get(key)
        return FieldInfo.from_annotation(shape) if shape else None

    def decode_complex_value(self, field_name: str, field: FieldInfo | None, value: Any) -> Any:
        if field and get_origin(field.annotation) is tuple:
            return parse_list(value)
        try:
            return json.loads(value)
        except ValueError:
            return value  # Validation says what was expected.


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


# `Settings` cannot be a `BaseSettings` itself, because a cached command must not import pydantic.
_SECTIONS: dict[str, Any] = {name: (shape, {}) for name, shape in shapes_of(Settings).items()}
_MODEL = create_model("Settings", __base__=_Sources, **_SECTIONS)


def merge_sources(from_file: Mapping[str, Any], variables: Mapping[str, str]) -> Settings:
    """Return the effective settings, or raise `InvalidSetting`."""
    settings = _validate(from_file, variables)
    if not variables:
        return settings
    in_file = _validate({"workspaces": _file_only_values(from_file)}, {})
    workspaces = {
        name: replace(
            workspace,
            **{key: getattr(in_file.workspace(name), key) for key in FILE_ONLY_WORKSPACE_KEYS},
        )
        for name, workspace in settings.workspaces.items()
    }
    return replace(settings, workspaces=workspaces)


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
        is_unknown = error["type"] == "unexpected_keyword_argument"
        cause = "there is no such key" if is_unknown else error["msg"].removeprefix("Value error, ")
        raise InvalidSetting(error["loc"], cause[:1].lower() + cause[1:]) from None
