"""`go.mod` and `go.work`.

Module paths compare exactly. Failing that, another major version is the same project.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.source import read_source
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Requirement,
    resolve_path,
)
from wsctl_manifests.packages.scopes import Scope
from wsctl_manifests.repo.paths import self_and_parents

_TOKEN = re.compile(r'//.*|"[^"]*"|`[^`]*`|=>|[()]|(?:(?!//|=>)[^\s()])+')
_INDIRECT = re.compile(r"//\s*indirect\s*(;|$)")
_MAJOR_VERSION = re.compile(r"/v([2-9]|[1-9]\d+)$")
_FOLDER = re.compile(r"\.{1,2}([/\\]|$)|/|[A-Za-z]:")
_WORD_COUNTS = {"module": (1,), "require": (2,), "use": (1,), "replace": (3, 4, 5)}

_Replacements = dict[tuple[str, ...], tuple[str, str]]
"""For a module, with or without its version: the folder of the `replace`, and its target."""


class Directive(NamedTuple):
    """One line, such as `require`. In a block, each line has the block's verb."""

    verb: str
    words: list[str]
    comment: str
    line: int


class _Workspace(NamedTuple):
    modules: dict[str, str]
    """The module in each folder that `go.work` uses."""
    replacements: list[_Replacements]
    """Those of `go.work`, and then those of its modules, which apply to all of them."""


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a `go.mod` or a `go.work`."""
    folder, directives = os.path.dirname(path), read_directives(path)
    name = _module_name(directives)
    if not name and path.endswith(".mod"):
        raise ParseError("it has no module line", 1)
    workspace = _workspace_of(folder, files) or _Workspace({}, [_replacements(directives, folder)])
    tools = _tool_modules(directives)
    requirements = [
        _requirement(found, "build" if found.words[0] in tools else "runtime", workspace)
        for found in directives
        if found.verb == "require"
        and (found.words[0] in tools or not _INDIRECT.match(found.comment))
    ]
    members = [os.path.join(member, "go.mod") for member in _used(directives, folder)]
    return PackageInfo(requirements, name, module_names(name) if name else (), members=members)


def _tool_modules(directives: list[Directive]) -> set[str]:
    """Return the modules that are required only for a `tool`. Go marks those as indirect."""
    required = {found.words[0]: found for found in directives if found.verb == "require"}
    modules = set()
    for tool in (found.words[0] for found in directives if found.verb == "tool"):
        prefixes = (tool.rsplit("/", cut)[0] for cut in range(min(tool.count("/") + 1, 20)))
        module = next((prefix for prefix in prefixes if prefix in required), None)
        if module and _INDIRECT.match(required[module].comment):
            modules.add(module)
    return modules


def _replacements(directives: list[Directive], folder: str) -> _Replacements:
    return {
        tuple(words[: words.index("=>")]): (folder, words[words.index("=>") + 1])
        for verb, words, *_ in directives
        if verb == "replace"
    }


def _module_name(directives: list[Directive]) -> str:
    return next((found.words[0] for found in directives if found.verb == "module"), "")


def _used(directives: list[Directive], folder: str) -> list[str]:
    paths = (resolve_path(folder, found.words[0]) for found in directives if found.verb == "use")
    return [path for path in paths if path]


def _workspace_of(folder: str, files: FileCache) -> _Workspace | None:
    """Return the nearest `go.work`, even above the checkout, if it uses the module at a folder."""
    found = (files.load(_read_workspace, above) for above in self_and_parents(folder))
    nearest = next(filter(None, found), None)
    return nearest if nearest and folder in nearest.modules else None


def _read_workspace(folder: str) -> _Workspace:
    directives, files = read_directives(os.path.join(folder, "go.work")), FileCache()
    modules = {}
    shared: _Replacements = {}
    for member in _used(directives, folder):
        own = files.load(read_directives, os.path.join(member, "go.mod")) or []
        modules[member] = _module_name(own)
        shared |= _replacements(own, member)
    # A module of the workspace is taken from its folder, whatever else is said about it.
    linked: _Replacements = {(name,): (member, ".") for member, name in modules.items()}
    return _Workspace(modules, [linked, _replacements(directives, folder), shared])


def _requirement(found: Directive, scope: Scope, workspace: _Workspace) -> Requirement:
    words = tuple(found.words)
    matches = (table.get(key) for table in workspace.replacements for key in (words, words[:1]))
    folder, other = next(filter(None, matches), ("", ""))
    text = " ".join(words) + (f" => {other}" if other not in ("", ".") else "")
    module = other or words[0]
    if _FOLDER.match(other):
        target = resolve_path(folder, other)
        return Requirement(text, scope, found.line, folder=target, constraint=words[1])
    url = module if "." in module.partition("/")[0] else None
    return Requirement(
        text,
        scope,
        found.line,
        module_names(module),
        url=url,
        is_url_a_guess=True,
        constraint=words[1],
        taken_by="name",
    )


def read_directives(path: str) -> list[Directive]:
    """Return the lines of a `go.mod` or a `go.work`."""
    return list(_directives(read_source(path)))


def module_names(module: str) -> tuple[str, str]:
    """Return the module, and then the project that it is one major version of."""
    is_dotted = module.startswith("gopkg.in/")
    project = re.sub(r"\.v\d+$", "", module) if is_dotted else _MAJOR_VERSION.sub("", module)
    return module, f"{project} (any major version)"


def _directives(text: str) -> Iterator[Directive]:
    block, opened = "", 0
    for number, line in enumerate(text.splitlines(), 1):
        tokens = _TOKEN.findall(line)
        comment = tokens.pop() if tokens and tokens[-1].startswith("//") else ""
        if not block and tokens[1:] == ["("]:
            block, opened = tokens[0], number
        elif block and tokens == [")"]:
            block = ""
        elif tokens and tokens[1:] != ["(", ")"]:
            verb, *words = [block, *tokens] if block else tokens
            if not _is_well_formed(verb, words):
                raise ParseError(f"this is not a valid {verb} line", number)
            yield Directive(verb, [word.strip('"`') for word in words], comment, number)
    if block:
        raise ParseError(f"the {block} block is not closed", opened)


def _is_well_formed(verb: str, words: list[str]) -> bool:
    if verb == "replace" and "=>" not in words[1:-1]:
        return False
    return len(words) in _WORD_COUNTS[verb] if verb in _WORD_COUNTS else bool(words)
