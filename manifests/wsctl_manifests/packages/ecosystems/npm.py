"""`package.json`, and the workspaces and catalogs of npm, Yarn, pnpm, Bun and Lerna.

Names compare exactly, including their scope and letter case.
"""

import os
import re
from collections.abc import Iterator

from msgspec import structs

from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    Line,
    PackageInfo,
    Requirement,
    folders_to_top,
    resolve_path,
)
from wsctl_manifests.packages.ecosystems.npm_overrides import (
    REMOVED,
    Override,
    overridden,
    override_line,
    read_overrides,
)
from wsctl_manifests.packages.formats.members import find_members
from wsctl_manifests.packages.formats.tables import TableFile
from wsctl_manifests.packages.scopes import Scope
from wsctl_manifests.repo.paths import self_and_parents

_TABLES: dict[str, Scope] = {
    "dependencies": "runtime",
    "optionalDependencies": "runtime",
    "peerDependencies": "runtime",
    "devDependencies": "dev",
}
_ALIAS = re.compile(r"npm:(@?[A-Za-z][^@]*|\d[^@]*(?=@))(?:@|$)|workspace:(@?[^@]+)@")
_FOLDER = re.compile(r"(?:file|link|portal):(.+)|(?:workspace:)?((?:\.{1,2}|~)?/.*|\.{1,2})")
_HOSTED = re.compile(r"(?:(github|gitlab|bitbucket):)?(\w[\w.-]*+(?:/[\w.-]++)++)(?:#.*)?")
_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_TARBALLS = (".tgz", ".tar.gz", ".tar")

_Catalogs = dict[tuple[str, str], tuple[str, Line]]
"""What a catalog says about a package, and on which line."""


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a `package.json`."""
    file = TableFile(path)
    name = file.text("name")
    patterns = _workspace_patterns(file)
    return PackageInfo(
        list(_requirements(file, files)),
        name=name,
        names=(name,) if name else (),
        description=file.find(str, "description"),
        is_private=file.get("private") in (True, "true"),
        repository=_git_url(file.find(str, "repository") or file.find(str, "repository", "url"))
        or "",
        members=_members(file.folder, patterns),
        is_workspace=bool(patterns),
        links_members=True,
        version=file.find(str, "version"),
    )


def read_pnpm_workspace(path: str, _files: FileCache) -> PackageInfo:
    """Read `pnpm-workspace.yaml`. An exclusion applies wherever it is in the list."""
    from wsctl_manifests.documents.yaml_syntax import read_yaml

    patterns = [item.text for top in read_yaml(path) for item in top["packages"].items]
    patterns.sort(key=lambda pattern: pattern.startswith("!"))
    return PackageInfo(
        members=_members(os.path.dirname(path), patterns), is_workspace=bool(patterns)
    )


def read_lerna(path: str, _files: FileCache) -> PackageInfo:
    """Read `lerna.json`."""
    file = TableFile(path)
    return PackageInfo(members=_members(file.folder, file.texts("packages")))


def _members(folder: str, patterns: list[str]) -> list[str]:
    return find_members(folder, "package.json", patterns, extended=True) if patterns else []


def _workspace_patterns(file: TableFile) -> list[str]:
    is_table = isinstance(file.get("workspaces"), dict)
    return file.texts("workspaces", "packages") if is_table else file.texts("workspaces")


def _requirements(file: TableFile, files: FileCache) -> Iterator[Requirement]:
    root, overrides = _overrides_for(file, files)
    for table in _TABLES:
        for key in file.table(table):
            if key.startswith("//"):  # the customary place for a comment
                continue
            stated = _requirement(file, table, key, file.text(table, key), file.folder, files)
            if key not in overrides:
                yield stated
                continue
            parent, is_root = file.text("name"), root == file.folder
            for spec in overridden(overrides[key], parent, stated.constraint, is_root=is_root):
                if spec == REMOVED:
                    continue
                other = _requirement(file, table, key, spec, root, files)
                if not spec or _source_of(other) == _source_of(stated):
                    yield stated
                else:
                    text = f"{stated.text} => {spec}"
                    yield structs.replace(other, text=text, constraint=stated.constraint)
    if overrides and root == file.folder:
        yield from _indirect_overrides(file, overrides, files)


def _indirect_overrides(
    root: TableFile, overrides: dict[str, list[Override]], files: FileCache
) -> Iterator[Requirement]:
    """Yield the folders and git repos that replace a dependency of a dependency, as a fork does."""
    line = override_line(root)
    replacements = [
        _parse_spec(f"{name} => {each.spec}", "runtime", line, name, each.spec, root.folder)
        for name, for_name in overrides.items()
        for each in for_name
    ]
    located = [found for found in replacements if found.folder or found.url]
    if not located:
        return
    members = (files.load(TableFile, path) for path in files.load(_members_at, root.folder) or ())
    packages = [root, *filter(None, members)]
    direct = {name for file in packages for table in _TABLES for name in file.find(dict, table)}
    if direct:
        yield from (found for found in located if found.names[0] not in direct)


def _source_of(found: Requirement) -> tuple[object, ...]:
    return found.names, found.folder, found.url, found.is_local


def _overrides_for(file: TableFile, files: FileCache) -> tuple[str, dict[str, list[Override]]]:
    """Return the folder of a package's workspace, or else its own, and the overrides there."""
    found = {file.folder: read_overrides(file.folder, file, files)}
    above = list(self_and_parents(file.folder))[1:]
    for folder in above:
        found[folder] = files.load(_overrides_at, folder) or {}
    if any(found.values()):  # Most have none, and so need not expand a workspace's patterns.
        for folder in above:
            if file.path in (files.load(_members_at, folder) or ()):
                return folder, found[folder]
    return file.folder, found[file.folder]


