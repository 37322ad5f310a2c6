"""Ask git which of a repo's files changed."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from workspace_tool.change import git_files
from workspace_tool.change.own_files import is_own_file
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.git import GitError, run_git

_USUAL_BRANCHES = ("main", "master", "trunk", "develop")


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
        head = _resolve_commit(folder, "HEAD")
        if head is None and since is None:
            return ChangedFiles(None, None, bool(uncommitted), uncommitted)
        base = _merge_base(folder, _default_branch(folder) if since is None else since)
        diff = ("diff", "--name-only", "--no-renames", "--relative", "-z", base, "HEAD", "--")
        committed = [path for path in _entries(folder, *diff) if not is_own_file(folder, path)]
    except GitError as error:
        message = f"Git cannot tell what changed in {folder}: {error}"
        raise BadInput("change-unknown", message, "Check that `git status` works there.") from None
    return ChangedFiles(base, head, bool(uncommitted), sorted({*committed, *uncommitted}))


def uncommitted_files(folder: str) -> list[str]:
    """Return the modified, staged and untracked files, except wsctl's own. Raise `GitError`."""
    prefix = _line(folder, "rev-parse", "--show-prefix")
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


def _merge_base(folder: str, ref: str) -> str:
    commit = _resolve_commit(folder, ref)
    if commit:
        with suppress(GitError):
            return _line(folder, "merge-base", commit, "HEAD")
    problem = f"shares no history with '{ref}'" if commit else f"has no commit called '{ref}'"
    raise _unknown_base(folder, problem)


def _default_branch(folder: str) -> str:
    """Return the remote's default branch, or else the local one."""
    refs = _line(
        folder, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"
    ).split()
    remotes = sorted(_line(folder, "remote").split(), key=lambda name: name != "origin")
    names = (_line(folder, "config", "--default=main", "init.defaultBranch"), *_USUAL_BRANCHES)
    candidates = [
        f"refs/remotes/{remote}/{name}" for remote in remotes for name in ("HEAD", *names)
    ]
    candidates += [f"refs/heads/{name}" for name in names]
    candidates += refs if len(refs) == 1 and not remotes else []
    for candidate in candidates:
        if candidate in refs:
            return candidate
    raise _unknown_base(folder, "has no default branch to compare with")


def _unknown_base(folder: str, problem: str) -> BadInput:
    hint = "Name a branch, tag or commit of that repo with --since REF."
    if _line(folder, "rev-parse", "--is-shallow-repository") == "true":
        problem, hint = f"is a shallow clone, and {problem}", "Run `git fetch --unshallow` there."
    return BadInput("change-unknown", f"{folder} {problem}.", hint)


def _resolve_commit(folder: str, ref: str) -> str | None:
    verify = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    try:
        return _line(folder, *verify)
    except GitError as error:
        if error.exit_code is None:
            raise
        return None


def _line(folder: str, *arguments: str) -> str:
    return os.fsdecode(run_git(folder, *arguments)).rstrip("\n")


def _entries(folder: str, *arguments: str) -> list[str]:
    return os.fsdecode(run_git(folder, *arguments)).split("\0")[:-1]
