"""Requirement specifiers and requirements files, as pip reads them."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import unquote

from msgspec import structs

from wsctl_manifests.base.urls import excerpt
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.source import read_source
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    Line,
    PackageInfo,
    Problem,
    Requirement,
    resolve_path,
)
from wsctl_manifests.packages.folders import has_dev_word
from wsctl_manifests.packages.formats.tables import TableFile
from wsctl_manifests.packages.scopes import Scope

_COMMENT = re.compile(r"(?:^|\s)#")
_OPTION = re.compile(r"\s--?[a-zA-Z]")
_INCLUDE = re.compile(r"(?:-r|--requirement\b)[\s=]*(.+)")
_EDITABLE = re.compile(r"^(?:-e|--editable\b)[\s=]*")
_SIMPLE = re.compile(r"([A-Za-z0-9][\w.-]*+)(?:\[[\w, -]*\])?((?: ?[<>=!~]=? ?[\w.*]++,?)*+)")
_CONSTRAINT = re.compile(r"[<>=!~][^;)]*+")
_NAMED_LOCATION = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^]]*+\])?\s*+@\s*+(.+)")
_LOCATION = re.compile(r"[./~\\]|\$?\{|file:|[\w+]++://|git\+|[\w.-]++[/\\]|[A-Za-z]:[/\\]")
_EGG = re.compile(r"[#&]egg=([\w.-]+)")
_PROJECT_ROOT = re.compile(r"(?<!/)/*+\$\{PROJECT_ROOT\}|\{root((?::parent)*)(?::uri|:real)?\}")
_ARCHIVES = (".whl", ".zip", ".tar.gz", ".tgz")
_DIRECT_SOURCE = re.compile(r"-r |\.(?:in|toml|cfg|py)\b")


def normalize(name: str) -> str:
    """Return the form in which distribution names are compared."""
    return re.sub(r"[-_.]+", "-", name).lower()


def parse_requirement(text: str, folder: str, scope: Scope, line: Line) -> Requirement | None:
    """Parse a specifier, a URL or a path relative to `folder`. Return None if it is invalid."""
    spec = _EDITABLE.sub("", text)
    if simple := _SIMPLE.fullmatch(spec):  # Most are, and `packaging` is slow to import.
        return Requirement(text, scope, line, (normalize(simple[1]),), constraint=simple[2].strip())
    if named := _NAMED_LOCATION.fullmatch(spec):
        name, location = named[1], named[2]
    elif _LOCATION.match(spec) or spec != text:
        name, location = egg[1] if (egg := _EGG.search(spec)) else "", spec
    else:
        name = _name_in(spec)
        if not name:
            return None
        versions = _CONSTRAINT.search(spec.partition(";")[0])
        constraint = versions[0].strip() if versions else ""
        return Requirement(text, scope, line, (normalize(name),), constraint=constraint)
    found = Requirement(text, scope, line, (normalize(name),) if name else ())
    return _with_location(found, location, folder)


def _with_location(found: Requirement, location: str, folder: str) -> Requirement:
    location = location.partition(";")[0].strip().strip("\"'")
    if re.match(r"git\+|git[@:]", location):
        url = location.removeprefix("git+")
        return structs.replace(found, url=url)
    if "://" in location and not location.startswith("file:"):
        return structs.replace(found, url=location, is_url_a_guess=True)
    path = unquote(location.partition("#")[0].removeprefix("file:").removeprefix("//"))
    path = _PROJECT_ROOT.sub(lambda root: "." + "/.." * (root[1] or "").count(":"), path)
    path = path.rpartition("[")[0] if path.endswith("]") else path
    if path.endswith(_ARCHIVES) or "${" in path:
        return found
    return structs.replace(found, folder=resolve_path(folder, path))


@lru_cache(maxsize=4096)
def _name_in(spec: str) -> str:
    from packaging import requirements

    try:
        return requirements.Requirement(spec).name
    except (requirements.InvalidRequirement, RecursionError):
        return ""


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a requirements file. Its name decides the scope, unless it sets up a checkout."""
    name = os.path.basename(path).lower()
    if "constraints" in name:
        return PackageInfo()
    is_dev = has_dev_word(name) or bool(re.search(r"\b(local|build|style|tox|tools)\b", name))
    package = read_requirements(path, "dev" if is_dev else "runtime", set())
    if not _sets_up_checkout(package, os.path.dirname(path), files):
        return package
    requirements = [
        found if found.folder or found.url else structs.replace(found, scope="dev")
        for found in package.requirements
    ]
    return structs.replace(package, requirements=requirements)


