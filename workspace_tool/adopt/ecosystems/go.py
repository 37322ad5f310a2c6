"""`go.mod` and `go.work`."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from workspace_tool.adopt.ecosystems.base import PackageInfo, Requirement
from wsctl_manifests.documents.document import read_bytes, text_of
from wsctl_manifests.documents.errors import ParseError

_TOKEN = re.compile(r'//.*|"[^"]*"|`[^`]*`|=>|[()]|(?:(?!//|=>)[^\s()])+')
_INDIRECT = re.compile(r"//\s*indirect\s*(;|$)")
_MAJOR_VERSION = re.compile(r"/v([2-9]|[1-9]\d+)$")
_FOLDER = re.compile(r"\.{1,2}([/\\]|$)|/|[A-Za-z]:")
_WORD_COUNTS = {"module": (1,), "require": (2,), "use": (1,), "replace": (3, 4, 5)}


class _Directive(NamedTuple):
    verb: str
    words: list[str]
    comment: str


def read(path: str) -> PackageInfo:
    """Module paths compare exactly. Failing that, another major version is the same project."""
    folder = os.path.dirname(path)
    directives = list(_directives(text_of(read_bytes(path))))
    name = next((words[0] for verb, words, _ in directives if verb == "module"), "")
    if not name and path.endswith(".mod"):
        raise ParseError("it has no module line", 1)
    replaced = {
        tuple(words[: words.index("=>")]): words[words.index("=>") + 1]
        for verb, words, _ in directives
        if verb == "replace"
    }
    requirements = [
        _requirement(words, replaced.get(tuple(words)) or replaced.get((words[0],)), folder)
        for verb, words, comment in directives
        if verb == "require" and not _INDIRECT.match(comment)
    ]
    used = (words[0].replace("\\", "/") for verb, words, _ in directives if verb == "use")
    members = [os.path.normpath(os.path.join(folder, member, "go.mod")) for member in used]
    return PackageInfo(name, _names(name) if name else (), requirements, members)


def _requirement(words: list[str], replacement: str | None, folder: str) -> Requirement:
    text = " ".join(words) + (f" => {replacement}" if replacement else "")
    if replacement and _FOLDER.match(replacement):
        return Requirement((), text, folder=os.path.join(folder, replacement.replace("\\", "/")))
    return Requirement(_names(replacement or words[0]), text)


def _names(module: str) -> tuple[str, str]:
    """The module, and then the project that it is one major version of."""
    is_dotted = module.startswith("gopkg.in/")
    project = re.sub(r"\.v\d+$", "", module) if is_dotted else _MAJOR_VERSION.sub("", module)
    return module, f"{project} (any major version)"


def _directives(text: str) -> Iterator[_Directive]:
    block, opened = "", 0
    for number, line in enumerate(text.splitlines(), 1):
        tokens = _TOKEN.findall(line.removesuffix("\x1a"))
        comment = tokens.pop() if tokens and tokens[-1].startswith("//") else ""
        if "\0" in line or line.startswith(("<<<<<<<", ">>>>>>>")):
            raise ParseError("it has merge conflict markers, or is not text", number)
        if not block and tokens[1:] == ["("]:
            block, opened = tokens[0], number
        elif block and tokens == [")"]:
            block = ""
        elif tokens and tokens[1:] != ["(", ")"]:
            verb, *words = [block, *tokens] if block else tokens
            if not _is_well_formed(verb, words):
                raise ParseError(f"this is not a valid {verb} line", number)
            yield _Directive(verb, [word.strip('"`') for word in words], comment)
    if block:
        raise ParseError(f"the {block} block is not closed", opened)


def _is_well_formed(verb: str, words: list[str]) -> bool:
    if verb == "replace" and "=>" not in words[1:-1]:
        return False
    return len(words) in _WORD_COUNTS[verb] if verb in _WORD_COUNTS else bool(words)
