"""Parse JSON with comments and trailing commas into nodes that record their position.

JSON5 libraries drop single backslashes silently and report no positions, hence this parser.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from msgspec import Struct

from wsctl_manifests.base.urls import excerpt
from wsctl_manifests.documents.errors import (
    BACKSLASH_HINT,
    MAX_DEPTH,
    Keys,
    ParseError,
    TooDeep,
    line_at,
)

_GAP = re.compile(r"(?:[\s\ufeff\u200b]++|(?://|#)[^\r\n]*+|/\*.*?\*/|\x1a\Z)*+", re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\\r\n]++|\\.)*+"')
# Python's own encoder writes NaN and Infinity, and other tools share these files.
_SCALAR = re.compile(
    r"true|false|null|NaN|-?Infinity|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
)
_CLOSERS = {"{": "}", "[": "]"}


class JsonNode(Struct):
    """A value and its span. A member of an object also has its key, which starts at `head`."""

    value: Any
    start: int
    end: int
    head: int
    key: str | int = 0
    children: dict[str | int, "JsonNode"] = {}
    comma: int | None = None

    def along(self, keys: Keys) -> Iterator["JsonNode"]:
        """Yield this node, then each existing node on the path to `keys`."""
        yield self
        if keys and keys[0] in self.children:
            yield from self.children[keys[0]].along(keys[1:])


def parse(text: str) -> JsonNode:
    """Parse a document. Raise `ParseError` with the line and the cause."""
    parser = _Parser(text)
    root = parser.value(1)
    if parser.peek():
        parser.fail("there is more text after the end of the document")
    return root


def has_comment(text: str) -> bool:
    """Return whether a fragment of valid JSON contains a comment."""
    return re.search("[/#]", re.sub(f"{_STRING.pattern}|(?=[/#])(.)", r"\1", text)) is not None


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0

    def peek(self) -> str:
        """Skip whitespace and comments, and return the next character."""
        if gap := _GAP.match(self.text, self.offset):
            self.offset = gap.end()
        return self.text[self.offset : self.offset + 1]

    def value(self, depth: int) -> JsonNode:
        first = self.peek()
        start = self.offset
        if first not in _CLOSERS:
            return JsonNode(
                self.string() if first == '"' else self.scalar(), start, self.offset, start
            )
        if depth > MAX_DEPTH:
            raise TooDeep(line_at(self.text, self.offset))
        children = self.children(_CLOSERS[first], depth)
        values = {key: child.value for key, child in children.items()}
        value = values if first == "{" else list(values.values())
        return JsonNode(value, start, self.offset, start, children=children)

    def children(self, closer: str, depth: int) -> dict[str | int, JsonNode]:
        children: dict[str | int, JsonNode] = {}
        self.offset += 1
        while self.peek() != closer:
            head = self.offset
            key = self.key(children) if closer == "}" else len(children)
            children[key] = child = self.value(depth + 1)
            child.key, child.head = key, head
            if self.peek() == ",":
                child.comma = self.offset
                self.offset += 1
            elif self.peek() != closer:
                self.expected(f"a comma or {closer}")
        self.offset += 1
        return children

    def key(self, earlier: dict[str | int, JsonNode]) -> str:
        if self.peek() != '"':
            self.expected("a key in straight double quotes")
        key = self.string()
        if key in earlier:
            first = line_at(self.text, earlier[key].head)
            self.fail(f'the key "{key}" is repeated (first on line {first})', "Keep one of them.")
        if self.peek() != ":":
            self.expected("a colon")
        self.offset += 1
        return key

    def string(self) -> str:
        match = _STRING.match(self.text, self.offset)
        if not match:
            self.fail("a string has no closing quote")
        try:
            value: str = json.loads(match[0], strict=False)
        except ValueError:
            self.fail(f"{excerpt(match[0], 80)} has a single backslash", BACKSLASH_HINT)
        self.offset = match.end()
        return value

    def scalar(self) -> Any:
        match = _SCALAR.match(self.text, self.offset)
        if not match:
            self.expected("a value")
        try:
            value = json.loads(match[0])
        except ValueError:
            self.fail("a number is too long")
        self.offset = match.end()
        return value

    def expected(self, what: str) -> NoReturn:
        rest = self.text[self.offset :].splitlines()
        if not rest:
            self.offset = len(self.text.rstrip())
            self.fail(f"the file is cut short: expected {what}")
        self.fail(f"expected {what}, found {excerpt(rest[0], 20)!r}")

    def fail(self, cause: str, hint: str = "") -> NoReturn:
        raise ParseError(cause, line_at(self.text, self.offset), hint)