def _sets_up_checkout(package: PackageInfo, folder: str, files: FileCache) -> bool:
    """Return whether a file has `-e .`, for a project that lists what it needs to run itself."""
    if not any(found.folder == folder for found in package.requirements):
        return False
    project = files.load(TableFile, os.path.join(folder, "pyproject.toml"))
    return bool(project and project.find(list, "project", "dependencies"))


def read_requirements(path: str, scope: Scope, seen: set[str]) -> PackageInfo:
    """Read a requirements file and those that it includes with `-r`.

    `seen` collects the real paths that were read for this scope. None is read twice.
    """
    real = os.path.realpath(path)
    if real in seen:
        return PackageInfo()
    lines = _direct_lines(read_source(path))
    seen.add(real)
    return read_requirement_lines(path, lines, scope, seen)


def read_requirement_lines(
    path: str, lines: Iterable[tuple[int, str]], scope: Scope, seen: set[str]
) -> PackageInfo:
    """Read the numbered lines that a file has for pip, and the files that they include."""
    folder = os.path.dirname(path)
    # pip resolves a package's path from where it is run, which is not in `requirements/`.
    start = os.path.dirname(folder) if os.path.basename(folder) == "requirements" else folder
    package = PackageInfo()
    waiting = [(path, lines)]
    for file, numbered in waiting:
        for number, text in numbered:
            if include := _INCLUDE.fullmatch(text):
                other = resolve_path(os.path.dirname(file), _included(include[1])) or file
                if os.path.realpath(other) not in seen:
                    seen.add(os.path.realpath(other))
                    try:
                        waiting.append((other, _direct_lines(read_source(other))))
                    except (FileNotFoundError, ParseError):
                        cause = f"it includes {include[1]}, which cannot be read"
                        package.problems.append(Problem("invalid", cause, number, file))
            elif not text.startswith("-") or _EDITABLE.match(text):
                if found := parse_requirement(_OPTION.split(text)[0].strip(), start, scope, number):
                    package.requirements.append(structs.replace(found, file=file))
                else:
                    cause = f"{excerpt(text)!r} is not a requirement"
                    package.problems.append(Problem("invalid", cause, number, file))
    return package


def is_compiled(content: str) -> bool:
    """Return whether a tool wrote a requirements file."""
    return bool(re.search(r"pip[- ]compile|uv export|autogenerated", content[:1000]))


def _included(argument: str) -> str:
    return argument.strip("\"'").removeprefix("file:")


def _direct_lines(content: str) -> Iterator[tuple[int, str]]:
    """Yield each logical line, except pins that a compiled file has only `# via` other packages."""
    entries: list[tuple[int, list[str], list[str]]] = []
    is_continued = False
    for number, line in enumerate(content.split("\n"), 1):
        code, *comment = _COMMENT.split(line, maxsplit=1)
        if code.strip() and not is_continued:
            entries.append((number, [], []))
        if entries and (code.strip() or line[:1].isspace()):
            entries[-1][1].append(code.rstrip().removesuffix("\\"))
            entries[-1][2].extend(comment)
        is_continued = code.rstrip().endswith("\\")
    has_indirect_pins = is_compiled(content)
    for number, parts, comments in entries:
        via = " ".join(comments).strip()
        is_indirect = has_indirect_pins and via.startswith("via") and not _DIRECT_SOURCE.search(via)
        if not is_indirect and (text := "".join(parts).strip()):
            yield number, text
