"""One repo's change. Every command that asks what a change reaches starts from this value."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from workspace_tool.change import diff
from workspace_tool.change.shipped import shipped_id
from workspace_tool.change.shipping.files import ShippedFiles, may_be_extra
from workspace_tool.change.shipping.snapshot import Snapshot
from workspace_tool.change.symbols.results import Bump, ChangedSymbol
from workspace_tool.change.tree_id import tree_id
from workspace_tool.change.user_cache import user_cache
from workspace_tool.core.context import Context
from wsctl_graph.model import Dependency
from wsctl_graph.network import keys_by_path
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.packages.ecosystems import is_package_file
from wsctl_manifests.repo.manifest import read_manifest
from wsctl_manifests.repo.paths import RepoPaths
from wsctl_manifests.repo.services import find_changed_services

if TYPE_CHECKING:
    from workspace_tool.change.symbols.library import SymbolDiff


class RepoChange(Struct, frozen=True):
    """A change as results show it. `files` are paths from the repo's folder."""

    repo: str
    base: str | None
    head: str | None
    dirty: bool
    services: list[str]
    unchanged_services: list[str]
    files: list[str]
    symbols: list[ChangedSymbol]
    bump: Bump | None
    """None if source that could not be read might call for more."""


@dataclass
class Change:
    """What differs between the base and a working copy. The ids are worked out on first use."""

    tree: Context
    repo: str
    """The repo's key in the dependency graph."""
    folder: str
    """The checkout that has the working copy. It may be a worktree."""
    base: str | None
    head: str | None
    dirty: bool
    files: list[str]
    services: list[str]
    unchanged_services: list[str]
    findings: list[Finding]

    @property
    def path(self) -> str:
        """The repo's main checkout, by which package files and routes name it."""
        return str(self.tree.dependencies.nodes[self.repo]["info"].path)

    @property
    def is_base_head(self) -> bool:
        """Whether there was nothing to compare: the base is HEAD, and nothing is uncommitted."""
        return self.base == self.head and not self.dirty

    @cached_property
    def tree_id(self) -> str:
        """The id of the whole working copy. Test results are tied to it."""
        return tree_id(self.folder)

    @cached_property
    def shipped_id(self) -> str:
        """The id of the files that can affect a consumer. Answers are tied to it."""
        return shipped_id(self.folder)

    @cached_property
    def former_requirements(self) -> list[Dependency]:
        """The requirements on packages that the repo had at the base, and has no longer."""
        with self._former_package_files() as old_copy:
            return self.tree.packages.on_former_packages(self.path, old_copy) if old_copy else []

    @cached_property
    def dropped_providers(self) -> list[str]:
        """The repos whose packages it required at the base, and requires no longer."""
        with self._former_package_files() as old_copy:
            if old_copy is None:
                return []
            paths = self.tree.packages.former_providers(self.path, old_copy)
        graph = self.tree.dependencies
        present = {key for key, edge in graph[self.repo].items() if edge["requirements"]}
        return sorted({key for path, key in keys_by_path(graph).items() if path in paths} - present)

    @contextmanager
    def _former_package_files(self) -> Iterator[str | None]:
        """Yield a folder with the package files of the base, or None if they are as they were."""
        touches_packages = any(map(is_package_file, self.files))
        if self.base is None or not touches_packages or self.tree.infer is False:
            yield None
            return
        with tempfile.TemporaryDirectory() as old_copy:
            diff.copy_files_at(self.folder, self.base, is_package_file, Path(old_copy))
            yield old_copy

    @cached_property
    def symbols(self) -> "SymbolDiff":
        """The changed symbols, the version that they need, and their uses. This parses source."""
        from workspace_tool.change.symbols.library import diff_symbols  # It loads the parsers.

        return diff_symbols(self.folder, self.base, user_cache(self.tree.env), self.is_shipped)

    def is_shipped(self, path: str) -> bool:
        """Return whether a file can be part of a package, now or at the base."""
        if path.endswith("/") or not may_be_extra(path):
            return True
        try:
            return any(side.has(path) for side in self._shipped_files)
        except BadInput:  # Nobody is spared on a guess.
            return True

    @cached_property
    def _shipped_files(self) -> list[ShippedFiles]:
        commits = [None, self.base] if self.base else [None]
        return [ShippedFiles(Snapshot(self.folder, commit)) for commit in commits]

    def summary(self) -> RepoChange:
        """Return the part that results show. This parses source."""
        return RepoChange(
            self.repo,
            self.base,
            self.head,
            self.dirty,
            self.services,
            self.unchanged_services,
            self.files,
            self.symbols.symbols,
            self.symbols.bump,
        )


def read_change(tree: Context, repo: str, folder: str, since: str | None) -> Change:
    """Return the change in one checkout of `repo`. Raise `BadInput` if git cannot tell."""
    found = diff.changed_files(folder, since)
    services = find_changed_services(read_manifest(RepoPaths(folder)).file, found.files)
    return Change(
        tree=tree,
        repo=repo,
        folder=folder,
        base=found.base,
        head=found.head,
        dirty=found.dirty,
        files=found.files,
        services=services.changed,
        unchanged_services=services.unchanged,
        findings=[structs.replace(finding, repo=repo) for finding in services.findings],
    )
