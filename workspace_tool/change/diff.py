"""Ask git which of a repo's files changed.

Listings are compared, in place of `git diff` and `git status`, because many settings make those
hide a change: a submodule's `ignore`, `assume-unchanged` and `skip-worktree` among them.
"""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from workspace_tool.change import git_files
from workspace_tool.change.base_commit import merge_base
from workspace_tool.change.git_files import Entry, Listing, WorkingCopy
from workspace_tool.change.own_files import is_settings_file, users_files
from wsctl_manifests.base.git import GitError, resolve_commit


class ChangedFiles(Struct, frozen=True):
    """The files that differ from `base`. Both commits are None before a repo's first commit.

    A path that ends with a slash is a submodule in which any file may have changed.
    """

    base: str | None
    head: str | None
    dirty: bool
    files: list[str]


def changed_files(folder: str, since: str | None = None) -> ChangedFiles:
    """Return the changes since the merge base with `since`, and those not yet committed.

    The default is the default branch. Raise `BadInput` if git cannot tell.
    """
    root = Path(folder)
    with git_files.explain_failure(root):
        head, at_head, working = _read_checkout(root)
        uncommitted = _compare_working_copy(root, at_head, working)
        base = None if head is None and since is None else merge_base(root, since)
        committed = set()
        if base is not None and base != head:
            committed = _compare(root, git_files.list_commit(root, base), at_head)
    return ChangedFiles(base, head, bool(uncommitted), sorted(committed | uncommitted))


def files_only_on(folder: str, ref: str) -> list[str]:
    """Return the files that another branch has changed, and that HEAD has in another state.

    Raise `BadInput` if git cannot tell.
    """
    root = Path(folder)
    with git_files.explain_failure(root):
        base = merge_base(root, ref)
        if base == resolve_commit(root, ref):
            return []
        before, ours, theirs = (git_files.list_commit(root, each) for each in (base, "HEAD", ref))
        return sorted(_compare(root, before, theirs) & _compare(root, ours, theirs))


def uncommitted_files(folder: str) -> list[str]:
    """Return the files in which the user has work that no commit holds. Raise `GitError`.

    An edit to committed settings of wsctl counts here, although it changes nothing for a consumer.
    """
    root = Path(folder)
    try:
        _, at_head, working = _read_checkout(root)
        paths = _compare_working_copy(root, at_head, working)
    except OSError as error:
        raise GitError(str(error)) from None
    for path in filter(is_settings_file, at_head):
        if not at_head[path] == working.staged.get(path) == working.files.get(path):
            paths.add(path)
    return sorted(paths)


def _read_checkout(root: Path) -> tuple[str | None, Listing, WorkingCopy]:
    """Return the commit of HEAD, its files, and the working copy."""
    working = git_files.read_working_copy(root, hash_untracked=False)
    head = resolve_commit(root, "HEAD")
    return head, git_files.list_commit(root, head) if head else {}, working


def _compare_working_copy(root: Path, at_head: Listing, working: WorkingCopy) -> set[str]:
    """Return the staged, modified and untracked paths, those in submodules included."""
    paths = _compare(root, at_head, working.staged)
    paths |= _compare(root, at_head, working.files, is_on_disk=True)
    for path, entry in working.files.items():
        if entry.is_submodule and git_files.is_checked_out(root / path):
            _, inner_head, inner_working = _read_checkout(root / path)
            inner = _compare_working_copy(root / path, inner_head, inner_working)
            paths.update(f"{path}/{inner_path}" for inner_path in inner)
    return paths


def _compare(root: Path, old: Listing, new: Listing, *, is_on_disk: bool = False) -> set[str]:
    """Return the paths at which the user's content differs. `is_on_disk` is about `new`."""
    differing = {path for path, _ in old.items() ^ new.items()}
    if not differing:
        return set()
    old = users_files(root, old, is_on_disk=False, only=differing)
    new = users_files(root, new, is_on_disk=is_on_disk, only=differing)
    paths = set()
    for path in {path for path, _ in old.items() ^ new.items()}:
        sides = old.get(path), new.get(path)
        if any(entry and entry.is_submodule for entry in sides):
            paths |= _compare_submodule(root, path, *sides)
        else:
            paths.add(path)
    return paths


def _compare_submodule(root: Path, path: str, *sides: Entry | None) -> set[str]:
    """Return a submodule's path, and the paths in it that differ between its two commits."""
    listings: list[Listing] = []
    for entry in sides:
        if entry is None or not entry.is_submodule:
            listings.append({})
        elif git_files.has_commit(root / path, entry.blob):
            listings.append(git_files.list_commit(root / path, entry.blob))
        else:
            return {f"{path}/"}
    return {path, *(f"{path}/{inner}" for inner in _compare(root / path, *listings))}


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
