"""The overrides of npm, pnpm, Yarn and Bun, which replace what a `package.json` asks for.

Each tool reads only its own keys, and only those at the root of the workspace.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from wsctl_manifests.documents.source import read_source
from wsctl_manifests.packages.ecosystems.base import FileCache, Line
from wsctl_manifests.packages.formats.tables import Keys, TableFile

REMOVED = "-"
"""The override with which pnpm drops a dependency."""

_KEYS: dict[str, list[Keys]] = {
    "npm": [("overrides",)],
    "bun": [("resolutions",), ("overrides",)],
    "pnpm": [("resolutions",), ("pnpm", "overrides")],
    "yarn": [("resolutions",)],
    "yarn 1": [("resolutions",)],
    "unknown": [("resolutions",), ("overrides",), ("pnpm", "overrides")],
}
_MARKER_FILES = {
    "pnpm-workspace.yaml": "pnpm",
    "pnpm-lock.yaml": "pnpm",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_NAME = r"(?:@[^/@>]++/)?[^/@>]++"
_PACKAGE = re.compile(rf"({_NAME})(?:@(?:npm:)?(.*))?")
# pnpm writes `parent>name`, and Yarn `parent/name`. In `name@>1`, the `>` belongs to the range.
_WITH_PARENT = re.compile(rf"({_NAME})(?:@[^/>]++)?(?:(?<![ |])>|/(?:\*\*/)?)(.+)")
_MAJOR_VERSION = re.compile(r"[\^~=v]?(\d++)(?:\.[\w.*-]++)?")


class Override(NamedTuple):
    """What replaces a requirement on `name`, if it is in `parent` and asks for `versions`."""

    name: str
    versions: str
    parent: str
    spec: str
    skips_root: bool


def read_overrides(
    folder: str, root: TableFile | None, files: FileCache
) -> dict[str, list[Override]]:
    """Return the overrides at a folder, for each name. Of those that fit, the last one wins.

    `root` is the folder's `package.json`, which pnpm can do without.
    """
    in_yaml = files.load(_yaml_overrides, folder) or {}
    tool, tables = "pnpm", []
    if root and (in_yaml or any(root.get(*keys) for keys in _KEYS["unknown"])):
        tool = _package_manager(root, files)
        tables = [root.find(dict, *keys) for keys in _KEYS[tool]]
    if tool == "pnpm":
        tables.append(in_yaml)
    found = []
    for parent, selector, spec in (entry for table in tables for entry in _entries(table)):
        package = _PACKAGE.fullmatch(selector)
        if package:
            replacement = _referenced(root, spec[1:]) if root and spec[:1] == "$" else spec
            versions = package[2] or ""
            found.append(Override(package[1], versions, parent, replacement, tool == "yarn 1"))
    by_name: dict[str, list[Override]] = {}
    for override in sorted(found, key=lambda one: (bool(one.parent), bool(one.versions))):
        by_name.setdefault(override.name, []).append(override)
    return by_name


def overridden(overrides: list[Override], parent: str, wanted: str, *, is_root: bool) -> list[str]:
    """Return the specs that may be installed in place of `wanted`, with "" for `wanted` itself.

    There are several if it would take a full comparison of two ranges to tell.
    """
    possible = []
    for override in reversed(overrides):
        if override.parent not in ("", parent) or (is_root and override.skips_root):
            continue
        fits = _ranges_meet(override.versions, wanted)
        if fits is not False:
            possible.append(override.spec)
        if fits:
            return possible
    return [*possible, ""]


def override_line(root: TableFile) -> Line:
    """Return the line at which a `package.json` starts its overrides, if it has any."""
    return next((root.line(*keys) for keys in _KEYS["unknown"] if root.get(*keys)), None)


def _ranges_meet(selected: str, wanted: str) -> bool | None:
    if selected in ("", "*", wanted):
        return True
    first, second = _MAJOR_VERSION.fullmatch(selected), _MAJOR_VERSION.fullmatch(wanted)
    if first and second and (first[1] != second[1] or selected == first[1]):
        return first[1] == second[1]
    return None


def _entries(table: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Yield each parent, selector and spec. npm nests a parent's overrides under its name."""
    for key, value in table.items():
        selector = key.removeprefix("**/")
        if isinstance(value, str):
            nested = _WITH_PARENT.fullmatch(selector)
            yield (nested[1], nested[2], value) if nested else ("", selector, value)
        elif isinstance(value, dict):
            outer = _PACKAGE.fullmatch(selector)
            for inner, spec in value.items():
                if outer and isinstance(spec, str):
                    yield ("", selector, spec) if inner == "." else (outer[1], inner, spec)


def _referenced(root: TableFile, name: str) -> str:
    tables = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
    return next(filter(None, (root.find(str, table, name) for table in tables)), "")


def _package_manager(root: TableFile, files: FileCache) -> str:
    tool, _, version = root.find(str, "packageManager").partition("@")
    if tool in _KEYS:
        return "yarn 1" if tool == "yarn" and version.startswith("1.") else str(tool)
    marker = next((name for name in _MARKER_FILES if Path(root.folder, name).exists()), "")
    if marker == "yarn.lock" and files.load(_is_from_yarn_1, str(Path(root.folder, marker))):
        return "yarn 1"
    return _MARKER_FILES.get(marker, "unknown")


def _is_from_yarn_1(lock_file: str) -> bool:
    return "# yarn lockfile v1" in read_source(lock_file)


def _yaml_overrides(folder: str) -> dict[str, str]:
    path = Path(folder, "pnpm-workspace.yaml")
    if not path.exists():  # The parser is slow to import.
        return {}
    from wsctl_manifests.documents.yaml_syntax import read_yaml

    entries = (top["overrides"].entries for top in read_yaml(str(path)))
    return {key: value.text for table in entries for key, value in table.items()}
