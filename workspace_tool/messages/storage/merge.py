"""Merge three versions of `requests.json`, by record and by message uid."""

import json
from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any

from workspace_tool.messages.storage.record_fields import (
    Fields,
    entries_of,
    field_of,
    in_time_order,
    is_closed,
    last_resolution,
)
from workspace_tool.messages.storage.requests_file import EMPTY, RequestsFile

_NEW_RECORD: Fields = {"status": "open", "resolution": None}


class MergeConflictError(Exception):
    """Both sides changed the same thing, and choosing one would lose the other."""


def merge_versions(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Return the merged file. A record that only one side changed is kept byte for byte."""
    versions = {"the base": base if base.strip() else EMPTY, "our side": ours, "their side": theirs}
    files = [RequestsFile(name, content=content) for name, content in versions.items()]
    for file in files:
        if file.error:
            raise MergeConflictError(f"{file.path} cannot be read, because {file.error.message}")
    return _merge_files(*files)


def _merge_files(base: RequestsFile, ours: RequestsFile, theirs: RequestsFile) -> bytes:
    container = _container(base, ours, theirs)
    old = _by_identity(base, None)
    mine, other = _by_identity(ours, old), _by_identity(theirs, old)
    texts = []
    for identity in mine | other:
        versions = old.get(identity), mine.get(identity), other.get(identity)
        if text := _merge_texts(container, *versions, is_from_wsctl=isinstance(identity, str)):
            texts.append(text)
    is_same = texts == list(map(bytes, container.records))
    return container.content() if is_same else container.with_records(texts)


def merge_record(base: Fields | None, ours: Fields, theirs: Fields) -> Fields:
    """Merge two versions of one of wsctl's records, field by field."""
    # Two clones may import one request under different numbers.
    base = base or _NEW_RECORD | {"id": theirs.get("id")}
    entries = _merge_entries(*map(entries_of, (base, ours, theirs)))
    merged: Fields = {}
    for key in ours | theirs:
        old, mine, other = base.get(key), ours.get(key), theirs.get(key)
        if key == "thread":
            merged[key] = entries
        elif other in (mine, old) or mine == old:
            side = ours if other in (mine, old) else theirs
            merged |= {key: side[key]} if key in side else {}
        elif key == "resolution":
            merged[key] = last_resolution(entries)
        elif key == "status" and (is_closed(mine) or is_closed(other)):
            merged[key] = mine if is_closed(mine) else other
        else:
            raise MergeConflictError(f'both sides changed "{key}" of {ours.get("id")}')
    return merged


def _container(base: RequestsFile, ours: RequestsFile, theirs: RequestsFile) -> RequestsFile:
    """Return the side whose text around the list of records is kept."""
    old, mine, other = (file.tokens_outside_list() for file in (base, ours, theirs))
    if other in (mine, old):
        return ours
    if mine in (old, RequestsFile("", content=EMPTY).tokens_outside_list()):
        return theirs
    raise MergeConflictError("both sides changed the text outside the list of records")


def _by_identity(
    file: RequestsFile, base: Mapping[Hashable, bytes] | None
) -> dict[Hashable, bytes]:
    """Key wsctl's records by uid, and third-party ones by id. A new one is keyed by its content."""
    records: dict[Hashable, bytes] = {}
    seen = Counter[Hashable]()
    for position, summary in enumerate(file.summaries):
        identity: Hashable = summary.uid
        if not summary.is_from_wsctl or identity in records:
            name = repr(summary.id)
            if summary.id is None or (base is not None and (name, seen[name]) not in base):
                name = repr(file.fields(position))
            identity = name, seen[name]
            seen[name] += 1
        records[identity] = bytes(file.records[position])
    return records


def _merge_texts(
    container: RequestsFile,
    base: bytes | None,
    ours: bytes | None,
    theirs: bytes | None,
    *,
    is_from_wsctl: bool,
) -> bytes | None:
    if theirs in (ours, base):
        return ours
    if ours == base:
        return theirs
    old, mine, other = (text and json.loads(text) for text in (base, ours, theirs))
    if other in (mine, old):
        return ours
    if mine == old:
        return theirs
    if not mine or not other:
        return ours or theirs  # An edit wins over a deletion.
    if not is_from_wsctl:
        raise MergeConflictError(f"both sides changed {mine.get('id')}, another tool's record")
    return container.format(merge_record(old or None, mine, other))


def _merge_entries(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    old, mine, other = (
        {field_of(entry, "uid") or repr(entry): entry for entry in entries}
        for entries in (base, ours, theirs)
    )
    merged = []
    for key in mine | other:
        if other.get(key) in (mine.get(key), old.get(key)):
            merged.append(mine.get(key))
        elif mine.get(key) == old.get(key):
            merged.append(other.get(key))
        elif key not in old or key not in mine or key not in other:
            # 1.0 drops the fields that it does not know when it records a reply.
            merged.append(other.get(key, {}) | mine.get(key, {}))
        else:
            raise MergeConflictError(f"both sides changed {field_of(mine[key], 'id')}")
    kept = [entry for entry in merged if entry is not None]
    return kept if kept in (ours, theirs) else in_time_order(kept)
