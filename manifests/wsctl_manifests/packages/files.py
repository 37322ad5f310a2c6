"""Find and read the package files of a tree's projects, and decide what each one counts for."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from msgspec import structs

from wsctl_manifests.base.git import GitError
from wsctl_manifests.base.urls import without_credentials
from wsctl_manifests.documents.errors import ParseError, TooDeep
from wsctl_manifests.packages.checkouts import IgnoredPaths, absent_files
from wsctl_manifests.packages.ecosystems import PROJECT_FILES, Reader, reader_for, unsupported_tool
from wsctl_manifests.packages.ecosystems.base import FileCache, PackageInfo, Requirement
from wsctl_manifests.packages.folders import is_searched, purpose_of, walk_folders
from wsctl_manifests.packages.scopes import SCOPES, Scope
from wsctl_manifests.repo.paths import real_path, self_and_parents
from wsctl_manifests.repo.remotes import parse_url, remote_urls


@dataclass(eq=False)
class PackageFile:
    """A file that was read, and its role in its project."""

    path: str
    folder: str
    project: str
    """The innermost project around it. Empty for a workspace file at the root of the tree."""
    ecosystem: str
    package: PackageInfo = field(default_factory=PackageInfo)
    error: ParseError | None = None
    listed_by: "PackageFile | None" = None
    workspace: str | None = None
    """The folder of the outermost package workspace that it is part of."""
    is_dev: bool = False
    """Whether it is an example, a test, or otherwise outside the build. It publishes nothing."""
    is_sample: bool = False
    """Whether it is in a folder of examples, fixtures, tests or docs. Then it is `is_dev` too."""

    @property
    def is_top(self) -> bool:
        """Whether it is at the top of its project."""
        return self.folder == self.project

    @property
    def is_published(self) -> bool:
        """Whether another project can require it by name alone."""
        return not self.is_dev and not self.package.is_private

    def move_to(self, project: str) -> None:
        """Give a file that was read in a worktree the paths that it has in the main checkout."""
        worktree = self.project

        def moved(path: str) -> str:
            return os.path.normpath(os.path.join(project, os.path.relpath(path, worktree)))

        requirements = [
            structs.replace(
                each,
                folder=moved(each.folder)
                if each.folder and not _is_absolute(each)
                else each.folder,
                file=each.file and moved(each.file),
            )
            for each in self.package.requirements
        ]
        self.package = structs.replace(self.package, requirements=requirements)
        self.path, self.folder, self.project = moved(self.path), moved(self.folder), project
        self.workspace = self.workspace and moved(self.workspace)


class Unread(NamedTuple):
    """A file with no reader, one that is not checked out, or a folder that cannot be listed."""

    kind: Literal["unsupported", "absent", "unreadable"]
    project: str
    path: str
    detail: str
    """The file's tool, or the reason."""


