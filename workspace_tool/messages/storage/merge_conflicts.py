"""Merge a `requests.json` that git left with conflict markers, keeping both sides."""

import re
from typing import Any

from workspace_tool.messages.storage.packages import moment_of
from workspace_tool.messages.storage.records import is_closed
from workspace_tool.messages.storage.requests_file import RequestsFile
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.documents.changes import Changes
from wsctl_manifests.repo import RepoInfo

_CONFLICT = re.compile(
    r"^<{7}[^\n]*\n(?P<ours>.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(?P<theirs>.*?)^>{7}[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)


def merge_requests(changes: Changes, repo: RepoInfo) -> bool:
    """Plan the merge. False if there is no conflict, or it cannot be merged without loss."""
    try:
        editor = changes.edit(repo.paths.requests)
    except BadInput:
        return False
    if not _CONFLICT.search(editor.text):
        return False
    sides = (_CONFLICT.sub(rf"\g<{side}>", editor.text) for side in ("ours", "theirs"))
    ours, theirs = (RequestsFile(repo, text.encode()) for text in sides)
    if ours.error or theirs.error or ours.tokens_outside_list() != theirs.tokens_outside_list():
        return False
    known = {_identity(ours, at): at for at in range(len(ours.records))}
    for at in range(len(theirs.records)):
        twin = known.get(_identity(theirs, at))
        if twin is None:
            ours.append(theirs.text(at))
        elif (merged := _merged(ours.fields(twin), theirs.fields(at))) != ours.fields(twin):
            ours.replace(twin, merged)
    editor.text = ours.content().decode()
    return True


def _identity(ledger: RequestsFile, position: int) -> str:
    head = ledger.heads[position]
    return str(head.uid) if head.is_ours else repr(ledger.fields(position))


def _merged(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """One record with every entry of both threads. Whichever side went further wins."""
    merged = theirs | {key: value for key, value in ours.items() if value is not None}
    if is_closed(theirs.get("status")) and not is_closed(ours.get("status")):
        merged["status"] = theirs["status"]
    threads = [side.get("thread") for side in (ours, theirs)]
    if threads[0] != threads[1]:
        entries = [entry for thread in threads if isinstance(thread, list) for entry in thread]
        once = {_field(entry, "uid") or repr(entry): entry for entry in entries}.values()
        merged["thread"] = sorted(once, key=lambda entry: moment_of(_field(entry, "created_at")))
    return ours | merged


def _field(entry: object, key: str) -> str:
    return str(entry.get(key, "")) if isinstance(entry, dict) else ""
