"""The files of one side of a repo: a commit, or a working copy."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from pathlib import Path, PurePosixPath
from typing import Any

from workspace_tool.change import git_files
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.git import run_git
from wsctl_manifests.base.text import decode
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.paths import GENERATED_FOLDER_MARKERS

MAX_READ_BYTES = 32 * 2**20
_INSTALLED_FOLDERS = frozenset(
    {".git", ".venv", ".wsctl", ".yarn", "__pycache__", "node_modules", "site-packages"}
)


class Files:
    """A listing whose content is read on demand. Raise `BadInput` if git cannot list it."""

    def __init__(self, folder: str | Path, commit: str | None = None) -> None:
        self.folder = Path(folder)
        self.commit = commit
        with git_files.explain_failure(folder):
            if commit is not None:
                listing = git_files.list_commit(self.folder, commit)
            elif find_layout(str(folder)):
                listing = git_files.list_working_copy(self.folder)
            else:
                listing = _list_without_git(self.folder)
        self.submodules = {path: each.blob for path, each in listing.items() if each.is_submodule}
        self.blobs = {
            path: entry.blob
            for path, entry in sorted(listing.items())
            if entry.is_regular and _INSTALLED_FOLDERS.isdisjoint(path.split("/"))
        }
        """Each file's blob id, which is empty in a folder that git does not know."""

    def without_files(self) -> "Files":
        """Return the side that a repo's first commit is compared with."""
        empty = copy(self)
        empty.blobs, empty.submodules = {}, {}
        return empty

    def named(self, *names: str) -> list[str]:
        """Return the paths of the files that have one of these names."""
        return [path for path in self.blobs if path.rpartition("/")[2] in names]

    def read(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
        """Yield each file's content, or None if it is unreadable or past the limit."""
        if self.commit is not None:
            yield from self._read_blobs(paths)
            return
        for path in paths:
            try:
                yield path, read_file(str(self.folder / path), MAX_READ_BYTES)
            except OSError:
                yield path, None

    def read_tables(self, name: str, parse: Callable[[str], object]) -> dict[str, dict[str, Any]]:
        """Return each package file of this name, parsed, by its folder.

        An invalid one is empty. The readers of package files report it.
        """
        tables = {}
        for path, content in self.read(self.named(name)):
            try:
                table = parse(decode(content or b""))
            except (ValueError, RecursionError):
                table = None
            tables[path.rpartition("/")[0]] = table if isinstance(table, dict) else {}
        return tables

    def is_as_listed(self, path: str, content: bytes) -> bool:
        """Return whether `content` has the listed blob id. A file may be saved at any moment."""
        if self.commit is not None:
            return True
        blob = self.blobs[path]
        algorithm = "sha256" if len(blob) == 64 else "sha1"
        return any(
            hashlib.new(algorithm, b"blob %d\0%b" % (len(form), form)).hexdigest() == blob
            for form in (content, content.replace(b"\r\n", b"\n"))
        )

    def _read_blobs(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
        if not paths:
            return
        with git_files.explain_failure(self.folder):
            request = "".join(f"{self.blobs[path]}\n" for path in paths).encode()
            sizes = run_git(self.folder, "cat-file", "--batch-check=%(objectsize)", stdin=request)
            batch: list[str] = []
            batch_bytes = 0
            for path, size in zip(paths, sizes.splitlines(), strict=True):
                if not size.isdigit() or int(size) > MAX_READ_BYTES:
                    yield path, None
                    continue
                if batch_bytes + int(size) > MAX_READ_BYTES:
                    yield from self._read_batch(batch)
                    batch, batch_bytes = [], 0
                batch.append(path)
                batch_bytes += int(size)
            yield from self._read_batch(batch)

    def _read_batch(self, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        contents = git_files.read_blobs(self.folder, (self.blobs[path] for path in paths))
        return ((path, contents[self.blobs[path]]) for path in paths)


def folders_above(path: str) -> list[str]:
    """Return the folders that hold a path, nearest first. The repo's own folder is ""."""
    return ["" if str(each) == "." else str(each) for each in PurePosixPath(path).parents]


def table_at(table: object, *keys: str) -> dict[str, Any]:
    """Return a nested table of a package file, or an empty one if it is anything else."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _list_without_git(top: Path) -> git_files.Listing:
    listing = {}
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if name not in _INSTALLED_FOLDERS]
        if not GENERATED_FOLDER_MARKERS.isdisjoint(names):
            subfolders.clear()
            continue
        for name in names:
            listing[Path(folder, name).relative_to(top).as_posix()] = git_files.Entry("100644", "")
    return listing
