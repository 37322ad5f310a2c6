"""Decode, normalize and sanitize text that comes from files and from other repos."""

import codecs
import re
import unicodedata

# Control characters, bidirectional overrides, line separators and lone surrogates.
# Compiling this takes a millisecond, so it is compiled on first use.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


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


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """Return the byte order mark that `data` starts with, and the codec for the rest."""
    if data[:1].isascii() and b"\0" not in data[:2]:
        return b"", "utf-8"
    for bom, codec in _BOMS:
        if data.startswith(bom):
            return bom, codec
    if len(data) > 1 and bool(data[0]) != bool(data[1]):
        return b"", "utf-16-le" if data[0] else "utf-16-be"
    return b"", "utf-8"


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32. Raise `UnicodeDecodeError` for anything else."""
    bom, codec = encoding_of(data)
    return data[len(bom) :].decode(codec)
