"""`pyproject.toml`, with the tables of its many tools; and `Pipfile` and `pixi.toml`."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from wsctl_manifests.base.urls import excerpt
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Problem,
    Requirement,
    folders_to_top,
    resolve_path,
)
from wsctl_manifests.packages.ecosystems.python.pip import (
    normalize,
    parse_requirement,
    read_requirements,
)
from wsctl_manifests.packages.folders import has_dev_word
from wsctl_manifests.packages.formats.members import find_members
from wsctl_manifests.packages.formats.tables import Keys, TableFile
from wsctl_manifests.packages.scopes import Scope

_DEV_LISTS = (("build-system", "requires"), ("tool", "uv", "dev-dependencies"))
_DEV_GROUPS = (("dependency-groups",), ("tool", "pdm", "dev-dependencies"))
_DYNAMIC = ("tool", "setuptools", "dynamic")
_POETRY = ("tool", "poetry")
_FLIT = ("tool", "flit", "metadata")
_UV = ("tool", "uv")
_PIXI_TABLES: dict[str, Scope] = {
    "dependencies": "runtime",
    "pypi-dependencies": "runtime",
    "run-dependencies": "runtime",
    "host-dependencies": "build",
    "build-dependencies": "build",
}


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a `pyproject.toml`."""
    file = TableFile(path)
    name = file.text("project", "name") or file.text(*_POETRY, "name")
    name = name or file.find(str, *_FLIT, "dist-name") or file.find(str, *_FLIT, "module")
    patterns = file.texts(*_UV, "workspace", "members")
    patterns += [f"!{pattern}" for pattern in file.texts(*_UV, "workspace", "exclude")]
    included = list(_included_files(file))
    listed = [*_standard(file), *(found for part in included for found in part.requirements)]
    return PackageInfo(
        [*_with_uv_sources(listed, file, files), *_poetry(file), *_pixi(file, ("tool", "pixi"))],
        name=name,
        names=(normalize(name),) if name else (),
        description=file.find(str, "project", "description")
        or file.find(str, *_POETRY, "description"),
        is_private=_is_private(file),
        members=find_members(file.folder, "pyproject.toml", patterns) if patterns else [],
        is_workspace=bool(patterns),
        problems=[problem for part in included for problem in part.problems],
        version=file.find(str, "project", "version") or file.find(str, *_POETRY, "version"),
    )


def read_pipfile(path: str, _files: FileCache) -> PackageInfo:
    """Read a Pipfile."""
    file = TableFile(path)
    tables: dict[str, Scope] = {"packages": "runtime", "dev-packages": "dev"}
    return PackageInfo(
        [
            found
            for table, scope in tables.items()
            for name in file.table(table)
            for found in _table_entry(file, (table, name), scope)
        ]
    )


def read_pixi(path: str, _files: FileCache) -> PackageInfo:
    """Read a `pixi.toml`."""
    file = TableFile(path)
    name = file.find(str, "package", "name")
    return PackageInfo(list(_pixi(file, ())), name, (normalize(name),) if name else ())


def scope_of_extra(extra: str) -> Scope:
    """Return an extra's scope. Before dependency groups, projects kept their tools in extras."""
    return "dev" if has_dev_word(extra) else "runtime"


def _is_private(file: TableFile) -> bool:
    classifiers = file.find(list, "project", "classifiers") + file.find(
        list, *_POETRY, "classifiers"
    )
    is_package = False not in (file.get(*_POETRY, "package-mode"), file.get(*_UV, "package"))
    return not is_package or "Private :: Do Not Upload" in classifiers


def _standard(file: TableFile) -> Iterator[Requirement]:
    for keys, scope in _lists_under(file, ("project",)):
        yield from _list(file, keys, scope)
    groups = [(*table, group) for table in _DEV_GROUPS for group in file.table(*table)]
    for keys in (*groups, *_DEV_LISTS):
        yield from _list(file, keys, "dev")
    others: dict[Keys, Scope] = {(*_FLIT, "requires"): "runtime"}
    for environment in file.find(dict, "tool", "hatch", "envs"):
        for key in ("dependencies", "extra-dependencies"):
            others["tool", "hatch", "envs", environment, key] = "dev"
    for keys, scope in others.items():
        for text in map(str, file.find(list, *keys)):
            if found := parse_requirement(text, file.folder, scope, file.line(*keys, item=text)):
                yield found


def _lists_under(file: TableFile, table: Keys) -> Iterator[tuple[Keys, Scope]]:
    yield (*table, "dependencies"), "runtime"
    for extra in file.table(*table, "optional-dependencies"):
        yield (*table, "optional-dependencies", extra), scope_of_extra(extra)


def _list(file: TableFile, keys: Keys, scope: Scope) -> Iterator[Requirement]:
    for text in filter(None, file.texts(*keys)):
        if found := parse_requirement(text, file.folder, scope, file.line(*keys, item=text)):
            yield found
        elif not text.startswith("-"):
            raise file.error(keys, f"has {excerpt(text)!r}, which is not a requirement", text)


