"""Gemfiles and gemspecs. They are programs, so only their literals are read."""

import os
import re
from collections.abc import Iterator

from wsctl_manifests.documents.errors import MAX_DEPTH, TooDeep
from wsctl_manifests.documents.source import MAX_SCRIPT_BYTES, read_source
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Problem,
    Requirement,
    resolve_path,
)
from wsctl_manifests.packages.folders import has_dev_word
from wsctl_manifests.packages.scopes import Scope

_STRING = r"""(?:["']|%[qQ][<({\[])([^"'>)}\]#]++)["'>)}\]]"""
_CODE = re.compile(r"""(?:"[^"]*+"|'[^']*+'|[^#])*+""")
_NAME = re.compile(rf"(?:\.name\s*=\s*|Specification\.new[\s(]+){_STRING}")
_SUMMARY = re.compile(r"""\.summary\s*=\s*(["'])(.+?)\1""")
_ADD = re.compile(rf"\.add_(runtime_|development_)?dependency\b[\s(]*+(?:{_STRING})?")
_GEM = re.compile(rf"(?:^|[{{;]\s*+|\bthen\s++)gem\b[\s(]*+(?:{_STRING})?")
_OPTION = re.compile(
    r"""\b(path|git|github|groups?)(?::|\s*=>)\s*+(\[[^]]*+\]|%i[\[(][\w ]*+|[^,]++)"""
)
_BLOCK = re.compile(r"(group|path|git|github)\b(.*)")
_OPENS = re.compile(
    r"^(?:if|unless|case|begin|while|def)\b|=\s*+(?:if|case|begin)\b|\bdo\s*+(?:\|[^|]*+\|)?$"
)
_MAX_HEADING = 300  # Of a block. It is searched again for each gem inside.
_COMPUTED = "some of its dependencies are computed by code, which is never run"


def read_gemspec(path: str, _files: FileCache) -> PackageInfo:
    """Read a gemspec. If its name is computed, the file's name is used."""
    statements = list(_statements(path))
    code = "\n".join(text for _, text in statements)
    named, summary = _NAME.search(code), _SUMMARY.search(code)
    name = named[1] if named else os.path.splitext(os.path.basename(path))[0]
    package = PackageInfo([], name, (name,), summary[2] if summary else "")
    for line, text in statements:
        for kind, wanted in _ADD.findall(text):
            scope: Scope = "dev" if kind == "development_" else "runtime"
            if wanted:
                package.requirements.append(Requirement(wanted, scope, line, (wanted,)))
            elif scope != "dev":
                package.problems.append(Problem("unsupported", _COMPUTED, line))
    return package


def read_gemfile(path: str, _files: FileCache) -> PackageInfo:
    """Read a Gemfile. One that loads a gemspec adds only what the gem's developers need."""
    statements, package = list(_statements(path)), PackageInfo()
    is_library = any(re.match(r"gemspec\b", text) for _, text in statements)
    blocks: list[dict[str, str]] = [{"group": "development"} if is_library else {}]
    for line, text in statements:
        if gem := _GEM.search(text):
            options = blocks[-1] | {key.rstrip("s"): value for key, value in _OPTION.findall(text)}
            found = _gem(gem[1] or "", options, os.path.dirname(path), line)
            if gem[1]:
                package.requirements.append(found)
            elif found.scope != "dev":
                package.problems.append(Problem("unsupported", _COMPUTED, line))
        if re.match(r"end\b", text) and blocks[1:]:
            blocks.pop()
        elif _OPENS.search(text) and not text.endswith(" end"):
            block = _BLOCK.match(text[:_MAX_HEADING])
            blocks.append(blocks[-1] | ({block[1]: block[2].removesuffix("do")} if block else {}))
            if len(blocks) > MAX_DEPTH:
                raise TooDeep(line)
    return package


def _gem(name: str, options: dict[str, str], folder: str, line: int) -> Requirement:
    groups = re.findall(r"\b(?<!%)\w++(?!:)", re.sub(r"optional.*", "", options.get("group", "")))
    is_dev = any(map(has_dev_word, groups)) and not {"default", "production"} & set(groups)
    literals = {
        key: found[1] for key, value in options.items() if (found := re.search(_STRING, value))
    }
    hosted = literals.get("github")
    return Requirement(
        name,
        "dev" if is_dev else "runtime",
        line,
        (name,),
        folder=resolve_path(folder, literals.get("path")),
        url=f"github.com/{hosted}" if hosted else literals.get("git"),
    )


def _statements(path: str) -> Iterator[tuple[int, str]]:
    """Yield each statement with its line. One continues after a comma or an open parenthesis."""
    parts: list[str] = []
    start, in_comment = 0, False
    for number, line in enumerate(read_source(path, MAX_SCRIPT_BYTES).split("\n"), 1):
        in_comment = line.startswith("=begin") or (in_comment and not line.startswith("=end"))
        code = _CODE.match(line)
        if code and code[0].strip() and not in_comment:
            start = start if parts else number
            parts.append(code[0].strip())
            if not parts[-1].endswith((",", "(", "\\")):
                yield start, " ".join(parts)
                parts = []
