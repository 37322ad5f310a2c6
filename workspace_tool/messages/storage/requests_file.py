"""`requests.json`. Another tool may share it, so it is spliced as bytes and never re-encoded."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import msgspec
from msgspec import Raw, Struct

from workspace_tool.messages.storage.filenames import UID
from workspace_tool.messages.storage.packages import Request
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import decode, encode_like
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError

MAX_BYTES = 512 * 1024 * 1024
EMPTY = b'{\n  "requests": []\n}\n'
_CONFLICT_MARKER = re.compile(rb"^<{7}", re.MULTILINE)
_KEY = re.compile(rb'\s*[{,]\s*"(?:[^"\\]|\\.)*"\s*:\s*')
_UIDS = re.compile(rf'"uid"\s*:\s*"({UID})"'.encode())
_IS_UID = re.compile(UID).fullmatch


class RecordSummary(Struct, gc=False):
    """The fields of a record that listings need. In a third-party record they may be anything."""

    id: Any = None
    uid: Any = None
    filed_by: Any = None
    status: Any = None
    resolution: Any = None
    created_at: Any = None
    origin_repo: Any = None
    target_repo: Any = None
    source_request_id: Any = None

    @property
    def is_from_wsctl(self) -> bool:
        """Whether wsctl filed it. Only such a record is ever sent or extended."""
        return self.filed_by == "wsctl" and isinstance(self.uid, str) and bool(_IS_UID(self.uid))

    @property
    def is_local(self) -> bool:
        """Whether it was neither sent nor imported, and so has no packages."""
        return not self.target_repo and not self.source_request_id


class RequestsFile:
    """A file of records. One that is invalid reads as empty, and has an `error`."""

    def __init__(self, path: str, repo_id: str | None = None, content: bytes | None = None) -> None:
        self.path = path
        self.error: Finding | None = None
        self.has_conflict = False
        try:
            self._load(self._read() if content is None else content)
        except ParseError as error:
            self.error = Finding(
                "requests-invalid", "error", repo_id, error.cause, error.hint, path, error.line
            )
            self._load(EMPTY)

    def require_valid(self) -> None:
        """Raise `Refused` if the file is invalid."""
        if self.error:
            message = f"{self.error.describe()}. It was left as it is."
            raise Refused(self.error.code, message, self.error.full_hint)

    @cached_property
    def summaries(self) -> list[RecordSummary]:
        """One for each of `records`."""
        decoder = msgspec.json.Decoder(RecordSummary)
        return [_summarize(decoder, record) for record in self.records]

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each of wsctl's records, by uid."""
        return {each.uid: at for at, each in enumerate(self.summaries) if each.is_from_wsctl}

    @cached_property
    def uids(self) -> Counter[str]:
        """The uid of every request and message in the file, and how often it occurs."""
        return Counter(map(bytes.decode, _UIDS.findall(self._data)))

    def uids_in(self, position: int) -> set[str]:
        """Return the uids of one record and of its thread."""
        return {uid.decode() for uid in _UIDS.findall(self.records[position])}

    def highest(self, prefix: str) -> int:
        """Return the highest number among ids such as `REQ-007`."""
        return highest_number(self._data, prefix)

    def fields(self, position: int) -> dict[str, Any]:
        """Return a whole record, unknown keys included."""
        fields: dict[str, Any] = json.loads(self.text(position))
        return fields

    def text(self, position: int) -> str:
        """Return a record's text."""
        return bytes(self.records[position]).decode(errors="replace")

    def request(self, position: int) -> Request | None:
        """Return one of wsctl's records, or None if an edit has made it invalid."""
        try:
            fields = self.fields(position)
            thread = [entry for entry in fields.get("thread") or [] if "uid" in entry]
            return msgspec.convert(fields | {"thread": thread, "resolution": None}, Request)
        except (msgspec.ValidationError, TypeError):
            return None

    def tokens_outside_list(self) -> list[bytes]:
        """Return the file's text outside the list of records, split at whitespace."""
        return (self._data[: self._start] + self._data[self._end :]).split()

    def format(self, fields: dict[str, Any]) -> bytes:
        """Return the text of a record in this file's layout."""
        text = json.dumps(fields, ensure_ascii=False, indent=self._step)
        return text.replace("\n", self._newline + self._indent).encode()

    def append(self, record: Request | dict[str, Any]) -> None:
        """Add a record."""
        self._added.append(self.format(msgspec.to_builtins(record)))

    def replace(self, position: int, record: dict[str, Any] | str) -> None:
        """Replace a record's fields, or its text."""
        text = record.encode() if isinstance(record, str) else self.format(record)
        self.records[position] = self._replaced[position] = text

    def remove(self, position: int) -> None:
        """Remove a record. Positions stay valid until the file is read again."""
        self._removed.add(position)

    def save(self, *, private: bool = False) -> None:
        """Write the file if it changed. Read it again to see the changes."""
        if self._added or self._replaced or self._removed:
            self.require_valid()
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            atomic.replace_file(self.path, self.content(), private=private)

    def content(self) -> bytes:
        """Return the file with the changes made so far."""
        if self._removed:
            kept = [bytes(r) for at, r in enumerate(self.records) if at not in self._removed]
            return self.with_records(kept + self._added)
        data, parts, done = memoryview(self._data), list[bytes | memoryview](), 0
        end = self._start
        # Offsets are counted record by record, since one record may contain a copy of another.
        for position in range(max(self._replaced, default=-1) + 1):
            start = self._data.index(b"{", end)
            end = start + len(self._originals[position])
            if position in self._replaced:
                parts += [data[done:start], self._replaced[position]]
                done = end
        end = self._end - 1
        while self._data[end - 1 : end].isspace():
            end -= 1
        if self._added and not self.records:
            return self.with_records(self._added)
        added = (b"," + self._line_start + text for text in self._added)
        return self._encode([*parts, data[done:end], *added, data[end:]])

    def with_records(self, texts: Sequence[bytes]) -> bytes:
        """Return the file with another list of records."""
        closing = self._line_start.removesuffix(self._step.encode()) if texts else b""
        items = b",".join(self._line_start + text for text in texts)
        before, after = self._data[: self._start], self._data[self._end :]
        return self._encode([before, b"[", items, closing, b"]", after])

    @property
    def _line_start(self) -> bytes:
        return (self._newline + self._indent).encode()

    def _encode(self, parts: list[bytes | memoryview]) -> bytes:
        data = b"".join(parts)
        return encode_like(self._encoded, data.decode()) if self._encoded else data

    def _read(self) -> bytes:
        try:
            return read_bytes(self.path, MAX_BYTES)
        except (FileNotFoundError, NotADirectoryError):
            return EMPTY

    def _load(self, content: bytes) -> None:
        # Plain UTF-8 is edited as it is, because the file can be many megabytes.
        self._encoded = b"" if json.detect_encoding(content) == "utf-8" else content
        self._data = content
        try:
            if self._encoded:
                self._data = decode(content).encode()
            self._start, listed = _find_list(self._data)
            self._originals = msgspec.json.decode(listed, type=list[Raw])
        except (msgspec.DecodeError, ValueError, RecursionError):
            self._raise_parse_error()
        if any(memoryview(record)[0] != ord("{") for record in self._originals):
            self._raise_parse_error()
        self.records: list[Raw | bytes] = list(self._originals)
        self._end = self._start + len(listed)
        self._added: list[bytes] = []
        self._replaced: dict[int, bytes] = {}
        self._removed: set[int] = set()
        self._detect_layout()

    def _detect_layout(self) -> None:
        self._newline = "\r\n" if b"\r\n" in self._data[:4096] else "\n"
        step = re.search(rb"\n([ \t]+)", self._data[:4096])
        self._step = step[1].decode() if step else "  "
        first = re.compile(rb"\[\s*\n([ \t]*)\{").match(self._data, self._start)
        depth = 2 if self._data[: self._start].strip() else 1
        self._indent = first[1].decode() if first else self._step * depth

    def _raise_parse_error(self) -> NoReturn:
        if marker := _CONFLICT_MARKER.search(self._data):
            self.has_conflict = True
            line = self._data.count(b"\n", 0, marker.end()) + 1
            hint = Hint(wsctl("audit transport --fix"), " merges it and keeps both sides.")
            raise ParseError("it has merge conflict markers", line, hint)
        try:
            json.loads(self._data)
        except json.JSONDecodeError as error:
            raise ParseError(f"it is not valid JSON: {error.msg.lower()}", error.lineno) from None
        except (ValueError, RecursionError):
            raise ParseError("it is not valid JSON") from None
        raise ParseError('it is not one list of records, bare or under "requests"')


