"""Plan the repair of a `requests.json` that has a merge conflict or a misfiled reply."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.branches import conflict_stages
from workspace_tool.messages.storage.merge import MergeConflictError, merge_versions
from workspace_tool.messages.storage.record_fields import (
    entries_of,
    last_resolution,
    without_messages,
)
from workspace_tool.messages.storage.requests_file import MAX_BYTES, RequestsFile
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Threads
from workspace_tool.messages.transport.health import Health
from workspace_tool.messages.transport.misfiled import find_misfiled, refile
from wsctl_manifests.base.atomic import replace_file
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.errors import Refused, TryAgain
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import RepoPaths
from wsctl_manifests.repo.worktrees import other_checkouts

_CONFLICT = re.compile(
    rb"^<{7}[^\n]*\n(?P<ours>.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(?P<theirs>.*?)^>{7}[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)


class Repair(NamedTuple):
    """A planned repair: what it does, and the function that writes it."""

    summary: str
    write: Callable[[], None]


def worktree_conflicts(repo: RepoInfo) -> list[Finding]:
    """Report each linked worktree whose records have conflict markers."""
    files = (RequestsFile(RepoPaths(f).requests, repo.id) for f in other_checkouts(repo.path))
    errors = (file.error for file in files if file.error and file.has_conflict)
    return [structs.replace(error, severity="warning") for error in errors]


def plan_repair(context: Context, path: str) -> Repair | None:
    """Plan to merge a file's conflict and refile its replies. Raise `Refused` if unsure."""
    records = RequestsFile(path)
    if records.error and not records.has_conflict:
        return None
    before = read_file(path, MAX_BYTES)
    after = _repaired(Health(context), path, before)

    def write() -> None:
        with MailStore(context).locked():
            if read_file(path, MAX_BYTES) != before:
                message = f"{path} changed while wsctl was repairing it. Nothing was written."
                raise TryAgain("file-changed", message, "Run the command again.")
            replace_file(path, after)

    if records.has_conflict:
        return Repair("keep both sides of the conflict in requests.json", write)
    return Repair("move each reply to its own request in requests.json", write)


def _repaired(health: Health, path: str, content: bytes) -> bytes:
    records = RequestsFile(path, content=content)
    if records.has_conflict:
        stages = conflict_stages(path)
        try:
            merged = merge_versions(*stages) if stages else _merge_markers(health, path, content)
        except MergeConflictError as error:
            message = f"{path} was left as it is: {error}."
            raise Refused("merge-conflict", message, "Merge it by hand.") from None
        records = RequestsFile(path, content=merged)
    records.require_valid()
    threads = Threads(health.store.folders, records)
    refile(records, find_misfiled(threads, health.recovery.true_thread))
    return records.content()


def _merge_markers(health: Health, path: str, content: bytes) -> bytes:
    """Merge from the marker text alone, in which git has mixed the lines of both sides."""
    sides = [
        RequestsFile(path, content=_CONFLICT.sub(side, content))
        for side in (rb"\g<ours>", rb"\g<theirs>")
    ]
    if any(side.error for side in sides):
        raise MergeConflictError("its sides are not valid JSON")
    ours, theirs = (dict(_placements(side)) for side in sides)
    for side in sides:
        for uid, thread in _placements(side):
            if ours.get(uid) != theirs.get(uid) and not _has_evidence(health, side, uid, thread):
                raise MergeConflictError(
                    "a reply in the conflict has no mail file to check it with"
                )
        threads = Threads(health.store.folders, side)
        refile(side, find_misfiled(threads, health.recovery.true_thread))
        _drop_unfounded_resolutions(side)
    return merge_versions(b"", *(side.content() for side in sides))


def _placements(records: RequestsFile) -> Iterator[tuple[str, str]]:
    """Yield the uid of each reply, and of the record that it is in."""
    for thread, position in records.positions.items():
        yield from ((uid, thread) for uid in records.uids_in(position) - {thread})


def _has_evidence(health: Health, side: RequestsFile, uid: str, thread: str) -> bool:
    journal = health.store.journal
    saved = journal.local_records() if journal else None
    if saved and thread in saved.positions and uid in saved.uids_in(saved.positions[thread]):
        return True
    request = side.request(side.positions[thread])
    messages = [message for message in request.thread if message.uid == uid] if request else []
    return any(map(health.recovery.true_thread, messages))


def _drop_unfounded_resolutions(records: RequestsFile) -> None:
    for position in records.positions.values():
        fields = records.fields(position)
        if fields.get("resolution") and not last_resolution(entries_of(fields)):
            records.replace(position, without_messages(fields, ()))
