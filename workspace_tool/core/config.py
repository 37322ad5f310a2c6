"""`wsctl config`: show each setting with its source, and edit the file that holds it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, get_args, get_origin

from msgspec import Struct, to_builtins

from workspace_tool.core.context import ROOT_VARIABLE, Context
from workspace_tool.core.repo_settings import REPO_SETTINGS, parse_repo_value
from workspace_tool.core.settings import (
    Settings,
    is_file_only,
    is_table,
    keys_for,
    keys_of,
    parse_list,
    variable_for,
)
from workspace_tool.core.settings_loader import LoadedSettings
from wsctl_manifests.base import shell
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.document import Document
from wsctl_manifests.documents.editor import Name
from wsctl_manifests.documents.fields import ParseContext
from wsctl_manifests.repo.paths import TREE_FILE


class SettingSpec(NamedTuple):
    """The declaration of one setting."""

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
    """The result of `config set` or `config unset`. After the latter, `value` is None."""

    key: str
    value: Any
    dry_run: bool
    changes: list[FileChange]


def show_settings(context: Context) -> SettingList:
    """Return each value that is in force, with its source."""
    loaded = context.loaded_settings
    in_file = {normalize_name(".".join(keys)) for keys, _ in _leaves(loaded.from_file)}
    variables = {name.upper(): name for name in loaded.variables}
    settings = [Setting("root", context.root, _root_source(context))]
    for keys, value in _leaves(to_builtins(context.settings)):
        key = ".".join(keys)
        variable = None if is_file_only(keys) else variables.get(variable_for(keys))
        fallback = TREE_FILE if normalize_name(key) in in_file else "default"
        settings.append(Setting(key, value, source=variable or fallback))
    settings += _repo_settings(context)
    findings = [*loaded.findings, *_ignored_variables(loaded)]
    return SettingList(context.root, loaded.path, settings, findings=findings)


def set_setting(context: Context, key: str, value: str, *, dry_run: bool = False) -> SettingChanged:
    """Write one value into `wsctl.toml`, or into the current repo's `config.json`.

    If there is no `wsctl.toml`, it is created at the root.
    """
    keys, pattern = _find(key)
    changes = Changes(context.root)
    editor = changes.edit(_file_of(context, pattern))
    if pattern in REPO_SETTINGS:
        editor.set(keys, parsed := parse_repo_value(pattern, value))
    else:
        shape = next(known.shape for known in known_settings() if known.keys == pattern)
        editor.set(keys, parsed := _parse(value, shape))
        top = ParseContext("settings-invalid").top(Document(editor.path, editor.text))
        LoadedSettings(editor.path, {}, top)
    return SettingChanged(".".join(keys), parsed, dry_run, changes.finish(dry_run=dry_run))


def unset_setting(context: Context, key: str, *, dry_run: bool = False) -> SettingChanged:
    """Remove one value from its file, so that its default applies."""
    keys, pattern = _find(key)
    changes = Changes(context.root)
    editor = changes.edit(_file_of(context, pattern))
    if editor.text.strip() and editor.get(keys) is not None:
        # Objects that become empty go too. A TOML table stays, because it may have comments.
        depth = len(keys)
        while pattern in REPO_SETTINGS and depth > 1 and len(editor.get(keys[: depth - 1])) == 1:
            depth -= 1
        editor.remove(keys[:depth])
    return SettingChanged(".".join(keys), None, dry_run, changes.finish(dry_run=dry_run))


def _file_of(context: Context, pattern: tuple[str, ...]) -> str:
    if pattern in REPO_SETTINGS:
        return context.repo.paths.config
    return context.tree_file or os.path.join(context.root, TREE_FILE)


def _repo_settings(context: Context) -> Iterator[Setting]:
    """Yield the settings that the current repo's file sets."""
    top = context.current_repo.config.top if context.current_repo else None
    for keys, value in _leaves(top.value if top else {}):
        with suppress(BadInput):
            found, pattern = _find(".".join(keys))
            if pattern in REPO_SETTINGS:
                yield Setting(".".join(found), value, "config.json")


def known_settings(shape: Any = Settings) -> Iterator[SettingSpec]:
    """Yield every setting. `NAME` stands for a user-defined key."""
    for key in keys_of(shape):
        is_named = get_origin(key.shape) is dict
        keys = (key.name, "NAME") if is_named else (key.name,)
        inner = get_args(key.shape)[1] if is_named else key.shape
        if is_table(inner):
            yield from (known._replace(keys=keys + known.keys) for known in known_settings(inner))
        else:
            default = None if is_named else key.default
            yield SettingSpec(keys, inner, default, key.meta.description or "")


def _ignored_variables(loaded: LoadedSettings) -> Iterator[Finding]:
    for name in loaded.variables:
        if is_file_only(keys := keys_for(name)):
            message = f"{name} has no effect, because this setting is read only from {TREE_FILE}"
            hint = f"Run `wsctl config set {shell.quote('.'.join(keys))} VALUE`."
            yield Finding("variable-ignored", "info", None, message, hint)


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


def _find(key: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the keys of a setting, and their pattern, in which a user's name is `NAME`."""
    patterns = [*(known.keys for known in known_settings()), *REPO_SETTINGS]
    for pattern in patterns:
        expression = r"\.".join("(.+)" if part == "NAME" else part for part in pattern)
        if match := re.fullmatch(expression, key.strip(), re.IGNORECASE):
            names = iter(match.groups())
            return tuple(Name(next(names)) if part == "NAME" else part for part in pattern), pattern
    known = [".".join(pattern) for pattern in patterns]
    hint = f"{did_you_mean(key, known)}The settings are: {', '.join(known)}."
    raise BadInput("setting-unknown", f"There is no setting '{key}'.", hint)


def _parse(value: str, shape: Any) -> Any:
    """Convert an argument to the setting's type. Invalid values are left for validation."""
    if get_origin(shape) is tuple:
        return parse_list(value)
    if shape is int or bool in (shape, *get_args(shape)):
        with suppress(ValueError):
            return json.loads(value.lower())
    return value