class PackageFiles:
    """The package files that can state a dependency in one of `scopes`."""

    def __init__(
        self,
        projects: Collection[str],
        root: str,
        scopes: Collection[Scope],
        is_excluded: Callable[[str], bool],
    ) -> None:
        self._projects = projects
        self._scopes = scopes
        self._is_excluded = is_excluded
        self._cache = FileCache()
        self._ignored = IgnoredPaths()
        self._by_path: dict[str, PackageFile] = {}
        self.unread: list[Unread] = []
        for project in projects:
            self._read_project(project)
        if root not in projects:  # Sibling repos can be the members of one workspace.
            for name in ("package.json", "pnpm-workspace.yaml"):
                if os.path.lexists(os.path.join(root, name)):
                    self._read(root, name, "")
        self._link_members()
        self._inherit_across_repos()
        self.files = [file for file in self._by_path.values() if file.project]
        _mark_dev_files(self.files)

    def _read_project(self, project: str) -> None:
        def note_unreadable(folder: str, error: OSError) -> None:
            self.unread.append(Unread("unreadable", project, folder, error.strerror or ""))

        for folder, names in walk_folders(project, self._enters, note_unreadable, self._ignored):
            folder_name = os.path.basename(folder)
            for name in sorted(names):
                reader = reader_for(folder_name, name)
                tool = None if reader else unsupported_tool(folder_name, name)
                if not (reader or tool):
                    continue
                path = os.path.join(folder, name)
                if self._ignored.has(path, project):
                    continue
                if tool:
                    self.unread.append(Unread("unsupported", project, path, tool))
                else:
                    self._read(folder, name, project)
        try:
            absent = [path for path in absent_files(project) if self._would_read(path, project)]
        except GitError as error:
            self.unread.append(Unread("unreadable", project, project, str(error)))
        else:
            self.unread += [Unread("absent", project, path, "") for path in absent]

    def _would_read(self, path: str, project: str) -> bool:
        folder, name = os.path.split(path)
        reader = reader_for(os.path.basename(folder), name)
        if reader is None or not self._is_wanted(reader, folder):
            return False
        between = (above for above in self_and_parents(folder) if len(above) > len(project))
        return all(is_searched(os.path.basename(one)) and self._enters(one) for one in between)

    def _enters(self, folder: str) -> bool:
        name = os.path.basename(folder)
        if folder in self._projects or self._is_excluded(folder):
            return False
        # A name such as `rack-test` may be a package's, so that folder is read to find out.
        is_dev = purpose_of(name) == "sample" or (purpose_of(name) and name.strip("_.").isalnum())
        if (is_dev and "dev" not in self._scopes) or (
            name == ".github" and "ci" not in self._scopes
        ):
            return False
        return not os.path.lexists(os.path.join(folder, ".git"))

    def _read(self, folder: str, name: str, project: str) -> PackageFile | None:
        reader = reader_for(os.path.basename(folder), name)
        if reader is None or not self._is_wanted(reader, folder):
            return None
        file = PackageFile(os.path.join(folder, name), folder, project, reader.ecosystem)
        try:
            file.package = reader.read(file.path, self._cache)
        except FileNotFoundError:
            return None
        except ParseError as error:
            file.error = error
        except RecursionError:
            file.error = TooDeep()
        self._by_path[file.path] = file
        return file

    def _is_wanted(self, reader: Reader, folder: str) -> bool:
        if reader.ecosystem != "ci":
            return True
        parent, name = os.path.split(folder)
        return "ci" in self._scopes and (name != "workflows" or parent.endswith(".github"))

    def _link_members(self) -> None:
        """Attach each member to its workspace. One that the walk skipped is read now."""
        waiting = [file for file in self._by_path.values() if file.package.members]
        waiting.sort(key=lambda file: (len(file.folder), not file.package.is_workspace))
        waiting.reverse()
        while waiting:
            file = waiting.pop()
            file.workspace = file.workspace or file.folder
            for path in file.package.members:
                member = self._member_at(path)
                if member and not member.workspace:
                    member.listed_by, member.workspace = file, file.workspace
                    waiting.append(member)

    def _inherit_across_repos(self) -> None:
        """Read each file again whose parent has turned up in another folder or repo."""
        orphans = [file for file in self._by_path.values() if file.package.missing_parent]
        wanted = {file.package.missing_parent for file in orphans}
        for file in self._by_path.values():
            if file.package.name in wanted and (file.is_top or not _is_in_dev_folder(file)):
                self._cache.parents.setdefault(file.package.name, file.path)
        for file in orphans:
            reader = reader_for("", os.path.basename(file.path))
            if reader and file.package.missing_parent in self._cache.parents:
                with suppress(FileNotFoundError, ParseError):  # It changed since the first reading.
                    file.package = reader.read(file.path, self._cache)

    def _member_at(self, path: str) -> PackageFile | None:
        if path in self._by_path:
            return self._by_path[path]
        folder, name = real_path(os.path.dirname(path)), os.path.basename(path)
        project = enclosing(folder, self._projects)
        known = self._by_path.get(os.path.join(folder, name))
        return known or (self._read(folder, name, project) if project else None)


