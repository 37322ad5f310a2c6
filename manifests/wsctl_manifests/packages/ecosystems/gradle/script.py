"""Split a Groovy or Kotlin script into statements, each with the blocks around it."""

import re
from typing import NamedTuple

from wsctl_manifests.documents.errors import MAX_DEPTH, ParseError, TooDeep
from wsctl_manifests.documents.lines import LineIndex
from wsctl_manifests.documents.source import MAX_SCRIPT_BYTES, read_source

STRING = r"""["']([^"'\n]*)["']"""

_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))"
    r"""|\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z)"""
    r"""|"(?:\$\{[^{}\n]*+\}|[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
    r"""|[^/"'{};\n\\]++|\\.|(?s:.)"""
)


class Statement(NamedTuple):
    """A statement or the heading of a block, without comments."""

    text: str
    line: int
    blocks: tuple[str, ...]
    """The headings of the enclosing blocks, outermost first."""


def read_statements(path: str) -> list[Statement]:
    """Read a script. A statement continues after a line that ends in `,` or `(`."""
    source = read_source(path, MAX_SCRIPT_BYTES)
    lines, statements = LineIndex(source), []
    blocks: tuple[str, ...] = ()
    parts: list[str] = []
    start = 0
    for match in _TOKEN.finditer(source + "\n;"):
        token = match[0]
        is_continued = token == "\n" and parts and parts[-1].rstrip().endswith((",", "(", "["))
        if match["comment"] or is_continued or (token != "\n" and token.isspace()):
            continue
        if token not in ("{", "}", ";", "\n"):
            start = start if parts else match.start()
            parts.append(token)
            continue
        text, parts = "".join(parts).strip(), []
        if text:
            statements.append(Statement(text, lines.at(start), blocks))
        blocks = (*blocks, text[:200]) if token == "{" else blocks[:-1] if token == "}" else blocks
        if len(blocks) > MAX_DEPTH:
            raise TooDeep(lines.at(match.start()))
    if blocks:
        raise ParseError("a block is not closed", lines.at(len(source.rstrip())))
    return statements
