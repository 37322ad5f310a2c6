"""The fixes of one audit, and the tree as it will read once they are written."""

from collections.abc import Callable
from functools import cached_property

from msgspec import Struct

from workspace_tool.adopt.batch import Batch
from workspace_tool.adopt.identity import IdRegistry, assign_workspace
from workspace_tool.core.context import Context
from wsctl_graph.scan import Scan
from wsctl_manifests.documents.changes import FileChange
from wsctl_manifests.repo import RepoInfo

Ask = Callable[[str, str], str]
"""Given a repo's id and why it may need a workspace, answers with a name or with nothing."""


class Fixed(Struct, frozen=True):
    """One thing that was done, or in a dry run would be."""

    code: str
    repo: str
    message: str


class FixPlan:
    """One fix can uncover the need for another, so the checks run again on `tree` until none."""

    def __init__(self, tree: Context, ask: Ask | None = None) -> None:
        self.tree = tree
        self.batch = Batch(tree.root)
        self.ask = ask
        self.asked: set[str] = set()
        self._revised: dict[str, RepoInfo] = {}
        self._fixed: dict[tuple[str, Fixed], None] = {}

    @cached_property
    def naming(self) -> IdRegistry:
        """The names of `tree`, and of the pins planned since."""
        return IdRegistry(self.tree.router)

    def latest(self, repo: RepoInfo) -> RepoInfo:
        """A repo with all that is planned for it."""
        return self._revised.get(repo.path, repo)

    def record(
        self, code: str, repo: RepoInfo, message: str, revised: RepoInfo | None = None
    ) -> None:
        """Note a planned fix, and how the repo reads after it."""
        self._fixed[repo.path, Fixed(code, repo.id, message)] = None
        if revised:
            self._revised[repo.path] = revised

    def pin(self, code: str, repo: RepoInfo, repo_id: str) -> None:
        """Plan to pin an id."""
        repo = self.latest(repo)
        if repo.manifest.id != repo_id:
            pinned = self.naming.pin(self.batch.changes_for(repo), repo, repo_id)
            added = pinned.manifest.aliases[len(repo.manifest.aliases) :]
            aliases = f", and keep {', '.join(added)} as an alias" if added else ""
            self.record(code, repo, f"pin the id '{repo_id}'{aliases}", pinned)

    def assign(self, repo: RepoInfo, workspace: str) -> None:
        """Plan to put a repo into a workspace."""
        repo = self.latest(repo)
        if repo.workspace != workspace:
            assigned = assign_workspace(self.batch.changes_for(repo), repo, workspace)
            self.record("workspace-undeclared", repo, f"join the workspace '{workspace}'", assigned)

    def advance(self) -> bool:
        """Bring `tree` up to date with the plan. False if it already was."""
        if not self._revised:
            return False
        tree = self.tree
        scan = Scan(tree.root, tree.settings.scan, map(self.latest, tree.scan.repos))
        self.tree, self._revised = tree.with_scan(scan), {}
        vars(self).pop("naming", None)
        return True

    def finish(self, *, dry_run: bool) -> tuple[list[Fixed], list[FileChange]]:
        """Write the files, and say which fixes that made."""
        changes = self.batch.finish(dry_run=dry_run)
        unwritten = self.batch.unwritten
        return [fixed for path, fixed in self._fixed if path not in unwritten], changes
