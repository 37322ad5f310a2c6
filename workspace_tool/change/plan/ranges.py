"""Every place in which a package file of the tree names versions of another of its packages."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from workspace_tool.change.checkouts import checkout_folders
from workspace_tool.change.plan.packages import Package, Packages
from workspace_tool.core.context import Context
from wsctl_graph.model import Dependency
from wsctl_graph.network import keys_by_path
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line
from wsctl_manifests.packages.ecosystems.base import Requirement
from wsctl_manifests.packages.files import PackageFile
from wsctl_manifests.packages.folders import purpose_of
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES
from wsctl_manifests.packages.versions import has_ranges

_EMPTY_MEANS_ANY = ("python", "npm", "cargo")


@dataclass(frozen=True)
class Range:
    """One requirement. Several can share the place where the range is written."""

    repo: str
    provider: str
    package: Package | None
    """What is required. An image or a submodule is no package."""
    folder: str
    """The folder of the package file that has the requirement, in the main checkout."""
    dependency: Dependency
    constraint: str
    file: str
    """The file in which the range is written, in the checkout that was read."""
    line: int | None

    @property
    def is_shipped(self) -> bool:
        """Whether a change to the range needs a release of its repo."""
        return self.dependency.scope in DEFAULT_SCOPES

    @property
    def is_known(self) -> bool:
        """Whether `constraint` says which versions it takes. A git URL may name one otherwise."""
        found = self.dependency
        is_stated = self.constraint or (
            found.taken_by == "name" and found.ecosystem in _EMPTY_MEANS_ANY
        )
        return bool(self.package and is_stated and has_ranges(found.ecosystem))

    @property
    def place(self) -> tuple[str, int | None, str, str]:
        """What the requirements that share one written range have in common."""
        return self.file, self.line, self.dependency.package, self.constraint

    def unparsed(self) -> Finding:
        """Return the finding for a range that its ecosystem's rules cannot read."""
        message = (
            f"its range on {self.dependency.package}, '{one_line(self.constraint, 80)}', "
            "cannot be parsed, so it was not checked"
        )
        hint = "Check it by hand, or write it as a range of versions."
        return Finding("range-invalid", "warning", self.repo, message, hint, self.file, self.line)

    def unknown(self) -> Finding:
        """Return the finding for a requirement that is not `is_known`."""
        message = (
            f"it takes {self.provider} as '{one_line(self.dependency.requirement, 80)}', "
            "which has no range that wsctl can check"
        )
        hint = "Check by hand which version it names."
        return Finding("range-unchecked", "info", self.repo, message, hint, self.file, self.line)


def read_packages(tree: Context) -> Packages:
    """Return the packages of a tree."""
    graph = tree.dependencies
    return Packages(tree.packages.files, keys_by_path(graph), checkout_folders(tree, graph))


def read_ranges(tree: Context, packages: Packages) -> Iterator[Range]:
    """Yield the requirements, except those of examples and fixtures, and bare paths."""
    keys, folders = keys_by_path(tree.dependencies), checkout_folders(tree, tree.dependencies)
    for file, wanted, found in tree.packages.every_requirement():
        repo, provider = keys[found.source], keys[found.provider]
        package = packages.named(provider, found.ecosystem, found.package)
        is_own = package in (None, packages.defined_by(file))
        if _is_example(file) or (found.taken_by == "path" and not wanted.constraint):
            continue
        if repo == provider and (is_own or not wanted.constraint):
            continue
        path, line = _where_written(file, wanted, found)
        path = os.path.join(folders.get(repo, file.project), os.path.relpath(path, file.project))
        yield Range(
            repo,
            provider,
            package,
            file.folder,
            found,
            wanted.constraint,
            os.path.normpath(path),
            line,
        )


def _is_example(file: PackageFile) -> bool:
    folders = Path(file.folder).relative_to(file.project).parts if file.is_sample else ()
    return any(purpose_of(name) == "sample" for name in folders)


def _where_written(
    file: PackageFile, wanted: Requirement, found: Dependency
) -> tuple[str, int | None]:
    path = os.path.join(file.folder, wanted.range_file) if wanted.range_file else found.file
    line = wanted.range_line() if callable(wanted.range_line) else wanted.range_line
    return path, line or found.line
