"""List the files of a commit or a working copy as git would store them.

Paths are given from the repo's folder, which may be below the top of its clone. Nothing is written
in the clone. Every function raises `GitError` or `OSError` if git cannot tell.
"""

import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.git import GitError, git_line, resolve_commit, run_git

# These would hide a change, run a program, refuse a file, or write beside the real index.
_OVERRIDDEN_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "index.sparse=false",
)


class Entry(NamedTuple):
    """A file's mode and blob id. For a submodule, `blob` is the id of its commit."""

    mode: str
    blob: str

    @property
    def is_regular(self) -> bool:
        """Whether this is a file, and not a link or a submodule."""
        return self.mode.startswith("100")

    @property
    def is_link(self) -> bool:
        """Whether this is a symbolic link."""
        return self.mode == "120000"

    @property
    def is_submodule(self) -> bool:
        """Whether this is a submodule."""
        return self.mode == "160000"


Listing = dict[str, Entry]

_UNREAD = Entry("100644", "")


class WorkingCopy(NamedTuple):
    """The files as they are staged, and as they are on disk."""

    staged: Listing
    files: Listing


@contextmanager
def explain_failure(folder: str | Path) -> Iterator[None]:
    """Turn a failure to read the repo in `folder` into the error that users see."""
    try:
        yield
    except (GitError, OSError) as error:
        message = f"Git cannot tell what changed in {folder}: {error}"
        raise BadInput("change-unknown", message, "Check that `git status` works there.") from None


def is_checked_out(submodule: Path) -> bool:
    """Return whether a submodule's folder holds a clone."""
    return not submodule.is_symlink() and (submodule / ".git").exists()


def has_commit(submodule: Path, commit: str) -> bool:
    """Return whether a submodule's folder holds a clone that has `commit`."""
    return is_checked_out(submodule) and resolve_commit(submodule, commit) is not None


def list_commit(folder: Path, commit: str) -> Listing:
    """Return the files of a commit."""
    listing = {}
    for row in _rows(run_git(folder, "ls-tree", "-r", "-z", "--end-of-options", commit)):
        details, _, path = row.partition("\t")
        mode, _, blob = details.split()
        listing[path] = Entry(mode, blob)
    return listing


def list_working_copy(folder: Path) -> Listing:
    """Return the files that `git add --all` would stage, and the edits that git was told to skip.

    Git does the hashing, in a copy of the index, so modes, filters and line endings come out as
    they would in a commit. A file that a sparse checkout leaves out is listed as it is staged.
    """
    return read_working_copy(folder, hash_untracked=True).files


def read_working_copy(folder: Path, *, hash_untracked: bool) -> WorkingCopy:
    """Do the work of `list_working_copy`, and return what is staged too.

    Without `hash_untracked`, an untracked file has an empty blob id. It may be a large data set.
    """
    with tempfile.TemporaryDirectory(prefix="wsctl-index-") as scratch:
        index = _ScratchIndex(folder, Path(scratch) / "index")
        rows = index.read()
        if not rows:
            _require_not_ignored(folder)
        staged = {row.path: row.entry for row in rows}
        assumed = [row.path for row in rows if row.tag.islower()]
        skipped = [
            row.path for row in rows if row.tag in "Ss" and os.path.lexists(folder / row.path)
        ]
        index.update(assumed, "--no-assume-unchanged")
        index.update(skipped, "--no-skip-worktree")
        changed = index.find_changed()
        unread = set() if hash_untracked else changed - staged.keys()
        changed -= unread
        if changed:
            # Removal comes first, because a file may have taken the place of a folder.
            submodules = {row.path for row in rows if row.entry.is_submodule}
            gone = {path for path in changed if _is_gone(folder, path, path in submodules)}
            index.update(gone, "--force-remove")
            index.update(changed - gone, "--add", "--replace", "--info-only")
            rows = index.read()
    files = {row.path: row.entry for row in rows}
    return WorkingCopy(staged, files | dict.fromkeys(unread, _UNREAD))


def read_blobs(folder: Path, blobs: Iterable[str]) -> dict[str, bytes]:
    """Return the content of each blob, from one run of git."""
    wanted = sorted(set(blobs))
    if not wanted:
        return {}
    request = "".join(f"{blob}\n" for blob in wanted).encode()
    output = io.BytesIO(run_git(folder, "cat-file", "--batch", stdin=request))
    contents = {}
    for blob in wanted:
        size = output.readline().split()[-1]
        if not size.isdigit():
            raise GitError(f"the object {blob} is missing")
        contents[blob] = output.read(int(size))
        output.readline()
    return contents


class _IndexRow(NamedTuple):
    path: str
    entry: Entry
    tag: str  # "S" marks skip-worktree, and lower case marks assume-unchanged.


class _ScratchIndex:
    """A copy of a clone's index, which git may change freely."""

    def __init__(self, folder: Path, file: Path) -> None:
        self._folder, self._file = folder, file
        self._original = folder / git_line(folder, "rev-parse", "--git-path", "index")
        with suppress(FileNotFoundError):  # A new repo has no index.
            # The time is kept, because git rereads the files that are as new as the index.
            shutil.copy2(self._original, file)

    def read(self) -> list[_IndexRow]:
        rows = []
        for row in _rows(self._git("ls-files", "--stage", "-v", "-z")):
            details, _, path = row.partition("\t")
            tag, mode, blob, _ = details.split()
            rows.append(_IndexRow(path, Entry(mode, blob), tag))
        return rows

    def find_changed(self) -> set[str]:
        """Return the modified, deleted, conflicted and untracked paths."""
        output = self._git("ls-files", "--modified", "--others", "--exclude-standard", "-z")
        # Git lists a folder only if it is a separate repo, and that repo answers for itself.
        return {path for path in _rows(output) if not path.endswith("/")}

    def update(self, paths: Iterable[str], *options: str) -> None:
        request = b"".join(os.fsencode(path) + b"\0" for path in sorted(paths))
        if request:
            self._git("update-index", *options, "-z", "--stdin", stdin=request)

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        settings = [word for setting in _OVERRIDDEN_SETTINGS for word in ("-c", setting)]
        env = {"GIT_INDEX_FILE": str(self._file)}
        try:
            return run_git(self._folder, *settings, *arguments, stdin=stdin, env=env)
        except GitError as error:
            reason = str(error).replace(str(self._file), str(self._original))
            raise GitError(reason, error.exit_code) from None


def _is_gone(folder: Path, path: str, is_submodule: bool) -> bool:
    """Return whether nothing that git could store is at `path` any more."""
    if any((folder / parent).is_symlink() for parent in Path(path).parents[:-1]):
        return True
    file = folder / path
    return not (file.is_symlink() or file.is_file() or (is_submodule and file.is_dir()))


def _require_not_ignored(folder: Path) -> None:
    """Refuse a folder that an enclosing clone ignores, where no edit would ever show."""
    if not git_line(folder, "rev-parse", "--show-prefix"):
        return
    try:
        run_git(folder, "check-ignore", "--quiet", ".")
    except GitError as error:
        if error.exit_code == 1:
            return
        raise
    raise GitError("it is not a clone, and the clone around it ignores it")


def _rows(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
