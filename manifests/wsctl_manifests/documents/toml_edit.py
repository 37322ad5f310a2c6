"""Change one value in TOML text. tomlkit keeps the comments and the layout."""

import functools
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.items import AoT

from wsctl_manifests.documents.errors import Keys


def put(text: str, keys: Keys, value: Any) -> str:
    """Set the value at `keys`, whose parent exists. A list's length as the last key appends."""

    def change(parent: Any) -> None:
        if isinstance(parent, list) and keys[-1] == len(parent):
            parent.append(value)
        else:
            parent[keys[-1]] = value

    return _apply(text, keys, change)


def replace_strings(text: str, strings: Mapping[Keys, str]) -> str:
    """Replace several strings, each with another."""

    def change(document: Any) -> None:
        for keys, value in strings.items():
            functools.reduce(operator.getitem, keys[:-1], document)[keys[-1]] = value

    return _apply(text, (), change)


def extend(text: str, keys: Keys, values: Sequence[Any]) -> str:
    """Append to the list at `keys`."""
    return _apply(text, keys, lambda parent: parent[keys[-1]].extend(values))


def wrap_in_list(text: str, keys: Keys) -> str:
    """Turn the value at `keys` into a list of one."""

    def change(parent: Any) -> None:
        old = parent[keys[-1]]
        parent[keys[-1]] = AoT([old]) if isinstance(old, tomlkit.items.Table) else [old]

    return _apply(text, keys, change)


def remove(text: str, keys: Keys) -> str:
    """Remove the value at `keys`."""
    return _apply(text, keys, lambda parent: parent.pop(keys[-1]))


def _apply(text: str, keys: Keys, change: Callable[[Any], object]) -> str:
    # tomlkit ends the lines that it adds with LF, whatever the file uses.
    uses_crlf = text.count("\r\n") == text.count("\n") > 0
    document = tomlkit.parse(text.replace("\r\n", "\n") if uses_crlf else text)
    parent: Any = document
    for key in keys[:-1]:
        parent = parent[key]
    change(parent)
    edited = _separate_tables(tomlkit.dumps(document), set(text.splitlines()))
    return edited.replace("\n", "\r\n") if uses_crlf else edited


def _separate_tables(edited: str, old_lines: set[str]) -> str:
    """Put a blank line between a new last line of one table and the header of the next."""
    return re.sub(
        r"(?m)^(.+)\n(?=\[)", lambda line: line[0] + "\n" * (line[1] not in old_lines), edited
    )
