"""Change one value in JSON text, preserving every other character."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from wsctl_manifests.documents.errors import Keys
from wsctl_manifests.documents.json_syntax import JsonNode, has_comment, parse

_INDENT = re.compile(r"[ \t]*")
_REST_OF_LINE = re.compile(r"[ \t]*(?:(?://|#)[^\r\n]*|/\*[^\r\n]*?\*/[ \t]*)?(?=[\r\n])")


class DropsComment(Exception):
    """The edit cannot be made without losing a comment."""


def put(text: str, keys: Keys, value: Any) -> str:
    """Set the value at `keys`, whose parent exists. A list's length as the last key appends."""
    *_, parent = parse(text).along(keys[:-1])
    old = parent.children.get(keys[-1])
    if old is None:
        label = f"{json.dumps(keys[-1], ensure_ascii=False)}: " if isinstance(keys[-1], str) else ""
        if not parent.children:
            return _insert_first(text, parent, label, value)
        return _insert_after_last(text, parent, label, [value])
    multiline = _starts_line(text, old.head) and isinstance(old.key, str)
    new = _dump(text, value, _indent_at(text, old.head) if multiline else None)
    return _splice(text, old.start, old.end, new)


def replace_strings(text: str, strings: Mapping[Keys, str]) -> str:
    """Replace several strings, each with another."""
    root, parts, end = parse(text), [], 0
    nodes = (([*root.along(keys)][-1], value) for keys, value in strings.items())
    for node, value in sorted(nodes, key=lambda pair: pair[0].start):
        parts += [text[end : node.start], _dump(text, value, None)]
        end = node.end
    return "".join([*parts, text[end:]])


def extend(text: str, keys: Keys, values: Sequence[Any]) -> str:
    """Append to the list at `keys`, which is not empty."""
    *_, node = parse(text).along(keys)
    return _insert_after_last(text, node, "", values)


def wrap_in_list(text: str, keys: Keys) -> str:
    """Turn the value at `keys` into a list of one."""
    *_, node = parse(text).along(keys)
    return f"{text[: node.start]}[{text[node.start : node.end]}]{text[node.end :]}"


def remove(text: str, keys: Keys) -> str:
    """Remove the value at `keys`, with its key, its comma and any line that becomes empty."""
    *_, parent, node = parse(text).along(keys)
    siblings = list(parent.children.values())
    start, end = node.head, node.end if node.comma is None else node.comma + 1
    if len(siblings) == 1 and not has_comment(text[parent.start : parent.end]):
        return _splice(text, parent.start + 1, parent.end - 1, "")
    after_comment = has_comment(text[text.rfind("\n", 0, len(text[:start].rstrip())) + 1 : start])
    if node is siblings[0] and not _starts_line(text, start):
        end = len(text) - len(text[end:].lstrip())
    elif not after_comment or _REST_OF_LINE.match(text, end):
        start = len(text[:start].rstrip())
    if has_comment(text[start:end]) or _comment_follows(text, end):
        raise DropsComment
    text = _splice(text, start, end, "")
    comma = siblings[-2].comma if node.comma is None and len(siblings) > 1 else None
    return text if comma is None else _splice(text, comma, comma + 1, "")


def _insert_after_last(text: str, parent: JsonNode, label: str, values: Sequence[Any]) -> str:
    *_, last = parent.children.values()
    end = last.end if last.comma is None else last.comma + 1
    before, after = (",", "") if last.comma is None else ("", ",")
    if not _starts_line(text, last.head):
        members = ",".join(f" {label}{_dump(text, value, None)}" for value in values)
        return _splice(text, end, end, before + members + after)
    indent = _indent_at(text, last.head)
    multiline = bool(label) or "\n" in text[last.start : last.end]
    start, inner = f"{_newline(text)}{indent}{label}", indent if multiline else None
    members = ",".join(start + _dump(text, value, inner) for value in values)
    rest = _REST_OF_LINE.match(text, end)
    comment = rest[0] if rest else ""
    return text[:end] + before + comment + members + after + text[end + len(comment) :]


def _insert_first(text: str, parent: JsonNode, label: str, value: Any) -> str:
    inside = parent.start + 1
    is_top = not text[: parent.start].strip() and not text[parent.end :].strip()
    if not is_top and not _starts_line(text, parent.head):
        return _splice(text, inside, inside, label + _dump(text, value, None))
    outer = _indent_at(text, parent.head)
    indent, newline = outer + _indent_unit(text), _newline(text)
    member = f"{newline}{indent}{label}{_dump(text, value, indent if label else None)}"
    closing = "" if _REST_OF_LINE.match(text, inside) else newline + outer
    return _splice(text, inside, inside, member + closing)


def _splice(text: str, start: int, end: int, new: str) -> str:
    if has_comment(text[start:end]):
        raise DropsComment
    return text[:start] + new + text[end:]


def _dump(text: str, value: Any, indent: str | None) -> str:
    """Serialize `value` on one line, or on several lines that continue at `indent`."""
    is_flat_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
    if indent is None or is_flat_list:
        return json.dumps(value, ensure_ascii=False)
    dumped = json.dumps(value, ensure_ascii=False, indent=_indent_unit(text))
    return dumped.replace("\n", _newline(text) + indent)


def _comment_follows(text: str, offset: int) -> bool:
    rest = _REST_OF_LINE.match(text, offset)
    return bool(rest and rest[0].strip())


def _line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1


def _starts_line(text: str, offset: int) -> bool:
    start = _line_start(text, offset)
    return start > 0 and not text[start:offset].strip()


def _indent_at(text: str, offset: int) -> str:
    match = _INDENT.match(text, _line_start(text, offset))
    return match[0] if match else ""


def _indent_unit(text: str) -> str:
    match = re.search(r'[\r\n]([ \t]+)"', text)
    return match[1] if match else "  "


def _newline(text: str) -> str:
    match = re.search(r"\r\n?|\n", text)
    return match[0] if match else "\n"
