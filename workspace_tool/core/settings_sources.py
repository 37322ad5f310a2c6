"""Merge and validate the sources of settings with pydantic-settings, which is slow to import."""

import json
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Annotated, Any, get_args, get_origin

from msgspec import NODEFAULT, structs
from pydantic import AfterValidator, Field, ValidationError, create_model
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
    Key,
    Settings,
    is_table,
    keys_of,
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
        return self.explode_env_vars(field_name, field, _variables.get()) or None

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


def _model_fields(table: Any) -> dict[str, Any]:
    """Derive pydantic's fields from a table of settings, so that each is declared only there."""
    return {key.name: (_validated(key.shape), _model_field(key)) for key in keys_of(table)}


def _model_field(key: Key) -> Any:
    default = ... if key.default is NODEFAULT else key.default
    return Field(default, ge=key.meta.ge, le=key.meta.le, validate_default=False)


def _validated(shape: Any) -> Any:
    """Return the type with each table in it replaced by a model that yields that table."""
    if is_table(shape):
        model = create_model(shape.__name__, __config__={"extra": "forbid"}, **_model_fields(shape))
        return Annotated[model, AfterValidator(lambda values: shape(**dict(values)))]
    origin = get_origin(shape)
    return origin[*map(_validated, get_args(shape))] if origin in (dict, tuple) else shape


_MODEL = create_model("Settings", __base__=_Sources, **_model_fields(Settings))


def merge_sources(from_file: Mapping[str, Any], variables: Mapping[str, str]) -> Settings:
    """Return the effective settings, or raise `InvalidSetting`."""
    settings = _validate(from_file, variables)
    if not variables:
        return settings
    in_file = _validate({"workspaces": _file_only_values(from_file)}, {})
    workspaces = {
        name: structs.replace(
            workspace,
            **{key: getattr(in_file.workspace(name), key) for key in FILE_ONLY_WORKSPACE_KEYS},
        )
        for name, workspace in settings.workspaces.items()
    }
    return structs.replace(settings, workspaces=workspaces)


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
