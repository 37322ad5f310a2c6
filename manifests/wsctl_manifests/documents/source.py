"""Read a script or a line-based file as text."""

import re

from wsctl_manifests.base.text import decode
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import MAX_BYTES, ParseError, line_at

MAX_SCRIPT_BYTES = 2**20
"""The limit for a program, whose syntax tree takes far more memory than its text."""

_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)


def read_source(path: str, limit: int = MAX_BYTES) -> str:
    """Return a file's text with `\\n` line ends. Comments may be in any 8-bit encoding."""
    text = decode(read_bytes(path, limit), "replace").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise ParseError("it is not text", line_at(text, text.index("\0")))
    if "<<<<<<<" in text and (marker := _CONFLICT.search(text)):
        line = line_at(text, marker.start())
        raise ParseError("it has merge conflict markers", line, "Finish the merge in this file.")
    return text.removesuffix("\x1a")
