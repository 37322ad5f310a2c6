"""The journal: a copy of a repo's mail in git's common folder, where no git command removes it.

    wsctl-journal/PATH-IN-CHECKOUT/
        inbox/ outbox/ sent/ mailboxes/ groups/ purged/     as under `.prd_plugin/`
        records.json     local records, which have no packages
        ids.log          which uid first had each id, and the highest numbers on any branch
        owner            in a monorepo, the id of the repo, since a later one may get its path
        damaged/         copies that failed validation
    wsctl-journal/left-for-DIGEST    says that another path's journal has mail for that id

An agent's sandbox may make `.git` read-only, so every write is best effort, and a later command
catches up. Nothing is flushed to disk: the mail folders hold the durable copy.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from workspace_tool.messages.storage.packages import digest
from workspace_tool.messages.storage.requests_file import MAX_BYTES, RequestsFile
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import append_to_file, read_file
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.privacy import make_private
from wsctl_manifests.repo.git_layout import GitLayout, find_layout
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import RepoPaths

OWN = "."
"""The origin of this repo's own ids, whatever the repo was called at the time."""
_HIGHEST = "#"
_JOURNALS = "wsctl-journal"
_OWNER = "owner"
_RESTORED_MARKER = "journal-restored"
_BEHIND_MARKER = "journal-behind"


class Claim(NamedTuple):
    """An id and the uid that it means. Claims sort oldest first."""

    time: str
    origin: str
    label: str
    uid: str