def former_files(
    project: str, old_copy: str, is_excluded: Callable[[str], bool]
) -> list[PackageFile]:
    """Read a copy of a project's package files, and give them the project's own paths.

    The result tells what they published. Their requirements still lead into the copy.
    """
    with tempfile.TemporaryDirectory() as scratch:
        # Gradle names a build for its folder, and `.git` ends each search for a parent file.
        copy = os.path.join(real_path(scratch), os.path.basename(project))
        shutil.copytree(old_copy, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        os.mkdir(os.path.join(copy, ".git"))

        def in_project(path: str) -> str:
            return project + path.removeprefix(copy)

        files = PackageFiles([copy], copy, SCOPES, lambda at: is_excluded(in_project(at))).files
    for file in files:
        file.path, file.folder = in_project(file.path), in_project(file.folder)
        file.project = project
        file.workspace = file.workspace and in_project(file.workspace)
    _mark_dev_files(files)  # Again, because a vendored copy is told by the project's remotes.
    return files


def _is_absolute(requirement: Requirement) -> bool:
    """Return whether a file spells out a folder's whole path, which is the same from anywhere."""
    return bool(requirement.folder and requirement.folder in requirement.text)


def enclosing(folder: str, projects: Collection[str]) -> str | None:
    """Return the innermost project at or above a folder."""
    if folder in projects:
        return folder
    return next((above for above in self_and_parents(folder) if above in projects), None)


def describe_project(folder: str) -> str:
    """Return the description in the package files at the top of a folder, or ""."""
    for _, names in walk_folders(folder, lambda _: False):
        for name in sorted(names, key=lambda name: (name not in PROJECT_FILES, name)):
            reader = reader_for("", name)
            if reader and reader.ecosystem not in ("terraform", "image", "ci", "git"):
                package = FileCache().load(
                    partial(reader.read, files=FileCache()), os.path.join(folder, name)
                )
                if package and package.description.strip():
                    return without_credentials(package.description)
    return ""


def _mark_dev_files(files: list[PackageFile]) -> None:
    workspaces = {(file.ecosystem, file.folder) for file in files if file.package.is_workspace}
    for file in files:
        if not file.is_top:
            file.is_sample = _is_in_dev_folder(file)
            file.is_dev = file.is_sample or _is_stray(file, workspaces)


def _is_in_dev_folder(file: PackageFile) -> bool:
    *outer, name = file.folder[len(file.project) + 1 :].split(os.sep)
    purpose = purpose_of(name)
    if any(map(purpose_of, outer)) or purpose == "sample":
        return True
    # A public package can be named for tests, like `tokio-test`. These tools have no private flag.
    may_be_public = file.error or (file.package.name and not file.package.is_private)
    is_library = may_be_public and file.ecosystem not in ("jvm", "go")
    is_listed = file.listed_by and outer
    return bool(purpose) and not (is_library and (is_listed or name.endswith("-test")))


def _is_stray(file: PackageFile, workspaces: set[tuple[str, str]]) -> bool:
    """Return whether a package is left out of the workspace above it, or is a vendored copy."""
    if (
        file.listed_by
        or file.package.is_workspace
        or os.path.basename(file.path) not in PROJECT_FILES
    ):
        return False
    if (file.ecosystem, file.folder) in workspaces:
        return False
    above = (folder for folder in self_and_parents(file.folder) if len(folder) >= len(file.project))
    if any((file.ecosystem, folder) in workspaces for folder in above):
        return True
    if not file.package.repository:
        return False
    own = {parse_url(url)[0].name for url in remote_urls(file.project)} | {
        os.path.basename(file.project).lower()
    }
    return parse_url(file.package.repository)[0].name not in own
