"""The packages of a tree, and their versions."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from workspace_tool.change.base_commit import newest_release_tag, version_in_tag
from workspace_tool.change.shipping.monorepo import ECOSYSTEMS
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.packages.files import PackageFile
from wsctl_manifests.packages.versions import rules_for
from wsctl_manifests.packages.versions.base import VersionRules, numbers_of, padded, spell
from wsctl_manifests.repo.git_layout import find_layout

# What a file says when a tool puts the real version in at the release.
_PLACEHOLDER = re.compile(r"0(\.0)*(?![.]?\d).*")


@dataclass(eq=False)
class Package:
    """What is released from one folder. Paths are those of the repo's main checkout."""

    repo: str
    name: str
    ecosystem: str
    folder: str
    checkout: str
    """The same folder in the checkout that was read."""
    stated_version: str = ""
    """The version in its package files, or "" if a tool supplies it."""
    shares_version: bool = False
    is_published: bool = False

    @cached_property
    def rules(self) -> VersionRules:
        """Its ecosystem's rules."""
        return rules_for(self.ecosystem)

    @cached_property
    def tag(self) -> str | None:
        """Its newest release tag."""
        try:
            is_in_git = find_layout(self.checkout) is not None
            return newest_release_tag(self.checkout, [self.repo, self.name]) if is_in_git else None
        except BadInput:  # Whoever needs the version reports that it is unknown.
            return None

    @property
    def tagged_version(self) -> str | None:
        """The version of its newest release tag."""
        if self.tag is None:
            return None
        version = version_in_tag(self.tag)
        return (
            version if self.rules.is_version(version) else spell(padded(numbers_of(version), 3)[:3])
        )

    @property
    def version(self) -> str | None:
        """Its current version: the one in its files, or else that of its newest release tag."""
        return self.stated_version or self.tagged_version


class Packages:
    """An index of packages. `keys` and `folders` give each project's key and checkout."""

    def __init__(
        self, files: Iterable[PackageFile], keys: dict[str, str], folders: dict[str, str]
    ) -> None:
        self._by_folder: dict[tuple[str, str], Package] = {}
        self._by_name: dict[tuple[str, str, str], Package] = {}
        self._of_repo: dict[str, list[Package]] = defaultdict(list)
        for file in files:
            if not file.package.name or file.is_sample or file.ecosystem not in ECOSYSTEMS:
                continue
            package = self.defined_by(file)
            if package is None:
                repo, inside = keys[file.project], Path(file.folder).relative_to(file.project)
                checkout = str(folders.get(repo, file.project) / inside)
                package = Package(repo, file.package.name, file.ecosystem, file.folder, checkout)
                self._by_folder[file.ecosystem, file.folder] = package
                self._of_repo[repo].append(package)
            package.stated_version = package.stated_version or stated_version(file)
            package.shares_version |= file.package.shares_version
            package.is_published |= file.is_published
            self._by_name.setdefault((package.repo, file.ecosystem, file.package.name), package)
        self.names = {name for _, _, name in self._by_name}

    def releasable(self, repo: str) -> list[Package]:
        """Return a repo's published packages. An application has only its outermost private one."""
        packages = self._of_repo.get(repo, [])
        published = [package for package in packages if package.is_published]
        return published or sorted(packages, key=lambda package: len(package.folder))[:1]

    def defined_by(self, file: PackageFile) -> Package | None:
        """Return the package of a file's folder and ecosystem."""
        return self._by_folder.get((file.ecosystem, file.folder))

    def named(self, repo: str, ecosystem: str, name: str) -> Package | None:
        """Return one package of a repo."""
        return self._by_name.get((repo, ecosystem, name))


def stated_version(file: PackageFile) -> str:
    """Return the version in a package file, or "" if it has none, or only a placeholder."""
    version = file.package.version.strip().removeprefix("v")
    is_real = version and not _PLACEHOLDER.fullmatch(version)
    return version if is_real and rules_for(file.ecosystem).is_version(version) else ""