class Journal:
    """One repo's journal, which may not exist yet."""

    def __init__(self, repo: RepoInfo, layout: GitLayout) -> None:
        self.key = "top" if layout.inside == "." else _key_in_monorepo(repo, layout)
        self.folder = os.path.join(layout.common, _JOURNALS, self.key)
        self._repo_id = repo.id
        self._owner = repo.key.encode()
        self.layout = layout
        self.paths = RepoPaths(repo.path, self.folder)
        self.write_error: OSError | None = None
        self._log_content: bytes | None = None
        self._holders: dict[bytes, bytes] | None = None

    def exists(self) -> bool:
        """Return whether anything has been written to it."""
        return os.path.isdir(self.folder)

    def is_ahead_of(self, locations: list[RepoPaths]) -> bool:
        """Return whether git may have removed mail since the journal was last restored.

        The marker is git-ignored like the mail, so whatever removes one removes the other.
        """
        return not any(os.path.exists(restored_marker(paths)) for paths in locations)

    @cached_property
    def was_synced(self) -> bool:
        """Whether a sync had finished in this clone when this was first asked."""
        return os.path.exists(self._path("synced"))

    def mark_synced(self) -> None:
        """Record that a sync has finished."""
        if not self.was_synced:
            self.write("synced", b"")

    def mark_restored(self, paths: RepoPaths) -> None:
        """Record that the journal has been restored to these mail folders, and whose it is."""
        if _read(marker := restored_marker(paths)) != os.fsencode(self.key):
            atomic.replace_file(marker, os.fsencode(self.key), durable=False, private=True)
        if self.key != "top" and self.read(_OWNER) != self._owner:
            self.write(_OWNER, self._owner)

    def owner(self) -> str:
        """Return the key of the package that last used this journal, or "" outside a monorepo."""
        return "" if self.key == "top" else self.read(_OWNER).decode(errors="replace")

    def leave_for(self, owner: str) -> None:
        """Tell a package that has moved away that this journal has mail for it."""
        atomic.replace_file(self.left_marker(owner), b"", private=True)

    def left_marker(self, owner: str) -> str:
        """Return the file that `leave_for` writes."""
        return os.path.join(os.path.dirname(self.folder), f"left-for-{digest(owner)}")

    def make_private(self) -> None:
        """Close the journals of this clone to other users, if an earlier release left them open."""
        make_private(os.path.dirname(self.folder))

    def others_in_monorepo(self) -> Iterator[tuple[str, str, str]]:
        """Yield the folder, its repo's key and its repo's path for each other package's journal."""
        journals = os.path.dirname(self.folder)
        for key in os.listdir(journals) if os.path.isdir(journals) else ():
            if key.startswith("in-") and key != self.key:
                folder = os.path.join(journals, key)
                inside = _unescape(key.removeprefix("in-").partition("%%")[0])
                owner = _read(os.path.join(folder, _OWNER)).decode(errors="replace")
                yield folder, owner, os.path.join(self.layout.top, inside)

    def adopt_ids(self, other_folder: str) -> None:
        """Take over the ids and the numbers of this repo's journal at an earlier path."""
        highest = {prefix: self.highest(prefix) for prefix in ("REQ", "MSG")}
        claims = [line for line in self._log.split(b"\n") if not line.startswith(_HIGHEST.encode())]
        # The first claim of an id wins, and the earlier journal's are older.
        earlier = _read(os.path.join(other_folder, "ids.log"))
        self.write("ids.log", b"\n".join([earlier, *claims, b""]))
        self.refresh()
        for prefix, number in highest.items():
            self.reserve(prefix, number)

    def write(self, relative_path: str, data: bytes, modified: int | None = None) -> None:
        """Write a file, optionally with a modification time in nanoseconds."""
        with self.best_effort():
            path = self._make_parent(relative_path)
            atomic.replace_file(path, data, durable=False, private=True)
            if modified is not None:
                os.utime(path, ns=(modified, modified))

    def move(self, source: str, target: str) -> None:
        """Move a file, if the journal has it."""
        with self.best_effort(), suppress(FileNotFoundError):
            os.replace(self._path(source), self._make_parent(target))

    def remove(self, relative_path: str) -> None:
        """Remove a file, if the journal has it."""
        with self.best_effort():
            atomic.remove(self._path(relative_path))

    def read(self, relative_path: str) -> bytes:
        """Return a file's content, or nothing if it is missing or unreadable."""
        return _read(self._path(relative_path))

    def local_records(self) -> RequestsFile:
        """Read the local records."""
        return RequestsFile(self._path("records.json"))

    def save_local_records(self, records: RequestsFile) -> None:
        """Write the local records, and flush them to disk: no package stands in for them."""
        with self.best_effort():
            self._make_parent("records.json")
            records.save(private=True)

    def holder(self, origin: str, label: str) -> str | None:
        """Return the uid that first had an id in this clone."""
        if self._holders is None:
            claims = (line.rpartition(b"\t") for line in reversed(self._log.split(b"\n")))
            self._holders = {id: uid for id, _, uid in claims}
        uid = self._holders.get(f"{origin}\t{label}".encode())
        return None if uid is None else uid[:32].decode(errors="replace")

    def own_label(self, uid: str) -> str | None:
        """Return the number that this repo gave to a request, on any branch."""
        found = re.search(rf"\n\.\t(\S+)\t{uid}\n".encode(), self._log)
        return found[1].decode(errors="replace") if found else None

    def claim(self, claims: Iterable[Claim], *, are_new: bool = False) -> None:
        """Append claims, oldest first. Unless they `are_new`, skip those that are there."""
        lines = [f"{c.origin}\t{c.label}\t{c.uid}".encode() for c in sorted(claims)]
        known = set() if are_new or not lines else set(self._log.split(b"\n"))
        if lines := [line for line in lines if line not in known]:
            self._append(lines)

    def highest(self, prefix: str) -> int:
        """Return the highest number that this clone has used or seen, on any branch."""
        if (logged := self._logged_highest(prefix)) is not None:
            return logged
        claimed = re.findall(rf"\n\.\t{prefix}-([0-9]{{1,15}})\t".encode(), self._log)
        return max([self._highest_on_branches[prefix], *map(int, claimed)])

    def reserve(self, prefix: str, number: int) -> None:
        """Make sure that no number up to this one is issued again."""
        number = max(number, self.highest(prefix))
        if number != self._logged_highest(prefix):
            self._append([f"{_HIGHEST}\t{prefix}\t{number};".encode()])

    def unwritable_finding(self, reason: str | None = None) -> Finding:
        """Return the finding for a journal that is behind, by default after a failed write."""
        error = self.write_error
        reason = reason or (error and error.strerror) or str(error)
        message = f"some mail has no second copy, so `git clean -fdx` would remove it: {reason}"
        hint = Hint("Run ", wsctl("messages sync"), " where the git folder can be written.")
        return Finding("journal-unwritable", "warning", self._repo_id, message, hint, self.folder)

    def refresh(self) -> None:
        """Forget what was read."""
        self._log_content = self._holders = None

    @contextmanager
    def best_effort(self) -> Iterator[None]:
        """Remember a failed write, and go on."""
        try:
            yield
        except OSError as error:
            self.write_error = error

    @property
    def _log(self) -> bytes:
        if self._log_content is None:
            self._log_content = self.read("ids.log")
        return self._log_content

    def _append(self, lines: list[bytes]) -> None:
        with self.best_effort():
            # The leading line break ends a line that a full disk cut short.
            append_to_file(self._make_parent("ids.log"), b"\n" + b"\n".join(lines) + b"\n")
        self.refresh()

    def _logged_highest(self, prefix: str) -> int | None:
        _, found, rest = self._log.rpartition(f"\n{_HIGHEST}\t{prefix}\t".encode())
        digits, end, _ = rest[:20].partition(b";")
        return int(digits) if found and end and digits.isdigit() else None

    @cached_property
    def _highest_on_branches(self) -> dict[str, int]:
        # Loaded late, because a send seldom needs it.
        from workspace_tool.messages.storage.branches import highest_on_branches

        return highest_on_branches(self.layout)

    def _path(self, relative_path: str) -> str:
        return os.path.join(self.folder, relative_path)

    def _make_parent(self, relative_path: str) -> str:
        path = self._path(relative_path)
        atomic.make_folders(self.layout.common, os.path.dirname(path), private=True, durable=False)
        return path


