"""Parse TOML with the standard library, adding line numbers and clearer errors."""

import re
import tomllib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from wsctl_manifests.documents.errors import (
    BACKSLASH_HINT,
    Keys,
    ParseError,
    TooDeep,
    line_at,
    line_ends,
)

_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_REPEATED = ("Cannot overwrite", "Cannot declare", "Duplicate inline")
_BACKSLASH = ("Unescaped '\\'", "Invalid hex value")
_LIST_HEADER = re.compile(r"\[\[([^\[\]\r\n]++)\]\]")
_KEY = re.compile(r"""(?:"([^"\r\n]*+)"|'([^'\r\n]*+)'|(?<![\w-])([\w-]++))(?=\s*+[=.\]])""")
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


class Lines:
    """Finds the line of a value. tomllib keeps no positions, so each key is searched in turn."""

    def __init__(self, text: str) -> None:
        self._code = re.sub(r"(?m)^[^\S\n]*+#.*$", "", text)
        self._line_ends = line_ends(self._code)
        self._headers: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for header in _LIST_HEADER.finditer(self._code):
            path = tuple(key.strip("\"' \t") for key in header[1].split("."))
            self._headers[path].append(header.start())
        self._keys: dict[str, list[int]] = defaultdict(list)
        for match in _KEY.finditer(self._code):
            self._keys[match[match.lastindex or 0]].append(match.start())

    def of(self, keys: Keys) -> int:
        """Return the line of a value, or of its nearest parent that is found."""
        offset, path = 0, tuple[str, ...]()
        for key, following in zip(keys, (*keys[1:], None), strict=False):
            if isinstance(key, int):
                continue
            path += (key,)
            if isinstance(following, int):
                headers, line_start = self._headers[path], self._code.rfind("\n", 0, offset) + 1
                if (index := bisect_left(headers, line_start) + following) < len(headers):
                    offset = headers[index]
                    continue
            if (index := bisect_left(self._keys[key], offset)) < len(self._keys[key]):
                offset = self._keys[key][index]
        return bisect_left(self._line_ends, offset) + 1
