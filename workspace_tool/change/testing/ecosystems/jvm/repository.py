"""A scratch Maven repository, which reads from the user's and keeps what is installed.

Maven 3.8 ignores `maven.repo.local.tail`, so the scratch folder is made of symbolic links into
the user's. A link is replaced by a real folder wherever a repo of the tree could install.
"""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workspace_tool.change.testing.cache import remove
from workspace_tool.change.testing.ecosystems.base import Site
from workspace_tool.change.testing.ecosystems.jvm import tools
from workspace_tool.change.testing.errors import CommandFailed, Untested
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.packages.ecosystems import maven as pom_reader
from wsctl_manifests.packages.ecosystems.base import FileCache

_COORDINATES = re.compile(
    r"([\w.-]+:[\w.-]+):(?:jar|pom|test-jar|maven-plugin)(?::[a-z][\w-]*)?:(\d[\w.+-]*)"
)
_MODULE = re.compile(r"\[DEBUG\] Project: +(\w[\w.-]*:\w[\w.-]*):")
# Maven takes a snapshot from the repository whose copy is the newest.
_NEWEST = (
    "<metadata><versioning><snapshot><localCopy>true</localCopy></snapshot>"
    "<lastUpdated>99990101000000</lastUpdated></versioning></metadata>"
)


class Survey(NamedTuple):
    """What Maven said when it ran with `--debug`."""

    local_repository: str
    versions: dict[str, list[str]]
    """The versions that it looked for, by `group:artifact`."""
    modules: list[str]
    """The project's own `group:artifact` names, with every property filled in."""
    is_complete: bool


def survey(site: Site, arguments: Iterable[str]) -> Survey:
    """Run Maven with the user's own settings. `arguments` must not install anything."""
    # The debug output has the environment's variables in it, so it does not stay.
    file = site.scratch / "debug.log"
    command = [*tools.maven(site.project), "--debug", "--log-file", str(file), *arguments]
    try:
        run = site.shell.run(command, site.project)
        text = file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""
    finally:
        file.unlink(missing_ok=True)
    found = re.search(r"Using local repository at (.+)", text)
    if not found:
        errors = re.findall(r"\[ERROR\] +(.+)", text)
        raise CommandFailed(errors[0] if errors else run.cause())
    versions: dict[str, list[str]] = {}
    for name, version in sorted(set(_COORDINATES.findall(text))):
        versions.setdefault(name, []).append(version.rstrip("."))
    modules = sorted(set(_MODULE.findall(text)))
    return Survey(found[1].strip(), versions, modules, "[ERROR]" not in text)


def location(site: Site) -> Path:
    """Return the scratch repository."""
    return site.scratch / "repository"


def option(site: Site) -> str:
    """Return the option that selects the scratch repository. MAVEN_OPTS has no quoting."""
    path = str(location(site))
    return f"-Dmaven.repo.local={os.path.relpath(path, site.project) if ' ' in path else path}"


def create(site: Site, found: Survey) -> None:
    """Make the scratch repository, with a real folder for each module in the snapshot."""
    _fill(location(site), Path(found.local_repository))
    for name in module_names(site.tree).union(found.modules):
        own_folder(location(site), name)


def module_names(folder: Path) -> set[str]:
    """Return the `group:artifact` of each POM in or below a folder."""
    names, files = set(), FileCache()
    for file in tools.find_files(folder, ["pom.xml"]):
        with suppress(ParseError, OSError):  # Maven cannot install it either.
            names.add(pom_reader.read(str(file), files).name)
    return {name for name in names if re.fullmatch(r"\w[\w.-]*:\w[\w.-]*", name)}


def folder_of(repository: Path, name: str) -> Path:
    """Return the folder that has the versions of `group:artifact`."""
    if not re.fullmatch(r"\w[\w.-]*:\w[\w.-]*", name):
        raise Untested(f"{name} does not state a Maven group and artifact")
    group, artifact = name.split(":")
    return repository.joinpath(*group.split("."), artifact)


def own_folder(repository: Path, name: str) -> Path:
    """Return an artifact's folder, after making sure that no write there reaches the user's."""
    folder = repository
    for part in folder_of(repository, name).relative_to(repository).parts:
        folder /= part
        if folder.is_symlink():
            target = folder.readlink()
            folder.unlink()
            _fill(folder, target)
    folder.mkdir(parents=True, exist_ok=True)
    for version in versions_in(folder):
        if version.is_symlink():
            target = version.readlink()
            version.unlink()
            shutil.copytree(target, version)
    return folder


def versions_in(folder: Path) -> list[Path]:
    """Return an artifact's versions. Its other folders belong to a group of the same name."""
    return [
        each
        for each in folder.iterdir()
        if each.is_dir() and any(file.is_file() for file in each.glob(f"{folder.name}-*"))
    ]


def put(built: Path, folder: Path, version: str) -> None:
    """Copy the files of a built version into an artifact's folder, under any version."""
    remove(folder / version)
    (folder / version).mkdir(parents=True)
    prefix = f"{folder.name}-{built.name}"
    for file in built.glob(f"{prefix}*"):
        ending = file.name.removeprefix(prefix)
        if ending != ".module":  # Gradle's metadata names the files of its own version.
            shutil.copyfile(file, folder / version / f"{folder.name}-{version}{ending}")
    if version.endswith("-SNAPSHOT"):
        (folder / version / "maven-metadata-local.xml").write_text(_NEWEST, encoding="utf-8")


def _fill(folder: Path, users_folder: Path) -> None:
    """Give a real folder a link to each of the user's folders, and a copy of each file."""
    folder.mkdir(parents=True, exist_ok=True)
    for entry in users_folder.iterdir() if users_folder.is_dir() else ():
        if not os.path.lexists(folder / entry.name):
            # Where Windows allows no links, Maven downloads what it needs again.
            with suppress(OSError):
                if entry.is_dir():
                    (folder / entry.name).symlink_to(entry, target_is_directory=True)
                else:
                    shutil.copyfile(entry, folder / entry.name)
