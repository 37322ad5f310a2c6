"""Edit a user's file in memory, changing only the lines that must change."""

import copy
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.text import encode_like, normalize_name
from wsctl_manifests.documents import json_edit
from wsctl_manifests.documents.document import Document, kind_of, read_bytes, text_of
from wsctl_manifests.documents.errors import Keys, ParseError
from wsctl_manifests.documents.fields import normalize_key


class Name(str):
    """A user-defined key, such as a peer's id. `a-b` and `a_b` are different names."""


class _Syntax(Protocol):
    """The edits that `json_edit` and `toml_edit` both implement."""

    def put(self, text: str, keys: Keys, value: Any) -> str: ...
    def replace_strings(self, text: str, strings: Mapping[Keys, str]) -> str: ...
    def extend(self, text: str, keys: Keys, values: Sequence[Any]) -> str: ...
    def wrap_in_list(self, text: str, keys: Keys) -> str: ...
    def remove(self, text: str, keys: Keys) -> str: ...


class Editor:
    """The pending content of one file.

    Keys match as they do when reading: a `Name` ignores case, and other keys also ignore `-` and
    `_`. Set `text` directly for a file that is neither JSON nor TOML. If `content` is given, the
    file is not read.
    """

    def __init__(self, path: str, content: bytes | None = None) -> None:
        self.path = path
        self.before: bytes | None = None
        with self._as_bad_input():
            try:
                self.before = read_bytes(path) if content is None else content
            except FileNotFoundError:
                _require_folder_above(path)
            self.original = text_of(self.before or b"")
        self.text = self.original
        self._was_edited = False

    @property
    def text(self) -> str:
        """The pending text. Replaced strings are all written here, so the file is parsed once."""
        if self._parsed and self._strings:
            self.text = _syntax_of(self._parsed).replace_strings(self._text, self._strings)
        return self._text

    @text.setter
    def text(self, text: str) -> None:
        self._text = text
        self._parsed: Document | None = None
        self._strings: dict[Keys, str] = {}

    @property
    def after(self) -> bytes:
        """The new content, in the encoding that the file had."""
        return encode_like(self.before or b"", self.text)

    def get(self, keys: Keys) -> Any:
        """Return the value at `keys`, or None."""
        found, value = self._walk(keys)
        return copy.deepcopy(value) if len(found) == len(keys) else None

    def set(self, keys: Keys, value: Any) -> None:
        """Set a value, creating its parent tables if necessary."""
        found, old = self._walk(keys)
        missing = keys[len(found) :]
        if not missing and old == value and type(old) is type(value):
            return
        # Once one edit has worked, replacing a string cannot fail, so it can wait.
        if self._was_edited and not missing and isinstance(old, str) and isinstance(value, str):
            self._walk(found[:-1])[1][found[-1]] = self._strings[found] = value
            return
        if missing and isinstance(old, dict):
            found, missing = (*found, str(missing[0])), missing[1:]
        elif missing and old not in (None, [], ""):
            raise self._wrong_shape(found, old)
        for key in reversed(missing):
            value = {str(key): value}
        self._put(found, value)

    def append(self, keys: Keys, value: Any) -> None:
        """Append an item to a list. An existing single value becomes the first item."""
        found, old = self._walk(keys)
        if len(found) < len(keys) or old is None:
            self.set(keys, [value])
            return
        if not isinstance(old, list):
            with self._editing(found, f"make {_label(found)} a list") as (syntax, text):
                self.text = syntax.wrap_in_list(text, found)
        self._put((*found, len(old) if isinstance(old, list) else 1), value)

    def extend(self, keys: Keys, values: Sequence[Any]) -> None:
        """Append one or more items. The file is not parsed again for each."""
        self.append(keys, values[0])
        if rest := values[1:]:
            found, _ = self._walk(keys)
            change = f"add {json.dumps(rest)} to {_label(found)}"
            with self._editing(found, change) as (syntax, text):
                self.text = syntax.extend(text, found, rest)

    def remove(self, keys: Keys) -> None:
        """Remove a value if it exists."""
        found, _ = self._walk(keys)
        if len(found) == len(keys):
            with self._editing(found, f"remove {_label(found)}") as (syntax, text):
                self.text = syntax.remove(text, found)

    def _document(self) -> Document:
        text = self.text
        is_new = self.before is None and not text and not self.path.endswith(".toml")
        with self._as_bad_input():
            self._parsed = self._parsed or Document(self.path, "{}\n" if is_new else text)
        return self._parsed

    def _walk(self, keys: Keys) -> tuple[Keys, Any]:
        """Return the existing prefix of `keys`, as written in the file, and the value there."""
        found: Keys = ()
        value: Any = (self._parsed or self._document()).value
        for key in keys:
            actual = _matching_key(value, key)
            if actual is None:
                break
            found, value = (*found, actual), value[actual]
        return found, value

    def _put(self, keys: Keys, value: Any) -> None:
        change = f"set {_label(keys)} to {json.dumps(value, default=str)}"
        with self._editing(keys, change) as (syntax, text):
            self.text = syntax.put(text, keys, value)

    @contextmanager
    def _editing(self, keys: Keys, change: str) -> Iterator[tuple[_Syntax, str]]:
        """Yield the file's syntax and text. If the edit fails, ask the user to make `change`."""
        document = self._document()
        try:
            yield _syntax_of(document), document.text
        except (json_edit.DropsComment, ValueError) as error:
            reason = str(error) or "it would drop a comment"
            raise Refused(
                "edit-refused",
                f"{self.path}:{document.line_of(keys)}: not edited, because {reason}.",
                f"Make the change by hand: {change}.",
            ) from None
        self._was_edited = True

    def _wrong_shape(self, keys: Keys, value: object) -> BadInput:
        location = f"{self.path}:{self._document().line_of(keys)}"
        message = f"{location}: {_label(keys)} should be a table, but is {kind_of(value)}."
        return BadInput("file-invalid", message, "Correct the file by hand.")

    @contextmanager
    def _as_bad_input(self) -> Iterator[None]:
        try:
            yield
        except ParseError as error:
            location = f"{self.path}:{error.line}" if error.line else self.path
            message = f"{location}: {error.cause}. The file was not changed."
            raise BadInput("file-invalid", message, error.hint) from None


def _syntax_of(document: Document) -> _Syntax:
    if not document.is_toml:
        return json_edit
    from wsctl_manifests.documents import toml_edit

    return toml_edit


def _label(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _matching_key(container: Any, key: str | int) -> str | int | None:
    if isinstance(key, int):
        return key if isinstance(container, list) and key < len(container) else None
    if not isinstance(container, dict):
        return None
    if key in container:
        return str(key)
    normalize = (
        (lambda name: normalize_name(name.strip())) if isinstance(key, Name) else normalize_key
    )
    return next((name for name in container if normalize(name) == normalize(key)), None)


def _require_folder_above(path: str) -> None:
    """Raise `ParseError` if a file is where a folder of `path` would be: Windows says "missing"."""
    while (parent := os.path.dirname(path)) != path and not os.path.isdir(parent):
        if os.path.isfile(path := parent):
            raise ParseError(f"{parent} is a file, not a folder")
