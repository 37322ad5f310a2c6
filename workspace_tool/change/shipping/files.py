"""Tell the files that a repo ships from its docs, tests, examples and CI files.

This clears a consumer without testing it, so a file is shipped unless all of these hold: its name
or folder at the top of a package says that it is an extra, no package packs it, and no shipped
source file names it.
"""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache, cached_property

from workspace_tool.change.shipping.packing import TEST_FOLDERS, Package, is_package_name
from workspace_tool.change.shipping.references import (
    SOURCE_ENDINGS,
    folders_above,
    named_paths,
    resolve,
)
from workspace_tool.change.shipping.snapshot import Snapshot
from workspace_tool.core.known_hosts import RULES_FILES

_EXTRA_FOLDERS = (
    *TEST_FOLDERS,
    *("docs", "doc", "examples", "example", "samples", "benchmarks", "benchmark", "benches"),
)
_EXTRA_FOLDER = re.compile(rf"({'|'.join(_EXTRA_FOLDERS)})/")
_PROSE = re.compile(
    r"(?:readme|changelog|changes|history|news|contributing|contributors|authors|maintainers"
    r"|(?:code[-_]of[-_])?conduct|security|upgrading|agents)"
    r"(?:(?:[-_.][a-z]{2}(?:-[a-z]{2})?)?\.(?:md|markdown|rst|txt|adoc))?",
    re.IGNORECASE,
)
_MODULE_ENDING = re.compile(r"\.(?:[cm]?[jt]s|json)$")
_CI_FOLDER = re.compile(r"(\.github|\.gitlab|\.circleci|\.buildkite|\.devcontainer)/")
_CI_FILE = re.compile(
    r"\.?(?:gitlab-ci|travis|appveyor|azure-pipelines|bitbucket-pipelines|readthedocs|mkdocs"
    r"|codecov|pre-commit-config|golangci)\.ya?ml"
    r"|Jenkinsfile|CODEOWNERS|tox\.ini|pytest\.ini|noxfile\.py|conftest\.py|\.editorconfig"
    r"|\.(?:eslintrc|eslintignore|prettierrc|prettierignore|mocharc|coveragerc|flake8)(?:\.\w+)?"
    r"|(?:eslint|jest|vitest|playwright)\.config\.\w+"
)


def may_be_extra(path: str) -> bool:
    """Return False for a path that is shipped wherever the packages are. It reads no file."""
    tails = (path[len(folder) :].lstrip("/") for folder in folders_above(path))
    return path.endswith("_test.go") or any(map(_extra_at_top, tails))


class ShippedFiles:
    """Which files of one snapshot can affect a consumer that takes a package by name."""

    def __init__(self, files: Snapshot) -> None:
        self._files = files
        self._package_files: dict[str, list[str]] = defaultdict(list)
        for path in files.listing:
            folder, _, name = path.rpartition("/")
            if is_package_name(name):
                self._package_files[folder].append(path)
        self._package = cache(lambda path: Package(files, path))
        self._is_packed = cache(self._find_packed)

    def has(self, path: str) -> bool:
        """Return whether a file is shipped. In a repo with no package, every file is."""
        extra = self._extra_of(path)
        return extra is None or extra in self._named_extras

    def _extra_of(self, path: str) -> str | None:
        """Return the extra file or folder that a path is in, unless a package packs it."""
        if not self._package_files:
            return None
        for top in folders_above(path):
            if top and top not in self._package_files:
                continue
            part = _extra_at_top(path[len(top) :].lstrip("/"))
            if part and not self._is_packed(top, part):
                return resolve(top, part)
        # Go never compiles these for a consumer, though they are in the package's folder.
        in_module = (resolve(top, "go.mod") in self._files.listing for top in folders_above(path))
        return path if path.endswith("_test.go") and any(in_module) else None

    def _find_packed(self, top: str, part: str) -> bool:
        if top and self._is_inside_a_package(top):
            return True
        own = [self._package(file) for file in self._package_files.get(top, ())]
        if part not in _EXTRA_FOLDERS:
            return not _is_prose(part) and any(package.shares(part) for package in own)
        # The folder may be a package that is published, as `packages/a/test` or `spec` can be.
        inner = map(self._package, self._package_files.get(resolve(top, part), ()))
        if any(top or (part in TEST_FOLDERS and not package.is_private) for package in inner):
            return True
        if top not in self._package_files:
            return False
        if part == "src/test":  # Only a Java build keeps this apart from the rest of `src`.
            if not any(package.is_jvm for package in own):
                return True
            own = [package for package in own if package.is_jvm]
        outer = (
            file for above in folders_above(top) for file in self._package_files.get(above, ())
        )
        # A Java build can set up all its modules from above.
        parents = (self._package(file) for file in outer if part == "src/test")
        return any(package.packs(part) for package in (*own, *(p for p in parents if p.is_jvm)))

    def _is_inside_a_package(self, top: str) -> bool:
        """Return whether a folder with a package file is data of another, as a template is."""
        for above in folders_above(top):
            if resolve(above, "__init__.py") in self._files.listing:
                return True
            part = top[len(above) :].lstrip("/")
            for file in self._package_files.get(above, ()):
                if self._package(file).holds(part):
                    return True
        return False

    @cached_property
    def _named_extras(self) -> set[str]:
        """The extras that shipped files import, embed or link to, directly or through others."""
        members: dict[str | None, list[str]] = defaultdict(list)
        for path in self._files.listing:
            members[self._extra_of(path)].append(path)
        waiting = members.pop(None, [])
        extras = {extra for extra in members if extra}
        named: set[str] = set()
        while waiting and extras:
            found = self._extras_named_in(waiting, extras)
            named |= found
            extras -= found
            waiting = [path for extra in found for path in members[extra]]
        return named

    def _extras_named_in(self, paths: list[str], extras: set[str]) -> set[str]:
        listing, targets = self._files.listing, set()
        sources = (p for p in paths if _can_name_files(p) or listing[p].is_link)
        for path, text in self._files.read(sources):
            folder, _, name = path.rpartition("/")
            if is_package_name(name):
                # Packing covers its own folders. It names a README only to describe the package.
                outside = (one for one in named_paths(path, text) if one.startswith("../"))
                targets |= {resolve(folder, one) for one in outside if "README" not in one}
                continue
            # A build script's paths start at its package, and a module's at its own folder.
            top = next((up for up in folders_above(path) if up in self._package_files), "")
            for relative in [text] if listing[path].is_link else set(named_paths(path, text)):
                targets |= {resolve(folder, relative), resolve(top, relative)}
                if "*" in relative and path.endswith(".go"):
                    pattern = resolve(folder, relative)
                    targets |= {extra for extra in extras if fnmatchcase(extra, pattern)}
        named = {up for target in targets for up in (target, *folders_above(target))}
        # `require("./.eslintrc")` leaves out the extension.
        return {
            extra for extra in extras if extra in named or _MODULE_ENDING.sub("", extra) in named
        }


def _can_name_files(path: str) -> bool:
    return path.endswith(SOURCE_ENDINGS) or is_package_name(path.rpartition("/")[2])


def _extra_at_top(relative: str) -> str | None:
    """Return the first part of a path from a package's top, if its name marks it as an extra."""
    folder = _EXTRA_FOLDER.match(relative) or _CI_FOLDER.match(relative)
    if folder:
        return folder[1]
    return relative if _is_prose(relative) or _CI_FILE.fullmatch(relative) else None


def _is_prose(relative: str) -> bool:
    return relative in RULES_FILES or bool(_PROSE.fullmatch(relative))
