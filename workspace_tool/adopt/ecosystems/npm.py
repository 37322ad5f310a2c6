"""`package.json`, as npm, Yarn and pnpm read it."""

import os
import re
from contextlib import suppress

from workspace_tool.adopt.ecosystems.base import PackageFile, PackageInfo, Requirement
from wsctl_manifests.documents.document import read_bytes, text_of

_TABLES_ARE_DEV = {
    "dependencies": False,
    "optionalDependencies": False,
    "peerDependencies": False,
    "devDependencies": True,
}
_ALIAS = re.compile(r"npm:(@?[A-Za-z0-9][^@]*)(?:@|$)|workspace:(@?[^@]+)@")
_FOLDER = re.compile(r"(?:file|link|portal):(.+)|(?:workspace:)?((?:\.{1,2}|~)?/.*|\.{1,2})")
_TARBALLS = (".tgz", ".tar.gz", ".tar")
_PNPM_PACKAGES = re.compile(r"^packages:(.*\n?(?:[ \t#-].*\n?|\r?\n)*)", re.MULTILINE)
_PNPM_PATTERN = re.compile(r"""(?:^\s*-\s|[\[,])\s*["']?([^\s"',\]]+)""", re.MULTILINE)


def read(path: str) -> PackageInfo:
    """Names compare exactly, scope and letter case included."""
    file = PackageFile(path)
    name = file.text("name")
    requirements = [
        _requirement(file, key, file.text(table, key), is_dev)
        for table, is_dev in _TABLES_ARE_DEV.items()
        for key in file.table(table)
        if key != "//"  # the customary place for a comment
    ]
    patterns = _workspaces(file) + _pnpm_workspaces(file.folder)
    members = file.members(
        (pattern for pattern in patterns if not pattern.startswith("!")),
        (pattern[1:] for pattern in patterns if pattern.startswith("!")),
    )
    return PackageInfo(name, (name,) if name else (), requirements, members)


def _requirement(file: PackageFile, key: str, wanted: str, is_dev: bool) -> Requirement:
    alias, local = _ALIAS.match(wanted), _FOLDER.fullmatch(wanted)
    name = (alias[1] or alias[2]) if alias else key
    is_folder = local and not wanted.endswith(_TARBALLS)
    folder = file.beside(local[1] or local[2]) if local and is_folder else None
    return Requirement((name,), f"{key}@{wanted}" if wanted else key, is_dev, folder)


def _workspaces(file: PackageFile) -> list[str]:
    is_table = isinstance(file.get("workspaces"), dict)
    return file.texts("workspaces", "packages") if is_table else file.texts("workspaces")


def _pnpm_workspaces(folder: str) -> list[str]:
    """The one list that matters in `pnpm-workspace.yaml`, which does not warrant a YAML parser."""
    with suppress(FileNotFoundError):
        text = text_of(read_bytes(os.path.join(folder, "pnpm-workspace.yaml")))
        if listed := _PNPM_PACKAGES.search(text):
            return _PNPM_PATTERN.findall(re.sub("#.*", "", listed[1]))
    return []
