"""The maps from imports to files in `package.json` and `tsconfig.json`."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

TSCONFIG_FILES = ("tsconfig.json", "tsconfig.base.json", "jsconfig.json")

_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])", re.DOTALL)


class PathAliases:
    """The `paths` and `baseUrl` of a repo's settings, each of which applies below its folder."""

    def __init__(self, settings: Iterable[tuple[str, str]]) -> None:
        """Take the path and text of each file. One that is invalid has no aliases."""
        self._options: list[tuple[str, dict[str, Any]]] = []
        for path, text in sorted(settings, key=lambda each: -each[0].count("/")):
            with suppress(ValueError, RecursionError, TypeError, KeyError):
                options = dict(_parse_with_comments(text)["compilerOptions"])
                if options.keys() & {"paths", "baseUrl"}:
                    options["paths"] = dict(options.get("paths", {}))
                    self._options.append((posixpath.dirname(path), options))

    def targets(self, path: str, imported: str) -> Iterator[str]:
        """Yield what an import in a file may mean, as paths from the top of the repo."""
        for folder, options in self._options:
            if folder and not path.startswith(f"{folder}/"):
                continue
            targets = mapped_files(options["paths"], imported)
            if "baseUrl" in options and "/" in imported:
                targets.append(imported)
            base = posixpath.join(folder, str(options.get("baseUrl", "")))
            yield from (posixpath.normpath(posixpath.join(base, each)) for each in targets)


def mapped_files(exports: dict[str, Any], subpath: str) -> list[str]:
    """Return the files that a map gives for an import. A key may have one `*`."""
    if subpath in exports:
        return files_under(exports[subpath])
    for key in sorted(exports, key=len, reverse=True):
        start, star, end = key.partition("*")
        if star and subpath.startswith(start) and subpath.endswith(end):
            middle = subpath.removeprefix(start).removesuffix(end)
            return [target.replace("*", middle) for target in files_under(exports[key])]
    return []


def files_under(conditions: object) -> list[str]:
    """Return the files of an export under all its conditions."""
    found = []
    stack = [conditions]
    while stack:
        value = stack.pop()
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, dict | list):
            stack += reversed(list(value.values() if isinstance(value, dict) else value))
    return found


def _parse_with_comments(text: str) -> Any:
    for noise in _COMMENT, _TRAILING_COMMA:
        text = noise.sub(r"\1", text)
    return json.loads(text)
