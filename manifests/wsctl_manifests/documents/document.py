"""One JSON or TOML file, read the way people really save it."""

import json
import os
import re
import stat
from bisect import bisect_left
from functools import cached_property
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from wsctl_manifests.documents.json_syntax import JsonNode

_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
_MAX_SEARCHED = 20_000  # Beyond this, a search for each value costs more than tokenizing once.
_ODD_SPACING = re.compile(r'\s:|":(?! \S)')


class Document:
    """The table at the top of a file, and the line of anything in it. Raises `ParseError`."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.is_toml = path.lower().endswith(".toml")
        self._is_strict = True
        self.value = self._parse()

    @classmethod
    def read(cls, path: str) -> "Document":
        """Read a file. One that is not there raises `FileNotFoundError`."""
        return cls(path, text_of(read_bytes(path)))

    def line_of(self, keys: Keys) -> int:
        """The line of a value, or of the nearest thing around it that exists."""
        if self.is_toml:
            from wsctl_manifests.documents import toml_syntax

            return toml_syntax.line_of(self.text, keys)
        is_short = len(self.text) <= _MAX_SEARCHED
        if keys and is_short and (offset := self._only_mention(keys)) is not None:
            return line_at(self.text, offset)
        *_, node = self.nodes.along(keys)
        return bisect_left(self._line_ends, node.head) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer(r"\r\n?|\n", self.text)]

    def _only_mention(self, keys: Keys) -> int | None:
        """Where a string is, if a search settles it. An audit asks this of every declaration."""
        value: Any = self.value
        try:
            for key in keys:
                value = value[key]
        except (LookupError, TypeError):
            return None
        if not isinstance(value, str) or not self._is_strict or "\\" in self.text:
            return None
        word = f'"{value}"'
        member = word if isinstance(keys[-1], int) else f'"{keys[-1]}": {word}'
        is_ours = self.text.count(word) == 1 or not _ODD_SPACING.search(self.text)
        return self.text.find(member) if is_ours and self.text.count(member) == 1 else None

    @cached_property
    def nodes(self) -> "JsonNode":
        """The spans of a JSON document. Clean files are not tokenized until this is asked for."""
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
        if sum(map(self.text.count, "[{.")) > MAX_DEPTH and _is_too_deep(value):
            raise TooDeep
        return value

    def _parse_toml(self) -> object:
        from wsctl_manifests.documents import toml_syntax

        return toml_syntax.parse(self.text)

    def _parse_json(self) -> object:
        try:
            return _STRICT.decode(self.text)
        except (ValueError, RecursionError):
            if not self.text.strip():
                raise ParseError("the file is empty", 1) from None
            self._is_strict = False
            return self.nodes.value


def read_bytes(path: str, limit: int = MAX_BYTES) -> bytes:
    """A file's content. Raises `FileNotFoundError`, or `ParseError` for any other trouble."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise ParseError("it is not a regular file")
        if status.st_size > limit:
            raise TooLarge(f"it is larger than the limit of {limit // 2**20} MiB")
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except FileNotFoundError:
        if os.path.islink(path):
            raise ParseError("it is a link to nothing") from None
        raise
    except OSError as failure:
        cause = f"it cannot be read: {failure.strerror}"
        raise ParseError(cause, hint="Check its permissions.") from None


def text_of(data: bytes) -> str:
    """Decode a file, or raise `ParseError` with the line where that fails."""
    try:
        return decode(data)
    except UnicodeDecodeError as failure:
        line = data.count(b"\n", 0, failure.start) + 1
        raise ParseError("it is not UTF-8 or UTF-16 text", line, "Save it as UTF-8.") from None


def kind_of(value: object) -> str:
    """A value as an error message names it."""
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    return json.dumps(value, default=str)[:60]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("repeated key")
    return table


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for items in inner for child in items if isinstance(child, dict | list)]
    return bool(level)


_STRICT = json.JSONDecoder(object_pairs_hook=_without_repeats)
