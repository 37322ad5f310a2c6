"""JSON with comments and trailing commas, parsed into nodes that know their place.

JSON5 libraries swallow single backslashes and give no positions, hence this parser.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from msgspec import Struct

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
_SCALAR = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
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
        """This node, then each one on the way to `keys`, as far as they exist."""
        yield self
        if keys and keys[0] in self.children:
            yield from self.children[keys[0]].along(keys[1:])


def parse(text: str) -> JsonNode:
    """Parse a whole document. Raises `ParseError` with the line and the cause."""
    parser = _Parser(text)
    root = parser.value(1)
    if parser.peek():
        parser.fail("there is more text after the end of the document")
    return root


def has_comment(text: str) -> bool:
    """Whether a stretch of valid JSON holds a comment."""
    return re.search("[/#]", re.sub(f"{_STRING.pattern}|(?=[/#])(.)", r"\1", text)) is not None


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def peek(self) -> str:
        """Move past spaces and comments, and give the next character."""
        if gap := _GAP.match(self.text, self.at):
            self.at = gap.end()
        return self.text[self.at : self.at + 1]

    def value(self, depth: int) -> JsonNode:
        first = self.peek()
        start = self.at
        if first not in _CLOSERS:
            return JsonNode(self.string() if first == '"' else self.scalar(), start, self.at, start)
        if depth > MAX_DEPTH:
            raise TooDeep(line_at(self.text, self.at))
        children = self.children(_CLOSERS[first], depth)
        values = {key: child.value for key, child in children.items()}
        value = values if first == "{" else list(values.values())
        return JsonNode(value, start, self.at, start, children=children)

    def children(self, closer: str, depth: int) -> dict[str | int, JsonNode]:
        children: dict[str | int, JsonNode] = {}
        self.at += 1
        while self.peek() != closer:
            head = self.at
            key = self.key(children) if closer == "}" else len(children)
            children[key] = child = self.value(depth + 1)
            child.key, child.head = key, head
            if self.peek() == ",":
                child.comma = self.at
                self.at += 1
            elif self.peek() != closer:
                self.expected(f"a comma or {closer}")
        self.at += 1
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
        self.at += 1
        return key

    def string(self) -> str:
        found = _STRING.match(self.text, self.at)
        if not found:
            self.fail("a string has no closing quote")
        try:
            value: str = json.loads(found[0], strict=False)
        except ValueError:
            self.fail(f"{found[0][:80]} has a single backslash", BACKSLASH_HINT)
        self.at = found.end()
        return value

    def scalar(self) -> Any:
        found = _SCALAR.match(self.text, self.at)
        if not found:
            self.expected("a value")
        try:
            value = json.loads(found[0])
        except ValueError:
            self.fail("a number is too long")
        self.at = found.end()
        return value

    def expected(self, what: str) -> NoReturn:
        rest = self.text[self.at : self.at + 20].splitlines()
        if not rest:
            self.at = len(self.text.rstrip())
            self.fail(f"the file is cut short: expected {what}")
        self.fail(f"expected {what}, found {rest[0]!r}")

    def fail(self, cause: str, hint: str = "") -> NoReturn:
        raise ParseError(cause, line_at(self.text, self.at), hint)
