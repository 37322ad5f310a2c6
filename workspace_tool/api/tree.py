"""The Python API for a whole tree."""

from __future__ import annotations

import os
from typing import Literal

from workspace_tool.api.repo import Repo
from workspace_tool.api.testing import CanTest
from workspace_tool.audit.run import Audit, run_audit
from workspace_tool.change.affected import Affected, list_affected
from workspace_tool.change.plan.outdated import Outdated, list_outdated
from workspace_tool.core.context import Clock, Context, system_clock
from workspace_tool.map.repos import RepoSummary, list_repos
from workspace_tool.messages.check import PAGE_SIZE, InboxFilter, MessageList
from workspace_tool.messages.search import search
from workspace_tool.messages.status import Status, status
from workspace_tool.messages.transport.sync import Synced
from workspace_tool.messages.tree_mail import check_all
from workspace_tool.team import goal_mail
from wsctl_graph.network import Graph, public_copy
from wsctl_manifests.repo.paths import real_path
from wsctl_manifests.repo.worktrees import find_checkout


class Tree(CanTest):
    """A folder of repos. Nothing is cached: each property and call reads from disk."""

    _tests_every_change = True

    def __init__(self, context: Context) -> None:
        self._context = context

    @classmethod
    def open(cls, path: str | os.PathLike[str] = ".", *, clock: Clock = system_clock) -> Tree:
        """Open the tree that contains `path`. The root is found as on the command line."""
        return cls(Context(os.fspath(path), clock=clock))

    @property
    def root(self) -> str:
        """The folder that is scanned."""
        return self._tree().root

    @property
    def repos(self) -> list[RepoSummary]:
        """Every repo, as `wsctl repos` lists it."""
        return list_repos(self._tree()).repos

    @property
    def graph(self) -> Graph:
        """A `networkx.DiGraph` with a node for each repo and an edge for each route."""
        return public_copy(self._tree().graph)

    @property
    def dependencies(self) -> Graph:
        """A `networkx.DiGraph` with an edge from each repo to each repo that it depends on.

        An edge has `services`, `declared`, and the `requirements` that package files state.
        """
        graph = self._context.reloaded().dependency_tree().dependencies
        for attributes in graph.nodes.values():
            del attributes["info"], attributes["self_route"]
        return graph

    def repo(self, id: str) -> Repo:
        """Return one repo by its id, an alias, or its path from the root.

        It acts in a worktree if the path is one, or if the tree was opened in one.
        """
        tree = self._tree()
        repo = tree.scan.one(id)
        named = self._context.cwd if tree.scan.by_name(id) else os.path.join(tree.root, id)
        checkout = find_checkout(real_path(named))
        folder = checkout.folder if checkout and checkout.paths.repo == repo.path else repo.path
        return Repo(Context(folder, tree.root, clock=tree.clock))

    def audit(
        self,
        group: Literal["identity", "routing", "transport"] | None = None,
        *,
        require_mutual: bool = False,
        fix: bool = False,
        dry_run: bool = False,
    ) -> Audit:
        """Check every repo, as `wsctl audit` does."""
        return run_audit(
            self._tree(), group, require_mutual=require_mutual, fix=fix, dry_run=dry_run
        )

    def affected(self, since: str | None = None, *, infer: bool = True) -> Affected:
        """Find what changed in every repo, and the repos that it affects."""
        return list_affected(self._context.reloaded(), since, everyone=True, infer=infer)

    def outdated(self) -> Outdated:
        """List each range that excludes its provider's current version."""
        return list_outdated(self._context.reloaded())

    def status(self) -> Status:
        """Count the incoming and outgoing mail that is waiting in every repo."""
        return status(self._tree(), everyone=True)

    def check(
        self, *, unread: bool = False, open: bool = False, limit: int = PAGE_SIZE, offset: int = 0
    ) -> MessageList:
        """List every repo's inbox. Nothing is written."""
        return check_all(self._tree(), InboxFilter(unread, open), limit, offset)

    def search(self, text: str, *, limit: int = PAGE_SIZE, offset: int = 0) -> MessageList:
        """Find text in every repo's mail."""
        return search(self._tree(), text, limit=limit, offset=offset, everyone=True)

    def sync(self) -> Synced:
        """Sync every repo in turn."""
        return goal_mail.sync(self._tree(), every_repo=True)

    def __repr__(self) -> str:
        return f"Tree.open({self.root!r})"

    def _tree(self) -> Context:
        return self._context.reloaded().without_repo()
