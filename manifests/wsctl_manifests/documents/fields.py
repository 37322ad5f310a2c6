"""Take typed values out of a document, forgiving what is clear and reporting what is not."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from wsctl_manifests.base.errors import closest_match, did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.document import Document, kind_of
from wsctl_manifests.documents.errors import BACKSLASH_HINT, Keys, ParseError

_MARGIN = " \t\r\n\u00a0\u200b\u3000\ufeff"
_SEPARATORS = dict.fromkeys(map(ord, "_-\u200b\ufeff"))
_CONTROL = re.compile("[\x00-\x1f]")
_FLAGS = {"true": True, "false": False}


@lru_cache(maxsize=4096)
def normalize_key(key: str) -> str:
    """The form in which keys are compared: `Max-Depth `, `maxDepth` and `max_depth` are one."""
    return normalize_name("".join(key.split()).translate(_SEPARATORS))


class ParseContext:
    """One pass over a file. Faults gather in `findings`, as errors with the given code."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.findings: list[Finding] = []

    def open(self, path: str) -> "Field | None":
        """The top of the file. None if it is missing, or unreadable (which is a finding)."""
        try:
            return self.top(Document.read(path))
        except FileNotFoundError:
            return None
        except ParseError as fault:
            self.findings.append(
                Finding(self.code, "error", None, fault.cause, fault.hint, path, fault.line)
            )
            return None

    def top(self, document: Document) -> "Field":
        """The top of a document that is already parsed."""
        return Field(self, document, (), document.value)


class Field:
    """A value and where it stands. Absent and `null` are both None, and read as empty."""

    __slots__ = ("document", "keys", "reading", "value")

    def __init__(self, reading: ParseContext, document: Document, keys: Keys, value: Any) -> None:
        self.reading = reading
        self.document = document
        self.keys = keys
        self.value = value

    @property
    def line(self) -> int:
        """Where the value stands in its file."""
        return self.document.line_of(self.keys)

    @property
    def label(self) -> str:
        """The way to the value, such as `consumes[0].provider`."""
        steps = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.keys)
        return "".join(steps).removeprefix(".")

    def pick(self, *names: str) -> list["Field"]:
        """One field for each name. `"owners|owner"` is one name with two spellings.

        Other keys are left alone, but one that looks like a slip for an absent name is reported.
        """
        table = self._table()
        slots = _slots(names)
        found: dict[int, Field] = {}
        unknown = []
        for key, value in table.items():
            slot = slots.get(normalize_key(key))
            if slot is None:
                unknown.append(key)
            elif slot in found:
                first = found[slot].keys[-1]
                self._child(key, value).add_error(f'repeats the key "{first}"', "Keep one of them.")
            else:
                found[slot] = self._child(key, value)
        spellings = _spellings(names)
        if unknown and len(found) < len(names):
            absent = tuple(name for slot, name in enumerate(spellings) if slot not in found)
            self._report_slips(unknown, absent)
        return [found.get(slot) or self._child(name, None) for slot, name in enumerate(spellings)]

    def report_misplaced_keys(self, belongs_in: Mapping[str, str]) -> None:
        """Report keys that stand here, but are read only in another table."""
        for key in self.value if isinstance(self.value, dict) else ():
            if table := belongs_in.get(normalize_key(key)):
                hint = f"Move it to {table} if it is meant for wsctl."
                self._child(key, None)._unread(f"its place is in {table}", hint)

    def entries(self) -> Iterator[tuple[str, "Field"]]:
        """The members of a table whose keys are names that the user chose."""
        seen: dict[str, str] = {}
        for key, value in self._table().items():
            name, child = key.strip(_MARGIN), self._child(key, value)
            if (first := seen.setdefault(normalize_name(name), key)) != key:
                child.add_error(f'repeats the key "{first}"', "Keep one of them.")
            elif not _is_unicode(name):
                self.add_error("has a key that is not valid Unicode")
            else:
                yield name, child

    def items(self) -> list["Field"]:
        """The items of a list. A single value counts as a list of one."""
        if not isinstance(self.value, list):
            return [] if self.value is None else [self]
        return [self._child(at, item) for at, item in enumerate(self.value) if item is not None]

    def text(self) -> str:
        """A string without stray spaces. A list of one counts as its item."""
        value = self._single()
        if isinstance(value, str) and _is_unicode(value):
            return value.strip(_MARGIN)
        if type(value) is int:
            return str(value)
        if value is not None:
            self.mismatch("text")
        return ""

    def texts(self) -> list[str]:
        """A list of strings, without the empty ones."""
        return [text for item in self.items() if (text := item.text())]

    def path(self) -> str:
        """A path with `/` between its parts."""
        path = self.text()
        if _CONTROL.search(path):
            self.add_error(
                "has a single backslash, which reads as a control character", BACKSLASH_HINT
            )
            return ""
        return path.replace("\\", "/")

    def choice(self, *choices: str) -> str | None:
        """One of a few words, in any letter case."""
        word = self.text()
        for choice in choices:
            if normalize_key(choice) == normalize_key(word):
                return choice
        if word:
            self.mismatch(" or ".join(f'"{choice}"' for choice in choices), choices)
        return None

    def flag(self) -> bool | None:
        """True or false, quoted or not."""
        value = self._single()
        if isinstance(value, str):
            value = _FLAGS.get(value.strip(_MARGIN).lower(), value)
        if value is None or isinstance(value, bool):
            return value
        self.mismatch("true or false")
        return None

    def mismatch(self, expected: str, choices: Sequence[str] = ()) -> None:
        """Report a value of the wrong kind."""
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

    def _report_slips(self, unknown: list[str], absent: tuple[str, ...]) -> None:
        for key in unknown[:100]:
            if meant := _slip_for(key, absent):
                hint = f'Rename the key to "{meant}" if that is what you meant.'
                self._child(key, None)._unread(f'it looks like a slip for "{meant}"', hint)

    def _unread(self, why: str, hint: str) -> None:
        message, place = f"{self.label} is not read; {why}", (self.document.path, self.line)
        self.reading.findings.append(
            Finding("key-near-miss", "warning", None, message, hint, *place)
        )


def _is_unicode(text: str) -> bool:
    return text.isascii() or not re.search("[\ud800-\udfff]", text)


@lru_cache(maxsize=256)
def _slots(names: tuple[str, ...]) -> dict[str, int]:
    return {
        normalize_key(word): slot for slot, name in enumerate(names) for word in name.split("|")
    }


@lru_cache(maxsize=256)
def _spellings(names: tuple[str, ...]) -> list[str]:
    return [name.partition("|")[0] for name in names]


@lru_cache(maxsize=4096)
def _slip_for(key: str, absent: tuple[str, ...]) -> str | None:
    return closest_match(key.strip(_MARGIN), absent, cutoff=0.75)
