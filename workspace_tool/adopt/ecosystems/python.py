"""`pyproject.toml`: the standard tables, and those of Poetry, uv, PDM and setuptools."""

import re
from collections.abc import Iterator
from functools import lru_cache

from packaging import requirements
from packaging.utils import canonicalize_name

from workspace_tool.adopt.ecosystems.base import PackageFile, PackageInfo, Requirement
from wsctl_manifests.documents.document import read_bytes, text_of

# Before dependency groups, projects kept their own tools in extras with names like these.
_DEV_EXTRA = re.compile(
    r"(^|-)(dev|devel|develop|development|tests?|testing|docs?|documentation|lint|linting"
    r"|typing|types|mypy|check|ci|cov|cover|coverage|bench|benchmark.*|profiling|rtd|release)($|-)"
)
_DEV_LISTS = (("build-system", "requires"), ("tool", "uv", "dev-dependencies"))
_DEV_GROUPS = (("dependency-groups",), ("tool", "pdm", "dev-dependencies"))
_DYNAMIC = ("tool", "setuptools", "dynamic")
_POETRY = ("tool", "poetry")
_REMARK = re.compile(r"(?:^|\s)(?:#|--?[a-z]).*|\\$")

_Keys = tuple[str, ...]


def read(path: str) -> PackageInfo:
    """Names compare as PEP 503 says: no letter case, and `-`, `_` and `.` alike."""
    file = PackageFile(path)
    name = file.text("project", "name") or file.text(*_POETRY, "name")
    workspace = ("tool", "uv", "workspace")
    members = file.members(file.texts(*workspace, "members"), file.texts(*workspace, "exclude"))
    names = (canonicalize_name(name),) if name else ()
    return PackageInfo(name, names, [*_standard(file), *_poetry(file)], members)


def _standard(file: PackageFile) -> Iterator[Requirement]:
    folders = {
        canonicalize_name(name): file.beside(source.get("path"))
        for name, source in file.table("tool", "uv", "sources").items()
        if isinstance(source, dict)
    }
    for keys, lines, is_dev in _lists(file):
        for line in lines:
            if line and not line.startswith("-"):  # PDM allows `-e ./folder`
                name = _name_in(line)
                if name is None:
                    raise file.fault(keys, f"has {line!r}, which is not a requirement")
                yield Requirement((name,), line, is_dev, folders.get(canonicalize_name(name)))


def _lists(file: PackageFile) -> Iterator[tuple[_Keys, list[str], bool]]:
    """Each list of PEP 508 requirements, and whether it serves development only."""
    for table, texts in ((("project",), PackageFile.texts), (_DYNAMIC, _lines_in_files)):
        keys = (*table, "dependencies")
        yield keys, texts(file, *keys), False
        for extra in file.table(*table, "optional-dependencies"):
            keys = (*table, "optional-dependencies", extra)
            yield keys, texts(file, *keys), _is_dev_extra(extra)
    groups = [(*table, group) for table in _DEV_GROUPS for group in file.table(*table)]
    for keys in (*groups, *_DEV_LISTS):
        yield keys, file.texts(*keys), True


def _lines_in_files(file: PackageFile, *keys: str) -> list[str]:
    """The requirements that setuptools takes from files such as `requirements.txt`."""
    is_one = isinstance(file.get(*keys, "file"), str)
    lines = []
    for name in [file.text(*keys, "file")] if is_one else file.texts(*keys, "file"):
        try:
            lines += text_of(read_bytes(file.beside(name) or "")).splitlines()
        except FileNotFoundError:
            raise file.fault(keys, f"names {name}, which is not there") from None
    return [_REMARK.sub("", line).strip() for line in lines]


def _poetry(file: PackageFile) -> Iterator[Requirement]:
    tables: dict[_Keys, bool] = {("dependencies",): False, ("dev-dependencies",): True}
    for group in file.table(*_POETRY, "group"):
        tables["group", group, "dependencies"] = group != "main"
    dev_only = _only_in_dev_extras(file)
    for keys, is_dev in tables.items():
        for spelt, wanted in file.table(*_POETRY, *keys).items():
            details = wanted if isinstance(wanted, dict) else {"version": wanted}
            name, version = canonicalize_name(spelt), details.get("version")
            text = f"{spelt} {version}" if isinstance(version, str) else spelt
            is_tool = bool(details.get("optional")) and name in dev_only
            if name != "python":
                yield Requirement(
                    (name,), text, is_dev or is_tool, file.beside(details.get("path"))
                )


def _only_in_dev_extras(file: PackageFile) -> set[str]:
    by_use: dict[bool, set[str]] = {True: set(), False: set()}
    for extra in file.table(*_POETRY, "extras"):
        names = file.texts(*_POETRY, "extras", extra)
        by_use[_is_dev_extra(extra)].update(map(canonicalize_name, names))
    return by_use[True] - by_use[False]


def _is_dev_extra(extra: str) -> bool:
    return bool(_DEV_EXTRA.search(canonicalize_name(extra)))


@lru_cache(maxsize=4096)
def _name_in(line: str) -> str | None:
    try:
        return canonicalize_name(requirements.Requirement(line).name)
    except requirements.InvalidRequirement:
        return None
