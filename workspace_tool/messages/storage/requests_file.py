"""`requests.json`. Another tool may share it, so it is spliced as bytes and never re-encoded."""

import json
import os
import re
from functools import cached_property
from typing import Any, NoReturn

import msgspec
from msgspec import Raw, Struct

from workspace_tool.messages.storage.filenames import UID
from workspace_tool.messages.storage.packages import Request
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import encoding_of
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo import RepoInfo

MAX_BYTES = 512 * 1024 * 1024
CONFLICT_MARKER = re.compile(rb"^<{7}", re.MULTILINE)
_EMPTY = b'{\n  "requests": []\n}\n'
_KEY = re.compile(rb'\s*[{,]\s*"(?:[^"\\]|\\.)*"\s*:\s*')
_UIDS = re.compile(rf'"uid"\s*:\s*"({UID})"'.encode())
_IS_UID = re.compile(UID).fullmatch


class RecordSummary(Struct, gc=False):
    """The parts of a record that listings need. In another tool's record they may be anything."""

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
    def is_ours(self) -> bool:
        """Whether wsctl filed it. Only such a record is ever sent or added to."""
        return self.filed_by == "wsctl" and isinstance(self.uid, str) and bool(_IS_UID(self.uid))


class RequestsFile:
    """A repo's records. A file that is broken or of another shape reads as empty, with `fault`."""

    def __init__(self, repo: RepoInfo, content: bytes | None = None) -> None:
        self.path = repo.paths.requests
        self.error: Finding | None = None
        self._home = repo.paths.plugin_dir
        self._is_changed = False
        try:
            self._load(self._read() if content is None else content)
        except ParseError as fault:
            self.error = Finding(
                "requests-invalid",
                "warning",
                repo.id,
                fault.cause,
                fault.hint,
                self.path,
                fault.line,
            )
            self._load(_EMPTY)

    def require_valid(self) -> None:
        """Refuse to go on with a file that cannot be added to."""
        if self.error:
            message = f"{self.error.describe()}. It was left as it is."
            raise Refused(self.error.code, message, self.error.hint)

    @cached_property
    def heads(self) -> list[RecordSummary]:
        """One for each of `records`."""
        decoder = msgspec.json.Decoder(RecordSummary)
        return [_head(decoder, record) for record in self.records]

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each of our records is, by uid."""
        return {head.uid: at for at, head in enumerate(self.heads) if head.is_ours}

    @cached_property
    def uids(self) -> set[str]:
        """The uid of every request and message in the file."""
        return {uid.decode() for uid in _UIDS.findall(self._data)}

    def uids_in(self, position: int) -> set[str]:
        """The uids of one record and of its thread."""
        return {uid.decode() for uid in _UIDS.findall(self.records[position])}

    def mentions(self, text: str) -> bool:
        """Whether the file holds `text`. Far quicker than `heads` on a large file."""
        return text.encode() in self._data

    def highest(self, prefix: str) -> int:
        """The highest number among ids such as `REQ-007`."""
        pattern = rf'"id"\s*:\s*"{prefix}-([0-9]{{1,15}})"'.encode()
        return max(map(int, re.findall(pattern, self._data)), default=0)

    def fields(self, position: int) -> dict[str, Any]:
        """A whole record, unknown keys included."""
        fields: dict[str, Any] = json.loads(self.text(position))
        return fields

    def text(self, position: int) -> str:
        """A record as it stands in the file."""
        return bytes(self.records[position]).decode(errors="replace")

    def request(self, position: int) -> Request | None:
        """One of our records, or None if hand editing has left it unusable."""
        try:
            fields = self.fields(position)
            thread = [entry for entry in fields.get("thread") or [] if "uid" in entry]
            return msgspec.convert(fields | {"thread": thread, "resolution": None}, Request)
        except (msgspec.ValidationError, TypeError):
            return None

    def tokens_outside_list(self) -> list[bytes]:
        """The words of the file outside the list of records."""
        return (self._data[: self._start] + self._data[self._end :]).split()

    def append(self, record: Request | str) -> None:
        """Add a request, or the text of a record."""
        text = record if isinstance(record, str) else self._format(msgspec.to_builtins(record))
        self._added.append(text.encode())
        self._is_changed = True

    def replace(self, position: int, record: dict[str, Any] | str) -> None:
        """Give a record new fields, or a new text."""
        text = record if isinstance(record, str) else self._format(record)
        self.records[position] = self._replaced[position] = text.encode()
        self._is_changed = True

    def save(self) -> None:
        """Write the file if it changed. After that, read it again to see the changes."""
        if self._is_changed:
            self.require_valid()
            atomic.make_folders(self._home, os.path.dirname(self.path))
            atomic.replace_file(self.path, self.content())
            self._is_changed = False

    def content(self) -> bytes:
        """The file with the changes made so far."""
        data, parts, done = memoryview(self._data), list[bytes | memoryview](), 0
        for position, text in sorted(self._replaced.items()):
            old = bytes(self._originals[position])
            start = self._data.index(old, max(done, self._start))
            parts += [data[done:start], text]
            done = start + len(old)
        end = self._end - 1
        while self._data[end - 1 : end].isspace():
            end -= 1
        parts.append(data[done:end])
        lead = (self._newline + self._indent).encode()
        for count, text in enumerate(self._added, start=len(self.records)):
            parts += [b"," if count else b"", lead, text]
        if self._added and not self.records:
            parts.append((self._newline + self._indent.removesuffix(self._step)).encode())
            end = self._end - 1
        joined = b"".join([*parts, data[end:]])
        return self._mark + (
            joined if self._codec == "utf-8" else joined.decode().encode(self._codec)
        )

    def _read(self) -> bytes:
        try:
            return read_bytes(self.path, MAX_BYTES)
        except (FileNotFoundError, NotADirectoryError):
            return _EMPTY

    def _load(self, content: bytes) -> None:
        self._mark, self._codec = encoding_of(content)
        self._data = content[len(self._mark) :]
        try:
            if self._codec != "utf-8":
                self._data = self._data.decode(self._codec).encode()
            self._start, listed = _find_list(self._data)
            self._originals = msgspec.json.decode(listed, type=list[Raw])
        except (msgspec.DecodeError, ValueError, RecursionError):
            _explain(self._data)
        if any(memoryview(record)[0] != ord("{") for record in self._originals):
            _explain(self._data)
        self.records: list[Raw | bytes] = list(self._originals)
        self._end = self._start + len(listed)
        self._added: list[bytes] = []
        self._replaced: dict[int, bytes] = {}
        self._learn_layout()

    def _learn_layout(self) -> None:
        self._newline = "\r\n" if b"\r\n" in self._data[:4096] else "\n"
        step = re.search(rb"\n([ \t]+)", self._data[:4096])
        self._step = step[1].decode() if step else "  "
        first = re.compile(rb"\[\s*\n([ \t]*)\{").match(self._data, self._start)
        depth = 2 if self._data[: self._start].strip() else 1
        self._indent = first[1].decode() if first else self._step * depth

    def _format(self, fields: dict[str, Any]) -> str:
        text = json.dumps(fields, ensure_ascii=False, indent=self._step)
        return text.replace("\n", self._newline + self._indent)


def _find_list(data: bytes) -> tuple[int, Raw]:
    """Where the list of records starts, and its text."""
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


def _head(decoder: msgspec.json.Decoder[RecordSummary], record: Raw | bytes) -> RecordSummary:
    try:
        return decoder.decode(record)
    except (msgspec.DecodeError, ValueError):
        return RecordSummary()


def _explain(data: bytes) -> NoReturn:
    if marker := CONFLICT_MARKER.search(data):
        hint = "`wsctl audit transport --fix` merges it and keeps both sides."
        raise ParseError(
            "it has merge conflict markers", data.count(b"\n", 0, marker.end()) + 1, hint
        )
    try:
        json.loads(data)
    except json.JSONDecodeError as failure:
        raise ParseError(f"it is not valid JSON: {failure.msg.lower()}", failure.lineno) from None
    except (ValueError, RecursionError):
        raise ParseError("it is not valid JSON") from None
    raise ParseError('it is not one list of records, bare or under "requests"')
