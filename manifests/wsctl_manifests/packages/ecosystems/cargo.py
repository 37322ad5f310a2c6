"""`Cargo.toml`: renames, target tables, patches, and what a member inherits from its workspace.

Names compare as in Cargo's registry: no letter case, and `-` and `_` alike.
"""

import os
from collections.abc import Iterator
from typing import Any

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
from wsctl_manifests.repo.paths import is_within

_TABLES: dict[str, Scope] = {
    "dependencies": "runtime",
    "build-dependencies": "build",
    "build_dependencies": "build",
    "dev-dependencies": "dev",
    "dev_dependencies": "dev",
}


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a `Cargo.toml`."""
    file = TableFile(path)
    name, workspace = file.text("package", "name"), _workspace_of(file, files)
    requirements = list(_requirements(file, workspace))
    patterns = file.texts("workspace", "members")
    listed = find_members(file.folder, "Cargo.toml", patterns) if patterns else []
    # A crate that a member depends on by path is a member too, if it is in the workspace's folder.
    implicit = [
        os.path.join(found.folder, "Cargo.toml")
        for found in requirements
        if found.folder and workspace.get("workspace") is not None
        if is_within(found.folder, workspace.folder)
    ]
    description = _inherited(file, workspace, "description")
    return PackageInfo(
        requirements,
        name=name,
        names=(_normalize(name),) if name else (),
        description=description if isinstance(description, str) else "",
        is_private=_inherited(file, workspace, "publish") in (False, []),
        members=[member for member in listed + implicit if not _is_excluded(member, workspace)],
        is_workspace=file.get("workspace") is not None,
    )


def _requirements(file: TableFile, workspace: TableFile) -> Iterator[Requirement]:
    patches = {
        _normalize(str(_details(patch).get("package", name))): _details(patch)
        for source in workspace.table("patch")
        for name, patch in workspace.table("patch", source).items()
    }
    for target in ((), *(("target", target) for target in file.table("target"))):
        for table, scope in _TABLES.items():
            for key, wanted in file.table(*target, table).items():
                home, details = file, _details(wanted)
                if details.get("workspace"):
                    home, details = (
                        workspace,
                        _details(workspace.get("workspace", "dependencies", key)),
                    )
                name = str(details.get("package", key))
                patch = patches.get(_normalize(name), {})
                url = details.get("git") or patch.get("git")
                yield Requirement(
                    f"{name} {details.get('version') or ''}".strip(),
                    scope,
                    file.line(*target, table, key),
                    names=(_normalize(name),),
                    folder=resolve_path(home.folder, details.get("path"))
                    or resolve_path(workspace.folder, patch.get("path")),
                    url=url if isinstance(url, str) else None,
                    is_url_a_guess="git" not in details,
                    constraint=str(details.get("version") or ""),
                )


def _workspace_of(file: TableFile, files: FileCache) -> TableFile:
    """Return the nearest manifest with a `[workspace]`, or else `file`."""
    start = resolve_path(file.folder, file.get("package", "workspace")) or file.folder
    for folder in folders_to_top(start):
        above = (
            file
            if folder == file.folder
            else files.load(TableFile, os.path.join(folder, "Cargo.toml"))
        )
        if above and above.get("workspace") is not None:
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
