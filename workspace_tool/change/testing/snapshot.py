"""Copy repos into the cache, so that nothing that runs can change the user's files."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from workspace_tool.change import git_files
from workspace_tool.change.testing.cache import remove
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.tree_id import tree_id
from wsctl_manifests.base.git import git_line, resolve_commit, run_git

FileStates = dict[str, tuple[int, int]]
"""The size and the time of each file of a snapshot, by its path. A folder has zeros."""

_CLONE_SETTINGS = (
    "remote.origin.pushurl=wsctl-snapshot-cannot-push:",
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "gc.auto=0",
)


class Source(Struct, frozen=True):
    """One state of one repo: its working copy, or a commit."""

    repo: str
    folder: Path
    """The user's checkout."""
    place: str
    """The path of its main checkout from the root, which is its path in every snapshot too."""
    id: str
    """The tree id of a working copy, or the id of a commit."""
    is_commit: bool = False
    extra_files: tuple[tuple[str, Path], ...] = ()
    """The ignored files that `test.copy` names, each with the file to copy."""
    extra_id: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        """All that determines the content of its snapshot."""
        return self.place, self.id, self.extra_id


def take_snapshots(
    sources: Sequence[Source], root: Path, target: Path, kept_names: Collection[str] = ()
) -> None:
    """Make `target` a copy of `root` that has only `sources`. Folders in `kept_names` stay."""
    _empty(target, kept_names)
    target.mkdir(parents=True, exist_ok=True)
    for source in sorted(sources, key=lambda source: source.place):
        copy = target / source.place
        _copy_repo(source.folder, copy, source.id if source.is_commit else None, target)
        for name, original in source.extra_files:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            remove(copy / name)
            shutil.copy(original, copy / name)
        if not source.is_commit and tree_id(source.folder) != source.id:
            raise Untested(f"{source.repo} was edited during the run; run `wsctl test` again")
    for entry in _walk(target, kept_names):
        if entry.is_symlink():
            _redirect_link(Path(entry.path), root, target)


def find_extra_files(
    folder: Path, main_checkout: Path, patterns: Sequence[str]
) -> tuple[tuple[str, Path], ...]:
    """Return the files that `test.copy` names, each after its path from the repo's folder.

    A new worktree has no ignored files, so a pattern with no match there gets the main checkout's.
    """
    found: dict[str, Path] = {}
    for pattern in patterns:
        if not Path(pattern).parts or Path(pattern).anchor or ".." in Path(pattern).parts:
            raise Untested(f"test.copy names '{pattern}', which is not a path inside the repo")
        found |= _files_matching(folder, pattern) or _files_matching(main_checkout, pattern)
    return tuple(sorted(found.items()))


def _files_matching(folder: Path, pattern: str) -> dict[str, Path]:
    paths: set[Path] = set()
    for match in folder.glob(pattern):
        paths.update(match.rglob("*") if match.is_dir() else [match])
    names = (path.relative_to(folder) for path in paths if path.is_file())
    return {name.as_posix(): folder / name for name in names if ".git" not in name.parts}


def file_states(target: Path, kept_names: Collection[str]) -> FileStates:
    """Return what `tidy` needs to bring a snapshot back to its present state."""
    return {_name(entry, target): _state(entry) for entry in _walk(target, kept_names)}


def tidy(target: Path, before: FileStates, kept_names: Collection[str]) -> bool:
    """Delete what was added to a snapshot. Return whether it is then as it was `before`."""
    now = {}
    for entry in list(_walk(target, kept_names)):
        if _name(entry, target) in before:
            now[_name(entry, target)] = _state(entry)
        else:
            remove(Path(entry.path))
    return now == before


