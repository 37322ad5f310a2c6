"""Decide whether a package packs one of its folders of docs, tests or examples.

Each ecosystem has one function, which is given the package's file and a path from its folder. It
returns True when in doubt.
"""

import ast
import json
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from workspace_tool.change.shipping.references import resolve
from workspace_tool.change.shipping.snapshot import Snapshot

TEST_FOLDERS = ("test", "tests", "__tests__", "spec", "e2e", "src/test")

_PYTHON_BUILD_TABLES = (
    *("project.scripts", "project.entry-points", "project.name", "build-system.backend-path"),
    *("tool.setuptools", "tool.flit.module", "tool.flit.external-data", "tool.hatch.build"),
    *("tool.poetry.packages", "tool.poetry.include", "tool.poetry.build", "tool.pdm.build"),
    *("tool.uv.build-backend", "tool.maturin", "tool.scikit-build", "tool.poetry.name"),
)
_NOT_PACKING = re.compile(r"exclude|sdist|source-include|extras|^tests?_|^dev[-_]|^dynamic$")
_NPM_ENTRY_POINTS = ("main", "module", "browser", "types", "typings", "bin", "exports", "imports")
_NPM_BUILD_SCRIPT = re.compile(r"build$|build:(?!docs?|examples?)|prep|(?:pre|post)?install$")
_TEST_FILE = re.compile(r"\.(?:test|spec)\.\w+$")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_SHARED_SETTINGS = ("rc", "js", "json", "ts")


class Package:
    """A package file, and the files around it."""

    def __init__(self, files: Snapshot, path: str) -> None:
        self.files = files
        self.folder, _, self.name = path.rpartition("/")
        self.text = files.text(path)

    def has(self, relative: str) -> bool:
        """Return whether there is a file at a path from the package's folder."""
        return resolve(self.folder, relative) in self.files.listing

    def below(self, relative: str) -> list[str]:
        """Return the paths from the repo's top of the files in one of the package's folders."""
        prefix = resolve(self.folder, relative) + "/"
        return [path for path in self.files.listing if path.startswith(prefix)]

    def packs(self, part: str) -> bool:
        """Return whether a consumer could use something in the folder `part`."""
        try:
            return _RULES[_rule_key(self.name)](self, part)
        except (SyntaxError, ValueError, RecursionError):
            return True

    def shares(self, part: str) -> bool:
        """Return whether a tool's settings are what it offers, as in a shared ESLint config."""
        if self.name != "package.json":
            return False
        with suppress(ValueError, RecursionError):
            offered = _texts([self.value.get(key) for key in (*_NPM_ENTRY_POINTS, "files")])
            names = {posixpath.normpath(text).partition("/")[0] for text in offered}
            is_for_tools = re.search(r"config|preset", str(self.value.get("name")))
            is_named = part in names or part.rpartition(".")[0] in names
            return is_named or bool(is_for_tools and part.endswith(_SHARED_SETTINGS))
        return True

    @property
    def is_private(self) -> bool:
        """Whether it says that it is never published."""
        return bool(re.search(r'"private"\s*:\s*true|^publish\s*=\s*false', self.text, re.M))

    @property
    def is_jvm(self) -> bool:
        """Whether it is a Maven or Gradle build."""
        return _RULES[_rule_key(self.name)] is _jvm

    def holds(self, folder: str) -> bool:
        """Return whether a folder with a package file of its own is among this one's files."""
        if self.name == "package.json":
            with suppress(ValueError, RecursionError):
                patterns = _texts(self.value.get("files"))
                return any(_may_pack(self, text.removeprefix("./"), folder) for text in patterns)
            return True
        return folder.startswith(("src/main/", "templates/", "template/"))

    @cached_property
    def value(self) -> Any:
        """The parsed content of a JSON or TOML file."""
        return parse_table(self.name, self.text)


def is_package_name(name: str) -> bool:
    """Return whether a file with this name makes its folder a package."""
    return _rule_key(name) in _RULES


def parse_table(name: str, text: str) -> dict[str, Any]:
    """Parse JSON or TOML. Raise `ValueError` if it is not a valid table."""
    import tomli

    value = json.loads(text) if name.endswith(".json") else tomli.loads(text)
    if not isinstance(value, dict):
        raise ValueError("not a table")
    return value


def value_at(value: Any, dotted_keys: str) -> Any:
    """Return a nested value, or None."""
    for key in dotted_keys.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _rule_key(name: str) -> str:
    return name if not name.endswith(("proj", ".gemspec")) else "*." + name.rpartition(".")[2]


def _python(package: Package, part: str) -> bool:
    if package.name == "pyproject.toml":
        tables = [value_at(package.value, keys) for keys in _PYTHON_BUILD_TABLES]
        settings = " ".join(_texts(tables))
        search = value_at(package.value, "tool.setuptools.packages.find")
        takes_any_folder = isinstance(search, dict) and not search.keys() & {"where", "include"}
    else:
        is_script = package.name == "setup.py"
        settings = " ".join(_script_texts(package.text) if is_script else _options(package.text))
        takes_any_folder = "find_namespace" in package.text and not package.below("src")
    is_importable = package.has(f"{part}/__init__.py") and not package.below("src")
    return is_importable or takes_any_folder or _mentions(settings, part)


