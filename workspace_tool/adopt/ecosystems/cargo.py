"""`Cargo.toml`: renames, target tables, patches, and what a member inherits from its workspace."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from workspace_tool.adopt.ecosystems.base import PackageFile, PackageInfo, Requirement
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.paths import self_and_parents

# Whoever uses a crate runs its build script, so what that needs is not for development only.
_TABLES_ARE_DEV = {
    "dependencies": False,
    "build-dependencies": False,
    "build_dependencies": False,
    "dev-dependencies": True,
    "dev_dependencies": True,
}


def read(path: str) -> PackageInfo:
    """Names compare as in Cargo's registry: no letter case, and `-` and `_` alike."""
    file = PackageFile(path)
    name = file.text("package", "name")
    members = file.members(file.texts("workspace", "members"), file.texts("workspace", "exclude"))
    requirements = list(_requirements(file))
    if file.get("workspace") is not None:
        members += _members_by_path(file, requirements)
    return PackageInfo(name, (_key(name),) if name else (), requirements, members)


def _requirements(file: PackageFile) -> Iterator[Requirement]:
    workspace = _workspace_of(file)
    patched = {
        _key(str(_details(patch).get("package", name))): workspace.beside(
            _details(patch).get("path")
        )
        for source in workspace.table("patch")
        for name, patch in workspace.table("patch", source).items()
    }
    for scope in ((), *(("target", target) for target in file.table("target"))):
        for table, is_dev in _TABLES_ARE_DEV.items():
            for key, wanted in file.table(*scope, table).items():
                home, details = file, _details(wanted)
                if details.get("workspace"):
                    home, details = (
                        workspace,
                        _details(workspace.get("workspace", "dependencies", key)),
                    )
                name = str(details.get("package", key))
                folder = home.beside(details.get("path")) or patched.get(_key(name))
                text = f"{name} {details.get('version') or ''}".strip()
                yield Requirement((_key(name),), text, is_dev, folder)


def _workspace_of(file: PackageFile) -> PackageFile:
    """The nearest manifest with a `[workspace]`, up to the top of the checkout; else `file`."""
    start = file.beside(file.get("package", "workspace")) or file.folder
    for folder in self_and_parents(os.path.normpath(start)):
        # A broken manifest above is reported when it is read for its own repo.
        with suppress(FileNotFoundError, ParseError):
            above = (
                file if folder == file.folder else PackageFile(os.path.join(folder, "Cargo.toml"))
            )
            if above.get("workspace") is not None:
                return above
        if os.path.isdir(os.path.join(folder, ".git")):
            break
    return file


def _members_by_path(file: PackageFile, requirements: list[Requirement]) -> list[str]:
    """What a workspace's top crate depends on by path is a member without being listed."""
    folders = (requirement.folder for requirement in requirements if requirement.folder)
    return [os.path.normpath(os.path.join(folder, "Cargo.toml")) for folder in folders]


def _details(wanted: Any) -> dict[str, Any]:
    return wanted if isinstance(wanted, dict) else {"version": wanted}


def _key(name: str) -> str:
    return name.lower().replace("_", "-")
