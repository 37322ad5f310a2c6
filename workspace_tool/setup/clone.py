"""`wsctl clone`: clone the checkouts that `wsctl.toml` lists and that are missing."""

import ntpath
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from workspace_tool.core import merge_driver
from workspace_tool.core.context import Context
from workspace_tool.setup.saved_repos import SavedRepo, read_saved, tree_file_of, url_problem
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.git import GitError, clean_environment, run_git
from wsctl_manifests.base.runner import Ended, Job, Output, Runner, open_runner
from wsctl_manifests.base.urls import without_credentials
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.paths import is_repo, is_within

Status = Literal["cloned", "exists", "missing", "skipped", "refused", "failed"]

# The user may have worked in the folder since, so wsctl does not delete it.
_UNFINISHED = (
    "an earlier clone did not finish; delete the folder and clone again, "
    "or delete {marker} beside it if the folder is whole"
)


class CloneResult(Struct, frozen=True):
    """What happened to one entry. Only a dry run leaves one `missing`."""

    path: str
    remote: str
    status: Status
    reason: str | None


class Cloned(Report):
    """One result for each entry, parents before nested ones."""

    root: str
    dry_run: bool
    results: list[CloneResult]


def clone_repos(
    context: Context, *, dry_run: bool = False, on_start: Callable[[str], None]
) -> Cloned:
    """Clone one repo at a time, so that git never asks for two passwords at once."""
    file = tree_file_of(context)
    base, entries = os.path.dirname(file), read_saved(Editor(file))
    if not entries:
        hint = "Run `wsctl repos --save` in a tree that has them, and copy its wsctl.toml here."
        raise NotFound("repos-unsaved", f"{file} lists no repos.", hint)
    result, absent = Cloned(base, dry_run, []), list[str]()
    with open_runner() as runner:
        for entry in sorted(entries, key=lambda entry: _folder(base, entry).split(os.sep)):
            folder = _folder(base, entry)
            status: Status = "missing"
            # This is checked last thing, because a parent's clone may have brought a symlink.
            reason = _path_problem(entry.path, folder, base)
            reason = reason or _remote_problem(entry.remote, base, context)
            if reason:
                status = "refused"
            elif os.path.lexists(folder) and _marker_of(folder).exists():
                status, reason = "failed", _UNFINISHED.format(marker=_marker_of(folder).name)
                absent.append(folder)
            elif os.path.lexists(folder):
                status = "exists"
            elif any(is_within(folder, parent) for parent in absent):
                status, reason = "skipped", "the repo that contains it was not cloned"
            elif not dry_run:
                on_start(entry.path)
                reason = _clone(runner, context, base, entry.remote, folder)
                status = "failed" if reason else "cloned"
            if reason and not os.path.lexists(folder):
                absent.append(folder)
            if status == "cloned" and is_repo(folder):
                result.findings += merge_driver.register([(entry.path, folder)])
            remote = without_credentials(entry.remote)
            result.results.append(CloneResult(entry.path, remote, status, reason))
    return result


def _folder(base: str, entry: SavedRepo) -> str:
    return os.path.normpath(os.path.join(base, entry.path.replace("\\", "/")))


def _path_problem(path: str, folder: str, base: str) -> str | None:
    if not path.isprintable():
        return "its path is not one line of text"
    is_absolute = path.startswith(("/", "\\", "~")) or ntpath.splitdrive(path)[0]
    real = os.path.realpath(folder)
    if is_absolute or folder == base or not (is_within(folder, base) and is_within(real, base)):
        return "its path is not below the root"
    if any(part.lower().rstrip(". ") == ".git" for part in real[len(base) :].split(os.sep)):
        return "its path is inside .git"
    return None


def _remote_problem(url: str, base: str, context: Context) -> str | None:
    """Judge a URL with an unknown scheme by what the user's `insteadOf` settings make of it."""
    problem = url_problem(url)
    if problem and re.fullmatch(r"\w[\w+.-]*://[!-~]+", url):
        with suppress(GitError):
            expanded = run_git(
                base, "ls-remote", "--get-url", url, env=clean_environment(context.env)
            )
            return url_problem(os.fsdecode(expanded).strip())
    return problem


def _marker_of(folder: str) -> Path:
    """Return the file that stands beside a folder until its clone is whole."""
    return Path(folder).with_name(f".wsctl-clone-{Path(folder).name}")


def _clone(runner: Runner, context: Context, base: str, url: str, folder: str) -> str | None:
    """Clone a repo, or leave nothing behind. Return why it failed, if it did.

    Git works in the final folder, because an `includeIf` in the user's settings may name it.
    """
    target, marker = Path(folder), _marker_of(folder)
    try:
        with ExitStack() as undo:
            for parent in reversed(target.parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(_remove_if_empty, parent)
            target.mkdir()  # This fails if the folder is there, so only our own is ever removed.
            undo.callback(_remove_clone, target)
            marker.unlink(missing_ok=True)  # A parent repo may have brought a link of this name.
            marker.touch()
            command = ["git", "clone", "--quiet", "--", url, folder]
            runner.start(Job(folder, command, base, clean_environment(context.env), stdin=None))
            try:
                failure = _wait(runner)
            finally:
                runner.close()  # After Ctrl-C, git must have ended before its folder is removed.
            if failure is None:
                undo.pop_all()
                marker.unlink()
    except OSError as error:
        return f"{error.filename or folder}: {error.strerror}"
    return failure


def _remove_clone(folder: Path) -> None:
    if sys.platform == "win32":  # Git's objects are read-only, so Windows would keep them.
        for file in folder.glob(".git/objects/*/*"):
            file.chmod(stat.S_IWRITE)
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        _marker_of(str(folder)).unlink(missing_ok=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _wait(runner: Runner) -> str | None:
    fatal = None
    while not isinstance(event := runner.next_event(), Ended):
        if isinstance(event, Output):
            fatal = fatal or next((line for line in event.lines if "fatal:" in line), None)
    return event.failure and (fatal or event.failure)
