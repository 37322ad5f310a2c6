"""The context of one command: its folder, caller, clock, settings, repos and routes."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from workspace_tool.core.credentials import ANONYMOUS, Credentials
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.repo.declarations import HUB_VARIABLE
from wsctl_manifests.repo.info import RepoInfo, read_repo
from wsctl_manifests.repo.paths import (
    MARKER,
    TREE_FILE,
    is_repo,
    is_within,
    nearest_tree_file,
    real_path,
    self_and_parents,
)
from wsctl_manifests.repo.worktrees import Checkout, find_checkout

# Each of these is loaded by the property that needs it. The prompt hook needs none of them, and
# `messages send` needs neither networkx nor the package readers.
if TYPE_CHECKING:
    from workspace_tool.core.members import Members
    from workspace_tool.core.settings import Settings
    from workspace_tool.core.settings_loader import LoadedSettings
    from wsctl_graph.dependencies.matching import Dependencies
    from wsctl_graph.model import Infer, Inference, UnadoptedRepo
    from wsctl_graph.network import Graph
    from wsctl_graph.router import Router
    from wsctl_graph.scan import Scan

Clock = Callable[[], datetime]
ROOT_VARIABLE = "WSCTL_ROOT"
SERVED_REPO_VARIABLE = "WSCTL_SERVED_REPO"
"""`serve-remote` sets this for itself, because a hook makes contexts of its own."""


def system_clock() -> datetime:
    """Return the current time in UTC."""
    return datetime.now(UTC)


class PendingMark(NamedTuple):
    """Marks `number` items as read. `counter` is where the result of an MCP tool counts them."""

    counter: Literal["unread", "deliveries"]
    number: int
    apply: Callable[[], None]


class Context:
    """The inputs of a use case. Each property is read from disk on first use, and then cached."""

    def __init__(
        self,
        cwd: str = ".",
        root: str | None = None,
        *,
        env: Mapping[str, str] | None = None,
        clock: Clock = system_clock,
        credentials: Credentials = ANONYMOUS,
    ) -> None:
        self.env = os.environ if env is None else env
        self.clock = clock
        self.credentials = credentials
        self.cwd = _existing_folder(cwd, "The folder to run in")
        self.keeps_git_status = False
        self.keeps_store = False
        self.infer: Infer = None
        """What the user asked to infer from package files. With False, none of them is read."""
        self.pending_marks: list[PendingMark] | None = None
        """Set if the result may be lost on its way. Marking as read is then left to the caller."""
        self.is_root_given = bool(root)
        root = root or self.env.get(ROOT_VARIABLE)
        self._given_root = _existing_folder(root, "The root") if root else None

    def reloaded(self) -> Context:
        """Return a copy with nothing cached, for a process that outlives one command."""
        other = Context(
            self.cwd, self._given_root, env=self.env, clock=self.clock, credentials=self.credentials
        )
        other.infer, other.pending_marks = self.infer, self.pending_marks
        return other

    def without_repo(self) -> Context:
        """Return a context for the same tree with no current repo, for tree-wide commands."""
        tree = self.reloaded()
        tree.root, tree.checkout, tree._cache_folder = self.root, None, self._cache_folder
        is_inside = self.tree_file and is_within(self.root, os.path.dirname(self.tree_file))
        tree.tree_file = self.tree_file if is_inside else nearest_tree_file(self.root)
        return tree

    def inferring(self, infer: Infer) -> Context:
        """Return a context that reads package files as `infer` says. It shares this scan."""
        if infer == self.infer:
            return self
        other = self._without("packages", "dependencies")
        other.infer = infer
        return other

    def dependency_tree(self, infer: Infer = None) -> Context:
        """Return a context without a current repo, for a question about dependencies.

        Before any setup, nothing marks the root. In a plain clone, the tree is then its siblings.
        """
        tree = self.without_repo().inferring(infer)
        if infer is False or self._given_root or self.tree_file or self.checkout:
            return tree
        from wsctl_graph.unadopted import folder_of_siblings

        parent = folder_of_siblings(self.cwd, self.settings.scan)
        return tree.with_root(parent) if parent else tree

    def change_tree(self, infer: Infer = None) -> Context:
        """Return the `dependency_tree`, reading the current change's members from its branch."""
        return self.dependency_tree(infer).seen_from(self.cwd)

    def seen_from(self, folder: str, *, with_others: bool = True) -> Context:
        """Return this tree as a command in `folder` reads it: with the change that is there.

        Without `with_others`, only the repo around that folder is read from its own checkout.
        """
        from workspace_tool.core.members import find_members

        return self.with_members(find_members(self.scan, folder, with_others=with_others), folder)

    def with_members(self, members: Members, cwd: str) -> Context:
        """Return a copy that reads these repos from other checkouts. It shares this scan."""
        self.router  # noqa: B018 - scan now, so that the copy has it
        folders = [*members.folders.items(), *self.members.folders.items()]
        has_worktrees = any(repo != folder for repo, folder in folders)
        other = self._without("packages", "dependencies") if has_worktrees else copy.copy(self)
        other.members, other.cwd = members, cwd
        return other

    @cached_property
    def members(self) -> Members:
        """The change whose checkouts are read. There is none, except in a `change_tree`."""
        from workspace_tool.core.members import Members

        return Members()

    def with_repo(self, repo: RepoInfo) -> Context:
        """Return a context with `repo` as the current repo. It shares this scan."""
        self.router  # noqa: B018 - scan now, so that the copy has it
        other = copy.copy(self)
        other.cwd, other.current_repo = repo.path, repo
        other.checkout = Checkout(repo.path, repo.paths)
        return other

    def with_credentials(self, credentials: Credentials) -> Context:
        """Return a copy that calls the workspace runtime with other credentials."""
        other = copy.copy(self)
        other.credentials = credentials
        return other

    def keeping_git_status(self) -> Context:
        """Return a copy in which reading mail changes no tracked file, for automatic work."""
        other = copy.copy(self)
        other.keeps_git_status = True
        return other

    def keeping_store(self) -> Context:
        """Return a copy that works on a copy of the workspace's store, so it writes nothing."""
        other = copy.copy(self)
        other.keeps_store = True
        return other

    def with_root(self, root: str) -> Context:
        """Return a context for the tree at `root`, with no current repo and the same settings."""
        tree = self.without_repo()
        tree.root = root
        return tree

    def with_scan(self, scan: Scan) -> Context:
        """Return a copy that uses `scan` in place of its own, such as one with planned edits."""
        other = self._without("router", "graph", "packages", "dependencies")
        other.scan = scan
        return other

    @cached_property
    def checkout(self) -> Checkout | None:
        """The current repo's checkout that the command runs from. It may be a worktree."""
        return find_checkout(self.cwd)

    @cached_property
    def current_repo(self) -> RepoInfo | None:
        """The nearest repo at or above `cwd`, if there is one."""
        if self.checkout is None:
            return None
        repo, hub = read_repo(self.checkout), self.env.get(HUB_VARIABLE, "").strip()
        return repo.with_hub(hub) if hub else repo

    @property
    def repo(self) -> RepoInfo:
        """The current repo, for commands that require one."""
        if self.current_repo is None:
            raise NotFound(
                "not-in-repo",
                f"{self.cwd} is not in a repo: no folder at or above it has {MARKER}/.",
                Hint(
                    "Go to a repo, name one with -C PATH, or make this one a repo with ",
                    wsctl("init"),
                    ".",
                ),
            )
        return self.current_repo

    @property
    def served_repo(self) -> str | None:
        """The id of the only repo that the caller may act for, if it is on another machine."""
        return self.env.get(SERVED_REPO_VARIABLE)

    @cached_property
    def root(self) -> str:
        """The folder that is scanned."""
        if self._given_root:
            return self._given_root
        if tree_file := nearest_tree_file(self._anchor):
            return os.path.dirname(tree_file)
        repos = [folder for folder in self_and_parents(self._anchor) if is_repo(folder)]
        return os.path.dirname(repos[-1]) if repos else self.cwd

    @cached_property
    def tree_file(self) -> str | None:
        """The `wsctl.toml` that sets the policy: the nearest one, regardless of the root."""
        return nearest_tree_file(self._anchor) or nearest_tree_file(self.root)

    @cached_property
    def loaded_settings(self) -> LoadedSettings:
        """The settings of `tree_file`, with their sources."""
        return self._load(self.tree_file)

    @cached_property
    def settings(self) -> Settings:
        """The effective settings. Patterns for the scan come from the root's own file."""
        settings, root_file = self.loaded_settings.settings, os.path.join(self.root, TREE_FILE)
        if self.tree_file in (None, root_file):
            return settings
        return settings.with_scan_of(self._load(root_file).settings)

    @cached_property
    def scan(self) -> Scan:
        """The repos of the tree. The current repo is always one of them."""
        from wsctl_graph.scan import Scan

        return Scan(self.root, self.settings.scan, [self.current_repo] if self.current_repo else [])

    @cached_property
    def router(self) -> Router:
        """The resolver, for a single route. It does not load networkx."""
        from wsctl_graph.router import Router

        return Router(self.scan, self.settings.routing)

    @cached_property
    def graph(self) -> Graph:
        """The route graph, for questions about the whole tree."""
        from wsctl_graph.routes.graph import build_routes

        return build_routes(self.router)

    @property
    def inference(self) -> Inference:
        """The scopes through which a dependency carries on, and whether packages are nodes."""
        from wsctl_graph.model import Inference

        return self.infer if isinstance(self.infer, Inference) else Inference()

    @cached_property
    def packages(self) -> Dependencies:
        """What the package files of the tree publish and require, in every scope."""
        from wsctl_graph.dependencies.matching import Dependencies
        from wsctl_graph.model import Inference
        from wsctl_manifests.packages.scopes import SCOPES

        every_scope = Inference(frozenset(SCOPES), self.inference.packages)
        return Dependencies(self.router, every_scope, self.members.checkout_of)

    @cached_property
    def dependencies(self) -> Graph:
        """The dependency graph, from declarations and package files, with unadopted repos."""
        from wsctl_graph.dependencies.graph import build_dependencies

        if self.infer is False:
            return build_dependencies(self.router)
        return build_dependencies(self.router, self.unadopted, self.packages.found)

    @property
    def unadopted(self) -> list[UnadoptedRepo]:
        """The git repos that are not adopted, and the packages of monorepos if those are nodes."""
        members = self.packages.members if self.inference.packages else []
        return self.packages.unadopted + members

    def cache_settings(self) -> None:
        """Save the settings in the current repo, if they were loaded. Only writers call this."""
        if "loaded_settings" in vars(self):
            self.loaded_settings.save()

    def tree_findings(self) -> list[Finding]:
        """Return findings about settings, files and folders that could not be read."""
        return self.loaded_settings.findings + self.scan.findings()

    def _without(self, *cached: str) -> Context:
        other = copy.copy(self)
        for name in cached:
            vars(other).pop(name, None)
        return other

    def with_file_findings(self, findings: list[Finding]) -> list[Finding]:
        """Return `findings`, and those about the settings and the repo's files if they were read.

        The front ends add these to every result, so that no setting is silently ignored.
        """
        found = list(self.loaded_settings.findings) if "loaded_settings" in vars(self) else []
        if "current_repo" in vars(self) and self.current_repo:
            found += self.current_repo.file_findings
        known = {(finding.file, finding.line, finding.message) for finding in findings}
        return findings + [new for new in found if (new.file, new.line, new.message) not in known]

    def _load(self, tree_file: str | None) -> LoadedSettings:
        from workspace_tool.core.settings_loader import LoadedSettings

        return LoadedSettings(tree_file, self.env, cache_folder=self._cache_folder)

    @cached_property
    def _cache_folder(self) -> str | None:
        return self.checkout.paths.local if self.checkout else None

    @property
    def _anchor(self) -> str:
        """The folder from which to search for the root: `cwd`, or its main checkout."""
        checkout = self.checkout
        is_worktree = checkout and checkout.folder != checkout.paths.repo
        return checkout.paths.repo if checkout and is_worktree else self.cwd


def _existing_folder(path: str, role: str) -> str:
    try:
        real = real_path(os.path.expanduser(path))
    except (OSError, ValueError):
        real = ""
    if not os.path.isdir(real):
        problem = "is not a folder" if os.path.exists(real) else "does not exist"
        raise BadInput("folder-missing", f"{role}, {path}, {problem}.", "Check the path.")
    return real
