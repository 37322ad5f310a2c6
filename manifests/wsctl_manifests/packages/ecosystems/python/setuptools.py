"""`setup.cfg`, and the literal arguments in `setup.py`. The script is parsed, and never run."""

import ast
import configparser
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator

from wsctl_manifests.documents.errors import ParseError, TooDeep
from wsctl_manifests.documents.source import MAX_SCRIPT_BYTES, read_source
from wsctl_manifests.packages.ecosystems.base import FileCache, PackageInfo, Problem, resolve_path
from wsctl_manifests.packages.ecosystems.python.pip import (
    normalize,
    parse_requirement,
    read_requirements,
)
from wsctl_manifests.packages.ecosystems.python.pyproject import scope_of_extra
from wsctl_manifests.packages.scopes import Scope

_INVALID = "this is not a valid line of an INI file"
_OPTION = re.compile(r"[^=:]++[=:]")
_LONG_GAP = re.compile(r"(?<=\S)[^\S\n]{20,}")
_LISTS: dict[str, Scope] = {
    "install_requires": "runtime",
    "setup_requires": "dev",
    "tests_require": "dev",
}


def read_cfg(path: str, _files: FileCache) -> PackageInfo:
    """Read a `setup.cfg`."""
    text, folder = read_source(path, MAX_SCRIPT_BYTES), os.path.dirname(path)
    text = _LONG_GAP.sub(" ", text)  # configparser is quadratic in the length of a gap.
    _check_lines(text)
    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read_string(text)
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(None,)])[0][0]
        raise ParseError(_INVALID, line) from None
    summary = config.get("metadata", "summary", fallback="")
    package = _package(
        config.get("metadata", "name", fallback=""),
        config.get("metadata", "description", fallback=summary),
        config.get("metadata", "version", fallback=""),
    )
    lines = _lines_by_option(text)
    seen: dict[Scope, set[str]] = defaultdict(set)
    for section, option, scope in _requirement_options(config):
        value = config[section][option].strip()
        if value.startswith("file:"):
            for name in value.removeprefix("file:").split(","):
                _include(package, resolve_path(folder, name.strip()) or "", scope, seen[scope])
            continue
        for item in value.split("\n" if "\n" in value else ";"):
            line = lines.get((section, option, item.strip())) or lines.get((section, option, ""))
            _add(package, item, folder, scope, line)
    return package


def _check_lines(text: str) -> None:
    """Raise `ParseError` for the first invalid line. configparser is quadratic in their number."""
    option_indent = None
    for number, line in enumerate(text.split("\n"), 1):
        content, indent = line.strip(), len(line) - len(line.lstrip())
        is_continuation = option_indent is not None and indent > option_indent
        if not content or content.startswith(("#", ";")) or is_continuation:
            continue
        if configparser.ConfigParser.SECTCRE.match(content):
            option_indent = None
        elif _OPTION.match(content):
            option_indent = indent
        else:
            raise ParseError(_INVALID, number)


def _requirement_options(config: configparser.ConfigParser) -> Iterator[tuple[str, str, Scope]]:
    for section in config.sections():
        if section in ("options.extras_require", "extras"):
            yield from ((section, option, scope_of_extra(option)) for option in config[section])
        elif section == "options":
            for option in config[section]:
                if scope := _LISTS.get(option.replace("-", "_")):
                    yield section, option, scope


def _lines_by_option(text: str) -> dict[tuple[str, str, str], int]:
    """Index each option, and each of its continuation lines. configparser keeps no positions."""
    lines, section, option = {}, "", ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("["):
            section = line.strip().strip("[]")
        elif line[:1].isalnum():
            option = line.replace(":", "=").partition("=")[0].strip().lower()
            lines[section, option, ""] = number
        elif line.strip():
            lines[section, option, line.strip()] = number
    return lines


def _include(package: PackageInfo, path: str, scope: Scope, seen: set[str]) -> None:
    try:
        included = read_requirements(path, scope, seen)
    except FileNotFoundError:
        cause = f"it names {os.path.basename(path)}, which is not there"
        included = PackageInfo(problems=[Problem("invalid", cause)])
    package.requirements.extend(included.requirements)
    package.problems.extend(included.problems)


