"""Find the line of a value in valid JSON or TOML, whose parsers keep no positions."""

import json
import re
from bisect import bisect_left

from msgspec import Struct

from wsctl_manifests.documents.errors import Keys

_TOP = -1
_STRING = r'"(?:[^"\\]++|\\.)*+"'

_JSON_COMMENT = r"(?://|#)[^\r\n]*+|/\*.*?\*/"
_JSON_TOKEN = (
    rf"(?P<comment>{_JSON_COMMENT})"
    rf"|(?P<key>{_STRING})(?>[\s\ufeff\u200b]++|{_JSON_COMMENT})*+:"
    rf"|(?P<string>{_STRING})|[\w.+-]++|[][{{}},]"
)

_TOML_STRING = rf"{_STRING}|'[^']*+'"
_TOML_NAME = rf"[\w-]++|{_TOML_STRING}"
_TOML_KEY = rf"(?:{_TOML_NAME})(?:[ \t]*+\.[ \t]*+(?:{_TOML_NAME}))*+"
_TOML_TOKEN = (
    r"(?P<comment>#[^\r\n]*+)"
    r'''|"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}|'{3}.*?'{3,5}'''
    rf"|(?P<key>{_TOML_KEY})[ \t]*+="
    rf"|(?P<string>{_TOML_STRING})|[\w:.+-]++|[][{{}},]"
)
_TOML_HEADER = rf"\[(?P<list>\[)?[ \t]*+(?P<key>{_TOML_KEY})[ \t]*+\]++"


class LineIndex:
    """Converts offsets in one text to line numbers."""

    def __init__(self, text: str) -> None:
        self._ends = [match.start() for match in re.finditer(r"\r\n?|\n", text)]

    def at(self, offset: int) -> int:
        """Return the 1-based line of an offset."""
        return bisect_left(self._ends, offset) + 1


class _Bracket(Struct):
    """An open list or table. In a list, `index` is that of the current item."""

    offset: int
    index: int | None


class ValueLines:
    """The line of each value in one document."""

    def __init__(self, text: str, *, is_toml: bool) -> None:
        self._lines = LineIndex(text)
        self._is_toml = is_toml
        # A value is known by the offset at which it starts, or its key if it has one.
        self._offsets: dict[tuple[int, str | int], int] = {}
        self._tables_in_list: dict[int, int] = {}
        self._scan(text)

    def of(self, keys: Keys) -> int:
        """Return the line of a value, or of its nearest parent that exists.

        A string in a list can be given by its text, in place of its index.
        """
        offset = self._offsets.get((_TOP, 0), _TOP)
        for key in keys:
            if (offset, key) not in self._offsets:
                break
            offset = self._offsets[offset, key]
        return self._lines.at(offset)

    def _scan(self, text: str) -> None:
        tokens = re.compile(_TOML_TOKEN if self._is_toml else _JSON_TOKEN, re.DOTALL)
        # JSON is scanned as the only item of a list, so that its top level has an offset too.
        brackets = [_Bracket(_TOP, None if self._is_toml else 0)]
        last_key: int | None = None
        token = tokens.search(text)
        while token:
            parent, start, end = brackets[-1], token.start(), token.end()
            if token.lastgroup == "comment":
                pass
            elif token.lastgroup == "key":
                last_key = self._add_key(parent.offset, token)
            elif token[0] == ",":
                parent.index = None if parent.index is None else parent.index + 1
            elif token[0] in "]}":
                brackets.pop()
            elif token[0] == "[" and parent.index is None and last_key is None:
                header = re.compile(_TOML_HEADER).match(text, start)
                assert header, "in a table, a bracket that follows no key starts a header"
                parent.offset, end = self._add_header(header), header.end()
            else:
                if parent.index is not None:
                    self._offsets.setdefault((parent.offset, parent.index), start)
                    if token.lastgroup == "string":
                        self._offsets.setdefault((parent.offset, _unquote(token[0]).strip()), start)
                if token[0] in "[{":
                    owner = start if last_key is None else last_key
                    brackets.append(_Bracket(owner, 0 if token[0] == "[" else None))
                last_key = None
            token = tokens.search(text, end)

    def _add_key(self, parent: int, token: re.Match[str]) -> int:
        if not self._is_toml:
            # npm allows a repeated key, and takes the last.
            self._offsets[parent, _unquote(token["key"])] = token.start()
            return token.start()
        for name in re.finditer(_TOML_NAME, token["key"]):
            if parent in self._tables_in_list:
                parent = self._offsets[parent, self._tables_in_list[parent] - 1]
            start = token.start("key") + name.start()
            parent = self._offsets.setdefault((parent, _unquote(name[0])), start)
        return parent

    def _add_header(self, header: re.Match[str]) -> int:
        table = self._add_key(_TOP, header)
        if not header["list"]:
            return table
        index = self._tables_in_list.get(table, 0)
        self._tables_in_list[table] = index + 1
        self._offsets[table, index] = header.start()
        return header.start()


def _unquote(written: str) -> str:
    if written[0] == '"' and "\\" in written:
        try:
            return str(json.loads(written, strict=False))
        except ValueError:
            pass  # TOML has escapes that JSON lacks. Such a key gets its parent's line.
    return written[1:-1] if written[0] in "\"'" else written
