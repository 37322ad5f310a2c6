"""Read git's config syntax without starting a process for each repo."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wsctl_manifests.documents.errors import ParseError

_LINE = re.compile(
    r'\s*+(?:\[\s*+(?P<section>[\w.-]++)\s*+(?:"(?P<name>(?:[^"\\]|\\.)*+)")?\s*+\])?'
    r'\s*+(?:(?P<key>[\w-]++)\s*+(?:=(?P<value>(?:"(?:[^"\\]|\\.)*+"|\\.?|[^"#;\\])*+))?)?'
    r"(?:[#;].*)?"
)


class Setting(NamedTuple):
    """One value, such as the `url` in `[remote "origin"]`."""

    section: str
    name: str
    key: str
    value: str
    line: int


def parse_git_config(text: str) -> Iterator[Setting]:
    """Yield each setting, with its section and key in lower case."""
    section = name = ""
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        parts, is_comment = [line], line.lstrip().startswith(("#", ";"))
        while parts[-1].endswith("\\") and not is_comment:
            parts[-1:] = parts[-1][:-1], next(lines, (0, ""))[1]
        match = _LINE.fullmatch("".join(parts))
        if not match:
            raise ParseError("this is not a valid line of a git config file", number)
        if match["section"]:
            section, _, dotted = match["section"].lower().partition(".")
            name = match["name"] or dotted
        if match["key"]:
            value = re.sub(r'\\(.)|"', r"\1", (match["value"] or "").strip())
            yield Setting(section, name, match["key"].lower(), value, number)
