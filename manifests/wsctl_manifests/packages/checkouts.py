"""Ask git which files of a checkout it ignores, and which a sparse checkout left out.

One process for each of a thousand repos would take seconds. So git is asked only about a checkout
in which some ignore pattern could match a name that the search has met.
"""

import fnmatch
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path

from wsctl_manifests.base.git import GitError, git_line, resolve_commit, run_git
from wsctl_manifests.documents.errors import ParseError, TooLarge
from wsctl_manifests.documents.source import read_source
from wsctl_manifests.repo.git_layout import GitLayout, find_layout

# Past this, asking git is quicker than compiling the patterns.
_MAX_SCREENED_BYTES = 16 * 2**10
_LIST_FILES = ("-c", "core.fsmonitor=false", "ls-files", "-z")
_NOT_IGNORED = ("--cached", "--others", "--exclude-standard")

_Screen = Callable[[str], object]
"""Tells whether an ignore file could match a name. It errs towards yes."""


class IgnoredPaths:
    """What git ignores. A tracked file is never ignored, and nor is the folder that holds it."""

    def __init__(self) -> None:
        self._kept_under = lru_cache(maxsize=4)(_list_kept)
        self._layout_of = cache(find_layout)
        self._screens_in = cache(self._find_screens)

    def has(self, path: str, top: str) -> bool:
        """Return whether git ignores a file or folder, which a search from `top` has met."""
        parent, name = os.path.split(path)
        if not any(screen(name) for screen in self._screens_in(parent, top)):
            return False
        layout = self._layout_of(parent)
        checkout = layout.top if layout else top
        kept = self._kept_under(checkout)
        # A project that the repo around it ignores as a whole is still read.
        return kept is not None and path not in kept and (top in kept or len(top) <= len(checkout))

    def _find_screens(self, folder: str, top: str) -> list[_Screen]:
        """Return a screen for each ignore file that applies in a folder."""
        layout = self._layout_of(top)
        own = _read_screens(os.path.join(folder, ".gitignore"))
        if folder == (layout.top if layout else top):
            private = (
                _read_screens(os.path.join(layout.common, "info", "exclude")) if layout else []
            )
            return own + private + self._user_screens
        parent, name = os.path.split(folder)
        outer = self._screens_in(parent, top)
        # In an ignored folder that has a tracked file, every other file is ignored.
        return [_any_name] if any(screen(name) for screen in outer) else own + outer

    @cached_property
    def _user_screens(self) -> list[_Screen]:
        settings = ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")
        return _read_screens(_user_ignore_file(Path.home(), *map(os.environ.get, settings)))


def absent_files(project: str) -> list[str]:
    """Return the tracked files under a folder that a sparse or empty checkout left out."""
    layout, names = find_layout(project), []
    if layout is None:
        return []
    if Path(layout.git_dir, "info", "sparse-checkout").exists():
        entries = _split(run_git(project, *_LIST_FILES, "-t"))
        names = [entry[2:] for entry in entries if entry.startswith("S ")]
    if not names and _is_never_checked_out(project, layout):
        names = _split(run_git(project, "ls-tree", "-r", "-z", "--name-only", "HEAD"))
    paths = (str(Path(project, name)) for name in names)
    return [path for path in paths if not os.path.lexists(path)]


def _is_never_checked_out(project: str, layout: GitLayout) -> bool:
    """`git clone --no-checkout` packs its refs, and writes no index."""
    if Path(layout.git_dir, "index").exists() or not Path(layout.common, "packed-refs").exists():
        return False
    return resolve_commit(project, "HEAD") is not None


@cache
def _user_ignore_file(home: Path, config_home: str | None, _config_file: str | None) -> str:
    try:
        return git_line(home.anchor, "config", "--type=path", "core.excludesFile")
    except GitError:
        return str(Path(config_home or home / ".config", "git", "ignore"))


def _list_kept(checkout: str) -> set[str] | None:
    """Return the files that git does not ignore and their folders, or None if it cannot tell."""
    with suppress(GitError):
        if GitLayout(checkout, checkout).is_valid():
            listed = run_git(checkout, *_LIST_FILES, *_NOT_IGNORED)
        else:  # An empty repository lets git apply the ignore files of any folder.
            with tempfile.TemporaryDirectory() as empty:
                run_git(empty, "init", "--quiet", "--bare", "--template=")
                where = (f"--git-dir={empty}", "--work-tree=.")
                listed = run_git(checkout, *where, *_LIST_FILES, *_NOT_IGNORED)
        kept = {checkout}
        for entry in _split(listed):
            path = os.path.normpath(os.path.join(checkout, entry))
            while path not in kept:
                kept.add(path)
                path = os.path.dirname(path)
        return kept
    return None  # To read too much hides no dependency.


def _split(listed: bytes) -> list[str]:
    return os.fsdecode(listed).split("\0")[:-1]


def _read_screens(path: str) -> list[_Screen]:
    try:
        return [_screen(read_source(path, _MAX_SCREENED_BYTES))]
    except TooLarge:
        return [_any_name]
    except (FileNotFoundError, ParseError):  # Git cannot use it either, and would wait for a pipe.
        return []


def _any_name(_name: str) -> bool:
    return True


@lru_cache(maxsize=1024)  # Many repos have the same file.
def _screen(text: str) -> _Screen:
    """Match the last name of each pattern, wherever it is, and disregard the negated ones."""
    names, globs = set(), []
    for line in text.lower().split("\n"):
        if not line.strip() or line.startswith(("#", "!")):
            continue
        name = line.strip().rstrip("/").rpartition("/")[2]
        if not name.strip("*") and re.match(r"/?\.(?:idea|vscode|yarn)/", line):
            continue  # These common lines are about folders that the search never enters.
        if "\\" in name or "[:" in name:
            globs.append("*")
        elif re.search(r"[*?[]", name):
            globs.append(re.sub(r"\[[!^]?.[^]]*+\]", "?", name))
        else:
            names.add(name)
    wild = re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")
    return lambda name: name.strip().lower() in names or wild.match(name.lower())
