"""Add or remove a whole TOML table by editing lines of text.

tomlkit treats the comments after a table as part of it, so it would move or drop the comments of
the next table. It remains the fallback for inline tables and dotted keys.
"""

import json
import re
import tomllib
from typing import Any

from workspace_tool.hosts.entries.host_files import (
    append_paragraph,
    cut_paragraph,
    exact_keys,
    parse,
    remove_and_prune,
)
from wsctl_manifests.documents.editor import Editor


def add_table(editor: Editor, parent: str, name: str, table: dict[str, Any]) -> None:
    """Append `[parent.name]`. Its values must be strings, or lists or tables of strings."""
    lines = [f"[{parent}.{name}]", *(f"{key} = {_value(table[key])}" for key in table)]
    text = append_paragraph(editor.text, lines)
    if _try_parse(text) is None:
        _set_inline_table(editor, (parent, name), table)
    else:
        editor.text = text


def _set_inline_table(editor: Editor, keys: tuple[str, ...], table: dict[str, Any]) -> None:
    """Set a table that is written on one line."""
    import tomlkit

    editor.set(exact_keys(*keys), tomlkit.value(_value(table)))


def _value(value: Any) -> str:
    if not isinstance(value, dict):
        return json.dumps(value)
    return "{ " + ", ".join(f"{key} = {_value(value[key])}" for key in value) + " }"


def remove_table(editor: Editor, parent: str, name: str) -> None:
    """Remove `[parent.name]` and its subtables."""
    expected = parse(editor)
    del expected[parent][name]
    # The header and the lines below it, without the comments that precede the next header.
    section = re.compile(
        rf"""^[ \t]*\[ *{parent} *\. *["']?{name}["']? *[.\]].*\n?"""
        r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*[^\s\[#].*\n?)*+",
        re.MULTILINE,
    )
    text = editor.text
    while found := section.search(text):
        text = cut_paragraph(text, *found.span())
    rest = _try_parse(text)
    if rest is not None and {parent: {}, **rest} == expected:
        editor.text = text
    else:
        remove_and_prune(editor, (parent, name))


def _try_parse(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None
