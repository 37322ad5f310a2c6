"""Keep the live page's changes current. This runs git, so it has a thread of its own."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import watchfiles

from workspace_tool.change.release.model import Release
from workspace_tool.change.testing import store
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.tree_id import tree_id
from workspace_tool.core.context import Context
from workspace_tool.ui.changes.read import Changes, recently_tested
from workspace_tool.ui.watching import MIN_REREAD_SECONDS, REREAD_TIME_RATIO, watch_folders
from wsctl_graph.model import Infer
from wsctl_manifests.base.errors import BadInput, as_wsctl_error
from wsctl_manifests.repo.git_layout import find_layout

MAX_WATCHED_FOLDERS = 4000
_CLOCK_TOLERANCE_NS = 10**8  # The time of a file comes from a coarser clock.
_TIMER_PAUSE_SECONDS = 30
_UNWATCHED = ("node_modules", "__pycache__", "target", "venv", "dist", "build")


class ChangeFeed:
    """The latest reading of a tree's changes. `error` says why it is out of date, if it is.

    A verdict or an answer is applied to the last reading, which is quick. An edit to a repo's files
    needs a new one. `scanned` returns a recent scan of the tree.
    """

    def __init__(
        self,
        context: Context,
        infer: Infer,
        scanned: Callable[[], Context],
        on_update: Callable[[], None],
    ) -> None:
        self._context, self._infer = context, infer
        self._scanned, self._on_update = scanned, on_update
        self._has_mail = threading.Event()
        self._has_new_map = threading.Event()
        self._folders: set[str] = set()
        self._cache_folders: dict[str, Path] = {}
        self._activity: dict[str, store.Activity] = {}
        self._is_tally_due = False
        self._is_outdated = False
        self._reread_at = self._rest_until = self._check_work_at = 0.0
        self._tested_at = store.last_tested_at(scanned())
        self.error: str | None = None
        self._read_all(scanned())

    def note_mail(self) -> None:
        """Say that mail or a dispatch run may have changed."""
        self._has_mail.set()

    def note_map(self) -> None:
        """Say that a change may have gained or lost a dependant."""
        self._has_new_map.set()

    def follow(self, stop: threading.Event) -> None:
        """Keep up to date until `stop` is set."""
        while not stop.is_set():
            watched = self._folders
            for number, paths in enumerate(watch_folders(watched, stop, _is_relevant)):
                # The first batch stands for whatever was edited before the watch began.
                self.refresh(is_edited=bool(paths if number else watched))
                if self._folders != watched:
                    break

    def refresh(self, *, is_edited: bool = False) -> None:
        """Read what may have changed since the last call."""
        if is_edited or self._has_new_map.is_set():
            self._has_new_map.clear()
            self._is_outdated = True
        try:
            self._refresh()
        except Exception as failure:  # The page keeps its data and shows the error.
            error = as_wsctl_error(failure)
            self.error = f"{error.message} {error.hint}"
            self._is_outdated, self._rest_until = True, time.monotonic() + MIN_REREAD_SECONDS
            self._on_update()

    def _refresh(self) -> None:
        before, self._activity = self._activity, self._read_activity()
        active = {repo for repo, now in self._activity.items() if now != before[repo]}
        judged = {repo for repo in active if self._activity[repo].verdict != before[repo].verdict}
        has_mail = self._has_mail.is_set()
        self._has_mail.clear()
        # A slow reading would keep the next verdict waiting, so the timer pauses during tests.
        is_testing = bool(active) or any(each.step for each in self._activity.values())
        now = time.monotonic()
        self._is_outdated |= self._is_another_change_tested()
        self._is_outdated |= now > self._reread_at + (_TIMER_PAUSE_SECONDS if is_testing else 0)
        if (self._is_outdated and now > self._rest_until) or self._has_other_files(judged):
            # Without a change, nothing depends on how recent the scan is.
            is_fresh = bool(self.changes.sources)
            self._read_all(
                self._context.dependency_tree(self._infer) if is_fresh else self._scanned()
            )
            self._on_update()
        elif (active or has_mail or self._has_work_ended(now)) and not self.error:
            self.changes.read_answers_and_verdicts(judged)
            self._is_tally_due = True
            self._on_update()
        may_tally = not is_testing or has_mail or self.changes.has_lone_notices
        if self._is_tally_due and may_tally and now > self._rest_until and not self.error:
            self._tally()
            self._on_update()

    def _read_all(self, tree: Context) -> None:
        started, started_ns = time.monotonic(), time.time_ns()
        self._is_outdated = self._is_tally_due = False
        self.changes, self.error = Changes(tree.inferring(self._infer), subjects=True), None
        folders = (folder for release in self._releases() for folder in _folders_of(release))
        self._folders = set(islice(folders, MAX_WATCHED_FOLDERS))
        self._cache_folders = {
            repo: release.repos.cache_folder(repo)
            for release in self._releases()
            for repo in release.dependants
        }
        # What a test did during the reading may have been missed, so it counts as news.
        missed = started_ns - _CLOCK_TOLERANCE_NS
        self._activity = {
            repo: store.Activity(-1, -1) if now.step or now.verdict > missed else now
            for repo, now in self._read_activity().items()
        }
        now = time.monotonic()
        self._reread_at = now + max(MIN_REREAD_SECONDS, REREAD_TIME_RATIO * (now - started))
        self._rest_after(started)

    def _tally(self) -> None:
        started, self._is_tally_due = time.monotonic(), False
        self._is_outdated |= not self.changes.read_notices()
        self._rest_after(started)

    def _rest_after(self, started: float) -> None:
        """Put off the next slow reading, so that a stream of edits uses at most half of a core."""
        now = time.monotonic()
        self._rest_until = now + (now - started)

    def _has_work_ended(self, now: float) -> bool:
        """A process that is killed changes no file, and the next full reading can be far off."""
        if now < self._check_work_at:
            return False
        self._check_work_at = now + MIN_REREAD_SECONDS
        return self.changes.has_work_ended()

    def _is_another_change_tested(self) -> bool:
        tree = self._scanned()
        before, self._tested_at = self._tested_at, store.last_tested_at(tree)
        if before == self._tested_at:
            return False
        known = {source.folder for source in self.changes.sources}
        return any(each.folder not in known for each in recently_tested(tree))

    def _releases(self) -> list[Release]:
        return [entry.release for entry in self.changes.entries if entry.release]

    def _read_activity(self) -> dict[str, store.Activity]:
        return {repo: store.read_activity(folder) for repo, folder in self._cache_folders.items()}

    def _has_other_files(self, repos: set[str]) -> bool:
        """Return whether a new verdict may be for an edit that no event has reported."""
        for release in self._releases():
            concerned = repos.intersection(release.dependants)
            for repo in (*release.libraries, *concerned) if concerned else ():
                with suppress(Untested, BadInput):
                    if tree_id(release.repos.folder(repo)) != release.repos.working_copy(repo).id:
                        return True
        return False


def _folders_of(release: Release) -> Iterator[str]:
    """Yield the folders whose files decide a change's status, those of its members first."""
    for repo in dict.fromkeys([*release.libraries, *release.members, *release.dependants]):
        top = release.repos.folders.get(repo)
        layout = find_layout(top) if top else None
        if layout:
            yield from (layout.common, layout.git_dir, str(Path(layout.common, "refs", "tags")))
        for folder, names, _ in os.walk(top) if top else ():
            names[:] = [name for name in names if name[0] != "." and name not in _UNWATCHED]
            yield folder


def _is_relevant(_: watchfiles.Change, path: str) -> bool:
    return not path.endswith(("index.lock", "wsctl-fix.lock", ".swp", "__pycache__"))
