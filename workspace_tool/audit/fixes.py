"""Plan the fixes of one audit, and model the tree as it will be once they are written."""

from collections import defaultdict
from collections.abc import Callable

from msgspec import Struct, structs

from workspace_tool.audit.pin import IdRegistry, assign_workspace
from workspace_tool.core.batch import Batch
from workspace_tool.core.context import Context
from wsctl_graph.router import declared_name
from wsctl_graph.scan import Scan
from wsctl_manifests.documents.changes import FileChange
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.declarations import Declaration
from wsctl_manifests.repo.info import RepoInfo

Ask = Callable[[str, str], str]
"""Takes a repo's id and why it may need a workspace. Returns a workspace name, or ""."""


class Fixed(Struct, frozen=True):
    """One fix that was made, or would be made in a dry run."""

    code: str
    repo: str
    message: str


class FixPlan:
    """The planned fixes. One fix can reveal another, so the checks are repeated on `tree`."""

    def __init__(self, tree: Context, ask: Ask | None = None) -> None:
        self.tree = tree
        self.batch = Batch(tree.root)
        self.ask = ask
        self.asked: set[str] = set()
        self._revised: dict[str, RepoInfo] = {}
        self._fixed: dict[tuple[str, Fixed], None] = {}
        self._actions: dict[Fixed, Callable[[], bool | None]] = {}
        self._removals: dict[tuple[str, Declaration], tuple[str, RepoInfo]] = {}
        self._replaced: dict[str, dict[Declaration, Declaration | None]] = defaultdict(dict)
        self._ids: IdRegistry | None = None  # The names in `tree`, plus the pins planned since.

    def trial(self) -> "FixPlan":
        """Return an empty plan for the same tree, to find out what one fix would do."""
        plan = FixPlan(self.tree)
        plan._ids = self._ids = self._ids or IdRegistry(self.tree.router)
        return plan

    def latest(self, repo: RepoInfo) -> RepoInfo:
        """Return a repo with its planned id and workspace."""
        return self._revised.get(repo.path, repo)

    def record(
        self, code: str, repo: RepoInfo, message: str, revised: RepoInfo | None = None
    ) -> None:
        """Record a planned fix, and the repo as it will be afterwards."""
        self._fixed[repo.path, Fixed(code, repo.id, message)] = None
        if revised:
            self._revised[repo.path] = revised

    def defer(self, fixed: Fixed, action: Callable[[], bool | None]) -> None:
        """Plan a fix that runs after the edits are written. It returns False if it fails."""
        self._actions[fixed] = action

    def pin(self, code: str, repo: RepoInfo, repo_id: str) -> None:
        """Plan to pin an id."""
        repo = self.latest(repo)
        if repo.manifest.id != repo_id:
            self._ids = self._ids or IdRegistry(self.tree.router)
            pinned = self._ids.pin(self.batch.changes_for(repo), repo, repo_id)
            added = pinned.manifest.aliases[len(repo.manifest.aliases) :]
            aliases = f", and keep {', '.join(added)} as an alias" if added else ""
            self.record(code, repo, f"pin the id '{repo_id}'{aliases}", pinned)

    def assign(self, repo: RepoInfo, workspace: str) -> None:
        """Plan to put a repo into a workspace."""
        repo = self.latest(repo)
        if repo.workspace != workspace:
            assigned = assign_workspace(self.batch.changes_for(repo), repo, workspace)
            self.record("workspace-undeclared", repo, f"join the workspace '{workspace}'", assigned)

    def remove(self, code: str, repo: RepoInfo, declared: Declaration) -> None:
        """Plan to remove a declaration. That is done last, as it shifts the entries after it."""
        self._removals[repo.path, declared] = code, repo
        self.replace(repo, declared, None)

    def replace(self, repo: RepoInfo, old: Declaration, new: Declaration | None) -> None:
        """Record what a declaration will become, or None if it will be gone."""
        self._replaced[repo.path][old] = new

    def is_replaced(self, repo: RepoInfo, declared: Declaration) -> bool:
        """Return whether a declaration has a planned change that `tree` does not show yet."""
        return declared in self._replaced.get(repo.path, ())

    def advance(self) -> bool:
        """Apply the planned changes to `tree`. Return False if there were none."""
        if not self._revised and not self._replaced:
            return False
        tree = self.tree
        scan = Scan(tree.root, tree.settings.scan, map(self._as_planned, tree.scan.repos))
        self.tree, self._revised, self._ids = tree.with_scan(scan), {}, None
        self._replaced.clear()
        return True

    def _as_planned(self, repo: RepoInfo) -> RepoInfo:
        repo = self.latest(repo)
        if not (replaced := self._replaced.get(repo.path)):
            return repo
        planned = (replaced.get(declared, declared) for declared in repo.declarations)
        return structs.replace(repo, declarations=tuple(filter(None, planned)))

    def finish(self, *, dry_run: bool) -> tuple[list[Fixed], list[FileChange]]:
        """Write the files, and return the fixes that were made and the changes."""
        entries = [(repo, declared) for (_, declared), (_, repo) in self._removals.items()]
        for repo, declared in edits.in_removal_order(entries):
            with self.batch.attempt(repo) as planned:
                edits.remove_declaration(planned, declared)
                code, _ = self._removals[repo.path, declared]
                self.record(code, repo, f"remove {declared_name(declared)} from {declared.kind}")
        changes = self.batch.finish(dry_run=dry_run)
        unwritten = self.batch.unwritten
        done = [fix for fix, action in self._actions.items() if dry_run or action() is not False]
        written = [fixed for path, fixed in self._fixed if path not in unwritten]
        return [*written, *done], changes
