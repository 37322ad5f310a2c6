"""Parse one JSON or TOML file, and find the line of any value in it."""

import json
import os
import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from wsctl_manifests.base.bounded import LimitExceeded, ReadRefused, read_file
from wsctl_manifests.base.text import decode
from wsctl_manifests.documents.errors import (
    MAX_BYTES,
    MAX_DEPTH,
    Keys,
    ParseError,
    TooDeep,
    TooLarge,
    line_at,
)
from wsctl_manifests.documents.lines import ValueLines

if TYPE_CHECKING:
    from wsctl_manifests.documents.json_syntax import JsonNode

_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)


class Document:
    """A parsed file whose top level is a table. Invalid text raises `ParseError`."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.is_toml = path.lower().endswith(".toml")
        self.value = self._parse()

    @classmethod
    def read(cls, path: str) -> "Document":
        """Read and parse a file. Raise `FileNotFoundError` if it does not exist."""
        return cls(path, text_of(read_bytes(path)))

    def line_of(self, keys: Keys) -> int:
        """Return the line of a value, or of its nearest existing parent."""
        return self._lines.of(keys)

    @cached_property
    def _lines(self) -> ValueLines:
        return ValueLines(self.text, is_toml=self.is_toml)

    @cached_property
    def nodes(self) -> "JsonNode":
        """The syntax tree of a JSON document. Strict JSON is tokenized only on demand."""
        from wsctl_manifests.documents import json_syntax

        return json_syntax.parse(self.text)

    def _parse(self) -> dict[str, Any]:
        if "<<<<<<<" in self.text and (marker := _CONFLICT.search(self.text)):
            raise ParseError(
                "it has merge conflict markers",
                line_at(self.text, marker.start()),
                "Finish the merge in this file.",
            )
        value = self._parse_toml() if self.is_toml else self._parse_json()
        if not isinstance(value, dict):
            raise ParseError(f"expected a table of keys, found {kind_of(value)}", self.line_of(()))
        openers = self.text.count("[") + self.text.count("{") + self.is_toml * self.text.count(".")
        if openers > MAX_DEPTH and _is_too_deep(value):
            raise TooDeep
        return value

    def _parse_toml(self) -> object:
        from wsctl_manifests.documents import toml_syntax

        return toml_syntax.parse(self.text)

    def _parse_json(self) -> object:
        try:
            return _decode_strict_json(self.text)
        except (ValueError, RecursionError, msgspec.DecodeError):
            if not self.text.strip():
                raise ParseError("the file is empty", 1) from None
            return self.nodes.value


def read_bytes(path: str, limit: int = MAX_BYTES) -> bytes:
    """Return a file's content. Raise `FileNotFoundError`, or `ParseError` for other errors."""
    try:
        return read_file(path, limit)
    except LimitExceeded as error:
        raise TooLarge(str(error.strerror), hint="Make it smaller, or move it elsewhere.") from None
    except ReadRefused as error:
        raise ParseError(str(error.strerror), hint="Replace it with a file.") from None
    except FileNotFoundError:
        if os.path.islink(path):
            raise ParseError("it is a broken link") from None
        raise
    except OSError as error:
        cause = f"it cannot be read: {error.strerror}"
        raise ParseError(cause, hint="Check its permissions.") from None


def text_of(data: bytes) -> str:
    """Decode a file, or raise `ParseError` with the line of the first invalid byte."""
    try:
        return decode(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ParseError("it is not UTF-8 or UTF-16 text", line, "Save it as UTF-8.") from None


def kind_of(value: object) -> str:
    """Describe a value for an error message."""
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    return json.dumps(value, default=str)[:60]


def _decode_strict_json(text: str) -> object:
    value = msgspec.json.decode(text)
    # The decoder drops all but the last of a repeated key, and with it that key's quotes.
    if msgspec.json.encode(value).count(b'"') != text.count('"') + text.count(r"\u0022"):
        raise ValueError("repeated key")
    return value


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for items in inner for child in items if isinstance(child, dict | list)]
    return bool(level)
