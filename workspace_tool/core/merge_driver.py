"""Register `wsctl requests merge` as a clone's merge driver. No tracked file changes."""

import os
import shlex
from collections.abc import Iterable
from functools import cache

from wsctl_manifests.base.atomic import write_resumably
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError, run_git
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.programs import wsctl_command
from wsctl_manifests.repo.git_layout import GitLayout, find_layout
from wsctl_manifests.repo.paths import REQUESTS_FILES

_KEY = "merge.wsctl.driver"
_ATTRIBUTES = [f"**/{path} merge=wsctl".encode() for path in REQUESTS_FILES]
_MAX_BYTES = 16 * 1024 * 1024
# Git takes whatever is in %A when a driver fails, so the fallback must merge the untouched inputs.
_SCRIPT = (
    "if {wsctl} requests merge %O %A %B --output %A.merged >/dev/null && test -s %A.merged;"
    " then mv -f %A.merged %A;"
    " else rm -f %A.merged; git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B; fi"
)


def clone_of(folder: str) -> GitLayout | None:
    """Return the git clone that a repo's folder is in, if any."""
    layout = find_layout(folder)
    return layout if layout and layout.is_valid() else None


def is_registered(clone: GitLayout) -> bool:
    """Return whether the clone has the driver, and its program still exists."""
    if not set(_ATTRIBUTES) <= set(_read(_attributes_file(clone)).splitlines()):
        return False
    # The usual case needs no process.
    if os.fsencode(_driver()) in _read(os.path.join(clone.common, "config")):
        return True
    try:
        words = shlex.split(os.fsdecode(run_git(clone.top, "config", "--get", _KEY)))
    except (GitError, ValueError):
        return False
    return len(words) > 1 and os.path.isfile(words[1].replace("%%", "%"))


def register(repos: Iterable[tuple[str, str]]) -> list[Finding]:
    """Register the driver for each repo's id and folder. A failure is a finding."""
    findings = []
    for repo_id, folder in repos:
        clone = clone_of(folder)
        try:
            if clone and not clone.is_linked:
                clone.remember_main(clone.top)
            if clone and not is_registered(clone):
                run_git(clone.top, "config", "--local", "--replace-all", _KEY, _driver())
                _add_attributes(_attributes_file(clone))
        except (GitError, OSError) as error:
            findings.append(missing_finding(repo_id, f": {error}"))
    return findings


def unregister(clone: GitLayout, *, dry_run: bool) -> bool:
    """Remove the driver, unless the user has replaced it. Return whether there was one."""
    try:
        driver = os.fsdecode(run_git(clone.top, "config", "--local", "--get", _KEY)).strip()
    except GitError as error:
        if error.exit_code != 1:  # That code means that the key is not set.
            raise
        driver = ""
    if driver and not driver.endswith(_SCRIPT.partition("{wsctl}")[2]):
        return False
    path = _attributes_file(clone)
    lines = _read(path).splitlines(keepends=True)
    others = [line for line in lines if line.rstrip() not in _ATTRIBUTES]
    if not dry_run:
        if others != lines and others:
            write_resumably(path, b"".join(others))
        elif others != lines:
            os.unlink(path)
        if driver:
            run_git(clone.top, "config", "--local", "--unset-all", _KEY)
    return bool(driver) or others != lines


def missing_finding(repo_id: str, cause: str = "") -> Finding:
    """Return the finding for a clone without the driver."""
    message = f"this clone has no merge driver for requests.json, so branches may conflict{cause}"
    hint = Hint("Register it with ", wsctl("audit transport --fix"), ".")
    return Finding("merge-driver-missing", "info", repo_id, message, hint)


@cache
def _driver() -> str:
    # Git runs a driver with a POSIX shell on every system. The path is absolute, because another
    # project has a program of the same name.
    words = (word.replace(os.sep, "/") for word in wsctl_command())
    return _SCRIPT.format(wsctl=shlex.join(words).replace("%", "%%"))


def _add_attributes(path: str) -> None:
    old = read_file(path, _MAX_BYTES) if os.path.exists(path) else b""
    missing = [line + b"\n" for line in _ATTRIBUTES if line not in old.splitlines()]
    separator = b"\n" if old and not old.endswith(b"\n") else b""
    write_resumably(path, b"".join([old, separator, *missing]))


def _attributes_file(clone: GitLayout) -> str:
    return os.path.join(clone.common, "info", "attributes")


def _read(path: str) -> bytes:
    try:
        return read_file(path, _MAX_BYTES)
    except OSError:
        return b""
