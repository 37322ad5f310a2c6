"""Walk a tree's folders to find the repos in it. Nothing is cached."""

import os
from collections import deque

from msgspec import Struct, structs

from wsctl_graph.settings import ScanSettings
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.repo.paths import (
    GENERATED_FOLDER_MARKERS,
    MARKER,
    TREE_FILE,
    is_leftover,
    is_repo,
    is_within,
    real_path,
    self_and_parents,
)
from wsctl_manifests.repo.worktrees import Checkout, resolve_checkout

_INSTALLED = frozenset({"node_modules", "bower_components", "site-packages", "venv", "__pycache__"})
# These folders hold copies of other projects, and are skipped unless they are repos themselves.
NOT_ENTERED = _INSTALLED | frozenset(
    {"vendor", "build", "dist", "target", "out", "coverage"}
    | {"test", "tests", "__tests__", "testdata", "test_data", "test-data", "e2e"}
    | {"fixture", "fixtures", "__fixtures__"}
)
_MARKER_FILES = GENERATED_FOLDER_MARKERS | {TREE_FILE, ".git"}
MAX_FOLDERS_BEYOND_THE_WALK = 50_000


class _QueueEntry(Struct, frozen=True):
    path: str
    relative: str
    depth: int
    in_project: bool
    may_be_worktree: bool


class Walk:
    """A breadth-first search, which fills in `checkouts`, `git_roots` and `findings`."""

    def __init__(self, root: str, settings: ScanSettings) -> None:
        self.checkouts: list[Checkout] = []
        self.leftovers: list[str] = []
        self.git_roots: list[str] = []
        self.findings: list[Finding] = []
        self._root = root
        self._max_depth = settings.max_depth
        self._is_excluded = settings.exclusion()
        self._seen: set[str] = set()
        self._passed_over: list[tuple[str, str]] = []
        linked = any(
            os.path.isfile(os.path.join(folder, ".git")) for folder in self_and_parents(root)
        )
        self._folders = deque([_QueueEntry(root, "", 0, False, linked)])
        # Links are followed last, so that a folder is found by its real path first.
        self._links: deque[_QueueEntry] = deque()
        while self._folders or self._links:
            if self._folders:
                self._visit(self._folders.popleft())
            else:
                self._follow(self._links.popleft())

    def look_beyond(self) -> tuple[list[str], str | None]:
        """Return the repos that the walk passed over, because of their depth or a folder's name.

        Folders inside a project are its own, and are not searched. The second value is the folder
        at which the search gave up, if there were too many.
        """
        repos: list[str] = []
        folders = deque(self._passed_over)
        for _ in range(MAX_FOLDERS_BEYOND_THE_WALK):
            if not folders:
                break
            path, relative = folders.popleft()
            names = _subfolders(path)
            if MARKER in names or ".git" in names:
                repos.append(path)
            elif not any(os.path.lexists(os.path.join(path, name)) for name in _MARKER_FILES):
                below = ((os.path.join(path, name), f"{relative}{name}/") for name in names)
                folders.extend(each for each in below if self._may_hold_repos(*each))
        return repos, folders[0][0] if folders else None

    def _may_hold_repos(self, path: str, relative: str) -> bool:
        name = os.path.basename(path)
        return not (name.startswith(".") or name in _INSTALLED or self._is_excluded(relative))

    def _visit(self, folder: _QueueEntry) -> None:
        if folder.path in self._seen:
            return
        self._seen.add(folder.path)
        try:
            with os.scandir(folder.path) as listing:
                entries = {
                    entry.name: entry
                    for entry in listing
                    if not entry.is_file(follow_symlinks=False) or entry.name in _MARKER_FILES
                }
        except OSError as failure:
            self._report(folder.path, f"the folder cannot be read: {failure.strerror}")
            return
        if folder.depth and TREE_FILE in entries:
            return
        git = entries.get(".git")
        linked = folder.may_be_worktree if git is None else _is_file(git)
        found = MARKER in entries and _is_folder(entries[MARKER])
        if found and git is None and is_leftover(folder.path):
            self.leftovers.append(folder.path)
            return
        if found:
            self.checkouts.append(
                resolve_checkout(folder.path) if linked else Checkout(folder.path)
            )
        elif not GENERATED_FOLDER_MARKERS.isdisjoint(entries):
            return
        if git is not None:
            self.git_roots.append(folder.path)
        in_project = folder.in_project or found or (git is not None and folder.depth > 0)
        if folder.depth < self._max_depth or not in_project:
            self._queue(
                entries, structs.replace(folder, in_project=in_project, may_be_worktree=linked)
            )

    def _queue(self, entries: dict[str, os.DirEntry[str]], parent: _QueueEntry) -> None:
        for name in sorted(entries):
            entry = entries[name]
            if entry.is_file(follow_symlinks=False) or _is_hidden(entry):
                continue
            relative = f"{parent.relative}{name}/"
            if self._is_excluded(relative):
                continue
            is_skipped = name.lower() in NOT_ENTERED and not _is_project(entry.path)
            if is_skipped or parent.depth >= self._max_depth:
                # If git versions the root, such a name is one of that project's own folders.
                is_projects = parent.in_project or (is_skipped and self._root in self.git_roots[:1])
                if not (is_projects or _is_link(entry)) and name not in _INSTALLED:
                    self._passed_over.append((entry.path, relative))
                continue
            folder = structs.replace(
                parent, path=entry.path, relative=relative, depth=parent.depth + 1
            )
            if _is_link(entry):
                self._links.append(folder)
            elif entry.is_dir():
                self._folders.append(folder)

    def _follow(self, link: _QueueEntry) -> None:
        """Follow a link to a repo, or a link outside any project that leaves the tree.

        Other links inside a project usually lead to its data, and are skipped.
        """
        real = real_path(link.path)
        if not os.path.exists(real) and not link.in_project:
            self._report(link.path, "the link's target does not exist")
        leads_up = is_within(self._root, real)
        is_wanted = is_repo(real) or not (link.in_project or is_within(real, self._root))
        if os.path.isdir(real) and is_wanted and not leads_up:
            self._visit(structs.replace(link, path=real, may_be_worktree=True))

    def _report(self, path: str, message: str) -> None:
        hint = f"Fix it, or add it to scan.exclude in {TREE_FILE}."
        self.findings.append(Finding("folder-unreadable", "warning", None, message, hint, path))


def _subfolders(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as listing:
            return sorted(entry.name for entry in listing if entry.is_dir(follow_symlinks=False))
    except OSError:
        return []


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    """An organization keeps its shared workflows in a repo called `.github`, so that is read."""
    return entry.name.startswith(".") and not (entry.name == ".github" and _is_project(entry.path))


def _is_project(folder: str) -> bool:
    return is_repo(folder) or os.path.exists(os.path.join(folder, ".git"))


def _is_file(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _is_link(entry: os.DirEntry[str]) -> bool:
    is_junction = os.name == "nt" and os.path.realpath(entry.path) != entry.path
    return entry.is_symlink() or is_junction
