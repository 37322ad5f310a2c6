"""Read typed values from a document, accepting unambiguous variants and reporting the rest."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from wsctl_manifests.base.errors import closest_match, did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.document import Document, kind_of
from wsctl_manifests.documents.errors import BACKSLASH_HINT, Keys, ParseError

_WHITESPACE = " \t\r\n\u00a0\u200b\u3000\ufeff"
_SEPARATORS = dict.fromkeys(map(ord, "_-\u200b\ufeff"))
_CONTROL = re.compile("[\x00-\x1f]")
_MAX_WARNINGS = 100  # A generated file can repeat one mistake many thousand times.
_FLAGS = {"true": True, "false": False}


@lru_cache(maxsize=4096)
def normalize_key(key: str) -> str:
    """Return the form in which keys are compared: `Max-Depth ` and `maxDepth` are equal."""
    return normalize_name("".join(key.split()).translate(_SEPARATORS))


def homes_of(home: str, *keys: str) -> dict[str, str]:
    """Say where some keys belong, in the form that `Field.report_misplaced_keys` takes."""
    return dict.fromkeys(map(normalize_key, keys), home)


class ParseContext:
    """Collects the findings of one pass over a file. Errors get the given code."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.findings: list[Finding] = []

    def open(self, path: str) -> "Field | None":
        """Return a file's top-level field, or None if it is missing or invalid (a finding)."""
        try:
            return self.top(Document.read(path))
        except FileNotFoundError:
            return None
        except ParseError as error:
            self.findings.append(
                Finding(self.code, "error", None, error.cause, error.hint, path, error.line)
            )
            return None

    def top(self, document: Document) -> "Field":
        """Return the top-level field of a document that is already parsed."""
        return Field(self, document, (), document.value)