def _copy_repo(folder: Path, copy: Path, commit: str | None, target: Path) -> None:
    """Copy a working copy or a commit, with a clone that has its history and tags."""
    top, _, prefix = git_line(folder, "rev-parse", "--show-toplevel", "--show-prefix").partition(
        "\n"
    )
    depth = len(Path(prefix).parts)
    copy_top = copy.parents[depth - 1] if depth else copy
    if not copy_top.is_relative_to(target):
        copy_top, prefix = copy, ""  # The clone begins above the root.
    copy.mkdir(parents=True, exist_ok=True)
    if not (copy_top / ".git").exists():
        _clone(Path(top), copy_top, commit)
    if commit:
        listing = git_files.list_commit(folder, commit)
        in_clone = git_line(folder, "rev-parse", "--show-prefix")
        run_git(copy_top, "read-tree", "--empty")
        run_git(copy_top, "read-tree", f"--prefix={prefix}", f"{commit}:{in_clone}")
        run_git(copy_top, "checkout-index", "--all", "--force", timeout=None)
    else:
        listing = git_files.list_working_copy(folder)
        names = [name for name, entry in listing.items() if not entry.is_submodule]
        _copy_files(folder, copy, names)
    for name, entry in listing.items():
        if entry.is_submodule and git_files.is_checked_out(folder / name):
            _copy_repo(folder / name, copy / name, entry.blob if commit else None, target)


def _copy_files(folder: Path, copy: Path, names: list[str]) -> None:
    # A sparse checkout lists files that are not there.
    names = [name for name in names if os.path.lexists(folder / name)]
    for parent in {(copy / name).parent for name in names}:
        parent.mkdir(parents=True, exist_ok=True)
    for name in names:
        (copy / name).unlink(missing_ok=True)
        shutil.copy(folder / name, copy / name, follow_symlinks=False)
    # Some build tools ship only what git tracks, and a new file will be tracked by its release.
    request = b"".join(os.fsencode(name) + b"\0" for name in names)
    run_git(copy, "update-index", "--add", "-z", "--stdin", stdin=request, timeout=None)


def _clone(top: Path, copy_top: Path, commit: str | None) -> None:
    """Give a folder a `.git` that borrows the user's objects. The folder need not be empty."""
    scratch = copy_top / ".wsctl-clone"
    options = ["--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin"]
    options += [f"--config={setting}" for setting in _CLONE_SETTINGS]
    run_git(copy_top, "clone", *options, "--", str(top), str(scratch), timeout=None)
    (scratch / ".git").rename(copy_top / ".git")
    scratch.rmdir()
    if commit:
        if resolve_commit(copy_top, commit) is None:  # Git does not share a shallow clone.
            run_git(copy_top, "fetch", "--quiet", "--update-shallow", "origin", commit)
        run_git(copy_top, "update-ref", "--no-deref", "HEAD", commit)


def _redirect_link(link: Path, root: Path, target: Path) -> None:
    """Keep an absolute link into the tree from leading a write back to the user's files."""
    destination = link.readlink()
    if destination.is_absolute() and destination.is_relative_to(root):
        link.unlink()
        link.symlink_to(target / destination.relative_to(root))


def _empty(folder: Path, kept_names: Collection[str]) -> None:
    if not kept_names or not folder.is_dir():
        remove(folder)
        return
    for path in folder.iterdir():
        # Bytecode is of no use with new files, and would keep a deleted package importable.
        if path.is_symlink() or not path.is_dir() or path.name in (".git", "__pycache__"):
            remove(path)
        elif path.name not in kept_names:
            _empty(path, kept_names)
    if not any(folder.iterdir()):
        folder.rmdir()


def _walk(folder: str | Path, kept_names: Collection[str]) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as scan:
        entries = [each for each in scan if each.name != ".git" and each.name not in kept_names]
    for entry in entries:
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, kept_names)


def _name(entry: os.DirEntry[str], target: Path) -> str:
    return ascii(entry.path.removeprefix(str(target)))  # A name need not be valid UTF-8.


def _state(entry: os.DirEntry[str]) -> tuple[int, int]:
    if entry.is_dir(follow_symlinks=False):
        return 0, 0
    status = entry.stat(follow_symlinks=False)
    return status.st_size, status.st_mtime_ns
