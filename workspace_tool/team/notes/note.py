"""Parse one note, and change its status without touching any other byte."""

import os
import re
from datetime import datetime

from msgspec import Struct, field

from workspace_tool.core.timestamps import format_timestamp, parse_timestamp
from workspace_tool.team.notes.headers import read_headers
from wsctl_manifests.base.findings import Finding, Severity
from wsctl_manifests.base.text import decode, encode_like, is_utf8
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError

OPEN = "open"
ANSWERED = "answered"
# An unknown status counts as open, so that a typo cannot hide a note.
_CLOSED = re.compile(
    r"[\W_]*(?:answered|replied|closed|done|completed?|resolved|consumed|archived|superseded"
    r"|withdrawn|cancell?ed)(?![a-z])"
)
_OPEN = re.compile(r"(?i)[*_`\"'\[]*(open)(?![a-z])")
_NAME_TIME = re.compile(r"\d{8}T\d{6}Z")
_WRAPPED = re.compile(r"""(\*\*|__|[`*"'])((?:(?!\1).)+)\1""")
_LINK_TARGET = re.compile(r"\]\(<?([^()<>]+)>?\)")
_EMPTY_VALUES = ("", "-", "none", "n/a", "null")
# A byte that is not UTF-8 most likely comes from an editor on Windows.
_CP1252_FALLBACK = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(0x80, 0x100)}


class Note(Struct):
    """A note's headers. A missing header is None."""

    file: str
    subject: str | None
    to: str | None
    sender: str | None = field(name="from")
    sent_at: str | None
    status: str | None
    in_reply_to: str | None


class NoteFile:
    """A file in the notes folder or its archive. If it could not be read, `error` says why."""

    def __init__(self, path: str, data: bytes, *, archived: bool = False, error: str = "") -> None:
        self.path = path
        self.name = os.path.basename(path).translate(_CP1252_FALLBACK)
        self.data = data
        self.archived = archived
        self.error = error
        self._errors = "surrogateescape" if is_utf8(data) else "replace"
        self._decoded = decode(data, self._errors)
        self.headers = read_headers(self._decoded)
        sent_at = self.posted or self.named_time
        self.note = Note(
            self.name,
            self._value("subject"),
            self._value("to", plain=True),
            self._value("from", plain=True),
            format_timestamp(sent_at) if sent_at else None,
            (self._value("status", plain=True) or "").lower() or None,
            _extract_file_name(self._value("in_reply_to", plain=True) or ""),
        )

    @classmethod
    def read(cls, path: str, *, archived: bool = False) -> "NoteFile":
        """Read a note. Raise `FileNotFoundError` if it does not exist."""
        try:
            return cls(path, read_bytes(path), archived=archived)
        except ParseError as error:
            return cls(path, b"", archived=archived, error=error.cause)

    @property
    def text(self) -> str:
        """The whole file."""
        return self._decoded.translate(_CP1252_FALLBACK)

    @property
    def posted(self) -> datetime | None:
        """The time in the headers."""
        written = self._value("posted", plain=True) or ""
        return parse_timestamp(re.sub(r" ?\(?(?:UTC|GMT|Z)\)?\.?$", "", written.upper()))

    @property
    def named_time(self) -> datetime | None:
        """The time that the file's name starts with."""
        match = _NAME_TIME.match(self.name)
        return parse_timestamp(match[0]) if match else None

    @property
    def is_closed(self) -> bool:
        """Whether the status says that no answer is expected."""
        return bool(_CLOSED.match(self.note.status or ""))

    @property
    def status_to_replace(self) -> str | None:
        """A custom status that `answered` would overwrite."""
        status = self._value("status")
        return None if self.is_closed or _OPEN.match(status or OPEN) else status

    def with_status_answered(self) -> bytes:
        """Return the file's bytes with the status set to `answered`, and no other change."""
        header = self.headers.get("status")
        if header is None or self.is_closed:
            return self.data
        start, end, status = header.start, header.end, ANSWERED
        if old := _OPEN.match(self._decoded, start, end):
            start, end = old.span(1)
        elif self._decoded[start - 1] == ":":
            status = f" {status}"
        # The old bytes are kept around the status, because some may not be valid text.
        head, tail = (len(self._encode(self._decoded[:offset])) for offset in (start, end))
        inserted = self._encode(self._decoded[:start] + status)[head:]
        return self.data[:head] + inserted + self.data[tail:]

    def finding(
        self, code: str, severity: Severity, message: str, hint: str, line: int | None = None
    ) -> Finding:
        """Return a finding about this file."""
        path = os.path.join(os.path.dirname(self.path), self.name)
        return Finding(code, severity, None, message, hint, path, line)

    def _encode(self, text: str) -> bytes:
        return encode_like(self.data, text, self._errors)

    def _value(self, key: str, *, plain: bool = False) -> str | None:
        header = self.headers.get(key)
        value = header.value.translate(_CP1252_FALLBACK) if header else ""
        if plain:
            value = " ".join(value.removesuffix("\\").removesuffix("<br>").split())
            value = wrapped[2].strip() if (wrapped := _WRAPPED.fullmatch(value)) else value
        return value or None


def _extract_file_name(value: str) -> str | None:
    """Return the file name in a header, which may also contain a path, a link or a comment."""
    if value.lower() in _EMPTY_VALUES:
        return None
    if link := _LINK_TARGET.search(value):
        value = link[1].replace("%20", " ")
    name = re.match(r"(?i).*?\.(?:md|markdown)(?![\w.-]*\w)", value)
    return re.split(r"[/\\`]", name[0])[-1] if name else value
