"""Keep the live page's data current as files change."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import watchfiles
from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.map.graph_selection import explain_if_empty, load_routes
from workspace_tool.team.store.database import runtime_root
from workspace_tool.ui.changes.feed import ChangeFeed
from workspace_tool.ui.page.build import to_json
from workspace_tool.ui.page.data import (
    PageData,
    PageOptions,
    page_data,
    page_map,
    page_tree,
    with_map,
)
from workspace_tool.ui.page.mail import read_mail
from workspace_tool.ui.watching import MIN_REREAD_SECONDS, REREAD_TIME_RATIO, watch_folders
from workspace_tool.ui.work.read import Work, read_work
from wsctl_graph.model import Infer
from wsctl_manifests.base.errors import as_wsctl_error
from wsctl_manifests.repo.paths import (
    MANIFEST_NAMES,
    RUNTIME_FOLDER,
    TREE_FILE,
    is_within,
    self_and_parents,
)

_STOP_SECONDS = 1
_MAP_FILES = {*MANIFEST_NAMES, TREE_FILE, "config.json"}


class Snapshot(NamedTuple):
    """The page's data as JSON. `error` says why it could not be brought up to date."""

    version: int
    data: str
    error: str | None = None


class Feed:
    """The latest snapshot of a tree. Its version changes only if its content does.

    `tree` is the context that the snapshot was read with, so its repos are already scanned.
    """

    tree: Context
    work: Work
    _data: PageData

    def __init__(self, context: Context, infer: Infer = None) -> None:
        self._context, self._infer = context, infer
        self._stop = threading.Event()
        self._publishing = threading.Lock()
        self._error: str | None = None
        self._folders: set[str] = set()
        self._logs: dict[str, tuple[int, int] | None] = {}
        self._reread_at = self._read_seconds = 0.0
        self._read_all()
        self.change_feed = ChangeFeed(context, infer, lambda: self.tree, self._publish)
        self.snapshot = Snapshot(0, "")
        self._publish()
        self._threads = [
            threading.Thread(target=self._follow, daemon=True),
            threading.Thread(target=self.change_feed.follow, args=[self._stop], daemon=True),
        ]

    def start(self) -> None:
        """Start following the tree, in the background."""
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Stop following the tree."""
        self._stop.set()
        for thread in self._threads:
            thread.join(_STOP_SECONDS)

    def refresh(self, changed: set[str]) -> None:
        """Bring the snapshot up to date, given the paths that changed since the last call.

        Mail and work are quick to read, so they do not wait for the map and the audit. Those
        follow after as long as they take to read, which lets a burst of mail through first.
        Likewise, an edited map is shown before its audit has run.
        """
        now = time.monotonic()
        if not all(path.endswith((".db", ".db-wal")) for path in changed):
            self.change_feed.note_mail()
        if not _MAP_FILES.isdisjoint(map(os.path.basename, changed)):
            self._update(lambda: self._read_all(map_first=not self._error))
        elif now > self._reread_at:
            self._update(self._read_all)
        elif changed:
            self._reread_at = min(self._reread_at, now + self._read_seconds)
            if not self._error:
                self._update(self._read_mail_and_work)

    def _follow(self) -> None:
        while not self._stop.is_set():
            watched = self._folders
            for number, paths in enumerate(watch_folders(watched, self._stop, self._is_relevant)):
                # The first batch stands for whatever changed before the watch began.
                self.refresh(paths if number else paths | watched)
                if self._folders != watched:
                    break

    def _is_relevant(self, _: watchfiles.Change, path: str) -> bool:
        """Ignore the events that reading a database causes, or reading would never end."""
        if not path.endswith(".db-wal"):
            return not path.endswith(".db-shm")
        before, self._logs[path] = self._logs.get(path), None
        with suppress(OSError):
            stat = os.stat(path)
            self._logs[path] = stat.st_mtime_ns, stat.st_size
        return self._logs[path] != before

    def _update(self, read: Callable[[], None]) -> None:
        before = _who_depends(self._data)
        try:
            read()
            self._error = None
        except Exception as failure:  # The page keeps its data and shows the error.
            error = as_wsctl_error(failure)
            self._error = f"{error.message} {error.hint}"
            self._reread_at = time.monotonic() + MIN_REREAD_SECONDS
        if _who_depends(self._data) != before:
            self.change_feed.note_map()
        self._publish()

    def _publish(self) -> None:
        with self._publishing:
            changes, old = self.change_feed.changes, self.snapshot
            live = {"root": self.tree.root, "work": self.work, "notices": changes.notices}
            shown = [entry.shown for entry in changes.entries]
            data = to_json(structs.asdict(self._data) | live | {"changes": shown})
            error = self._error or self.change_feed.error
            if (data, error) != (old.data, old.error):
                self.snapshot = Snapshot(old.version + 1, data, error)

    def _read_all(self, *, map_first: bool = False) -> None:
        started, tree = time.monotonic(), page_tree(self._context, self._infer)
        view = explain_if_empty(tree, load_routes(tree))
        new_map = page_map(tree, view)
        if map_first:
            self._data = with_map(self._data, new_map)
            self._publish()
        data, work = page_data(tree, view, PageOptions(subjects=True), new_map), read_work(tree)
        self.tree, self._graph, self._data, self.work = tree, view.graph, data, work
        self._folders = _folders_to_watch(tree)
        now = time.monotonic()
        self._read_seconds = now - started
        self._reread_at = now + max(MIN_REREAD_SECONDS, REREAD_TIME_RATIO * self._read_seconds)

    def _read_mail_and_work(self) -> None:
        self._data.mail = read_mail(self.tree, self._graph, subjects=True)
        self.work = read_work(self.tree)


def _who_depends(data: PageData) -> tuple[object, ...]:
    """Return what decides a change's dependants. A repo that cannot be read is a finding."""
    return data.nodes, data.dependencies, data.findings, data.notes


def _folders_to_watch(tree: Context) -> set[str]:
    """Return wsctl's own folders and those that lead to repos, but not the repos' source code."""
    folders = {tree.root, runtime_root(tree), os.path.join(runtime_root(tree), RUNTIME_FOLDER)}
    projects = {*tree.scan.git_roots, *(repo.path for repo in tree.scan.repos)}
    above = {f for parent in set(map(os.path.dirname, projects)) for f in self_and_parents(parent)}
    for parent in {tree.root, *(f for f in above - projects if is_within(f, tree.root))}:
        with suppress(OSError), os.scandir(parent) as entries:  # Each may become a repo.
            folders.update(e.path for e in entries if e.is_dir() and not e.name.startswith("."))
    for repo in tree.scan.repos:
        for top in {repo.paths.plugin_dir, repo.paths.mail}:
            folders.update(folder for folder, _, _ in os.walk(top))
    return folders | projects
