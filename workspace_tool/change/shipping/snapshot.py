"""The files of a working copy or a commit, read in the same way."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from workspace_tool.change import git_files
from workspace_tool.change.tree_id import commit_listing, working_listing
from wsctl_manifests.base.text import decode, is_utf8

_FILES_IN_MEMORY = 500


class Snapshot:
    """A repo's files at `commit`, or on disk. Raise `BadInput` if git cannot tell."""

    def __init__(self, folder: str, commit: str | None = None) -> None:
        self._root, self._commit = Path(folder), commit
        self.listing = commit_listing(folder, commit) if commit else working_listing(folder)
        self._is_in_submodule = cache(self._find_submodule)

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield each path with its text, or with a link's target. Submodules are not read."""
        wanted = (
            path
            for path in paths
            if path in self.listing and not self.listing[path].is_submodule
            if not self._is_in_submodule(path.rpartition("/")[0])
        )
        while batch := list(islice(wanted, _FILES_IN_MEMORY)):
            with git_files.explain_failure(self._root):
                contents = self._read_batch(batch)
            for path in batch:
                data = contents[path]
                text = decode(data, "surrogateescape" if is_utf8(data) else "replace")
                yield path, text.replace("\r\n", "\n")

    def text(self, path: str) -> str:
        """Return the text of one file, or "" if there is none."""
        return next((text for _, text in self.read([path])), "")

    def _read_batch(self, paths: list[str]) -> dict[str, bytes]:
        contents = {}
        for path in () if self._commit else paths:
            file = self._root / path
            if file.is_symlink():
                contents[path] = bytes(file.readlink())
            elif file.is_file():
                contents[path] = file.read_bytes()
        stored = {path: self.listing[path].blob for path in paths if path not in contents}
        blobs = git_files.read_blobs(self._root, stored.values())
        return contents | {path: blobs[blob] for path, blob in stored.items()}

    def _find_submodule(self, folder: str) -> bool:
        if not folder:
            return False
        outer = folder.rpartition("/")[0]
        return self._is_in_submodule(outer) or git_files.is_checked_out(self._root / folder)
