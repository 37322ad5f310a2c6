"""Edits to several files, planned first so that a dry run and a real run do the same work."""

import difflib
import errno
import os
from collections.abc import Callable

from msgspec import Struct

from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import TryAgain
from wsctl_manifests.documents.editor import Editor


class FileChange(Struct, frozen=True):
    """A change to one file that was made, or would be made in a dry run."""

    file: str
    diff: str


class Changes:
    """Collects edits. Nothing is written before `finish`."""

    def __init__(self, base: str) -> None:
        self._base = base
        self._editors: dict[str, Editor] = {}
        self._deleted: set[str] = set()

    def edit(self, path: str) -> Editor:
        """Return the editor of a file, which need not exist yet."""
        if path not in self._editors:
            self._editors[path] = Editor(path)
        return self._editors[path]

    def delete(self, path: str) -> None:
        """Plan to remove a file."""
        self.edit(path).text = ""
        self._deleted.add(path)

    def finish(
        self, *, dry_run: bool, prepare: Callable[[], None] = lambda: None
    ) -> list[FileChange]:
        """Write every changed file, unless this is a dry run, and return the diffs.

        `prepare` is called after all the files are checked, and before the first is written.
        """
        changed = [editor for editor in self._editors.values() if self._differs(editor)]
        if not dry_run:
            for editor in changed:
                _check_writable(editor)
            prepare()
            for editor in changed:
                self._write(editor)
        return [FileChange(editor.path, self._diff(editor)) for editor in changed]

    def _differs(self, editor: Editor) -> bool:
        if editor.path in self._deleted:
            return editor.before is not None
        return editor.text != editor.original

    def _write(self, editor: Editor) -> None:
        if editor.path in self._deleted:
            atomic.remove(editor.path)
        else:
            atomic.write_resumably(editor.path, editor.after)

    def _diff(self, editor: Editor) -> str:
        name = editor.path.removeprefix(os.path.join(self._base, "")).replace(os.sep, "/")
        lines = difflib.unified_diff(
            editor.original.splitlines(),
            editor.text.splitlines(),
            "/dev/null" if editor.before is None else f"a/{name}",
            "/dev/null" if editor.path in self._deleted else f"b/{name}",
            lineterm="",
        )
        return "".join(f"{line}\n" for line in lines)


def _check_writable(editor: Editor) -> None:
    if Editor(editor.path).before != editor.before:
        raise TryAgain(
            "file-changed",
            f"{editor.path} changed while wsctl was editing it. Nothing was written.",
            "Run the command again.",
        )
    # Replacing by rename ignores the read-only flag, so check it explicitly.
    if editor.before is not None and not os.access(editor.path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), editor.path)
