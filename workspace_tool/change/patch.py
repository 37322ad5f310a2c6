"""The text of a change, as a unified diff that also shows untracked files."""

import subprocess
import tempfile
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from workspace_tool.change.diff import copy_files_at
from workspace_tool.change.model import Change
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.git import TIMEOUT_SECONDS, clean_environment

MAX_FILES = 500
MAX_FILE_BYTES = 2**20
_TOO_LARGE = b"(This file is too large to show.)\n"


def patch_of(change: Change) -> str:
    """Return the diff from the base to the working copy. Raise `BadInput` if git cannot tell.

    The shipped files come first, because a reader may stop after one page.
    """
    shown = sorted(change.files, key=change.is_shipped, reverse=True)[:MAX_FILES]
    parts = (_diff(change, set(paths)) for _, paths in groupby(shown, change.is_shipped))
    more = len(change.files) - len(shown)
    return "".join(parts) + (f"({more:,} more files are not shown.)\n" if more else "")


def _diff(change: Change, shown: set[str]) -> str:
    """Git compares copies of the files, so that no filter or diff program of the repo runs."""
    with tempfile.TemporaryDirectory() as scratch:
        before, after = Path(scratch, "a"), Path(scratch, "b")
        before.mkdir()
        after.mkdir()
        if change.base:
            copy_files_at(change.folder, change.base, shown.__contains__, before)
        for path in shown:
            _copy_if_regular(Path(change.folder, path), after / path)
            if (before / path).is_file() and (before / path).stat().st_size > MAX_FILE_BYTES:
                (before / path).write_bytes(_TOO_LARGE)
        options = [
            "--no-prefix",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-cr-at-eol",
        ]
        done = subprocess.run(  # It exits with 1 if there is a difference.
            ["git", "-c", "core.quotePath=false", "diff", "--no-index", *options, "a", "b"],
            cwd=scratch,
            env=clean_environment(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    return done.stdout.decode(errors="replace")


def _copy_if_regular(source: Path, copy: Path) -> None:
    with suppress(OSError):  # It was deleted, or it is a submodule.
        if source.is_file() and source.resolve() == source:
            is_large = source.stat().st_size > MAX_FILE_BYTES
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(_TOO_LARGE if is_large else read_file(str(source), MAX_FILE_BYTES))
