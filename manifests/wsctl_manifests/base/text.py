"""Decode, normalize and sanitize text that comes from files and from other repos."""

import codecs
import json
import re
import unicodedata
from collections.abc import Sequence

# Control characters, bidirectional overrides, line separators and lone surrogates.
# Compiling this takes a millisecond, so it is compiled on first use.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def normalize_name(name: str) -> str:
    """Return the form in which names are compared: case-folded and in Unicode NFC."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def printable(text: str) -> str:
    """Escape terminal control characters, except line breaks and tabs."""
    return re.sub(_UNSAFE, lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def without_controls(text: str) -> str:
    """Remove terminal control characters, except line breaks and tabs."""
    return re.sub(_UNSAFE, "", text)


def one_line(text: str, limit: int | None = None) -> str:
    """Return printable text on a single line, truncated to `limit` characters."""
    line = " ".join(printable(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def pluralize(number: int, noun: str, plural: str = "") -> str:
    """Format a count with its noun, such as `1 repo` or `2 repos`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def format_list(names: Sequence[str], limit: int = 8) -> str:
    """Join the first `limit` names and count the rest, such as `a, b and 3 more`."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def decode(data: bytes, errors: str = "strict") -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return data.decode(json.detect_encoding(data), errors)


def encode_like(original: bytes, text: str, errors: str = "strict") -> bytes:
    """Encode the new text of a file in the way that its original content was encoded."""
    codec = json.detect_encoding(original)
    if original.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        # Left to itself, Python would write this machine's byte order.
        return f"\ufeff{text}".encode(f"{codec}-be", errors)
    return text.encode(codec, errors)


def is_utf8(data: bytes) -> bool:
    """Return whether `decode` reads this content as UTF-8."""
    return json.detect_encoding(data).startswith("utf-8")
