"""Text from files and from other repos, made safe to compare and to show."""

import codecs
import re
import unicodedata

# Control characters, bidirectional overrides, line separators and lone surrogates.
# It takes a millisecond to compile, so that is left to the commands that need it.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def normalize_name(name: str) -> str:
    """The form in which names are compared: no letter case, one Unicode form."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def printable(text: str) -> str:
    """Spell out whatever could steer a terminal. Line breaks and tabs stay."""
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def without_controls(text: str) -> str:
    """Drop whatever could steer a terminal. Line breaks and tabs stay."""
    return re.sub(_UNSAFE, "", text)


def one_line(text: str, limit: int | None = None) -> str:
    """Printable text on a single line, cut to `limit` characters."""
    line = " ".join(printable(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def pluralize(number: int, noun: str, plural: str = "") -> str:
    """`1 repo`, `2 repos`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte order mark that `data` starts with, and the codec for what follows it."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return mark, codec
    if len(data) > 1 and bool(data[0]) != bool(data[1]):
        return b"", "utf-16-le" if data[0] else "utf-16-be"
    return b"", "utf-8"


def decode(data: bytes) -> str:
    """The text of a file saved as UTF-8, UTF-16 or UTF-32. Raises `UnicodeDecodeError`."""
    mark, codec = encoding_of(data)
    return data[len(mark) :].decode(codec)