def _overrides_at(folder: str) -> dict[str, list[Override]]:
    files = FileCache()
    root = files.load(TableFile, os.path.join(folder, "package.json"))
    return read_overrides(folder, root, files)


def _members_at(folder: str) -> set[str]:
    pnpm_file = os.path.join(folder, "pnpm-workspace.yaml")
    if os.path.exists(pnpm_file):
        return set(read_pnpm_workspace(pnpm_file, FileCache()).members)
    root = TableFile(os.path.join(folder, "package.json"))
    return set(_members(folder, _workspace_patterns(root)))


def _requirement(
    file: TableFile, table: str, key: str, wanted: str, home: str, files: FileCache
) -> Requirement:
    """Read the spec `wanted`, whose paths start at the folder `home`."""
    text, line = f"{key}@{wanted}" if wanted else key, file.line(table, key)
    if not wanted.startswith("catalog:"):
        return _parse_spec(text, _TABLES[table], line, key, wanted, home)
    catalog = wanted.removeprefix("catalog:").strip()
    path, (wanted, range_line) = _from_catalog(home, catalog, key, files) or (file.path, ("", None))
    found = _parse_spec(text, _TABLES[table], line, key, wanted, os.path.dirname(path))
    range_file = os.path.relpath(path, file.folder)
    return structs.replace(found, range_line=range_line, range_file=range_file)


def _parse_spec(
    text: str, scope: Scope, line: Line, key: str, wanted: str, home: str
) -> Requirement:
    if ":" not in wanted and "/" not in wanted and not wanted.startswith("."):
        return Requirement(text, scope, line, (key,), constraint=wanted)
    alias, local, url = _ALIAS.match(wanted), _FOLDER.fullmatch(wanted), _git_url(wanted)
    is_archive = wanted.endswith(_TARBALLS)
    if alias:
        constraint = wanted[alias.end() :]
    else:
        constraint = wanted.partition("#semver:")[2] if local or url else wanted
    return Requirement(
        text,
        scope,
        line,
        names=((alias[1] or alias[2]) if alias else key,),
        folder=resolve_path(home, local[1] or local[2]) if local and not is_archive else None,
        url=None if local else url,
        is_url_a_guess=is_archive,
        is_local=wanted.startswith("workspace:"),
        constraint=constraint,
    )


def _git_url(spec: str) -> str | None:
    if hosted := _HOSTED.fullmatch(spec):
        return f"{_HOSTS[hosted[1] or 'github']}/{hosted[2]}"
    return spec if re.match(r"[\w+]+://|git@", spec) else None


def _from_catalog(
    start: str, catalog: str, name: str, files: FileCache
) -> tuple[str, tuple[str, Line]] | None:
    """Return the file of the nearest catalog that has a package, and what it says."""
    parsers = {
        "pnpm-workspace.yaml": _yaml_catalogs,
        ".yarnrc.yml": _yaml_catalogs,
        "package.json": _json_catalogs,
    }
    for folder in folders_to_top(start):
        for file, parse in parsers.items():
            catalogs = files.load(parse, os.path.join(folder, file)) or {}
            entry = catalogs.get((catalog or "default", name))
            if entry and entry[0]:
                return os.path.join(folder, file), entry
    return None


def _yaml_catalogs(path: str) -> _Catalogs:
    from wsctl_manifests.documents.yaml_syntax import read_yaml

    return {
        (catalog, name): (wanted.text, wanted.line)
        for top in read_yaml(path)
        for catalog, entries in [("default", top["catalog"]), *top["catalogs"].entries.items()]
        for name, wanted in entries.entries.items()
    }


def _json_catalogs(path: str) -> _Catalogs:
    file = TableFile(path)
    found: _Catalogs = {}
    for keys in ((), ("workspaces",)):
        named = {name: (*keys, "catalogs", name) for name in file.find(dict, *keys, "catalogs")}
        for catalog, table in [("default", (*keys, "catalog")), *named.items()]:
            found |= {
                (catalog, name): (file.find(str, *table, name), file.line(*table, name))
                for name in file.find(dict, *table)
            }
    return found
