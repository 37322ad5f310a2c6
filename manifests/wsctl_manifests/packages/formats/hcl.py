"""Read one attribute of an HCL file's top-level blocks.

The parser needs half a minute for a megabyte, so it gets only the lines that matter.
"""

import re
from collections.abc import Iterator
from typing import Any

from wsctl_manifests.documents.errors import MAX_DEPTH, ParseError, TooDeep, TooLarge, line_at
from wsctl_manifests.documents.lines import LineIndex

MAX_PARSED_BYTES = 64 * 2**10

_INVALID = "not valid HCL"
_IN_CODE = re.compile(r'(?:#|//).*|/\*(?s:.*?)(?:\*/|\Z)|<<-?(?P<heredoc>[\w-]++)\n|["(){}[\]\n]')
_IN_STRING = re.compile(r'\\.|\$\$\{|%%\{|[$%]\{|"')
_CLOSERS = {'"': '"', "(": ")", "[": "]", "{": "}", "${": "}", "%{": "}"}
_FIRST_WORD = re.compile(r"(?:\s|/\*(?s:.*?)\*/)*+([\w-]*+)")


def block_attributes(text: str, block_type: str, name: str) -> Iterator[tuple[str, int]]:
    """Yield the text and the line of the attribute `name`, in each block of that type."""
    lines, outline = LineIndex(text), ""
    numbers: list[int] = []
    for start, statement in _wanted_statements(text + "\n", block_type, name):
        outline += statement
        numbers += range(lines.at(start), lines.at(start) + statement.count("\n"))
        if len(outline) > MAX_PARSED_BYTES:
            limit = f"{MAX_PARSED_BYTES // 2**10} KiB"
            cause = f"its {block_type} headings and {name} lines exceed the limit of {limit}"
            raise TooLarge(cause, numbers[-1], "Move some of the blocks to another file.")
    if not outline:
        return
    try:
        tree = parse(outline)
    except ParseError as error:
        raise ParseError(error.cause, error.line and numbers[error.line - 1]) from None
    for block in _named(tree, "block", block_type):
        for attribute in _named(block, "attribute", name):
            value = attribute.children[-1].meta
            yield outline[value.start_pos : value.end_pos], numbers[value.line - 1]


def parse(text: str) -> Any:
    """Return the syntax tree of a short text. Raise `ParseError` if it is invalid."""
    import hcl2
    from lark import LarkError

    try:
        return hcl2.parses_to_tree(text + "\n")
    except LarkError as error:
        last = line_at(text, len(text.rstrip()))
        raise ParseError(_INVALID, min(max(getattr(error, "line", 1), 1), last)) from None
    except RecursionError:
        raise TooDeep from None


def _wanted_statements(text: str, block_type: str, name: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each such block's heading, its attribute, and its last line."""
    start, is_inside, is_wanted = 0, False, False
    for end, depth in _statement_ends(text):
        word = found[1] if (found := _FIRST_WORD.match(text, start, end)) else ""
        is_wanted = is_wanted if is_inside else word == block_type
        if is_wanted and (not is_inside or not depth or word == name):
            yield start, text[start:end]
        start, is_inside = end, bool(depth)


def _statement_ends(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offset and depth after each line break at the top level, or directly in a block."""
    closers: list[str] = []
    offset = 0
    while found := (_IN_STRING if closers[-1:] == ['"'] else _IN_CODE).search(text, offset):
        token, offset = found[0], found.end()
        if closers[-1:] == [token]:
            closers.pop()
        elif token in _CLOSERS:
            closers.append(_CLOSERS[token])
            if len(closers) > MAX_DEPTH:
                raise TooDeep(line_at(text, found.start()))
        elif token == "\n" and closers in ([], ["}"]):
            yield offset, len(closers)
        elif found.lastgroup == "heredoc":
            offset = _heredoc_end(text, found["heredoc"], offset)
        elif token in _CLOSERS.values():
            raise ParseError(_INVALID, line_at(text, found.start()))
    if closers:
        raise ParseError(_INVALID, line_at(text, len(text.rstrip())))


def _heredoc_end(text: str, delimiter: str, start: int) -> int:
    """Return the offset of the line break after the closing delimiter."""
    offset = start
    while (end := text.find("\n", offset)) >= 0:
        if text[offset:end].strip() == delimiter:
            return end
        offset = end + 1
    raise ParseError(_INVALID, line_at(text, start - 1))


def _named(parent: Any, rule: str, name: str) -> Iterator[Any]:
    """Yield the blocks or attributes with a name, in the body of a file or a block."""
    for body in (child for child in parent.children if getattr(child, "data", "") == "body"):
        for child in body.children:
            if getattr(child, "data", "") == rule and child.children[0].children == [name]:
                yield child
