"""`Cargo.toml`: renames, target tables, patches, and what a member inherits from its workspace.

Names compare as in Cargo's registry: no letter case, and `-` and `_` alike.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Requirement,
    folders_to_top,
    resolve_path,
)
from wsctl_manifests.packages.formats.members import find_members
from wsctl_manifests.packages.formats.tables import TableFile
from wsctl_manifests.packages.scopes import Scope
from wsctl_manifests.repo.paths import is_within, self_and_parents
from wsctl_manifests.repo.remotes import parse_url

_TABLES: dict[str, Scope] = {
    "dependencies": "runtime",
    "build-dependencies": "build",
    "build_dependencies": "build",
    "dev-dependencies": "dev",
    "dev_dependencies": "dev",
}
_SERIES = re.compile(r"[\^~=]?\s*+([1-9]\d*+|0\.\d++)")


class _Patch(NamedTuple):
    folder: str
    details: dict[str, Any]


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a `Cargo.toml`."""
    file = TableFile(path)
    name, workspace = file.text("package", "name"), _workspace_of(file, files)
    requirements = list(_requirements(file, workspace, files))
    patterns = file.texts("workspace", "members")
    listed = find_members(file.folder, "Cargo.toml", patterns) if patterns else []
    # A crate that a member depends on by path is a member too, if it is in the workspace's folder.
    implicit = [
        os.path.join(found.folder, "Cargo.toml")
        for found in requirements
        if found.folder and workspace.get("workspace") is not None
        if is_within(found.folder, workspace.folder)
    ]
    if workspace.path == file.path:
        requirements += _indirect_patches(file, [*listed, *implicit], files)
    description = _inherited(file, workspace, "description")
    version = _inherited(file, workspace, "version")
    return PackageInfo(
        requirements,
        name=name,
        names=(_normalize(name),) if name else (),
        description=description if isinstance(description, str) else "",
        is_private=_inherited(file, workspace, "publish") in (False, []),
        members=[member for member in listed + implicit if not _is_excluded(member, workspace)],
        is_workspace=file.get("workspace") is not None,
        version=version if isinstance(version, str) else "",
        shares_version=bool(file.get("package", "version", "workspace")),
    )


def _requirements(file: TableFile, workspace: TableFile, files: FileCache) -> Iterator[Requirement]:
    patches = _patches(workspace, files)
    for target in ((), *(("target", target) for target in file.table("target"))):
        for table, scope in _TABLES.items():
            for key, wanted in file.table(*target, table).items():
                home, details = file.folder, _details(wanted)
                range_line, range_file = file.line(*target, table, key, "version"), ""
                if details.get("workspace"):
                    home = workspace.folder
                    range_line = workspace.line("workspace", "dependencies", key, "version")
                    range_file = os.path.relpath(workspace.path, file.folder)
                    details = _details(workspace.get("workspace", "dependencies", key))
                name, version = str(details.get("package", key)), str(details.get("version") or "")
                for patch in patches.get((_source_of(details), _normalize(name)), ()):
                    if _fits(patch, version, files):
                        home, details = patch
                        break
                url = details.get("git")
                yield Requirement(
                    f"{name} {version}".strip(),
                    scope,
                    file.line(*target, table, key),
                    names=(_normalize(name),),
                    folder=resolve_path(home, details.get("path")),
                    url=url if isinstance(url, str) else None,
                    constraint=version,
                    range_line=range_line,
                    range_file=range_file,
                )


def _indirect_patches(
    root: TableFile, members: list[str], files: FileCache
) -> Iterator[Requirement]:
    """Yield the patches that replace a dependency of a dependency, as a fork does.

    Those in Cargo's config files are left out, because one such file serves many projects.
    """
    sources = root.find(dict, "patch")
    if not sources:
        return
    crates = [root, *filter(None, (files.load(TableFile, member) for member in members))]
    direct = {each.names[0] for crate in crates for each in _requirements(crate, root, files)}
    for source in sources if direct else ():
        for key, patch in root.find(dict, "patch", source).items():
            details = _details(patch)
            name, url = str(details.get("package", key)), details.get("git")
            if _normalize(name) not in direct:
                yield Requirement(
                    name,
                    "runtime",
                    root.line("patch", source, key),
                    names=(_normalize(name),),
                    folder=resolve_path(root.folder, details.get("path")),
                    url=url if isinstance(url, str) else None,
                )


def _patches(root: TableFile, files: FileCache) -> dict[tuple[object, str], list[_Patch]]:
    """Return the patches for each source and name. Those in Cargo's config files come first."""
    homes = [(folder, files.load(_config_at, folder)) for folder in self_and_parents(root.folder)]
    patches = defaultdict(list)
    for folder, file in [*homes, (root.folder, root)]:
        if file is None:
            continue
        for source in file.find(dict, "patch"):
            origin = _source_of({"git" if "/" in source else "registry": source})
            for key, patch in file.find(dict, "patch", source).items():
                name = str(_details(patch).get("package", key))
                patches[origin, _normalize(name)].append(_Patch(folder, _details(patch)))
    for key, patch in root.find(dict, "replace").items():  # The older form has `name:version`.
        name = re.split("[:@]", key)[0]
        patches["crates-io", _normalize(name)].append(_Patch(root.folder, _details(patch)))
    return patches


def _config_at(folder: str) -> TableFile:
    return TableFile(os.path.join(folder, ".cargo", "config.toml"))


def _source_of(details: dict[str, Any]) -> object:
    """Return the registry or git repo that a patch must name. A path cannot be patched."""
    if "path" in details:
        return None
    if "git" not in details:
        return str(details.get("registry", "crates-io"))
    remote, _ = parse_url(str(details["git"]))
    return "crates-io" if remote.path == "rust-lang/crates.io-index" else remote


def _fits(patch: _Patch, wanted: str, files: FileCache) -> bool:
    """Return False if a patch has a version of another series, for Cargo then leaves it unused."""
    folder = resolve_path(patch.folder, patch.details.get("path"))
    crate = files.load(TableFile, os.path.join(folder, "Cargo.toml")) if folder else None
    version = _inherited(crate, _workspace_of(crate, files), "version") if crate else ""
    has, needs = _SERIES.match(str(version)), _SERIES.match(wanted)
    return has is None or needs is None or has[1] == needs[1]


def _workspace_of(file: TableFile, files: FileCache) -> TableFile:
    """Return the nearest manifest with a `[workspace]` that does not exclude it, or else `file`."""
    start = resolve_path(file.folder, file.get("package", "workspace")) or file.folder
    for folder in folders_to_top(start):
        above = (
            file
            if folder == file.folder
            else files.load(TableFile, os.path.join(folder, "Cargo.toml"))
        )
        if above and above.get("workspace") is not None and not _is_excluded(file.path, above):
            return above
    return file


def _is_excluded(member: str, workspace: TableFile) -> bool:
    """Apply `exclude`, which lists folders, not patterns. A member that is listed by path wins."""

    def is_under(key: str) -> bool:
        folders = (
            resolve_path(workspace.folder, path) for path in workspace.find(list, "workspace", key)
        )
        return any(
            is_within(member, folder) for folder in folders if folder and folder != workspace.folder
        )

    return is_under("exclude") and not is_under("members")


def _inherited(file: TableFile, workspace: TableFile, key: str) -> Any:
    if file.get("package") is None or file.get("package", key, "workspace"):
        return workspace.get("workspace", "package", key)
    return file.get("package", key)


def _details(wanted: Any) -> dict[str, Any]:
    return wanted if isinstance(wanted, dict) else {"version": wanted}


def _normalize(name: str) -> str:
    return name.lower().replace("_", "-")
