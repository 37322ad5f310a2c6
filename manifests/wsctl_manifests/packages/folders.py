"""Walk a project's own folders, and tell which ones serve development only."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.source import read_source
from wsctl_manifests.repo.paths import GENERATED_FOLDER_MARKERS

if TYPE_CHECKING:
    from pathspec import Pattern

Purpose = Literal["sample", "tooling"]
"""A `sample` is never a real package. `tooling` can be one, such as a library for tests."""

_COPIES = frozenset(
    {"node_modules", "bower_components", "jspm_packages", "site-packages", "venv", "__pycache__"}
    | {"vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty", "3rdparty"}
)
_HIDDEN_BUT_READ = frozenset({".github", ".gitlab", ".devcontainer", ".docker", ".helm"})
_SAMPLE = re.compile(
    r"(?:.*[-_.])?(?:examples?|samples?|fixtures?|playgrounds?|test[-_]?data)_*"
    r"|(?:example|sample|playground)s?[-_.].*|demos?|tutorials?|templates?|.*\{\{.*"
)
_TOOLING = re.compile(
    r"(?:.*[-_.])?(?:(?:unit|integration)?tests?|e2e|bench|benches|benchmarks?|fuzz)_*"
    r"|tests?[-_].*|spec|docs?|documentation|hack|support|xtask|\.devcontainer"
)
_DEV_WORD = re.compile(
    r"(^|-)(dev|devel|develop|development|tests?|testing|docs?|documentation|lint|linting"
    r"|typing|types|mypy|check|ci|cov|cover|coverage|bench|benchmark.*|profiling|rtd|release)($|-)"
)

_INNER_WILDCARD = re.compile(r"\*{2,}+(?!$)|\*(?![*/]|$)")
_MAX_WILDCARDS = 4
MAX_IGNORE_BYTES = 128 * 2**10  # Each line is compiled, and then tried on every folder.

_Ignores = tuple[tuple[str, list["Pattern"]], ...]


@lru_cache(maxsize=4096)
def purpose_of(name: str) -> Purpose | None:
    """Return what a folder's name says about its content."""
    name = name.lower()
    return "sample" if _SAMPLE.fullmatch(name) else "tooling" if _TOOLING.fullmatch(name) else None


def has_dev_word(name: str) -> bool:
    """Return whether a group or a file is named for development, like `test-requirements`."""
    return bool(_DEV_WORD.search(re.sub(r"[_.]+", "-", name.lower())))


def is_too_complex(pattern: str) -> bool:
    """Return whether a glob could take very long to match. Each wildcard multiplies the time."""
    return len(_INNER_WILDCARD.findall(pattern)) > _MAX_WILDCARDS


def walk_folders(
    top: str,
    enters: Callable[[str], bool],
    on_error: Callable[[str, OSError], None] = lambda _folder, _error: None,
) -> Iterator[tuple[str, list[str]]]:
    """Yield each folder and the names of its files.

    Links, copies of other projects, and folders that git ignores are never opened.
    """
    waiting: list[tuple[str, _Ignores]] = [(top, ())]
    while waiting:
        folder, ignores = waiting.pop()
        try:
            files, folders = _list(folder)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            on_error(folder, error)
            continue
        if folder != top and not GENERATED_FOLDER_MARKERS.isdisjoint(files):
            continue
        yield folder, files
        if folders and ".gitignore" in files:
            ignores = ((folder, _ignore_patterns(folder)), *ignores)
        for path in sorted(folders, reverse=True):
            if enters(path) and not _is_ignored(path, ignores):
                waiting.append((path, ignores))


def _list(folder: str) -> tuple[list[str], list[str]]:
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if not entry.is_dir(follow_symlinks=False):
                files.append(name)
            elif name in _HIDDEN_BUT_READ or not (name[0] == "." or name.lower() in _COPIES):
                folders.append(entry.path)
    return files, folders


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for folder, patterns in ignores:
        relative = path[len(folder) + 1 :].replace(os.sep, "/") + "/"
        for pattern in patterns:
            if pattern.match_file(relative):
                return bool(pattern.include)
    return False


def _ignore_patterns(folder: str) -> list["Pattern"]:
    """Return the patterns of a folder's `.gitignore`, last first."""
    try:
        lines = read_source(os.path.join(folder, ".gitignore"), MAX_IGNORE_BYTES).split("\n")
    except (FileNotFoundError, ParseError):
        return []
    return [pattern for line in reversed(lines) if (pattern := _compile(line)) is not None]


@lru_cache(maxsize=8192)  # Repos share most of their lines, and compiling one is slow.
def _compile(line: str) -> "Pattern | None":
    from pathspec import GitIgnoreSpec

    if is_too_complex(line):
        return None
    with suppress(ValueError, re.error):
        patterns = GitIgnoreSpec.from_lines([line]).patterns
        return next((pattern for pattern in patterns if pattern.include is not None), None)
    return None
