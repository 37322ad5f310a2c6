"""Records, and the packages that carry them between repos."""

import os
import re
import zlib
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from workspace_tool.core.timestamps import parse_timestamp
from workspace_tool.messages.storage.filenames import LABEL, UID, UID_LENGTH
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.identity import id_problem

FORMAT_VERSION = 1
# JSON may spell one byte of a 1 MiB body with six.
MAX_PACKAGE_BYTES = 8 * 1024 * 1024

State = Literal["unread", "read", "actioned", "archived"]
Priority = Literal["low", "normal", "high", "urgent"]
Resolution = Literal["done", "declined", "withdrawn"]
Side = Literal["asker", "answerer"]
Uid = Annotated[str, Meta(pattern=f"^{UID}$")]


class Message(Struct, kw_only=True):
    """One entry on a request's thread."""

    id: Annotated[str, Meta(pattern=f"^{LABEL}$")]
    uid: Uid
    origin_repo: str
    body: str
    created_at: str
    visibility: Literal["shared", "local"] = "shared"
    side: Side = "answerer"
    resolution: Resolution | None = None


class Request(Struct, kw_only=True):
    """A request, as it is filed in `requests.json` and as it travels.

    `origin_seal` lets the asker tell its own request from a namesake's after git has taken
    every other trace of it. `to_hub` means the hub, whatever that turns out to be called.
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
    source_request_id: str | msgspec.UnsetType = msgspec.UNSET
    origin_seal: str | None = None
    to_hub: bool = False
    scope: str | None = None
    refs: list[str] = []
    key: str | None = None
    resolution: Resolution | None = None
    filed_by: Literal["wsctl"] = "wsctl"
    thread: list[Message] = []

    def without_body(self) -> "Request":
        """The request without its bulk, to go with a reply or a receipt."""
        return msgspec.structs.replace(self, body="", refs=[], thread=[], resolution=None)


class Receipt(Struct):
    """The state of a request at its target. Of several receipts, the highest number wins."""

    number: Annotated[int, Meta(ge=0)]
    state: State
    created_at: str


class Package(Struct, kw_only=True, omit_defaults=True):
    """One immutable file in transit. A reply or a receipt carries only its request's heading."""

    format_version: int
    kind: Literal["request", "reply", "receipt"]
    request: Request
    message: Message | None = None
    receipt: Receipt | None = None

    @property
    def file_name(self) -> str:
        """The one name that this package has, wherever it lies."""
        request, message, receipt = self.request, self.message, self.receipt
        if message:
            sort = "answer" if message.side == "answerer" else "followup"
            sort = "remark" if message.visibility == "local" else sort
            parts = [sort, message.id, request.uid, message.uid, message.resolution]
        elif receipt:
            parts = ["receipt", request.id, request.uid, str(receipt.number), receipt.state]
        else:
            parts = ["request", request.id, request.uid]
        time = compact_time((message or receipt or request).created_at)
        return "_".join(filter(None, [time, *parts])) + ".json"

    @property
    def sender(self) -> str:
        """The id that the writer of a request or reply had."""
        return (self.message or self.request).origin_repo

    def encode(self) -> bytes:
        """The file's content."""
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def request_package(request: Request) -> Package:
    """A request as it leaves. Its thread travels apart, and local remarks never do."""
    bare = msgspec.structs.replace(request, thread=[], resolution=None, status="open")
    return Package(format_version=FORMAT_VERSION, kind="request", request=bare)


def reply_package(request: Request, message: Message) -> Package:
    """An entry for a request's thread."""
    heading = request.without_body()
    return Package(format_version=FORMAT_VERSION, kind="reply", request=heading, message=message)


def receipt_package(request: Request, receipt: Receipt) -> Package:
    """Word of a request's state."""
    heading = request.without_body()
    return Package(format_version=FORMAT_VERSION, kind="receipt", request=heading, receipt=receipt)


class _Versioned(Struct):
    format_version: int


def decode_package(data: bytes, name: str) -> Package:
    """The package in the file called `name`. Raises `ParseError`."""
    try:
        version = msgspec.json.decode(data, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            cause = f"it has format version {version}, and this wsctl reads {FORMAT_VERSION}"
            raise ParseError(cause, hint="Upgrade wsctl. The package is left where it is.")
        package = msgspec.json.decode(data, type=Package)
    except (msgspec.DecodeError, ValueError, RecursionError) as failure:
        raise ParseError(f"it is not a valid package: {failure}", hint=_DAMAGED) from None
    if package.file_name != name:
        raise ParseError("its name does not match what it holds", hint=_DAMAGED)
    return package


_DAMAGED = "Delete it; the sender's next sync delivers an open request again."


def new_uid() -> str:
    """A fresh identity for a request or a message."""
    return os.urandom(UID_LENGTH // 2).hex()


def digest(*parts: str, length: int = UID_LENGTH) -> str:
    """An identity that follows from `parts`."""
    import hashlib

    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:length]


def seal(uid: str, asker_path: str) -> str:
    """A request's `origin_seal`. It gives nothing of the path away."""
    return f"{zlib.crc32(os.fsencode(uid + asker_path)):08x}"


def precise_stamp(moment: datetime) -> str:
    """`2026-03-01T14:15:00.000000Z`, fine enough to keep a burst of mail in order."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def moment_of(created_at: str) -> datetime:
    """A stored time. One that cannot be read or believed sorts first."""
    moment = parse_timestamp(created_at)
    return moment if moment and moment.year < 3000 else datetime.fromtimestamp(0, UTC)


def compact_time(created_at: str) -> str:
    """A stored time as it starts a file name."""
    return re.sub("[-:.]", "", precise_stamp(moment_of(created_at)))


def folder_for(name: str) -> str:
    """The folder for mail to or from a repo. A name that is no id never reaches the disk."""
    return (
        f"_{digest(normalize_name(name), length=12)}" if id_problem(name) else normalize_name(name)
    )
