"""Edit a user's file in memory, changing only the lines that must change."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.text import encoding_of, normalize_name
from wsctl_manifests.documents import json_edit
from wsctl_manifests.documents.document import Document, kind_of, read_bytes, text_of
from wsctl_manifests.documents.errors import Keys, ParseError
from wsctl_manifests.documents.fields import normalize_key


class Name(str):
    """A key that the user chose, such as a peer's id: `a-b` and `a_b` are two names."""


class Editor:
    """A file's next content. Keys match as in reading: a `Name` in any case, others in any style.

    `text` may be set directly, for files that are neither JSON nor TOML.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.before: bytes | None = None
        with self._as_bad_input():
            with suppress(FileNotFoundError):
                self.before = read_bytes(path)
            self.original = text_of(self.before or b"")
        self.text = self.original

    @property
    def after(self) -> bytes:
        """The new content, in the encoding that the file had."""
        mark, codec = encoding_of(self.before or b"")
        return mark + self.text.encode(codec)

    def get(self, keys: Keys) -> Any:
        """The value at `keys`, or None."""
        found, value = self._walk(keys)
        return value if len(found) == len(keys) else None

    def set(self, keys: Keys, value: Any) -> None:
        """Set a value, adding the tables on the way to it."""
        found, old = self._walk(keys)
        missing = keys[len(found) :]
        if not missing and old == value and type(old) is type(value):
            return
        if missing and isinstance(old, dict):
            found, missing = (*found, str(missing[0])), missing[1:]
        elif missing and old not in (None, [], ""):
            raise self._wrong_shape(found, old)
        for key in reversed(missing):
            value = {str(key): value}
        self._edit("put", found, value)

    def append(self, keys: Keys, value: Any) -> None:
        """Add an item to a list. A single value that stands there becomes its first item."""
        found, old = self._walk(keys)
        if len(found) < len(keys) or old is None:
            self.set(keys, [value])
            return
        if not isinstance(old, list):
            self._edit("wrap_in_list", found)
        self._edit("put", (*found, len(old) if isinstance(old, list) else 1), value)

    def remove(self, keys: Keys) -> None:
        """Take a value out, if it is there."""
        found, _ = self._walk(keys)
        if len(found) == len(keys):
            self._edit("remove", found)

    def _document(self) -> Document:
        is_new = self.before is None and not self.text and not self.path.endswith(".toml")
        with self._as_bad_input():
            return Document(self.path, "{}\n" if is_new else self.text)

    def _walk(self, keys: Keys) -> tuple[Keys, Any]:
        """As many of `keys` as exist, spelt as the file spells them, and the value there."""
        found: Keys = ()
        value: Any = self._document().value
        for key in keys:
            spelt = _spelling_in(value, key)
            if spelt is None:
                break
            found, value = (*found, spelt), value[spelt]
        return found, value

    def _edit(self, verb: str, keys: Keys, *value: Any) -> None:
        document = self._document()
        syntax: ModuleType = json_edit
        if document.is_toml:
            from wsctl_manifests.documents import toml_edit as syntax
        try:
            self.text = getattr(syntax, verb)(document.text, keys, *value)
        except (json_edit.DropsComment, ValueError) as failure:
            why = str(failure) or "it would drop a comment"
            label = ".".join(map(str, keys))
            change = f"set {label} to {json.dumps(value[0])}" if value else f"remove {label}"
            raise Refused(
                "edit-refused",
                f"{self.path}:{document.line_of(keys)}: not edited, because {why}.",
                f"Make the change by hand: {change}.",
            ) from None

    def _wrong_shape(self, keys: Keys, value: object) -> BadInput:
        label = ".".join(map(str, keys))
        place = f"{self.path}:{self._document().line_of(keys)}"
        message = f"{place}: {label} should be a table, but is {kind_of(value)}."
        return BadInput("file-invalid", message, "Correct the file by hand.")

    @contextmanager
    def _as_bad_input(self) -> Iterator[None]:
        try:
            yield
        except ParseError as fault:
            place = f"{self.path}:{fault.line}" if fault.line else self.path
            message = f"{place}: {fault.cause}. The file was left as it is."
            raise BadInput("file-invalid", message, fault.hint) from None


def _spelling_in(container: Any, key: str | int) -> str | int | None:
    if isinstance(key, int):
        return key if isinstance(container, list) and key < len(container) else None
    if not isinstance(container, dict):
        return None
    if key in container:
        return str(key)
    same = (lambda name: normalize_name(name.strip())) if isinstance(key, Name) else normalize_key
    return next((name for name in container if same(name) == same(key)), None)
