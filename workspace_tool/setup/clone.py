"""`wsctl clone`: clone the checkouts that `wsctl.toml` lists and that are missing."""

import ntpath
import os
import tempfile
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from workspace_tool.core import merge_driver
from workspace_tool.core.context import Context
from workspace_tool.map.git_state import without_secrets
from workspace_tool.setup.saved_repos import SavedRepo, read_saved, tree_file_of, url_problem
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.git import clean_environment
from wsctl_manifests.base.runner import Ended, Job, Output, Runner, open_runner
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.paths import is_repo, is_within, self_and_parents

Status = Literal["cloned", "exists", "missing", "skipped", "refused", "failed"]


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
            if reason := _path_problem(entry.path, folder, base) or url_problem(entry.remote):
                status = "refused"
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
            remote = without_secrets(entry.remote)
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


def _clone(runner: Runner, context: Context, base: str, url: str, folder: str) -> str | None:
    """Clone into a temporary folder, and rename that. Return why it failed, if it did."""
    parent = next(filter(os.path.lexists, self_and_parents(folder)))
    try:
        with tempfile.TemporaryDirectory(prefix=".wsctl-clone-", dir=parent) as temporary:
            target = os.path.join(temporary, "checkout")
            command = ["git", "clone", "--quiet", "--", url, target]
            runner.start(Job(folder, command, base, clean_environment(context.env), stdin=None))
            try:
                failure = _wait(runner)
            finally:
                runner.close()  # After Ctrl-C, git must have ended before its folder is removed.
            if failure is None:
                os.makedirs(os.path.dirname(folder), exist_ok=True)
                os.rename(target, folder)
    except OSError as error:
        return f"{error.filename or folder}: {error.strerror}"
    return failure


def _wait(runner: Runner) -> str | None:
    fatal = None
    while not isinstance(event := runner.next_event(), Ended):
        if isinstance(event, Output):
            fatal = fatal or next((line for line in event.lines if "fatal:" in line), None)
    return event.failure and (fatal or event.failure)
