"""TOML, read by the standard library, with causes and line numbers added."""

import re
import tomllib
from typing import Any

from wsctl_manifests.documents.errors import BACKSLASH_HINT, Keys, ParseError, TooDeep, line_at

_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_REPEATED = ("Cannot overwrite", "Cannot declare", "Duplicate inline")
_BACKSLASH = ("Unescaped '\\'", "Invalid hex value")
# What a paste from a web page or an old editor leaves between the words.
_ODD_MARGIN = re.compile(r"^[ \t]*[\u00a0\ufeff][ \t\u00a0]*|[ \t\u00a0]+$|\x1a\Z", re.MULTILINE)


def parse(text: str) -> dict[str, Any]:
    """Parse a whole document. Raises `ParseError` with the line and the cause."""
    try:
        return tomllib.loads(_ODD_MARGIN.sub("", re.sub("\r+\n?", "\n", text)))
    except RecursionError:
        raise TooDeep from None
    except ValueError as failure:
        cause = _POSITION.sub("", str(failure))
        position = _POSITION.search(str(failure))
        line = int(position[1]) if position and position[1] else line_at(text, len(text.rstrip()))
    if cause.startswith(_REPEATED):
        raise ParseError("a key or table is repeated", line, "Keep one of them.")
    if cause.startswith(_BACKSLASH):
        raise ParseError("a string has a single backslash", line, BACKSLASH_HINT)
    raise ParseError(f"not valid TOML: {cause[:1].lower()}{cause[1:]}", line)


def line_of(text: str, keys: Keys) -> int:
    """The line of a value. tomllib keeps no positions, so this looks for each key in turn."""
    code = re.sub(r"(?m)^\s*?#.*$", lambda comment: "\n" * comment[0].count("\n"), text)
    at, words = 0, []
    for key, following in zip(keys, (*keys[1:], None), strict=False):
        if isinstance(key, int):
            continue
        word = re.escape(key)
        words.append(word)
        if isinstance(following, int):
            path = r"""["' \t]*\.["' \t]*""".join(words)
            header = re.compile(rf"""\[\[["' \t]*{path}["' \t]*\]\]""")
            headers = list(header.finditer(code, code.rfind("\n", 0, at) + 1))
            if following < len(headers):
                at = headers[following].start()
                continue
        if found := re.compile(rf"""(?<![\w-]){word}["']?\s*[=.\]]""").search(code, at):
            at = found.start()
    return line_at(code, at)
