"""Parse TOML with the standard library, adding line numbers and clearer errors."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

from wsctl_manifests.documents.errors import (
    BACKSLASH_HINT,
    ParseError,
    TooDeep,
    line_at,
)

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
