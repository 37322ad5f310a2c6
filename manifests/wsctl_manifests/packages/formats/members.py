"""Find the members of a package workspace from its glob patterns."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from wsctl_manifests.base.urls import excerpt
from wsctl_manifests.documents.errors import ParseError, TooLarge
from wsctl_manifests.packages.folders import is_too_complex, walk_folders

MAX_WILDCARD_PATTERNS = 200
"""The limit for one file. Each pattern may search the whole project."""

_WILDCARD = re.compile(r"[*?[{(]")


def find_members(
    folder: str, name: str, patterns: Sequence[str], *, extended: bool = False
) -> list[str]:
    """Return the files that match `name`, in the folders that match.

    A pattern that starts with `!` removes earlier matches. `extended` selects JavaScript's rules:
    `{a,b}` and `@(a|b)` expand, and `*` skips hidden folders.
    """
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    flags = glob.GLOBSTAR | (glob.BRACE | glob.EXTGLOB if extended else glob.DOTGLOB)
    check_pattern_count(patterns, extended=extended)
    found: set[str] = set()
    for written in patterns:
        relative = written.removeprefix("!").replace("\\", "/").replace("\0", "")
        pattern = posixpath.normpath(posixpath.join(relative, name))
        too_complex = ParseError(f"the pattern {excerpt(written)!r} is too complex")
        if is_too_complex(pattern):
            raise too_complex
        try:
            if not _WILDCARD.search(pattern):
                if written.startswith("!"):
                    found.discard(pattern)
                elif os.path.lexists(os.path.join(folder, pattern)):
                    found.add(pattern)
            elif written.startswith("!"):
                found -= set(glob.globfilter(found, pattern, flags=flags | glob.DOTGLOB))
            elif "**" in pattern:
                found.update(glob.globfilter(_below(folder, pattern, name), pattern, flags=flags))
            else:
                matches = glob.iglob(pattern, flags=flags, root_dir=folder)
                found.update(match.replace(os.sep, "/") for match in matches)
        except (PatternLimitException, RecursionError, re.error):
            raise too_complex from None
    paths = (os.path.join(folder, file) for file in found if "node_modules" not in file)
    return sorted(map(os.path.normpath, paths))


def check_pattern_count(patterns: Iterable[str], *, extended: bool = False) -> None:
    """Raise `TooLarge` if too many patterns have wildcards. `{a,b}` counts as two."""
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    wild = [pattern for pattern in patterns if _WILDCARD.search(pattern)]
    try:
        glob.translate(wild, flags=glob.BRACE * extended, limit=MAX_WILDCARD_PATTERNS)
    except PatternLimitException:
        cause = f"it has more than {MAX_WILDCARD_PATTERNS} patterns with wildcards"
        raise TooLarge(cause) from None


def _below(folder: str, pattern: str, name: str) -> list[str]:
    """List the candidates for `**`. A glob would walk installed packages and build output."""
    prefix = posixpath.dirname(_WILDCARD.split(pattern)[0])
    start = os.path.normpath(os.path.join(folder, prefix))
    return [
        posixpath.normpath(
            posixpath.join(prefix, *os.path.relpath(inner, start).split(os.sep), file)
        )
        for inner, files in walk_folders(start, lambda _: True)
        for file in files
        if fnmatchcase(file, name)
    ]
