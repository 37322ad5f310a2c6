"""`wsctl config`: show each setting with its source, and edit `wsctl.toml`."""

import dataclasses
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, get_args, get_origin

from msgspec import Struct, to_builtins

from workspace_tool.core.context import ROOT_VARIABLE, Context
from workspace_tool.core.settings import (
    ENV_DELIMITER,
    ENV_PREFIX,
    LoadedSettings,
    Settings,
    list_from_words,
)
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.document import Document
from wsctl_manifests.documents.editor import Name
from wsctl_manifests.documents.fields import ParseContext
from wsctl_manifests.paths import TREE_FILE


class SettingSpec(NamedTuple):
    """A setting that may be made."""

    keys: tuple[str, ...]
    shape: Any
    default: Any
    description: str


class Setting(Struct):
    """One effective value. `source` is `default`, a variable's name, or the file."""

    key: str
    value: Any
    source: str


class SettingList(Report):
    """Every effective setting."""

    root: str
    file: str | None
    settings: list[Setting]


class SettingChanged(Report):
    """The result of `config set`."""

    key: str
    value: Any
    dry_run: bool
    changes: list[FileChange]


def show_settings(context: Context) -> SettingList:
    """Each effective value and its source."""
    loaded = context.loaded_settings
    in_file = {normalize_name(".".join(keys)) for keys, _ in _leaves(loaded.from_file)}
    variables = {name.upper(): name for name in loaded.variables}
    settings = [Setting("root", context.root, _root_source(context))]
    for keys, value in _leaves(to_builtins(context.settings)):
        key = ".".join(keys)
        source = variables.get(variable_for(keys)) or (
            TREE_FILE if normalize_name(key) in in_file else None
        )
        settings.append(Setting(key, value, source or "default"))
    return SettingList(context.root, loaded.path, settings, findings=loaded.findings)


def set_setting(context: Context, key: str, value: str, *, dry_run: bool = False) -> SettingChanged:
    """Write one value into `wsctl.toml`, which is created at the root if there is none."""
    keys, shape = _find(key)
    parsed = _parse(value, shape)
    path = context.tree_file or os.path.join(context.root, TREE_FILE)
    changes = Changes(context.root)
    editor = changes.edit(path)
    editor.set(keys, parsed)
    LoadedSettings(path, {}, ParseContext("settings-invalid").top(Document(path, editor.text)))
    return SettingChanged(".".join(keys), parsed, dry_run, changes.finish(dry_run=dry_run))


def variable_for(keys: tuple[str, ...]) -> str:
    """The variable that overrides a setting."""
    return ENV_PREFIX + ENV_DELIMITER.join(keys).upper()


def known_settings(shape: Any = Settings) -> Iterator[SettingSpec]:
    """Every setting that there is. `NAME` stands for a key that the user chooses."""
    for field in dataclasses.fields(shape):
        is_named = get_origin(field.type) is dict
        keys = (field.name, "NAME") if is_named else (field.name,)
        inner = get_args(field.type)[1] if is_named else field.type
        if dataclasses.is_dataclass(inner):
            yield from (known._replace(keys=keys + known.keys) for known in known_settings(inner))
        else:
            default = None if is_named else field.default
            yield SettingSpec(keys, inner, default, field.metadata["description"])


def _root_source(context: Context) -> str:
    if context.is_root_given or context.env.get(ROOT_VARIABLE):
        return "--root" if context.is_root_given else ROOT_VARIABLE
    return TREE_FILE if context.tree_file else "default"


def _leaves(table: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from (((name, *keys), leaf) for keys, leaf in _leaves(value))
        else:
            yield (name,), value


def _find(key: str) -> tuple[tuple[str, ...], Any]:
    shapes = {known.keys: known.shape for known in known_settings()}
    for keys, shape in shapes.items():
        pattern = r"\.".join("(.+)" if part == "NAME" else part for part in keys)
        if found := re.fullmatch(pattern, key.strip(), re.IGNORECASE):
            names = iter(found.groups())
            return tuple(Name(next(names)) if part == "NAME" else part for part in keys), shape
    known = [".".join(keys) for keys in shapes]
    hint = f"{did_you_mean(key, known)}The settings are: {', '.join(known)}."
    raise BadInput("setting-unknown", f"There is no setting '{key}'.", hint)


def _parse(value: str, shape: Any) -> Any:
    """Words become what the setting holds. What does not fit is left for validation to name."""
    if get_origin(shape) is tuple:
        return list_from_words(value)
    if shape is int or bool in (shape, *get_args(shape)):
        with suppress(ValueError):
            return json.loads(value.lower())
    return value
