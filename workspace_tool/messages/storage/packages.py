"""Requests and replies, and the mail files that carry them. The code calls such a file a package.

Optional fields default to `UNSET`, so they are written only when they are used.
"""

import os
import re
import zlib
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from workspace_tool.core.timestamps import parse_timestamp
from workspace_tool.messages.storage.filenames import LABEL, UID, UID_LENGTH
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.identity import id_problem

FORMAT_VERSION = 1
NOTICE_KIND = "change"
# JSON may use six bytes for one byte of a 1 MiB body.
_DAMAGED_HINT = "Delete it. The next sync restores it, or its sender delivers it again."

State = Literal["unread", "read", "actioned", "archived"]
Priority = Literal["low", "normal", "high", "urgent"]
Resolution = Literal["done", "declined", "withdrawn"]
Verdict = Literal["done", "unaffected", "declined", "withdrawn"]
"""What a reply can say. Version 1 of the format stores `unaffected` as `done` with a flag."""
Side = Literal["asker", "answerer"]
Uid = Annotated[str, Meta(pattern=f"^{UID}$")]
Label = Annotated[str, Meta(pattern=f"^{LABEL}$")]
Commit = Annotated[str, Meta(pattern=r"^[0-9a-f]{7,64}(?!\n)$")]


class Message(Struct, kw_only=True):
    """One reply on a request's thread. `unattended` means that `wsctl dispatch` ran its author."""

    id: Label
    uid: Uid
    origin_repo: str
    body: str
    created_at: str
    visibility: Literal["shared", "local"] = "shared"
    side: Side = "answerer"
    resolution: Resolution | None = None
    origin_seal: str | UnsetType = UNSET
    unaffected: bool | UnsetType = UNSET
    unattended: bool | UnsetType = UNSET

    @property
    def verdict(self) -> Verdict | None:
        """The word that was given, which results show as the `resolution`."""
        return "unaffected" if self.unaffected else self.resolution


class Change(Struct, frozen=True):
    """The change that a notice is about. `more_files` counts those that `files` leaves out.

    `worktree` is git's name for the linked worktree that holds the uncommitted part.
    """

    base: Commit | None
    head: Commit | None
    dirty: bool
    services: list[str]
    files: list[str]
    more_files: int = 0
    worktree: str | UnsetType = UNSET


class Request(Struct, kw_only=True):
    """A request, both in `requests.json` and in a package.

    `origin_seal` identifies the clone that wrote it. `to_hub` means the hub, whatever its id.
    `group` is the id of the notice or multi-target send that it belongs to. A `quiet` notice and
    its replies wake nobody, because `wsctl change fix` starts the agent for it.
    """

    id: str
    uid: Uid
    subject: str
    body: str = ""
    kind: str = "request"
    priority: str = "normal"
    status: str = "open"
    created_at: str
    origin_repo: str
    target_repo: str | None = None
    source_request_id: str | UnsetType = UNSET
    origin_seal: str | None = None
    to_hub: bool = False
    scope: str | None = None
    refs: list[str] = []
    key: str | None = None
    group: str | UnsetType = UNSET
    change: Change | UnsetType = UNSET
    quiet: bool | UnsetType = UNSET
    resolution: Resolution | None = None
    filed_by: Literal["wsctl"] = "wsctl"
    thread: list[Message] = []

    def without_body(self) -> "Request":
        """Return only the header fields, to go with a reply or a receipt."""
        return msgspec.structs.replace(
            self, body="", refs=[], change=UNSET, thread=[], resolution=None
        )


class Receipt(Struct):
    """The state of a request at its target. Of several receipts, the highest number wins."""

    number: Annotated[int, Meta(ge=0)]
    state: State
    created_at: str


class Package(Struct, kw_only=True, omit_defaults=True):
    """One immutable file in transit. A reply or a receipt has its request without the body."""

    format_version: int
    kind: Literal["request", "reply", "receipt"]
    request: Request
    message: Message | None = None
    receipt: Receipt | None = None

    @property
    def file_name(self) -> str:
        """The name that this package has in every folder."""
        request, message, receipt = self.request, self.message, self.receipt
        if message:
            kind = "answer" if message.side == "answerer" else "followup"
            kind = "remark" if message.visibility == "local" else kind
            parts = [kind, message.id, request.uid, message.uid, message.resolution]
        elif receipt:
            parts = ["receipt", request.id, request.uid, str(receipt.number), receipt.state]
        else:
            parts = ["request", request.id, request.uid]
        time = compact_time((message or receipt or request).created_at)
        return "_".join(filter(None, [time, *parts])) + ".json"

    @property
    def sender(self) -> str:
        """The id that the author of a request or reply had when writing it."""
        return (self.message or self.request).origin_repo


def encode(value: Struct) -> bytes:
    """Return the content of a package or group file."""
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def request_package(request: Request) -> Package:
    """Return the package for a request. Its replies are sent separately."""
    bare = msgspec.structs.replace(request, thread=[], resolution=None, status="open")
    return Package(format_version=FORMAT_VERSION, kind="request", request=bare)


def reply_package(request: Request, message: Message) -> Package:
    """Return the package for a reply."""
    header = request.without_body()
    return Package(format_version=FORMAT_VERSION, kind="reply", request=header, message=message)


def receipt_package(request: Request, receipt: Receipt) -> Package:
    """Return the package that reports a request's state."""
    header = request.without_body()
    return Package(format_version=FORMAT_VERSION, kind="receipt", request=header, receipt=receipt)


class _Versioned(Struct):
    format_version: int


def require_known_version(data: bytes, newest: int = FORMAT_VERSION) -> None:
    """Raise `ParseError` if a newer wsctl wrote this file."""
    version = msgspec.json.decode(data, type=_Versioned).format_version
    if version > newest:
        cause = f"it has format version {version}, and this wsctl reads {newest}"
        raise ParseError(cause, hint="Upgrade wsctl. The file is left where it is.")


def decode_package(data: bytes, name: str) -> Package:
    """Decode the file called `name`. Raise `ParseError` if it is not a valid package."""
    try:
        require_known_version(data)
        package = msgspec.json.decode(data, type=Package)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise ParseError(f"it is not a valid mail file: {error}", hint=_DAMAGED_HINT) from None
    if package.file_name != name:
        raise ParseError("its name does not match its content", hint=_DAMAGED_HINT)
    return package


def new_uid() -> str:
    """Return a random uid for a request or a message."""
    return os.urandom(UID_LENGTH // 2).hex()


def digest(*parts: str, length: int = UID_LENGTH) -> str:
    """Return a uid that is derived from `parts`."""
    import hashlib  # Loaded late, because it loads OpenSSL, which a plain send does not need.

    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:length]


def seal(uid: str, repo_path: str) -> str:
    """Return an `origin_seal`: a checksum that identifies a clone without revealing its path."""
    return f"{zlib.crc32(os.fsencode(uid + repo_path)):08x}"


def precise_stamp(moment: datetime) -> str:
    """Format a time with microseconds, which keeps a burst of mail in order."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def moment_of(created_at: str) -> datetime:
    """Parse a stored time. An invalid or implausible one sorts first."""
    moment = parse_timestamp(created_at)
    return moment if moment and moment.year < 3000 else datetime.fromtimestamp(0, UTC)


def compact_time(created_at: str) -> str:
    """Format a stored time for the start of a file name."""
    return re.sub("[-:.]", "", precise_stamp(moment_of(created_at)))


def folder_for(name: str) -> str:
    """Return the folder name for a repo's mail. A name that is not a valid id is hashed."""
    key = normalize_name(name)
    return f"_{digest(key, length=12)}" if id_problem(name) else key
