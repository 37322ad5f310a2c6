"""Read and edit a host's configuration files without disturbing what else is in them."""

import codecs
import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import msgspec

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import is_utf8
from wsctl_manifests.documents.document import Document, kind_of
from wsctl_manifests.documents.editor import Editor, Name
from wsctl_manifests.documents.errors import Keys, ParseError


@dataclass(frozen=True)
class InstallTarget:
    """Where a host is configured: one checkout of a repo, or the user's own settings."""

    repo: str | None
    folder: str
    root: str
    env: Mapping[str, str]
    user_folder: str = ""
    """The folder of the host's user-level settings."""
    remote: str = ""
    """The address of the repo, if its mail is on another machine."""


@dataclass(frozen=True)
class FileFormat:
    """What a host accepts in one of its files. One wrong value makes it skip the whole file.

    `schema` is a type that msgspec can check. A field that it leaves out may hold anything. A
    default is never read: it only makes a key optional.
    """

    schema: Any = Any
    allows_comments: bool = False
    allows_byte_order_mark: bool = True


class ConfigEntry(Protocol):
    """The part of one file that belongs to wsctl."""

    def path(self, target: InstallTarget) -> str:
        """Return the path of the file, which may not exist."""

    def is_installed(self, editor: Editor) -> bool:
        """Return True if the file contains anything that `remove` would remove."""

    def is_edited(self, editor: Editor) -> bool:
        """Return True if the file has the entry, but not as any release of wsctl writes it."""

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Add what is missing. Raise `BadInput` if the host could not read the file."""

    def remove(self, editor: Editor) -> None:
        """Remove the entry. If the file held nothing else, leave the text empty."""


_TYPE_NAMES: dict[type, str] = {dict: "an object", list: "a list"}


def parse(editor: Editor) -> dict[str, Any]:
    """Return the file's parsed content. A blank or missing file is an empty object."""
    if not editor.text.strip():
        return {}
    try:
        return Document(editor.path, editor.text).value
    except ParseError as error:
        raise invalid_file_error(editor, error.cause, error.line, error.hint) from None


def check_host_can_read(editor: Editor, format: FileFormat) -> None:
    """Raise `BadInput` for a file that wsctl's tolerant parser accepts but the host rejects."""
    content = parse(editor)
    if not is_utf8(editor.before or b""):
        raise invalid_file_error(editor, "the host reads only UTF-8", hint="Save it as UTF-8.")
    if not format.allows_byte_order_mark and (editor.before or b"").startswith(codecs.BOM_UTF8):
        cause = "the host skips a file that starts with a byte order mark"
        raise invalid_file_error(editor, cause, hint="Save it as UTF-8 without a BOM.")
    try:
        if editor.path.endswith(".toml"):
            tomllib.loads(editor.text)
        elif editor.text.strip() and not format.allows_comments:
            json.loads(editor.text)
    except json.JSONDecodeError as error:
        hint = "Remove comments and trailing commas."
        raise invalid_file_error(
            editor, "the host reads only strict JSON", error.lineno, hint
        ) from None
    except ValueError as error:
        raise invalid_file_error(editor, f"not valid TOML: {error}") from None
    check_shape(editor, (), content, format.schema)


def check_shape(editor: Editor, keys: Keys, value: object, schema: Any) -> None:
    """Raise `BadInput` if `value`, which is at `keys` in the file, does not fit `schema`."""
    try:
        msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        label = (".".join(map(str, keys)) + place.rstrip("`")).lstrip(".") or "the top level"
        line = Document(editor.path, editor.text).line_of(keys) if keys else None
        cause = f"the host may skip the whole file because of {label}: {problem}"
        raise invalid_file_error(editor, cause, line) from None


def value_at(editor: Editor, keys: Keys, kind: type) -> Any:
    """Return the object or list at exactly these keys, or None. Another type is `BadInput`."""
    value: Any = parse(editor)
    for depth, key in enumerate(keys, 1):
        if key not in value and any(name.strip().lower() == str(key).lower() for name in value):
            raise invalid_file_error(editor, f'the host requires the key to be exactly "{key}"')
        value = value.get(key)
        expected = kind if depth == len(keys) else dict
        if value is None:
            return None
        if not isinstance(value, expected):
            label = ".".join(map(str, keys[:depth]))
            line = Document(editor.path, editor.text).line_of(keys[:depth])
            cause = f"{label} should be {_TYPE_NAMES[expected]}, but is {kind_of(value)}"
            raise invalid_file_error(editor, cause, line)
    return value


def is_part_of(found: object, own: object) -> bool:
    """Return True if `found` is `own`, perhaps with some keys or items left out."""
    if isinstance(found, dict) and isinstance(own, dict):
        return all(key in own and is_part_of(value, own[key]) for key, value in found.items())
    if isinstance(found, list) and isinstance(own, list):
        return all(item in own for item in found)
    return found == own


def exact_keys(*keys: str | int) -> Keys:
    """Return keys that the editor matches exactly, so `mcp_servers` is not `mcpServers`."""
    return tuple(Name(key) if isinstance(key, str) else key for key in keys)


def initialize_if_blank(editor: Editor, blank: dict[str, Any]) -> None:
    """Write the initial content of a new or empty JSON file."""
    if not editor.text.strip():
        editor.text = json.dumps(blank, indent=2) + "\n"


def remove_and_prune(editor: Editor, keys: Keys) -> None:
    """Remove a value, and each enclosing object or list that becomes empty."""
    while len(keys) > 1 and len(editor.get(exact_keys(*keys[:-1]))) == 1:
        keys = keys[:-1]
    editor.remove(exact_keys(*keys))


def clear_if_blank(editor: Editor, blank: dict[str, Any]) -> None:
    """Empty the text of a JSON file that has no content and no comments."""
    if "".join(editor.text.split()) in ("{}", json.dumps(blank, separators=(",", ":"))):
        editor.text = ""


def invalid_file_error(
    editor: Editor, cause: str, line: int | None = None, hint: str = ""
) -> BadInput:
    """Build the error for a file that cannot be edited."""
    location = f"{editor.path}:{line}" if line else editor.path
    message = f"{location}: {cause}. The file was left as it is."
    return BadInput("file-invalid", message, hint or "Correct the file by hand.")


def edited_warning(editor: Editor, target: InstallTarget, what: str) -> Finding:
    """Build the warning for a file or a block that is not as wsctl writes it."""
    message = f"This {what} is not the one that wsctl writes, so it was left unchanged."
    hint = "If you do not need your version, delete it and run the command again."
    return Finding("host-entry-kept", "warning", target.repo, message, hint, editor.path)


def detect_newline(text: str) -> str:
    """Return the line ending that a text uses."""
    return "\r\n" if "\r\n" in text else "\n"


def append_paragraph(text: str, lines: Sequence[str]) -> str:
    """Append `lines` after a blank line, with a final newline only if the text had one."""
    newline = detect_newline(text)
    paragraph = newline.join(lines)
    if not text:
        return paragraph + newline
    if text.endswith("\n"):
        return text + newline + paragraph + newline
    return text + 2 * newline + paragraph


def cut_paragraph(text: str, start: int, end: int) -> str:
    """Undo `append_paragraph` for the whole lines from `start` to `end`."""
    before, after = text[:start], text[end:]
    if not text[start:end].endswith("\n"):
        return re.sub(r"(?:\r?\n){1,2}\Z", "", before)
    if not before:
        return re.sub(r"\A\r?\n", "", after)
    return re.sub(r"(?<=\n)\r?\n\Z", "", before) + after
