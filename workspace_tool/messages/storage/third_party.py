"""Read records and packages that another tool wrote, as far as they resemble wsctl's."""

import os
from datetime import UTC, datetime
from typing import Any

from msgspec import UNSET

from workspace_tool.core.timestamps import parse_timestamp
from workspace_tool.messages.storage.filenames import MAX_PACKAGE_BYTES
from workspace_tool.messages.storage.packages import (
    FORMAT_VERSION,
    Message,
    Package,
    Request,
    decode_package,
    digest,
    precise_stamp,
)
from workspace_tool.messages.storage.requests_file import Record, RequestsFile
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.document import Document, read_bytes, text_of
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.info import RepoInfo


def read_third_party(path: str, peer: str) -> Package:
    """Read a bare record, or one under `request`, from `peer`. Raise `ParseError` if invalid."""
    data, name = read_bytes(path, MAX_PACKAGE_BYTES), os.path.basename(path)
    top = Document(path, text_of(data)).value
    if "format_version" in top and "kind" in top and "request" in top:
        return decode_package(data, name)
    record = top["request"] if isinstance(top.get("request"), dict) else top
    if not subject_of(record):
        raise ParseError("it holds no request with a subject, title or summary", hint="Remove it.")
    stated = _text(record, "origin_repo") or _text(top, "origin_repo")
    written = precise_stamp(datetime.fromtimestamp(os.path.getmtime(path), UTC))
    defaults = {"id": name[: -len(".json")], "created_at": top.get("created_at") or written}
    request = as_request(
        defaults | record, stated if normalize_name(stated) == normalize_name(peer) else peer
    )
    request.thread = [message for message in request.thread if message.visibility == "shared"]
    return Package(format_version=FORMAT_VERSION, kind="request", request=request)


def as_request(record: dict[str, Any], origin: str) -> Request:
    """Convert any record to a request. Its uid is derived from its origin, id and subject."""
    label = _text(record, "id")
    uid = digest(normalize_name(origin), label, subject_of(record))
    created_at = _time(record, "1970-01-01")
    entries = record["thread"] if isinstance(record.get("thread"), list) else []
    thread = [
        Message(
            id=f"MSG-{number:03}",
            uid=digest(uid, str(number)),
            origin_repo=_text(entry, "origin_repo") or origin,
            body=_text(entry, "body", "text", "message"),
            created_at=_time(entry, created_at),
            visibility="local" if entry.get("visibility") in _PRIVATE else "shared",
            side="asker",
        )
        for number, entry in enumerate(entries, start=1)
        if isinstance(entry, dict)
    ]
    return Request(
        id=label,
        uid=uid,
        subject=subject_of(record),
        body=_text(record, "body", "description", "details", "summary"),
        kind=_text(record, "kind", "type") or "request",
        priority=_text(record, "priority") or "normal",
        status=_text(record, "status") or "open",
        created_at=created_at,
        origin_repo=origin,
        target_repo=_text(record, "target_repo") or None,
        source_request_id=_text(record, "source_request_id") or UNSET,
        thread=thread,
    )


def find_third_party_record(repo: RepoInfo, records: RequestsFile, id: str) -> Record | None:
    """Return another tool's record by its id, with or without this repo's as a prefix."""
    origin, _, label = id.strip().partition(":")
    wanted = {
        normalize_name(id.strip()),
        normalize_name(label) if repo.answers_to(origin) else None,
    }
    for position, summary in enumerate(records.summaries):
        if normalize_name(str(summary.id)) in wanted:
            return None if summary.is_from_wsctl else Record(records, position, summary)
    return None


def subject_of(record: dict[str, Any]) -> str:
    """Return a record's subject, under any of the usual keys."""
    return _text(record, "subject", "title", "summary")


_PRIVATE = ("local", "private", "internal")


def _text(record: dict[str, Any], *keys: str) -> str:
    values = (record.get(key) for key in keys)
    found = next((str(value) for value in values if value and isinstance(value, str | int)), "")
    return found.encode(errors="replace").decode()


def _time(record: dict[str, Any], fallback: str) -> str:
    moment = parse_timestamp(record.get("created_at")) or parse_timestamp(fallback)
    return precise_stamp(moment) if moment else fallback
