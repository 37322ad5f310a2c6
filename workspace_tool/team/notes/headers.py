"""Parse the title and the headers at the top of a note, in any common Markdown style.

Headers form one block. It ends at the first line that is neither a header nor a continuation of
one, so text in the body cannot be mistaken for a header.
"""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

_ALIASES = {
    "subject": ("subject", "title"),
    "to": ("to", "recipient", "recipients"),
    "from": ("from", "sender", "author"),
    "posted": ("posted", "postedat", "date", "sent", "sentat", "time", "timestamp"),
    "status": ("status",),
    "in_reply_to": ("inreplyto", "replyto", "replyingto"),
}
_KEYS = {alias: key for key, aliases in _ALIASES.items() for alias in aliases}
_MAX_LINES = 200
_LINE = re.compile(r"([^\r\n]*)(?:\r*\n|\r|\Z)")
_SPACE = " \t\u00a0\u3000\u200b\ufeff"
_BULLET = re.compile(rf"(?:[-*+•–—](?![-*])|\d{{1,2}}[.)])[{_SPACE}]*(?=[\w*`])")
_LABELLED = re.compile(
    rf"(?P<mark>\*\*|__|[*`]|)(?P<key>[^\W\d_][\w \u00a0/-]{{0,40}}?)"
    rf"(?:(?P=mark)[{_SPACE}]?[:：](?!//)|[{_SPACE}]?[:：](?P=mark))(?P<value>.*)"
)
_ROW = re.compile(r"\|[ *`]*+(?P<key>\w[\w -]{0,40}+)[ *`:]*+\|(?P<value>[^|]*)\|?")
_HEADING = re.compile(rf"#{{1,6}}+[{_SPACE}]*+(.*)")
_SEPARATOR = re.compile(r"[-=|: ]{3,}|<!--.*-->")
_NOTE_REFERENCE = re.compile(r"(?i)\.(?:md|markdown)\b|\d{8}T\d{6}Z")
_FENCES = ("```", "~~~")
_HEADER_SECTIONS = ("header", "headers", "metadata")


class Header(NamedTuple):
    """A value with its wrapped lines joined. `start` and `end` span the part on its first line."""

    value: str
    line: int
    start: int
    end: int


class _Line(NamedTuple):
    number: int
    start: int
    indent: int
    text: str


class _HeaderLine(NamedTuple):
    key: str | None
    bullet: str
    header: Header


def read_headers(text: str) -> dict[str, Header]:
    """Return the known headers, with the title as `subject`. If one repeats, the first wins."""
    lines = _lines(text)
    first = _block_start(lines)
    found, end = _read_block(lines, first)
    title = _title(lines[:first]) or _title_below(lines[end:])
    return {"subject": title, **found} if title else found


def _lines(text: str) -> list[_Line]:
    lines = []
    for number, found in enumerate(itertools.islice(_LINE.finditer(text), _MAX_LINES), 1):
        indent = len(found[1]) - len(found[1].lstrip(_SPACE))
        lines.append(_Line(number, found.start() + indent, indent, found[1].strip(_SPACE)))
    return lines


def _parse_header(line: _Line) -> _HeaderLine | None:
    bullet = _BULLET.match(line.text)
    attempts = (
        _ROW.fullmatch(line.text),
        _LABELLED.fullmatch(line.text, bullet.end()) if bullet else None,
        _LABELLED.fullmatch(line.text),
    )
    found = next(filter(None, attempts), None)
    if found is None:
        return None
    value = found["value"].strip(_SPACE)
    start = line.start + found.end("value") - len(found["value"].lstrip(_SPACE))
    alias = re.sub(r"[\W_]", "", found["key"].lower())
    is_return_address = alias == "replyto" and not _NOTE_REFERENCE.search(value)
    key = None if is_return_address else _KEYS.get(alias)
    style = "|" if found.re is _ROW else "-" if found.start() else ""
    return _HeaderLine(key, style, Header(value, line.number, start, start + len(value)))


def _block_start(lines: Sequence[_Line]) -> int:
    """Return the index of the first known header before any section or code, or the end."""
    has_title = False
    for index, line in enumerate(lines):
        heading = _HEADING.fullmatch(line.text)
        is_section = has_title and heading and heading[1].lower() not in _HEADER_SECTIONS
        if is_section or line.text.startswith(_FENCES):
            break
        has_title = has_title or bool(heading)
        if (parsed := _parse_header(line)) and parsed.key:
            return index
    return len(lines)


def _read_block(lines: Sequence[_Line], first: int) -> tuple[dict[str, Header], int]:
    """Return the headers of the block that starts at `first`, and the index of its end."""
    block: list[_HeaderLine] = []
    end = first
    for index, line in enumerate(lines[first:], first):
        if not line.text:
            continue
        parsed, follows_gap = _parse_header(line), index > end
        if (
            block
            and not follows_gap
            and _is_continuation(lines, index, lines[block[-1].header.line - 1])
        ):
            block[-1] = _append_continuation(block[-1], line.text)
        elif parsed and (not follows_gap or _continues_block(block, parsed)):
            block.append(parsed)
        elif follows_gap or not (line.text.startswith("|") and _SEPARATOR.fullmatch(line.text)):
            break
        end = index + 1
    return {entry.key: entry.header for entry in reversed(block) if entry.key}, end


def _is_continuation(lines: Sequence[_Line], index: int, head: _Line) -> bool:
    """Return whether a line continues a header: it is indented, or between two list items."""
    line, parsed = lines[index], _parse_header(lines[index])
    if line.indent > head.indent:
        return not (parsed and parsed.key and (parsed.bullet or not _BULLET.match(head.text)))
    if parsed or _HEADING.match(line.text) or _SEPARATOR.fullmatch(line.text):
        return False
    rest = itertools.takewhile(
        lambda below: below.text[:1] not in "#`~", lines[index + 1 : index + 4]
    )
    return any(below and below.bullet == "-" for below in map(_parse_header, rest))


def _append_continuation(entry: _HeaderLine, text: str) -> _HeaderLine:
    item = re.match(r"[-*+] +", text)
    parts = filter(None, (entry.header.value, text[item.end() :] if item else text))
    return entry._replace(header=entry.header._replace(value=(", " if item else " ").join(parts)))


def _continues_block(block: Sequence[_HeaderLine], entry: _HeaderLine) -> bool:
    """Return whether a header after a blank line is in the block's list or paragraph style."""
    is_spaced = all(b.header.line - a.header.line > 1 for a, b in itertools.pairwise(block))
    only_subject = all(earlier.key == "subject" for earlier in block)
    return only_subject or (entry.bullet == block[-1].bullet and (bool(entry.bullet) or is_spaced))


def _title(lines: Sequence[_Line]) -> Header | None:
    """Return the first heading before any code, or else the first line of text."""
    above = itertools.takewhile(lambda line: not line.text.startswith(_FENCES), lines)
    with_text = [line for line in above if line.text and not _SEPARATOR.fullmatch(line.text)]
    headings = (line for line in with_text if _HEADING.match(line.text))
    line = next(
        itertools.chain(headings, (line for line in with_text if not _parse_header(line))), None
    )
    if line is None:
        return None
    heading = _HEADING.fullmatch(line.text)
    end = line.start + len(line.text)
    return Header(heading[1] if heading else line.text, line.number, line.start, end)


def _title_below(lines: Sequence[_Line]) -> Header | None:
    """Return a top-level heading that directly follows the headers, as after front matter."""
    line = next((line for line in lines if line.text and not _SEPARATOR.fullmatch(line.text)), None)
    return _title([line]) if line and line.text.startswith("# ") else None
