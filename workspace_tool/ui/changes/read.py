"""Find the changes that are under way in a tree, and read each as `change status` does."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from workspace_tool.change.checkouts import started_changes
from workspace_tool.change.release.assessment import Dependant
from workspace_tool.change.release.model import Release, follow_merged_library, read_release
from workspace_tool.change.release.status import ChangeStatus, rows_of, status_of
from workspace_tool.change.testing.store import tested_checkouts
from workspace_tool.core.context import Context
from workspace_tool.core.members import checkout_around
from workspace_tool.map.graph_selection import portable
from workspace_tool.ui.changes.model import ShownChange, has_ended, show_plan, show_status
from workspace_tool.ui.changes.notices import FINISHED_AGE, Notice, SentGroup, find_sent_groups
from workspace_tool.ui.page.actions import action
from wsctl_manifests.base.errors import WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError
from wsctl_manifests.repo.paths import is_within


@dataclass(frozen=True)
class Entry:
    """One item of the view, and the facts behind it. One that was not read has no `release`."""

    shown: ShownChange
    release: Release | None = None
    dependants: dict[str, Dependant] = field(default_factory=dict)


class Source(NamedTuple):
    """A checkout that may have a change."""

    folder: str
    name: str | None = None
    """The name that `change start` gave it."""
    base: str | None = None
    """What it was tested against."""


class Changes:
    """The changes and notices of a tree. `tree.cwd` is where the page was opened."""

    def __init__(self, tree: Context, *, subjects: bool) -> None:
        self._tree, self._subjects = tree, subjects
        self._changes: list[Entry] = []
        self._lone_notices: list[Entry] = []
        self.notices: list[Notice] = []
        groups = find_sent_groups(tree)
        self.sources = _find_sources(tree, groups)
        for source in self.sources:
            self._add(source)
        self._tally(groups)

    @property
    def entries(self) -> list[Entry]:
        """The changes and the notices. Those that something holds up come first."""
        return sorted(
            [*self._changes, *self._lone_notices],
            key=lambda e: (e.shown.is_finished, e.shown.ready, not e.shown.in_the_way),
        )

    @property
    def has_lone_notices(self) -> bool:
        """Whether some rows come from a tally."""
        return any(entry.release for entry in self._lone_notices)

    def has_work_ended(self) -> bool:
        """Return whether a test or an agent that is shown at work has ended. This is quick."""
        return any(
            has_ended(row, entry.dependants[row.repo])
            for entry in self.entries
            for row in entry.shown.repos
        )

    def read_answers_and_verdicts(self, retested: Collection[str]) -> None:
        """Bring the changes up to date, given that no file of a repo has changed."""
        self._changes = [_read_again(entry, retested) for entry in self._changes]

    def read_notices(self) -> bool:
        """Tally the notices again. Return False if one is about a change that was not read."""
        groups = find_sent_groups(self._tree)
        self._tally(groups)
        return _find_sources(self._tree, groups) == self.sources

    def _add(self, source: Source) -> None:
        releases = (entry.release for entry in self._changes if entry.release)
        if any(source.folder in each.tree.members.folders.values() for each in releases):
            return
        try:
            tree = follow_merged_library(self._tree.seen_from(source.folder))
            release = read_release(tree)
            if not release.changes and source.base:
                release = read_release(tree, source.base)
            if release.changes or source.name:
                self._changes.append(_read_change(release, source))
        except (WsctlError, GitError, OSError) as error:
            if source.name or source.base:  # Any other checkout need not be in git at all.
                name = source.name or self._tree.scan.relative(source.folder)
                self._changes.append(self._unreadable(name, error))

    def _unreadable(self, name: str, cause: Exception) -> Entry:
        error = as_wsctl_error(cause)
        finding = Finding(error.code, "error", None, error.message, error.full_hint)
        findings = [portable(finding, self._tree.scan)]
        return Entry(ShownChange(id=name, title=name, libraries=[], findings=findings))

    def _tally(self, groups: list[SentGroup]) -> None:
        covered = {
            asked.notice
            for entry in self._changes
            for dependant in entry.dependants.values()
            for asked in dependant.asked.values()
        }
        notices: list[Notice] = []
        lone: list[Entry] = []
        for sent in groups:
            try:
                notices.append(sent.show(subjects=self._subjects))
                if sent.is_notice and sent.group.id not in covered:
                    lone += _notice_entries(sent, notices[-1])
            except (WsctlError, GitError, OSError) as error:
                lone.append(self._unreadable(sent.group.id, error))
        self.notices = sorted(notices, key=lambda notice: notice.complete or notice.withdrawn)
        self._lone_notices = lone


def _find_sources(tree: Context, groups: list[SentGroup]) -> list[Source]:
    """Return the checkouts in which a change was started, tested or announced, and this one."""
    sources = [Source(folder, name) for name, folder in sorted(started_changes(tree).items())]
    sources += recently_tested(tree)
    pending = (sent.state for sent in groups if sent.is_notice and sent.is_pending)
    sources += (Source(state.folder) for state in pending if not state.commit)
    here = checkout_around(tree.cwd)
    if here and tree.cwd != tree.root and is_within(here.paths.repo, tree.root):
        sources.append(Source(here.folder))
    return [source for source in dict.fromkeys(sources) if Path(source.folder).is_dir()]


def recently_tested(tree: Context) -> list[Source]:
    """Return the checkouts whose changes `wsctl test` has run against in the last days."""
    tested = tested_checkouts(tree, (tree.clock() - FINISHED_AGE).timestamp())
    return [Source(each.folder, base=each.base) for each in tested]


def _read_change(release: Release, source: Source) -> Entry:
    id = source.name or "@".join(filter(None, (release.libraries[0], release.name)))
    status, dependants = status_of(release)
    shown = show_status(id, release, status, dependants)
    if release.changes:
        shown.plan = show_plan(release)
    elif source.name and release.is_known:
        shown.is_finished = True
        words = "change", "finish", source.name
        shown.action = action("If it is over, remove its worktrees", release.home, *words)
    return Entry(shown, release, dependants)


def _read_again(entry: Entry, retested: Collection[str]) -> Entry:
    if entry.release is None:
        return entry
    known = {key: each for key, each in entry.dependants.items() if key not in retested}
    status, dependants = status_of(entry.release, known=known)
    old, new = entry.shown, show_status(entry.shown.id, entry.release, status, dependants)
    shown = structs.replace(new, plan=old.plan, action=old.action, is_finished=old.is_finished)
    return Entry(shown, entry.release, dependants)


def _notice_entries(sent: SentGroup, notice: Notice) -> Iterator[Entry]:
    """Yield the entry of a notice that no listed change covers, unless it is past."""
    title = notice.subject or notice.id
    if notice.withdrawn:
        shown = ShownChange(id=notice.id, title=title, libraries=[notice.origin], withdrawn=True)
        yield Entry(structs.replace(shown, notice=notice.id, is_finished=True))
    elif sent.is_pending:
        tally, release, dependants, requests = sent.judged
        rows = rows_of(dependants.values(), requests)
        status = ChangeStatus(
            release.name, tally.complete, rows, release.bases, [], [], findings=tally.findings
        )
        shown = show_status(notice.id, release, status, dependants)
        shown.title, shown.notice, shown.is_finished = title, notice.id, tally.complete
        if not tally.complete:
            words = "messages", "reply", notice.id, "--resolve", "withdrawn", "--body", "TEXT"
            sender = sent.mail.store.repo.path
            shown.action = action("If the change is off, withdraw the notice", sender, *words)
        yield Entry(shown, release, dependants)
