"""Cut a long thread into pages, for callers that cannot take it whole."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from wsctl_manifests.base.errors import BadInput

# Each entry counts for this much more than its body, so that many short ones fill a page too.
_ENTRY_OVERHEAD = 200


class Page(NamedTuple):
    """The part of each body that is on a page, by its index, and the bodies that end there."""

    parts: dict[int, str]
    finished: set[int]
    next_offset: int | None


def page_of(bodies: Sequence[str], offset: int, size: int | None) -> Page:
    """Return the page that starts at `offset`. Its bodies take at most `size` bytes of JSON."""
    total = sum(len(body) + _ENTRY_OVERHEAD for body in bodies) - _ENTRY_OVERHEAD
    if not 0 <= offset <= total:
        message = f"The offset {offset} is outside this thread."
        raise BadInput("usage", message, "Pass 0, or the `next_offset` of the previous page.")
    length = size or total + 1
    while True:
        page = _cut(bodies, offset, offset + length)
        texts = (json.dumps(part, ensure_ascii=False)[1:-1] for part in page.parts.values())
        used = sum(len(text.encode(errors="replace")) for text in texts)
        if not size or used <= size or length == 1:
            return page
        length = max(1, min(length - 1, length * size // used))


def _cut(bodies: Sequence[str], first: int, last: int) -> Page:
    parts: dict[int, str] = {}
    finished: set[int] = set()
    start = 0
    for index, body in enumerate(bodies):
        if start >= last:
            return Page(parts, finished, start)
        end = start + len(body)
        if start >= first or end > first:
            parts[index] = body[max(first - start, 0) : last - start]
            if end > last:
                return Page(parts, finished, last)
            finished.add(index)
        start = end + _ENTRY_OVERHEAD
    return Page(parts, finished, None)