def _included_files(file: TableFile) -> Iterator[PackageInfo]:
    """Read the files from which setuptools takes its requirements."""
    seen: dict[Scope, set[str]] = defaultdict(set)
    for keys, scope in _lists_under(file, _DYNAMIC):
        is_one = isinstance(file.get(*keys, "file"), str)
        for name in [file.text(*keys, "file")] if is_one else file.texts(*keys, "file"):
            try:
                yield read_requirements(resolve_path(file.folder, name) or "", scope, seen[scope])
            except FileNotFoundError:
                error = file.error(keys, f"names {name}, which is not there")
                yield PackageInfo(problems=[Problem("invalid", error.cause, error.line)])


def _with_uv_sources(
    listed: list[Requirement], file: TableFile, files: FileCache
) -> Iterator[Requirement]:
    """Apply `tool.uv.sources`. A member of a workspace inherits those of its root."""
    parents = list(folders_to_top(file.folder))[1:]
    above = (files.load(TableFile, os.path.join(parent, "pyproject.toml")) for parent in parents)
    roots = [root for root in above if root and root.get(*_UV, "workspace")][:1]
    sources = {
        normalize(name): (home.folder, source)
        for home in (*roots, file)
        for name, source in home.find(dict, *_UV, "sources").items()
    }
    located: set[tuple[str, Scope, str | None, str]] = set()
    for found in listed:
        name = found.names[0] if found.names else ""
        if name not in sources:
            yield found
        elif (key := (name, found.scope, found.file, found.constraint)) not in located:
            located.add(key)
            yield from _with_sources(found, *sources[name])


def _with_sources(found: Requirement, folder: str, source: Any) -> list[Requirement]:
    """Apply a table with `path`, `git` or `workspace`, or a list of such tables."""
    options = source if isinstance(source, list) else [source]
    located = []
    for option in (option for option in options if isinstance(option, dict)):
        path, url = option.get("path"), option.get("git")
        is_archive = str(path).endswith((".whl", ".tar.gz", ".zip"))
        located.append(
            structs.replace(
                found,
                folder=None if is_archive else resolve_path(folder, path),
                url=url if isinstance(url, str) else None,
                is_local=bool(option.get("workspace")),
            )
        )
    return located or [found]


def _poetry(file: TableFile) -> Iterator[Requirement]:
    tables: dict[Keys, Scope] = {("dependencies",): "runtime", ("dev-dependencies",): "dev"}
    for group in file.table(*_POETRY, "group"):
        tables["group", group, "dependencies"] = "runtime" if group == "main" else "dev"
    by_scope: dict[Scope, set[str]] = {"dev": set(), "runtime": set()}
    for extra in file.table(*_POETRY, "extras"):
        by_scope[scope_of_extra(extra)].update(
            map(normalize, file.texts(*_POETRY, "extras", extra))
        )
    dev_only = by_scope["dev"] - by_scope["runtime"]
    for table, scope in tables.items():
        for name in file.table(*_POETRY, *table):
            keys = (*_POETRY, *table, name)
            is_tool = file.get(*keys, "optional") and normalize(name) in dev_only
            if name != "python":
                yield from _table_entry(file, keys, "dev" if is_tool else scope)


def _pixi(file: TableFile, top: Keys) -> Iterator[Requirement]:
    """Yield pixi's conda and PyPI dependencies, for every feature and target."""
    if top and file.get(*top) is None:
        return
    sections: dict[Keys, Scope] = {top: "runtime", (*top, "package"): "runtime"}
    for feature in file.find(dict, *top, "feature"):
        sections[*top, "feature", feature] = scope_of_extra(feature)
    for section, scope in list(sections.items()):
        for target in file.find(dict, *section, "target"):
            sections[*section, "target", target] = scope
    for section, scope in sections.items():
        for table, table_scope in _PIXI_TABLES.items():
            for name in file.table(*section, table):
                keys = (*section, table, name)
                yield from _table_entry(file, keys, "dev" if scope == "dev" else table_scope)


def _table_entry(file: TableFile, keys: Keys, scope: Scope) -> list[Requirement]:
    name, wanted = keys[-1], file.get(*keys)
    # Poetry takes a list of tables, each for some versions of Python.
    options: dict[tuple[int, ...], Any] = {(): wanted}
    if isinstance(wanted, list) and wanted:
        options = {(index,): option for index, option in enumerate(wanted)}
    requirements = []
    for index, option in options.items():
        version = option.get("version") if isinstance(option, dict) else option
        constraint = version if isinstance(version, str) else ""
        found = Requirement(
            f"{name} {constraint}".strip(),
            scope,
            file.line(*keys),
            (normalize(name),),
            constraint=constraint,
            range_line=file.line(*keys, *index, "version"),
        )
        requirements += _with_sources(found, file.folder, option)
    return requirements
