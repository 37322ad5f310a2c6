"""`wsctl config`: show each setting with its source, and edit the file that holds it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

from msgspec import Struct, ValidationError, convert, to_builtins

from workspace_tool.core.context import ROOT_VARIABLE, Context
from workspace_tool.core.repo_settings import RepoSettings
from workspace_tool.core.settings import (
    SettingSpec,
    is_file_only,
    keys_for,
    known_settings,
    parse_channel,
    parse_list,
    variable_for,
)
from workspace_tool.core.settings_loader import LoadedSettings
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.document import Document
from wsctl_manifests.documents.editor import Name
from wsctl_manifests.documents.fields import ParseContext
from wsctl_manifests.repo.config import read_config
from wsctl_manifests.repo.paths import TREE_FILE, RepoPaths

_REPO_SETTINGS = list(known_settings(RepoSettings))
_CHANNEL_TITLE = ("workspaces", "NAME", "channels", "NAME")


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
    keys, spec = _find(key)
    changes = Changes(context.root)
    if "CHANNEL" in spec.keys:
        parse_channel(keys[spec.keys.index("CHANNEL")])
    if spec.keys == _CHANNEL_TITLE:
        _require_channel_title(keys)
    editor = changes.edit(_file_of(context, spec))
    parsed = _parse(value, spec.shape)
    if spec in _REPO_SETTINGS:
        _require_valid(parsed, spec.shape, ".".join(keys))
        editor.set(keys, parsed)
    else:
        editor.set(keys, parsed)
        top = ParseContext("settings-invalid").top(Document(editor.path, editor.text))
        LoadedSettings(editor.path, {}, top)
    return SettingChanged(".".join(keys), parsed, dry_run, changes.finish(dry_run=dry_run))


def unset_setting(context: Context, key: str, *, dry_run: bool = False) -> SettingChanged:
    """Remove one value from its file, so that its default applies."""
    keys, spec = _find(key)
    changes = Changes(context.root)
    editor = changes.edit(_file_of(context, spec))
    if editor.text.strip() and editor.get(keys) is not None:
        # Objects that become empty go too. A TOML table stays, because it may have comments.
        depth = len(keys)
        while spec in _REPO_SETTINGS and depth > 1 and len(editor.get(keys[: depth - 1])) == 1:
            depth -= 1
        editor.remove(keys[:depth])
    return SettingChanged(".".join(keys), None, dry_run, changes.finish(dry_run=dry_run))


def _require_channel_title(keys: tuple[str, ...]) -> None:
    """A name may contain dots, so a mistyped key of a channel's switch looks like a title's."""
    _, workspace, _, channel = keys
    if "." in channel or workspace.lower().endswith(".defaults"):
        table = "workspaces.NAME.defaults.channels.CHANNEL"
        hint = f"A channel's switches are {table}.listening and {table}.reply."
        raise BadInput("setting-unknown", f"There is no setting '{'.'.join(keys)}'.", hint)
    parse_channel(channel)


def _file_of(context: Context, spec: SettingSpec) -> str:
    if spec in _REPO_SETTINGS:
        # How a repo is tested belongs to a branch, so a worktree has its own `test.*` settings.
        if spec.keys[0] == "test" and context.checkout:
            return RepoPaths(context.checkout.folder).config
        return context.repo.paths.config
    return context.tree_file or os.path.join(context.root, TREE_FILE)


def _repo_settings(context: Context) -> Iterator[Setting]:
    """Yield the settings that the current repo's file sets."""
    top = context.current_repo.config.top if context.current_repo else None
    values = dict(top.value) if top else {}
    own = read_config(RepoPaths(context.checkout.folder)).top if context.checkout else None
    if own:
        values["test"] = own.value.get("test", {})
    for keys, value in _leaves(values):
        with suppress(BadInput):
            found, spec = _find(".".join(keys))
            if spec in _REPO_SETTINGS:
                yield Setting(".".join(found), value, "config.json")


def _ignored_variables(loaded: LoadedSettings) -> Iterator[Finding]:
    for name in loaded.variables:
        if is_file_only(keys := keys_for(name)):
            message = f"{name} has no effect, because this setting is read only from {TREE_FILE}"
            hint = Hint("Run ", wsctl("config set", ".".join(keys), "VALUE", complete=False), ".")
            yield Finding("variable-ignored", "warning", None, message, hint)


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


def _find(key: str) -> tuple[tuple[str, ...], SettingSpec]:
    """Return the keys of a setting, with the user's names in them, and its declaration."""
    specs = [*known_settings(), *_REPO_SETTINGS]
    # A name may contain dots, so a shorter pattern could take some keys of a longer one for a name.
    for spec in sorted(specs, key=lambda spec: len(spec.keys), reverse=True):
        expression = r"\.".join("(.+)" if part.isupper() else part for part in spec.keys)
        match = re.fullmatch(expression, key.strip(), re.IGNORECASE)
        if match:
            names = iter(match.groups())
            return tuple(Name(next(names)) if part.isupper() else part for part in spec.keys), spec
    known = [".".join(spec.keys) for spec in specs]
    hint = f"{did_you_mean(key, known)}The settings are: {', '.join(known)}."
    raise BadInput("setting-unknown", f"There is no setting '{key}'.", hint)


def _parse(value: str, shape: Any) -> Any:
    """Convert an argument to the setting's type. Invalid values are left for validation."""
    if get_origin(shape) is tuple:
        inner = get_args(shape)[0]
        return [_parse(item, inner) if type(item) is str else item for item in parse_list(value)]
    if get_origin(shape) is Literal:
        return value.strip().lower()
    if {int, float, bool} & {shape, *get_args(shape)}:
        with suppress(ValueError):
            return json.loads(value.lower())
    return value


def _require_valid(value: Any, shape: Any, key: str) -> None:
    """Raise `BadInput` unless a value has the type of a repo's setting."""
    if get_origin(shape) is tuple:
        for item in value:
            _require_valid(item, get_args(shape)[0], key)
        return
    with suppress(ValidationError):
        if convert(value, shape) is not None:
            return
    if get_origin(shape) is Literal:
        hint = f"Use one of: {', '.join(get_args(shape))}."
    elif bool in (shape, *get_args(shape)):
        hint = "Use one of: true, false."
    else:
        hint = "`wsctl schema config` shows what is allowed."
    raise BadInput("settings-invalid", f"{key} cannot be '{value}'.", hint)
