"""Walk a tree's folders to find the repos in it. No process is started and nothing is cached."""

import os
from collections import deque
from typing import NamedTuple

from wsctl_graph.settings import ScanSettings
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.paths import MARKER, TREE_FILE, is_repo, is_within, self_and_parents
from wsctl_manifests.worktrees import Checkout, resolve_checkout

# These hold copies of other projects. One that is itself a repo is still found.
NOT_ENTERED = frozenset(
    {"node_modules", "bower_components", "vendor", "site-packages", "venv", "__pycache__"}
    | {"build", "dist", "target", "out", "coverage"}
    | {"test", "tests", "__tests__", "testdata", "test_data", "test-data", "e2e"}
    | {"fixture", "fixtures", "__fixtures__"}
)
_GENERATED_FOLDER_SIGNS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})


class _QueueEntry(NamedTuple):
    path: str
    relative: str
    depth: int
    in_project: bool
    may_be_worktree: bool


class Walk:
    """One walk from a real path: its `checkouts`, its `git_roots`, and what got in the way."""

    def __init__(self, root: str, settings: ScanSettings) -> None:
        self.checkouts: list[Checkout] = []
        self.git_roots: list[str] = []
        self.findings: list[Finding] = []
        self._root = root
        self._max_depth = settings.max_depth
        self._is_excluded = settings.exclusion()
        self._seen: set[str] = set()
        linked = any(
            os.path.isfile(os.path.join(folder, ".git")) for folder in self_and_parents(root)
        )
        self._folders = deque([_QueueEntry(root, "", 0, False, linked)])
        # Links wait until the real folders are done, so that each is met by its own path first.
        self._links: deque[_QueueEntry] = deque()
        while self._folders or self._links:
            if self._folders:
                self._visit(self._folders.popleft())
            else:
                self._follow(self._links.popleft())

    def _visit(self, stop: _QueueEntry) -> None:
        if stop.path in self._seen:
            return
        self._seen.add(stop.path)
        try:
            with os.scandir(stop.path) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as failure:
            self._report(stop.path, f"the folder cannot be read: {failure.strerror}")
            return
        if stop.depth and TREE_FILE in entries:
            return
        git = entries.get(".git")
        linked = stop.may_be_worktree if git is None else os.path.isfile(git.path)
        found = MARKER in entries and is_repo(stop.path)
        if found:
            self.checkouts.append(resolve_checkout(stop.path) if linked else Checkout(stop.path))
        elif not _GENERATED_FOLDER_SIGNS.isdisjoint(entries):
            return
        if git is not None:
            self.git_roots.append(stop.path)
        if stop.depth < self._max_depth:
            in_project = stop.in_project or found or (git is not None and stop.depth > 0)
            self._queue(entries, stop._replace(in_project=in_project, may_be_worktree=linked))

    def _queue(self, entries: dict[str, os.DirEntry[str]], parent: _QueueEntry) -> None:
        for name in sorted(entries):
            entry = entries[name]
            if name.startswith(".") or entry.is_file(follow_symlinks=False):
                continue
            relative = f"{parent.relative}{name}/"
            if self._is_excluded(relative):
                continue
            if name.lower() in NOT_ENTERED and not _is_project(entry.path):
                continue
            stop = _QueueEntry(entry.path, relative, parent.depth + 1, *parent[3:])
            if _is_link(entry):
                self._links.append(stop)
            elif entry.is_dir():
                self._folders.append(stop)

    def _follow(self, link: _QueueEntry) -> None:
        """A link to a repo always counts. Inside a project, other links lead to its data."""
        real = os.path.realpath(link.path)
        if not os.path.exists(real) and not link.in_project:
            self._report(link.path, "the link leads nowhere")
        leads_up = is_within(self._root, real)
        is_wanted = is_repo(real) or not (link.in_project or is_within(real, self._root))
        if os.path.isdir(real) and is_wanted and not leads_up:
            self._visit(link._replace(path=real, may_be_worktree=True))

    def _report(self, path: str, message: str) -> None:
        hint = f"Mend it, or add it to scan.exclude in {TREE_FILE}."
        self.findings.append(Finding("folder-unreadable", "warning", None, message, hint, path))


def _is_project(folder: str) -> bool:
    return is_repo(folder) or os.path.exists(os.path.join(folder, ".git"))


def _is_link(entry: os.DirEntry[str]) -> bool:
    is_junction = os.name == "nt" and os.path.realpath(entry.path) != entry.path
    return entry.is_symlink() or is_junction
