"""Take out of package files what a release edits: their own versions, and ranges on members."""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from workspace_tool.change.shipping.packing import parse_table, value_at
from wsctl_manifests.packages.ecosystems import reader_for
from wsctl_manifests.packages.ecosystems.python.pip import normalize

_TABLE_FILES = (
    "package.json",
    "composer.json",
    "pyproject.toml",
    "Cargo.toml",
    "pixi.toml",
    "Pipfile",
)
_CATALOG_FILES = ("pnpm-workspace.yaml", ".yarnrc.yml")
_LOCK_FILES = ("package-lock.json", "Cargo.lock", "uv.lock")
_OWN_TABLES = ("project", "tool.poetry", "package", "workspace.package")
_PYTHON_VERSION = r"""^(__version__[^=\n]*+=[ \w=]*+)["'][\w.+!-]*+["']"""
_VERSION_IN_TEXT = {
    **dict.fromkeys(
        ("__init__.py", "__about__.py", "__version__.py", "_version.py", "version.py"),
        _PYTHON_VERSION,
    ),
    "setup.py": r"""(\bversion *+= *+)["'][\w.+!-]*+["']""",
    "setup.cfg": r"^(version *+= *+)\d\S*+",
    "gradle.properties": r"^(version *+= *+)\S++",
    "build.gradle": r"""^(version[ =]++)["'][\w.+-]*+["']""",
    "build.gradle.kts": r"""^(version[ =]++)"[\w.+-]*+\"""",
    # A POM's own version comes after its parent, and before any other nested element.
    "pom.xml": r"\A((?:<parent>[\s\S]*?</parent>|(?!<(?:version|dependenc|build|profiles))[\s\S])*+"
    r"<version>)[^<$]*+",
    "go.mod": None,
}
_RANGE = re.compile(r"(workspace:)?(?:v?[\^~<>=!*\d][\w.*+^~<>=!|, -]*+|[xX])?")
_NPM_ALIAS = re.compile(r"((?:npm|workspace):(@?[^@]++)@)[^@]*+")
_CATALOG_ENTRY = re.compile(
    r"""^( ++["']?(@?[\w./-]++)["']?: *+)(["']?)([^#\n]*?)\3(?= *+(?:#|$))""", re.M
)
_PYTHON_REQUIREMENT = re.compile(
    r"(?<![\w./@-])([A-Za-z0-9][\w.-]*+)( *+\[[\w, -]*+\])? *+"
    r"\(?(?:[<>=!~]=?=? *+\d[\w.*+!]*+(?: *+, *+(?=[<>=!~]))?)++\)?"
)
_GO_REQUIREMENT = re.compile(r"^((?:require)?[ \t]*+)(\S++) v\S++(?!.*=>)", re.MULTILINE)


def may_hold_versions(path: str) -> bool:
    """Return whether `without_versions` can change a file."""
    name = path.rpartition("/")[2]
    known = (*_TABLE_FILES, *_LOCK_FILES, *_CATALOG_FILES, *_VERSION_IN_TEXT)
    return name in known or _has_specifiers(path)


def own_names(files: Iterable[tuple[str, str]]) -> set[str]:
    """Return the names of the packages that these files define."""
    names = set()
    for path, text in files:
        if path.endswith(_TABLE_FILES):
            with suppress(ValueError, RecursionError):
                table = parse_table(path, text)
                names |= {str(one["name"]) for one in _own_tables(table) if "name" in one}
    return names


def without_versions(path: str, text: str, packages: Collection[str]) -> str:
    """Return a file's content without its own version, and without its ranges on `packages`."""
    name, names = path.rpartition("/")[2], set(map(normalize, packages))
    if name in (*_TABLE_FILES, *_LOCK_FILES):
        try:
            table = parse_table(name, text)
            for own in _own_tables(table):
                if isinstance(own.get("version"), str):
                    del own["version"]
            return json.dumps(_without_ranges(table, names), default=str)
        except (ValueError, RecursionError):
            return text
    if name == "go.mod":
        return _GO_REQUIREMENT.sub(
            lambda m: m[1] + m[2] if normalize(m[2]) in names else m[0], text
        )
    if name in _CATALOG_FILES:
        return _CATALOG_ENTRY.sub(lambda m: m[1] + _without_ranges(m[4], names, m[2]), text)
    pattern = _VERSION_IN_TEXT.get(name)
    if pattern:
        text = re.sub(pattern, r"\1", text, count=1, flags=re.MULTILINE)
    return _without_specifiers(text, names) if _has_specifiers(path) else text


def _has_specifiers(path: str) -> bool:
    *folders, name = path.split("/")
    reader = reader_for(folders[-1] if folders else "", name)
    return reader is not None and reader.ecosystem == "python"


def _own_tables(table: dict[str, Any]) -> list[dict[str, Any]]:
    nested = (value_at(table, keys) for keys in _OWN_TABLES)
    return [table, *(one for one in nested if isinstance(one, dict))]


def _without_ranges(value: Any, names: set[str], key: str = "") -> Any:
    """Blank `name = "range"`, the `version` of a table about that name, and `name>=1`."""
    if isinstance(value, list):
        return [
            _without_ranges(item, names, key if isinstance(item, dict) else "") for item in value
        ]
    if isinstance(value, str):
        alias, plain = _NPM_ALIAS.fullmatch(value), _RANGE.fullmatch(value)
        if alias and normalize(alias[2]) in names:
            return alias[1]
        if plain and normalize(key) in names:
            return plain[1] or ""
        return _without_specifiers(value, names)
    if not isinstance(value, dict):
        return value
    about = value.get("package") or value.get("name") or key
    is_member = isinstance(about, str) and normalize(about) in names
    return {
        inner: _without_ranges(item, names, inner)
        for inner, item in value.items()
        if not (is_member and inner in ("version", "specifier"))
    }


def _without_specifiers(text: str, names: set[str]) -> str:
    def replace(match: re.Match[str]) -> str:
        return match[1] + (match[2] or "") if normalize(match[1]) in names else match[0]

    return _PYTHON_REQUIREMENT.sub(replace, text)
