"""Read a JSON or TOML package file as its tool does: repeated JSON keys and TOML 1.1 are valid."""

import json
import os
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from wsctl_manifests.documents.document import Document, kind_of, read_bytes, text_of
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.lines import ValueLines

Keys = tuple[str, ...]


class TableFile:
    """A parsed file.

    `get` and `find` never fail. The other accessors read a missing value as empty, and raise
    `ParseError` for one that has the wrong shape.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.folder = os.path.dirname(path)
        self._is_json = path.lower().endswith(".json")
        self._text = text_of(read_bytes(path)).replace("\r\n", "\n")
        self._value = self._parse_json() if self._is_json else self._parse_toml()

    def get(self, *keys: str) -> Any:
        """Return a value of any shape, or None."""
        value: Any = self._value
        for key in keys:
            if not isinstance(value, dict):
                return None
            value = value.get(key)
        return value

    def find(self, shape: type, *keys: str) -> Any:
        """Return a value if it has this shape, or else an empty one."""
        value = self.get(*keys)
        return value if isinstance(value, shape) else shape()

    def table(self, *keys: str) -> dict[str, Any]:
        """Return a table."""
        return self._expect(keys, dict, "a table") or {}

    def text(self, *keys: str) -> str:
        """Return a string."""
        return str(self._expect(keys, str, "text") or "").strip()

    def texts(self, *keys: str) -> list[str]:
        """Return the strings of a list."""
        items = self._expect(keys, list, "a list") or ()
        return [item.strip() for item in items if isinstance(item, str)]

    def error(self, keys: Keys, problem: str, item: str = "") -> ParseError:
        """Return the error for a value that cannot be understood."""
        return ParseError(f"{'.'.join(keys)} {problem}", self._line_of(keys, item))

    def line(self, *keys: str | int, item: str = "") -> Callable[[], int]:
        """Return a function that finds the line of a key, or of an item in its list."""
        return partial(self._line_of, keys, item)

    def _expect(self, keys: Keys, shape: type, wanted: str) -> Any:
        value = self.get(*keys)
        if value and not isinstance(value, shape):
            raise self.error(keys, f"should be {wanted}, but is {kind_of(value)}")
        return value

    def _parse_json(self) -> dict[str, Any]:
        try:
            if isinstance(value := json.loads(self._text), dict):
                return value
        except (ValueError, RecursionError):
            pass
        return Document(self.path, self._text).value  # It accepts comments, or explains the error.

    def _parse_toml(self) -> dict[str, Any]:
        import tomli

        from wsctl_manifests.documents import toml_syntax

        return toml_syntax.parse(self._text, tomli.loads)

    def _line_of(self, keys: tuple[str | int, ...], item: str) -> int:
        return self._lines.of((*keys, item) if item else keys)

    @cached_property
    def _lines(self) -> ValueLines:
        return ValueLines(self._text, is_toml=not self._is_json)
