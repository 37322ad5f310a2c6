"""Add or take out one whole TOML table as lines of text.

tomlkit counts the comments after a table as part of it, so it would move or drop a neighbour's.
It is still the fallback for inline tables and dotted keys.
"""

import json
import re
import tomllib
from typing import Any

from workspace_tool.hosts.install.host_file import content_of, exactly, remove_and_prune
from workspace_tool.hosts.install.paragraphs import append_paragraph, cut_paragraph
from wsctl_manifests.documents.editor import Editor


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
