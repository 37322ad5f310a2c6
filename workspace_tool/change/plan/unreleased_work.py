"""Tell the work in a repo from the edits of a release, so that `--apply` leaves the plan alone."""

import tempfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from workspace_tool.change import diff
from workspace_tool.change.model import Change
from workspace_tool.change.plan.packages import Package, stated_version
from workspace_tool.change.shipping.snapshot import Snapshot
from workspace_tool.change.shipping.versions import may_hold_versions, without_versions
from wsctl_manifests.packages.ecosystems import is_package_file
from wsctl_manifests.packages.files import PackageFile
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES
from wsctl_manifests.packages.versions import rules_for


@dataclass
class Work:
    """One repo's change. `names` are those of the packages whose ranges a release may edit."""

    change: Change
    packages: list[Package]
    names: Collection[str]

    @cached_property
    def files(self) -> list[str]:
        """The files that differ in more than versions and ranges. Lock files are left out."""
        locks = {
            name for file in self._present_files for name in rules_for(file.ecosystem).lock_files
        }
        paths = [path for path in self.change.files if Path(path).name not in locks]
        candidates = list(filter(may_hold_versions, paths))
        if not candidates or self.change.base is None:
            return paths
        old, new = (self._read(candidates, commit) for commit in (self.change.base, None))
        return [path for path in paths if path not in old or old[path] != new.get(path)]

    @cached_property
    def shipped_files(self) -> list[str]:
        """Those of `files` that can affect a consumer."""
        return list(filter(self.change.is_shipped, self.files))

    @cached_property
    def packages_with_work(self) -> list[Package]:
        """The packages that hold shipped work. If none does, it is in files that all share."""
        owners = {package for path in self.shipped_files for package in self.owners_of(path)}
        is_shared = self.shipped_files and not owners
        return [package for package in self.packages if is_shared or package in owners]

    @cached_property
    def edited_folders(self) -> list[str]:
        """The folders whose package files have another version, or other shipped ranges."""
        old, new = _summarize(self._former_files), _summarize(self._present_files)
        return sorted({folder for folder, *_ in old ^ new})

    def owners_of(self, path: str) -> list[Package]:
        """Return the innermost packages around a path from the repo's folder."""
        return innermost(self.packages, Path(self.change.path, path))

    def former_version(self, package: Package) -> str | None:
        """Return the version that a package's files had at the base. None if it is new."""
        versions = [
            stated_version(file)
            for file in self._former_files
            if (file.ecosystem, file.package.name) == (package.ecosystem, package.name)
            or (file.ecosystem, file.folder) == (package.ecosystem, package.folder)
        ]
        return max(versions, default=None)

    @cached_property
    def _present_files(self) -> list[PackageFile]:
        return [
            file for file in self.change.tree.packages.files if file.project == self.change.path
        ]

    @cached_property
    def _former_files(self) -> list[PackageFile]:
        change = self.change
        if change.base is None:
            return []
        if not any(map(is_package_file, change.files)):
            return self._present_files
        with tempfile.TemporaryDirectory() as old_copy:
            diff.copy_files_at(change.folder, change.base, is_package_file, Path(old_copy))
            return change.tree.packages.former_files(change.path, old_copy)

    def _read(self, paths: list[str], commit: str | None) -> dict[str, str]:
        texts = Snapshot(self.change.folder, commit).read(paths)
        return {path: without_versions(path, text, self.names) for path, text in texts}


def innermost(packages: Iterable[Package], path: Path) -> list[Package]:
    """Return the packages of the nearest folder at or above a path."""
    around = [package for package in packages if path.is_relative_to(package.folder)]
    nearest = max((package.folder for package in around), key=len, default=None)
    return [package for package in around if package.folder == nearest]


def _summarize(files: list[PackageFile]) -> set[tuple[str, ...]]:
    summary: set[tuple[str, ...]] = set()
    for file in (file for file in files if not file.is_dev):
        summary.add((file.folder, file.package.version))
        shipped = (each for each in file.package.requirements if each.scope in DEFAULT_SCOPES)
        summary |= {(file.folder, file.path, *each.names, each.constraint) for each in shipped}
    return summary
