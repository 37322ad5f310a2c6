"""Find a package's installed and loaded copies, and compare them with its tarball."""

import os
import re
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from workspace_tool.change.testing.ecosystems.base import Artifact, Site
from workspace_tool.change.testing.ecosystems.node.project import (
    CODE_SUFFIXES,
    is_declaration,
    loadable_files,
    read_scripts,
)
from workspace_tool.change.testing.outcomes import read_lines

_NOT_SHIPPED = re.compile(
    r"node_modules|\..*|_*(test|spec|e2e|fixture|mock|bench|benchmark|doc|demo|example|template)s?_*"
)


class _Identity(Struct):
    name: str = ""
    version: str = ""


def installed_packages(site: Site) -> Iterator[tuple[Path, str, str]]:
    """Yield the folder, name and version of each package in any `node_modules` of the project."""
    pending = []
    for parent, folders, _ in os.walk(site.project):
        if "node_modules" in folders:
            pending.append(Path(parent, "node_modules"))
        folders[:] = [name for name in folders if name not in ("node_modules", ".git")]
    while pending:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                folder = Path(entry.path)
                if entry.name == ".pnpm":
                    pending += [*folder.glob("*/node_modules"), folder / "node_modules"]
                elif entry.name.startswith("@"):
                    pending.append(folder)
                elif not entry.name.startswith("."):
                    found = _identify(folder)
                    if found.name:
                        yield folder, found.name, found.version
                    if not entry.is_symlink():
                        pending.append(folder / "node_modules")


def installed_as(folder: Path) -> str:
    is_scoped = folder.parent.name.startswith("@")
    return f"{folder.parent.name}/{folder.name}" if is_scoped else folder.name


def find_copies(site: Site, artifact: Artifact) -> set[Path]:
    """Return the real folders of a package's installed copies, if they are in this repo."""
    found = {
        f.resolve() for f, name, _ in installed_packages(site) if name == artifact.package.name
    }
    return {folder for folder in found if folder.is_relative_to(site.repo)}


def vendored_packages(site: Site, artifacts: Sequence[Artifact]) -> dict[Path, str]:
    """Return the name of each package with code in the project's own files, by its folder.

    The probe would not see Jest or an ES module load one. What is kept for tests or documentation
    does not count, and nor does a working copy that lies inside the project.
    """
    own = {site.project, *(site.tree / artifact.package.place for artifact in artifacts)}
    packages = {}
    for parent, folders, files in os.walk(site.project):
        folders[:] = [name for name in folders if not _NOT_SHIPPED.fullmatch(name)]
        folder = Path(parent)
        if "package.json" in files and folder not in own and _has_code(folder):
            packages[folder] = _identify(folder).name
    return packages


def _has_code(package: Path) -> bool:
    files = loadable_files(package)
    return any(name.endswith(CODE_SUFFIXES) and not is_declaration(name) for name in files)


def loaded_packages(site: Site) -> dict[Path, str]:
    """Return the name of each package from which the probe saw a file loaded, by its folder."""
    packages = {}
    for loaded in map(Path, set(read_lines(site.reports / "node-loads.txt"))):
        for folder in (loaded, *loaded.parents):
            name = _identify(folder).name
            if name:
                packages[folder] = name
            if name or folder == site.tree:
                break
    return packages


def tarball_files(tarball: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(tarball) as archive:
        for member in archive:
            content = archive.extractfile(member) if member.isfile() else None
            if content:
                yield member.name.partition("/")[2], content.read()


def differences(site: Site, tarball: Path, copies: list[Path]) -> Iterator[tuple[Path, str]]:
    """Yield each copy of a package with each file in which it differs from the tarball."""
    packed = set()
    for path, content in tarball_files(tarball):
        packed.add(path)
        yield from ((copy, path) for copy in copies if not _is_same(copy / path, content))
    # If the change only deletes files, the release has all the tarball's files too.
    for copy in copies:
        if copy.is_relative_to(site.repo) and not _writes_files_when_installed(copy):
            yield from ((copy, path) for path in loadable_files(copy) if path not in packed)


def _writes_files_when_installed(package: Path) -> bool:
    has_script = not {"preinstall", "install", "postinstall"}.isdisjoint(read_scripts(package))
    return has_script or (package / "binding.gyp").exists()


def _is_same(file: Path, content: bytes) -> bool:
    # An installer renames or drops these, and may change the line ending after `#!`.
    if file.name in (".gitignore", ".npmignore"):
        return True
    found = file.read_bytes() if file.is_file() else None
    return found in (content, content.replace(b"\r\n", b"\n", 1))


def _identify(folder: Path) -> _Identity:
    with suppress(OSError, msgspec.DecodeError):
        data = (folder / "package.json").read_bytes().removeprefix(b"\xef\xbb\xbf")
        return msgspec.json.decode(data, type=_Identity)
    return _Identity()