def find_journal(repo: RepoInfo) -> Journal | None:
    """Return a repo's journal, or None if the repo is not in git."""
    layout = find_layout(repo.path)
    return Journal(repo, layout) if layout and layout.is_valid() else None


def may_have_mail(repo: RepoInfo) -> bool:
    """Return False for a repo that has never had mail, which tree-wide commands can skip."""
    return repo.paths.may_have_mail() or bool((journal := find_journal(repo)) and journal.exists())


def empty_journal(folder: Path) -> None:
    """Remove all but the name of its owner, which keeps the next package at that path out of it."""
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != _OWNER:
            path.unlink()


def restored_marker(paths: RepoPaths) -> str:
    """Return the file that says that the journal has been restored to these mail folders."""
    return os.path.join(paths.local, _RESTORED_MARKER)


def behind_marker(paths: RepoPaths) -> str:
    """Return the file that says that these mail folders may hold mail that the journal lacks."""
    return os.path.join(paths.local, _BEHIND_MARKER)


def _key_in_monorepo(repo: RepoInfo, layout: GitLayout) -> str:
    """Return the journal's folder: the repo's path, plus its id if another repo had that path."""
    key = "in-" + _escape(layout.inside)
    # The marker keeps a repo with its journal when its id changes.
    marked = os.fsdecode(_read(restored_marker(repo.paths)))
    if re.fullmatch(re.escape(key) + r"(%%[0-9a-f]+)?", marked):
        return marked
    owner = _read(os.path.join(layout.common, _JOURNALS, key, _OWNER))
    return key if owner in (b"", repo.key.encode()) else f"{key}%%{digest(repo.key)}"


def _read(path: str) -> bytes:
    try:
        return read_file(path, MAX_BYTES)
    except OSError:
        return b""


def _escape(path: str) -> str:
    return path.replace("%", "%25").replace(os.sep, "%2F")


def _unescape(text: str) -> str:
    return text.replace("%2F", os.sep).replace("%25", "%")
