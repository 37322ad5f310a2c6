"""One note: its bytes, and what they say."""

import os
import re
from datetime import datetime

from msgspec import Struct, field

from workspace_tool.core.timestamps import format_timestamp, parse_timestamp
from workspace_tool.notes.headers import read_headers
from wsctl_manifests.base.findings import Finding, Severity
from wsctl_manifests.base.text import encoding_of
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError

OPEN = "open"
ANSWERED = "answered"
# A status that is not known counts as open, so that no note drops out of sight by a slip.
_SETTLED = re.compile(
    r"[\W_]*(?:answered|replied|closed|done|completed?|resolved|consumed|archived|superseded"
    r"|withdrawn|cancell?ed)(?![a-z])"
)
_OPEN = re.compile(r"(?i)[*_`\"'\[]*(open)(?![a-z])")
_NAME_TIME = re.compile(r"\d{8}T\d{6}Z")
_WRAPPED = re.compile(r"""(\*\*|__|[`*"'])((?:(?!\1).)+)\1""")
_LINK_TARGET = re.compile(r"\]\(<?([^()<>]+)>?\)")
_NOTHING = ("", "-", "none", "n/a", "null")
# A byte that is not UTF-8 most likely comes from an editor on Windows.
_STRAY_BYTES = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(0x80, 0x100)}


class Note(Struct):
    """What a note's headers say. Whatever it leaves out is None."""

    file: str
    subject: str | None
    to: str | None
    sender: str | None = field(name="from")
    sent_at: str | None
    status: str | None
    in_reply_to: str | None


class NoteFile:
    """A file in the notes folder or its archive, read as far as it can be."""

    def __init__(self, path: str, data: bytes, *, archived: bool = False, fault: str = "") -> None:
        self.path = path
        self.name = os.path.basename(path).translate(_STRAY_BYTES)
        self.data = data
        self.archived = archived
        self.fault = fault
        self._mark, self._codec = encoding_of(data)
        self._errors = "surrogateescape" if self._codec == "utf-8" else "replace"
        self._exact = data[len(self._mark) :].decode(self._codec, self._errors)
        self.headers = read_headers(self._exact)
        sent_at = self.posted or self.named_time
        self.note = Note(
            self.name,
            self._value("subject"),
            self._value("to", plain=True),
            self._value("from", plain=True),
            format_timestamp(sent_at) if sent_at else None,
            (self._value("status", plain=True) or "").lower() or None,
            _file_named(self._value("in_reply_to", plain=True) or ""),
        )

    @classmethod
    def read(cls, path: str, *, archived: bool = False) -> "NoteFile":
        """Read a file. One that is not there raises `FileNotFoundError`."""
        try:
            return cls(path, read_bytes(path), archived=archived)
        except ParseError as fault:
            return cls(path, b"", archived=archived, fault=fault.cause)

    @property
    def text(self) -> str:
        """The whole file."""
        return self._exact.translate(_STRAY_BYTES)

    @property
    def posted(self) -> datetime | None:
        """The time in the headers."""
        written = self._value("posted", plain=True) or ""
        return parse_timestamp(re.sub(r" ?\(?(?:UTC|GMT|Z)\)?\.?$", "", written.upper()))

    @property
    def named_time(self) -> datetime | None:
        """The time that the file's name starts with."""
        found = _NAME_TIME.match(self.name)
        return parse_timestamp(found[0]) if found else None

    @property
    def is_settled(self) -> bool:
        """Whether the status says that nothing more is expected."""
        return bool(_SETTLED.match(self.note.status or ""))

    @property
    def status_to_replace(self) -> str | None:
        """A status in the writer's own words, which `answered` would overwrite."""
        status = self._value("status")
        return None if self.is_settled or _OPEN.match(status or OPEN) else status

    def answered(self) -> bytes:
        """The file with its status changed to `answered`, and every other byte as it is."""
        header = self.headers.get("status")
        if header is None or self.is_settled:
            return self.data
        start, end, word = header.start, header.end, ANSWERED
        if old := _OPEN.match(self._exact, start, end):
            start, end = old.span(1)
        elif self._exact[start - 1] == ":":
            word = f" {word}"
        head, tail = self._byte_at(start), self._byte_at(end)
        return self.data[:head] + word.encode(self._codec) + self.data[tail:]

    def finding(
        self, code: str, severity: Severity, message: str, hint: str, line: int | None = None
    ) -> Finding:
        """A finding about this file."""
        shown = os.path.join(os.path.dirname(self.path), self.name)
        return Finding(code, severity, None, message, hint, shown, line)

    def _byte_at(self, offset: int) -> int:
        return len(self._mark) + len(self._exact[:offset].encode(self._codec, self._errors))

    def _value(self, key: str, *, plain: bool = False) -> str | None:
        header = self.headers.get(key)
        value = header.value.translate(_STRAY_BYTES) if header else ""
        if plain:
            value = " ".join(value.removesuffix("\\").removesuffix("<br>").split())
            value = wrapped[2].strip() if (wrapped := _WRAPPED.fullmatch(value)) else value
        return value or None


def _file_named(value: str) -> str | None:
    """The file name in a header that may hold a path, a link or a remark."""
    if value.lower() in _NOTHING:
        return None
    if link := _LINK_TARGET.search(value):
        value = link[1].replace("%20", " ")
    name = re.match(r"(?i).*?\.(?:md|markdown)(?![\w.-]*\w)", value)
    return re.split(r"[/\\`]", name[0])[-1] if name else value
