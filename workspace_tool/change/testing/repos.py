"""The repos of a tree as `wsctl test` reads them: from which checkout, and in which state."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import structs

from workspace_tool.change.checkouts import checkout_folders
from workspace_tool.change.testing import cache
from workspace_tool.change.testing.ecosystems.base import Ecosystem
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.settings import read_settings
from workspace_tool.change.testing.shell import find_on_path, isolate
from workspace_tool.change.testing.snapshot import Source, find_extra_files
from workspace_tool.change.tree_id import tree_id
from workspace_tool.core.context import Context
from workspace_tool.core.repo_settings import TestingSettings
from workspace_tool.version import VERSION
from wsctl_graph.dependencies.graph import in_scopes, is_in_scopes
from wsctl_graph.model import Dependency
from wsctl_graph.network import Graph
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.packages.files import PackageFile

# A version manager puts one script on PATH, and chooses the real program by these.
_VERSION_VARIABLES = ("PYENV_VERSION", "NODENV_VERSION", "RUSTUP_TOOLCHAIN", "JAVA_HOME")
_VERSION_FILES = (".pyenv/version", ".nodenv/version", ".tool-versions", ".rustup/settings.toml")


class Repos:
    """Reads each fact about a repo once. Methods raise `Untested` if it cannot be read.

    `checkouts` names the folder of each repo that is not to be read from its usual one.
    """

    def __init__(
        self, tree: Context, checkouts: Mapping[str, str] | None = None, graph: Graph | None = None
    ) -> None:
        self.tree = tree
        self.graph = tree.dependencies if graph is None else graph
        self.root = Path(tree.root)
        self.folders = checkout_folders(tree, self.graph) | dict(checkouts or {})
        self._settings: dict[str, TestingSettings] = {}
        self._shipped_dependants: dict[str, set[str]] = {}
        self._requirements: dict[str, list[tuple[str, Dependency]]] = {}
        self._working_copies: dict[str, Source] = {}
        self._toolchains: dict[Ecosystem, str] = {}

    @cached_property
    def shipped_graph(self) -> Graph:
        """The dependencies without those for development and CI, which pass no change on."""
        return in_scopes(self.graph, self.tree.inference.scopes)

    def shipped_dependants(self, repo: str) -> set[str]:
        """Return the other repos whose own packages depend on one, directly or through others."""
        if repo not in self._shipped_dependants:
            found, waiting, scopes = {repo}, [repo], self.tree.inference.scopes
            for provider in waiting:
                for consumer, edge in self.graph.pred[provider].items():
                    if consumer not in found and is_in_scopes(edge, scopes):
                        found.add(consumer)
                        waiting.append(consumer)
            self._shipped_dependants[repo] = found - {repo}
        return self._shipped_dependants[repo]

    def requirements(self, consumer: str) -> list[tuple[str, Dependency]]:
        """Return each statement by which a repo requires one under the root, after its provider."""
        if consumer not in self._requirements:
            self._requirements[consumer] = [
                (provider, requirement)
                for provider, edge in self.graph[consumer].items()
                if provider in self.folders
                for requirement in edge["requirements"]
            ]
        return self._requirements[consumer]

    def main_checkout(self, repo: str) -> Path:
        """Return the folder by which the graph and package files know a repo."""
        return Path(self.graph.nodes[repo]["info"].path)

    def folder(self, repo: str) -> Path:
        """Return the checkout that has a repo's working copy."""
        if repo not in self.folders:
            raise Untested(f"{repo} is outside the root")
        return Path(self.folders[repo])

    def cache_folder(self, repo: str) -> Path:
        """Return a repo's folder in the cache."""
        return cache.repo_folder(self.tree.env, self.main_checkout(repo))

    def is_adopted(self, repo: str) -> bool:
        """Return whether the owner has made a clone part of the tree."""
        return bool(self.graph.nodes[repo]["kind"] != "plain")

    def settings(self, repo: str) -> TestingSettings:
        """Return a repo's `test.*` settings."""
        if repo not in self._settings:
            self._settings[repo] = read_settings(self.folder(repo), self.main_checkout(repo))
        return self._settings[repo]

    def package_files(self, repo: str) -> list[PackageFile]:
        """Return the package files of a repo's main checkout."""
        return self._package_files.get(str(self.main_checkout(repo)), [])

    def working_copy(self, repo: str) -> Source:
        """Return a repo's present state."""
        if repo not in self._working_copies:
            self._working_copies.setdefault(repo, self._read_working_copy(repo))
        return self._working_copies[repo]

    def at_commit(self, repo: str, commit: str) -> Source:
        """Return an earlier state of a repo."""
        return structs.replace(self.working_copy(repo), id=commit, is_commit=True)

    def toolchain(self, ecosystem: Ecosystem) -> str:
        """Return a hash that changes when a program is replaced. It starts none of them."""
        if ecosystem not in self._toolchains:
            env = isolate(self.tree.env)
            files = [find_on_path(name, env) or "" for name in ecosystem.programs]
            files += [str(Path.home() / name) for name in _VERSION_FILES]
            states = [_file_state(Path(file)) for file in files if file]
            chosen = [env.get(name) for name in _VERSION_VARIABLES]
            kind = type(ecosystem).__name__
            self._toolchains[ecosystem] = cache.digest(VERSION, kind, states, chosen)
        return self._toolchains[ecosystem]

    @cached_property
    def _package_files(self) -> dict[str, list[PackageFile]]:
        files = defaultdict(list)
        for file in self.tree.packages.files if self.tree.infer is not False else ():
            files[file.project].append(file)
        return files

    def _read_working_copy(self, repo: str) -> Source:
        folder = self.folder(repo)
        try:
            extra_files = find_extra_files(
                folder, self.main_checkout(repo), self.settings(repo).copy
            )
            extra_id = cache.digest([(name, hash_file(file)) for name, file in extra_files])
            place = self.main_checkout(repo).relative_to(self.root).as_posix()
            return Source(repo, folder, place, tree_id(folder), False, extra_files, extra_id)
        except BadInput as error:
            raise Untested(error.message.removesuffix(".")) from None
        except OSError as error:
            raise Untested(f"{error.filename}: {error.strerror}") from None


def hash_file(file: Path) -> str:
    """Return a hash of a file's content."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _file_state(file: Path) -> tuple[bytes, int, int] | None:
    with suppress(OSError):
        status = file.stat()
        return os.fsencode(file.resolve()), status.st_size, status.st_mtime_ns
    return None