def _npm(package: Package, part: str) -> bool:
    manifest = package.value
    scripts = manifest.get("scripts") if isinstance(manifest.get("scripts"), dict) else {}
    used = [manifest.get(key) for key in (*_NPM_ENTRY_POINTS, "dependencies")]
    used += [command for name, command in scripts.items() if _NPM_BUILD_SCRIPT.match(name)]
    # `npm test` in a script does not name the folder.
    words = [word for word in " ".join(_texts(used)).split() if "/" in word]
    if _mentions(" ".join(words), part) or any(word.startswith("./*") for word in words):
        return True
    if "files" in manifest:
        patterns = [text.removeprefix("./").lstrip("/") for text in _texts(manifest["files"])]
        if any(_may_pack(package, pattern, part) for pattern in patterns):
            return True
        compiled = package.files.text(resolve(package.folder, "tsconfig.json"))
        if "noEmit" in compiled or not _mentions(compiled.partition('"exclude"')[0], part):
            return False
    elif re.search(
        rf"^/?{part}/?$", package.files.text(resolve(package.folder, ".npmignore")), re.M
    ):
        return False
    return part in TEST_FOLDERS and _has_helpers(package, part)


def _may_pack(package: Package, pattern: str, part: str) -> bool:
    if pattern.startswith("!"):
        return False
    if "{" in pattern or pattern in ("", "."):
        return True
    if fnmatchcase(part.partition("/")[0], pattern.partition("/")[0]):
        return True
    # Older versions of npm apply a pattern such as `*.js` at any depth.
    is_floating = "*" in pattern and "/" not in pattern
    return is_floating and any(fnmatchcase(path, pattern) for path in package.below(part))


def _has_helpers(package: Package, part: str) -> bool:
    """Return whether a packed folder of tests has data, or a module that exports something."""
    others = [path for path in package.below(part) if not _TEST_FILE.search(path)]
    if not all(map(_SCRIPT.search, others)):
        return True
    return any(re.search(r"\bexports?\b", text) for _, text in package.files.read(others))


def _cargo(package: Package, part: str) -> bool:
    keys = ("lib", "bin", "package.build", "dependencies", "build-dependencies", "target")
    tables = [value_at(package.value, key) for key in (*keys, "workspace.dependencies")]
    build_script = package.files.text(resolve(package.folder, "build.rs"))
    settings = " ".join([*_texts(tables), *re.findall(r'"[^"\n]*+"', build_script)])
    return _mentions(settings, part)


def _go(package: Package, part: str) -> bool:
    sources = (p for p in package.below(part) if p.endswith(".go") and not p.endswith("_test.go"))
    return any(
        not re.search(r"^package main\b", text, re.M) for _, text in package.files.read(sources)
    )


def _jvm(package: Package, part: str) -> bool:
    if part == "src/test":  # A build can publish its tests as a jar.
        return bool(re.search(r"(?i)tests?-?jar|test\.output|sourceSets\W++test", package.text))
    return _mentions(package.text.replace("<scope>test<", "").replace("src/test", ""), part)


def _composer(package: Package, part: str) -> bool:
    folders = list(_texts([package.value.get(key) for key in ("autoload", "bin")]))
    return not {"", ".", "./"}.isdisjoint(folders) or _mentions(" ".join(folders), part)


def _ruby(package: Package, part: str) -> bool:
    """Only a gem's load path can be required."""
    lines = re.findall(r"(?:require_paths?|bindir|extensions)\b.*", package.text)
    return any(_mentions(line, part) or re.search(r"""["']\.["']""", line) for line in lines)


def _dotnet(_package: Package, _part: str) -> bool:
    return True  # A project compiles every source file below its folder.


def _mentions(text: str, part: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){part}(?![\w-])", text))


def _texts(value: Any) -> Iterator[str]:
    """Yield the texts in a value, and the keys that are paths, except what is not for packing."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict) and value.get("format") != "sdist":
        for key, item in value.items():
            if not _NOT_PACKING.search(key):
                yield from [key] if isinstance(item, str) else []
                yield from _texts(item)


def _script_texts(script: str) -> Iterator[str]:
    waiting: list[ast.AST] = [ast.parse(script)]
    for node in waiting:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from [] if " " in node.value else [node.value]
        elif not (isinstance(node, ast.keyword) and _NOT_PACKING.search(node.arg or "")):
            waiting.extend(ast.iter_child_nodes(node))


def _options(config: str) -> Iterator[str]:
    """Yield the settings of `setup.cfg` that can pack a folder."""
    for section in re.split(r"^\[", config, flags=re.MULTILINE):
        for setting in re.split(r"\n(?=\S)", section):
            is_packing = not _NOT_PACKING.search(section.partition("]")[0])
            if section.startswith("options") and is_packing and not _NOT_PACKING.match(setting):
                yield setting


_RULES: dict[str, Callable[[Package, str], bool]] = {
    **dict.fromkeys(("pyproject.toml", "setup.py", "setup.cfg"), _python),
    "package.json": _npm,
    "Cargo.toml": _cargo,
    "go.mod": _go,
    **dict.fromkeys(("pom.xml", "build.gradle", "build.gradle.kts"), _jvm),
    "composer.json": _composer,
    "*.gemspec": _ruby,
    **dict.fromkeys(("*.csproj", "*.fsproj", "*.vbproj"), _dotnet),
}