class Field(Struct, eq=False, gc=False):
    """A value and its location. A missing value and `null` are both None, and read as empty."""

    reading: ParseContext
    document: Document
    keys: Keys
    value: Any

    @property
    def line(self) -> int:
        """The value's line in its file."""
        return self.document.line_of(self.keys)

    @property
    def label(self) -> str:
        """The path to the value, such as `consumes[0].provider`."""
        steps = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.keys)
        return "".join(steps).removeprefix(".")

    def pick(self, *names: str) -> list["Field"]:
        """Return one field for each name. `"owners|owner"` is a name with an alias.

        Other keys are ignored, unless they look like a typo for a name that is missing.
        """
        table = self._table()
        match = _match_keys(tuple(table), names)
        for key, first in match.repeats:
            self._child(key, None).add_error(f'repeats the key "{first}"', "Keep one of them.")
        for key, intended in match.typos:
            hint = f'Rename the key to "{intended}" if that is what you meant.'
            self._child(key, None)._report_ignored(f'it looks like a typo for "{intended}"', hint)
        reading, document, keys = self.reading, self.document, self.keys
        return [Field(reading, document, (*keys, key), table.get(key)) for key in match.keys]

    def annotation(self, name: str) -> str:
        """Return a string that only describes this table, so nothing about it is a finding."""
        if not isinstance(self.value, dict):
            return ""
        text = self.value.get(_spelling_of(name, tuple(self.value)))
        return text.strip().encode(errors="replace").decode() if isinstance(text, str) else ""

    def child(self, name: str) -> "Field":
        """Return the field under a key in any spelling. Unlike `pick`, this reports nothing."""
        table = self.value if isinstance(self.value, dict) else {}
        key = name if name in table else _spelling_of(normalize_key(name), tuple(table)) or name
        return self._child(key, table.get(key))

    def report_misplaced_keys(
        self, belongs_in: Mapping[str, str], *, unless_in: "Field | None" = None
    ) -> None:
        """Report keys of this table that belong elsewhere, but for those that `unless_in` sets."""
        for key in self.value if isinstance(self.value, dict) else ():
            home = belongs_in.get(normalize_key(key))
            if home and (unless_in is None or unless_in.child(key).value is None):
                hint = "Move it there if it is meant for wsctl."
                self._child(key, None)._report_ignored(f"it belongs in {home}", hint)

    def entries(self) -> Iterator[tuple[str, "Field"]]:
        """Yield the entries of a table whose keys are user-defined names."""
        seen: dict[str, str] = {}
        for key, value in self._table().items():
            name, child = key.strip(_WHITESPACE), self._child(key, value)
            if (first := seen.setdefault(normalize_name(name), key)) != key:
                child.add_error(f'repeats the key "{first}"', "Keep one of them.")
            elif not _is_unicode(name):
                self.add_error("has a key that is not valid Unicode")
            else:
                yield name, child

    def items(self) -> list["Field"]:
        """Return the items of a list. A single value counts as a list of one."""
        if not isinstance(self.value, list):
            return [] if self.value is None else [self]
        return [
            Field(self.reading, self.document, (*self.keys, index), item)
            for index, item in enumerate(self.value)
            if item is not None
        ]

    def text(self) -> str:
        """Return a string without surrounding whitespace. A list of one counts as its item."""
        value = self._single() if isinstance(self.value, list) else self.value
        if isinstance(value, str) and (value.isascii() or _is_unicode(value)):
            return value.strip(_WHITESPACE)
        if type(value) is int:
            return str(value)
        if value is not None:
            self.mismatch("text")
        return ""

    def texts(self) -> list[str]:
        """Return the non-empty strings of a list."""
        return [text for item in self.items() if (text := item.text())]

    def path(self) -> str:
        """Return a path with forward slashes."""
        path = self.text()
        if _CONTROL.search(path):
            self.add_error(
                "has a single backslash, which reads as a control character", BACKSLASH_HINT
            )
            return ""
        return path.replace("\\", "/")

    def choice(self, *choices: str) -> str | None:
        """Return the matching choice, ignoring case, or None."""
        text = self.text()
        if text in choices:
            return text
        for choice in choices:
            if normalize_key(choice) == normalize_key(text):
                return choice
        if text:
            self.mismatch(" or ".join(f'"{choice}"' for choice in choices), choices)
        return None

    def flag(self) -> bool | None:
        """Return a boolean, which may be quoted, or None."""
        value = self._single()
        if isinstance(value, str):
            value = _FLAGS.get(value.strip(_WHITESPACE).lower(), value)
        if value is None or isinstance(value, bool):
            return value
        self.mismatch("true or false")
        return None

    def mismatch(self, expected: str, choices: Sequence[str] = ()) -> None:
        """Report a value of the wrong type."""
        hint = did_you_mean(str(self.value), choices) + "Correct the value."
        self.add_error(f"should be {expected}, but is {kind_of(self.value)}", hint)

    def add_error(self, problem: str, hint: str = "Correct the value.") -> None:
        """Report an error here. `problem` continues a sentence that starts with the label."""
        message = f"{self.label} {problem}".lstrip()
        self.reading.findings.append(
            Finding(self.reading.code, "error", None, message, hint, self.document.path, self.line)
        )

    def _table(self) -> dict[str, Any]:
        if isinstance(self.value, dict):
            return self.value
        if self.value not in (None, [], ""):
            self.mismatch("a table")
        return {}

    def _single(self) -> Any:
        if isinstance(self.value, list) and len(self.value) <= 1:
            return self.value[0] if self.value else None
        return self.value

    def _child(self, key: str | int, value: Any) -> "Field":
        return Field(self.reading, self.document, (*self.keys, key), value)

    def _report_ignored(self, reason: str, hint: str) -> None:
        if len(self.reading.findings) >= _MAX_WARNINGS:
            return
        message, file = f"{self.label} is not read; {reason}", self.document.path
        self.reading.findings.append(
            Finding("key-near-miss", "warning", None, message, hint, file=file, line=self.line)
        )


def _is_unicode(text: str) -> bool:
    return text.isascii() or not re.search("[\ud800-\udfff]", text)


class _KeyMatch(Struct, frozen=True):
    keys: list[str]
    """For each name, its spelling in the table, or the name itself if it is missing."""
    repeats: list[tuple[str, str]]
    """A key, and an earlier one that means the same."""
    typos: list[tuple[str, str]]
    """An unknown key, and the missing name that it resembles."""


@lru_cache(maxsize=1024)  # Most tables in a tree have the same few keys.
def _match_keys(keys: tuple[str, ...], names: tuple[str, ...]) -> _KeyMatch:
    canonical = [name.partition("|")[0] for name in names]
    by_key = {
        normalize_key(spelling): first
        for first, name in zip(canonical, names, strict=True)
        for spelling in name.split("|")
    }
    found: dict[str, str] = {}
    repeats, unknown = [], []
    for key in keys:
        if (name := by_key.get(normalize_key(key))) is None:
            unknown.append(key)
        elif found.setdefault(name, key) != key:
            repeats.append((key, found[name]))
    missing = tuple(name for name in canonical if name not in found)
    typos = [(key, to) for key in unknown[:100] if missing and (to := _typo_for(key, missing))]
    return _KeyMatch([found.get(name, name) for name in canonical], repeats, typos)


@lru_cache(maxsize=1024)
def _spelling_of(name: str, keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if normalize_key(key) == name), None)


@lru_cache(maxsize=4096)
def _typo_for(key: str, missing: tuple[str, ...]) -> str | None:
    return closest_match(key.strip(_WHITESPACE), missing, cutoff=0.75)
