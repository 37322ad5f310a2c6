"""Add lines to the end of a text, and cut them out again without a trace."""

import re
from collections.abc import Sequence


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
