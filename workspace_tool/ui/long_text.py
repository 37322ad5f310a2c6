"""Send a log or a diff to the live page, one page at a time."""

import re
from pathlib import Path

from msgspec import Struct

from workspace_tool.change.testing.shell import MAX_LOG_BYTES
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.base.text import one_line

PAGE_CHARACTERS = 24_000
_MAX_LOG_BYTES = 2 * MAX_LOG_BYTES  # A test is stopped only once its log is past the limit.
_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")


class TextPage(Struct, frozen=True):
    """One part of a text. The first is number 1."""

    text: str
    number: int
    count: int


def page_of(text: str, number: int | None, *, from_end: bool = False) -> TextPage:
    """Return a page, cut between lines where possible. The default is the first or the last."""
    spans = []
    start, end = 0, len(text)
    while end - start > PAGE_CHARACTERS:
        if from_end:  # The last page is then a full one.
            cut = text.find("\n", end - PAGE_CHARACTERS, end - 1) + 1 or end - PAGE_CHARACTERS
            spans.append((cut, end))
            end = cut
        else:
            cut = text.rfind("\n", start, start + PAGE_CHARACTERS) + 1 or start + PAGE_CHARACTERS
            spans.append((start, cut))
            start = cut
    spans = sorted([*spans, (start, end)])
    default = len(spans) if from_end else 1
    shown = min(max(number or default, 1), len(spans))
    return TextPage(text[slice(*spans[shown - 1])], shown, len(spans))


def log_page(log: Path, number: int | None) -> TextPage:
    """Return a page of a log that wsctl wrote, without colours. The default is the last."""
    try:
        # A clone can have committed a link in the place of a log.
        if log.resolve() != log:
            raise NotFound("file-unreadable", "This log is a link to another file.", "")
        text = read_file(str(log), _MAX_LOG_BYTES).decode(errors="replace")
    except OSError as error:
        message = f"This log cannot be read: {one_line(error.strerror or '')}."
        raise NotFound("file-unreadable", message, "") from None
    return page_of(_COLOURS.sub("", text), number, from_end=True)