class Record(Struct, frozen=True, gc=False):
    """A record, and the file that has it: `requests.json` or the journal."""

    file: RequestsFile
    position: int
    summary: RecordSummary


def highest_number(data: bytes, prefix: str) -> int:
    """Return the highest number among the `"id"` fields in some JSON text."""
    pattern = rf'"id"\s*:\s*"{prefix}-([0-9]{{1,15}})"'.encode()
    return max(map(int, re.findall(pattern, data)), default=0)


def _find_list(data: bytes) -> tuple[int, Raw]:
    """Return the offset and the text of the list of records."""
    top = msgspec.json.decode(data, type=dict[str, Raw] | list[Raw])
    if isinstance(top, list):
        return data.index(b"["), Raw(data.strip())
    at, starts = 0, {}
    for name, value in top.items():
        key = _KEY.match(data, at)
        if not key or not data.startswith(value, key.end()):
            raise ValueError("repeated key")
        starts[name], at = key.end(), key.end() + len(value)
    if "requests" not in top or data[at:].strip() != b"}":
        raise ValueError("no list, or a repeated key")
    return starts["requests"], top["requests"]


def _summarize(decoder: msgspec.json.Decoder[RecordSummary], record: Raw | bytes) -> RecordSummary:
    try:
        return decoder.decode(record)
    except (msgspec.DecodeError, ValueError):
        return RecordSummary()
