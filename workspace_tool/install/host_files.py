"""Add or take out one whole TOML table as lines of text.

tomlkit counts the comments after a table as part of it, so it would move or drop a neighbour's.
It is still the fallback for inline tables and dotted keys.
"""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import encoding_of
from wsctl_manifests.documents.document import Document, kind_of
from wsctl_manifests.documents.editor import Editor, Name
from wsctl_manifests.documents.errors import Keys, ParseError


@dataclass(frozen=True)
class InstallTarget:
    """Where a host is set up: one checkout of a repo, or the user's own settings."""

    repo: str | None
    folder: str
    root: str
    env: Mapping[str, str]


class ConfigEntry(Protocol):
    """wsctl's share of one file."""

    def path(self, site: InstallTarget) -> str:
        """The file, which need not exist."""

    def is_in(self, editor: Editor) -> bool:
        """Whether the file has anything that `remove` would take out."""

    def add(self, editor: Editor, site: InstallTarget) -> list[Finding]:
        """Add what is missing. Raises `BadInput` for a file that the host could not read."""

    def remove(self, editor: Editor) -> None:
        """Take wsctl out. If that leaves nothing of anyone else's, the text becomes empty."""


_KINDS: dict[type, str] = {dict: "a table", list: "a list"}


def content_of(editor: Editor) -> dict[str, Any]:
    """The file's value. A blank or missing file is an empty table."""
    if not editor.text.strip():
        return {}
    try:
        return Document(editor.path, editor.text).value
    except ParseError as fault:
        raise invalid_file_error(editor, fault.cause, fault.line, fault.hint) from None


def check_host_can_read(editor: Editor, *, allows_comments: bool = False) -> None:
    """wsctl forgives more than hosts do, and an entry that the host never sees is no success."""
    content_of(editor)
    if encoding_of(editor.before or b"")[1] != "utf-8":
        raise invalid_file_error(editor, "the host reads only UTF-8", hint="Save it as UTF-8.")
    try:
        if editor.path.endswith(".toml"):
            import tomllib

            tomllib.loads(editor.text)
        elif editor.text.strip() and not allows_comments:
            json.loads(editor.text)
    except json.JSONDecodeError as failure:
        hint = "Take out comments and trailing commas."
        raise invalid_file_error(
            editor, "the host reads only strict JSON", failure.lineno, hint
        ) from None
    except ValueError as failure:
        raise invalid_file_error(editor, f"not valid TOML: {failure}") from None


def value_at(editor: Editor, keys: Keys, kind: type) -> Any:
    """The table or list under exactly these keys, or None. Any other shape is `BadInput`."""
    value: Any = content_of(editor)
    for depth, key in enumerate(keys, 1):
        if key not in value and any(name.strip().lower() == str(key).lower() for name in value):
            raise invalid_file_error(editor, f'the host needs the key spelt exactly "{key}"')
        value = value.get(key)
        wanted = kind if depth == len(keys) else dict
        if value is None:
            return None
        if not isinstance(value, wanted):
            label = ".".join(map(str, keys[:depth]))
            line = Document(editor.path, editor.text).line_of(keys[:depth])
            cause = f"{label} should be {_KINDS[wanted]}, but is {kind_of(value)}"
            raise invalid_file_error(editor, cause, line)
    return value


def exactly(*keys: str | int) -> Keys:
    """Keys for the editor, which would otherwise take `mcp_servers` for `mcpServers`."""
    return tuple(Name(key) if isinstance(key, str) else key for key in keys)


def start_if_blank(editor: Editor, blank: dict[str, Any]) -> None:
    """Give a new or empty JSON file its first content."""
    if not editor.text.strip():
        editor.text = json.dumps(blank, indent=2) + "\n"


def remove_and_prune(editor: Editor, keys: Keys) -> None:
    """Take out a value, together with each table or list that held nothing else."""
    while len(keys) > 1 and len(editor.get(exactly(*keys[:-1]))) == 1:
        keys = keys[:-1]
    editor.remove(exactly(*keys))


def clear_if_blank(editor: Editor, blank: dict[str, Any]) -> None:
    """Empty the text of a JSON file that says nothing, not even in a comment."""
    if "".join(editor.text.split()) in ("{}", json.dumps(blank, separators=(",", ":"))):
        editor.text = ""


def invalid_file_error(
    editor: Editor, cause: str, line: int | None = None, hint: str = ""
) -> BadInput:
    """The error for a file that is not edited."""
    place = f"{editor.path}:{line}" if line else editor.path
    message = f"{place}: {cause}. The file was left as it is."
    return BadInput("file-invalid", message, hint or "Correct the file by hand.")


def line_end_of(text: str) -> str:
    """The line end that a text uses."""
    return "\r\n" if "\r\n" in text else "\n"


def append_paragraph(text: str, lines: Sequence[str]) -> str:
    """`lines` after a blank line. They end in a line break only if the text did."""
    line_end = line_end_of(text)
    paragraph = line_end.join(lines)
    if not text:
        return paragraph + line_end
    if text.endswith("\n"):
        return text + line_end + paragraph + line_end
    return text + 2 * line_end + paragraph


def cut_paragraph(text: str, start: int, end: int) -> str:
    """The reverse of `append_paragraph`, for the whole lines from `start` to `end`."""
    before, after = text[:start], text[end:]
    if not text[start:end].endswith("\n"):
        return re.sub(r"(?:\r?\n){1,2}\Z", "", before)
    if not before:
        return re.sub(r"\A\r?\n", "", after)
    return re.sub(r"(?<=\n)\r?\n\Z", "", before) + after


def add_table(editor: Editor, parent: str, name: str, table: dict[str, Any]) -> None:
    """Add `[parent.name]` at the end. Its values are strings, or lists of strings."""
    lines = [f"[{parent}.{name}]", *(f"{key} = {json.dumps(table[key])}" for key in table)]
    text = append_paragraph(editor.text, lines)
    if _parsed(text) is None:
        import tomlkit

        inline = tomlkit.inline_table()
        inline.update(table)
        editor.set(exactly(parent, name), inline)
    else:
        editor.text = text


def remove_table(editor: Editor, parent: str, name: str) -> None:
    """Take out `[parent.name]` and the tables under it."""
    wanted = content_of(editor)
    del wanted[parent][name]
    # A header, then every line up to the last one before the next header that is not a remark.
    section = re.compile(
        rf"""^[ \t]*\[ *{parent} *\. *["']?{name}["']? *[.\]].*\n?"""
        r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*[^\s\[#].*\n?)*+",
        re.MULTILINE,
    )
    text = editor.text
    while found := section.search(text):
        text = cut_paragraph(text, *found.span())
    rest = _parsed(text)
    if rest is not None and {parent: {}, **rest} == wanted:
        editor.text = text
    else:
        remove_and_prune(editor, (parent, name))


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None
