"""Ask git which of a repo's files changed."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from workspace_tool.change import git_files
from workspace_tool.change.base_commit import merge_base
from workspace_tool.change.own_files import is_own_file
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.git import GitError, git_line, resolve_commit, run_git


class ChangedFiles(Struct, frozen=True):
    """The files that differ from `base`. Both commits are None before a repo's first commit."""

    base: str | None
    head: str | None
    dirty: bool
    files: list[str]


def changed_files(folder: str, since: str | None = None) -> ChangedFiles:
    """Return the changes since the merge base with `since`, and those not yet committed.

    The default is the default branch. Raise `BadInput` if git cannot tell.
    """
    try:
        uncommitted = uncommitted_files(folder)
        head = resolve_commit(folder, "HEAD")
        if head is None and since is None:
            return ChangedFiles(None, None, bool(uncommitted), uncommitted)
        base = merge_base(folder, since)
        diff = ("diff", "--name-only", "--no-renames", "--relative", "-z", base, "HEAD", "--")
        committed = [path for path in _entries(folder, *diff) if not is_own_file(folder, path)]
    except GitError as error:
        message = f"Git cannot tell what changed in {folder}: {error}"
        raise BadInput("change-unknown", message, "Check that `git status` works there.") from None
    return ChangedFiles(base, head, bool(uncommitted), sorted({*committed, *uncommitted}))


def uncommitted_files(folder: str) -> list[str]:
    """Return the modified, staged and untracked files, except wsctl's own. Raise `GitError`."""
    prefix = git_line(folder, "rev-parse", "--show-prefix")
    status = ("status", "--porcelain", "--no-renames", "--untracked-files=all", "-z", "--", ".")
    paths = {entry[3:].removeprefix(prefix) for entry in _entries(folder, *status)}
    # Git lists a folder only if it is a separate repo, and that repo answers for itself.
    return sorted(
        path for path in paths if not path.endswith("/") and not is_own_file(folder, path)
    )


def copy_files_at(
    folder: str | Path, commit: str, wanted: Callable[[str], bool], destination: Path
) -> None:
    """Write the regular files of `commit` whose path is `wanted` into an empty folder.

    Paths are given from `folder`, with forward slashes. Links and submodules are left out, and no
    filter runs. Raise `BadInput` if git cannot tell.
    """
    with git_files.explain_failure(folder):
        blobs = {
            path: entry.blob
            for path, entry in git_files.list_commit(Path(folder), commit).items()
            if entry.is_regular and _is_safe_to_write(path) and wanted(path)
        }
        contents = git_files.read_blobs(Path(folder), blobs.values())
        for path, blob in blobs.items():
            target = destination / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(contents[blob])


def _is_safe_to_write(path: str) -> bool:
    """Git would refuse to check out such a path, but a commit can still hold it."""
    native = Path(path)
    return not native.anchor and {"..", ".git"}.isdisjoint(map(str.lower, native.parts))


def _entries(folder: str, *arguments: str) -> list[str]:
    return os.fsdecode(run_git(folder, *arguments)).split("\0")[:-1]
