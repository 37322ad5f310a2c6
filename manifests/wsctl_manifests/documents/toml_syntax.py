"""Parse TOML with the standard library, adding line numbers and clearer errors."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

from wsctl_manifests.documents.errors import BACKSLASH_HINT, Keys, ParseError, TooDeep, line_at

_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_REPEATED = ("Cannot overwrite", "Cannot declare", "Duplicate inline")
_BACKSLASH = ("Unescaped '\\'", "Invalid hex value")
# Invisible characters that come from pasting out of a web page, or from old editors.
_STRAY_WHITESPACE = re.compile(
    r"^[ \t]*[\u00a0\ufeff][ \t\u00a0]*|(?<![ \t\u00a0])[ \t\u00a0]++$|\x1a\Z", re.MULTILINE
)


def parse(text: str, loads: Callable[[str], dict[str, Any]] = tomllib.loads) -> dict[str, Any]:
    """Parse a document. Raise `ParseError` with the line and the cause."""
    try:
        return loads(_STRAY_WHITESPACE.sub("", re.sub("\r+\n?", "\n", text)))
    except RecursionError:
        raise TooDeep from None
    except ValueError as error:
        cause = _POSITION.sub("", str(error))
        position = _POSITION.search(str(error))
        line = int(position[1]) if position and position[1] else line_at(text, len(text.rstrip()))
    if cause.startswith(_REPEATED):
        raise ParseError("a key or table is repeated", line, "Keep one of them.")
    if cause.startswith(_BACKSLASH):
        raise ParseError("a string has a single backslash", line, BACKSLASH_HINT)
    raise ParseError(f"not valid TOML: {cause[:1].lower()}{cause[1:]}", line)


def line_of(text: str, keys: Keys) -> int:
    """Return the line of a value. tomllib keeps no positions, so search for each key in turn."""
    code = re.sub(r"(?m)^\s*?#.*$", lambda comment: "\n" * comment[0].count("\n"), text)
    offset, patterns = 0, []
    for key, following in zip(keys, (*keys[1:], None), strict=False):
        if isinstance(key, int):
            continue
        pattern = re.escape(key)
        patterns.append(pattern)
        if isinstance(following, int):
            path = r"""["' \t]*\.["' \t]*""".join(patterns)
            header = re.compile(rf"""\[\[["' \t]*{path}["' \t]*\]\]""")
            headers = list(header.finditer(code, code.rfind("\n", 0, offset) + 1))
            if following < len(headers):
                offset = headers[following].start()
                continue
        if match := re.compile(rf"""(?<![\w-]){pattern}["']?\s*[=.\]]""").search(code, offset):
            offset = match.start()
    return line_at(code, offset)
