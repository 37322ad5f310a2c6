"""Walk a project's own folders, and tell which ones serve development only."""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal

from wsctl_manifests.packages.checkouts import IgnoredPaths
from wsctl_manifests.repo.paths import GENERATED_FOLDER_MARKERS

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


def is_searched(name: str) -> bool:
    """Return whether a folder with this name can hold a project's own package files."""
    return name in _HIDDEN_BUT_READ or not (name[0] == "." or name.lower() in _COPIES)


def walk_folders(
    top: str,
    enters: Callable[[str], bool],
    on_error: Callable[[str, OSError], None] = lambda _folder, _error: None,
    ignored: IgnoredPaths | None = None,
) -> Iterator[tuple[str, list[str]]]:
    """Yield each folder and the names of its files.

    Links, copies of other projects, and folders that git ignores are never opened.
    """
    ignored = ignored or IgnoredPaths()
    waiting = [top]
    while waiting:
        folder = waiting.pop()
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
        for path in sorted(folders, reverse=True):
            if enters(path) and not ignored.has(path, top):
                waiting.append(path)


def _list(folder: str) -> tuple[list[str], list[str]]:
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                files.append(entry.name)
            elif is_searched(entry.name):
                folders.append(entry.path)
    return files, folders