def read_script(path: str, _files: FileCache) -> PackageInfo:
    """Read the arguments of `setup()` that are literals, or variables that hold literals."""
    script, folder = _Script(read_source(path, MAX_SCRIPT_BYTES)), os.path.dirname(path)
    arguments = script.arguments()
    package = _package(
        *(script.text(arguments.get(key)) for key in ("name", "description", "version"))
    )
    lists = [(arguments[key], scope) for key, scope in _LISTS.items() if key in arguments]
    extras = script.entries(arguments.get("extras_require"))
    reads_a_file = _mentions_requirements_file(script.source, folder)
    seen: dict[Scope, set[ast.expr]] = defaultdict(set)
    for node, scope in lists + [(node, scope_of_extra(extra)) for extra, node in extras.items()]:
        for item in script.items(node, seen[scope]):
            if text := script.text(item):
                for line in text.splitlines():
                    _add(package, line, folder, scope, item.lineno)
            elif scope != "dev" and not reads_a_file:
                cause = "some of its requirements are computed by code, which is never run"
                package.problems.append(Problem("unsupported", cause, item.lineno))
    if "name" in arguments and not package.name:
        cause = "its name is computed by code, which is never run"
        package.problems.append(Problem("unsupported", cause, arguments["name"].lineno))
    return package


def _mentions_requirements_file(source: str, folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "requirements.txt")) and "requirements.txt" in source


class _Script:
    """A parsed script, in which a variable stands for what is assigned to it."""

    def __init__(self, source: str) -> None:
        self.source = source
        try:
            with warnings.catch_warnings(action="ignore"):
                self._nodes = list(ast.walk(ast.parse(source)))
        except SyntaxError as error:
            raise ParseError(f"not valid Python: {error.msg}", error.lineno) from None
        except (RecursionError, MemoryError):
            raise TooDeep from None
        self._values: dict[str, ast.expr] = {}
        for node in self._nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), value=ast.expr() as value
                ):
                    self._values.setdefault(name, value)

    def arguments(self) -> dict[str, ast.expr]:
        for node in self._nodes:
            match node:
                case ast.Call(ast.Name("setup") | ast.Attribute(attr="setup"), keywords=[_, *_]):
                    found: dict[str, ast.expr] = {}
                    for keyword in node.keywords:
                        found |= (
                            {keyword.arg: keyword.value}
                            if keyword.arg
                            else self.entries(keyword.value)
                        )
                    return found
        return {}

    def text(self, node: ast.expr | None) -> str:
        match self._resolve(node):
            case ast.Constant(str(text)) | ast.JoinedStr([ast.Constant(str(text))]):
                return text
            case ast.JoinedStr([ast.Constant(str(text)), *_]) if text.endswith(("=", ">", "<")):
                return text.rstrip("=<>~! ")  # f"name=={version}"
        return ""

    def entries(self, node: ast.expr | None) -> dict[str, ast.expr]:
        match self._resolve(node):
            case ast.Dict(keys, values):
                return {self.text(key): value for key, value in zip(keys, values, strict=True)}
            case ast.Call(ast.Name("dict"), keywords=keywords):
                return {keyword.arg or "": keyword.value for keyword in keywords}
        return {}

    def items(self, top: ast.expr, seen: set[ast.expr]) -> Iterator[ast.expr]:
        """Yield the items of a list that are not in `seen`, and add them to it."""
        waiting = [top]
        while waiting:
            node = self._resolve(waiting.pop())
            if node is None or node in seen:
                continue
            seen.add(node)
            match node:
                case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                    waiting += reversed(parts)
                case ast.BinOp(left, ast.Add(), right) | ast.IfExp(_, left, right):
                    waiting += right, left
                case ast.Starred(value):
                    waiting.append(value)
                case _:
                    yield node

    def _resolve(self, node: ast.expr | None) -> ast.expr | None:
        return self._values.get(node.id, node) if isinstance(node, ast.Name) else node


def _package(name: str, description: str, version: str) -> PackageInfo:
    description = "" if description.startswith("file:") else description
    version = "" if version.startswith(("file:", "attr:")) else version
    return PackageInfo([], name, (normalize(name),) if name else (), description, version=version)


def _add(package: PackageInfo, item: str, folder: str, scope: Scope, line: int | None) -> None:
    if (text := item.partition(" #")[0].strip()) and (
        found := parse_requirement(text, folder, scope, line)
    ):
        package.requirements.append(found)
