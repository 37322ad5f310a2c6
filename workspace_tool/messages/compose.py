"""Build a new request from a caller's input, and find an earlier one with the same key."""

import os
from collections.abc import Sequence

from workspace_tool.core.context import Context
from workspace_tool.core.validation import (
    validate_body,
    validate_choice,
    validate_line,
    validate_subject,
)
from workspace_tool.messages.storage.filenames import UID_LENGTH
from workspace_tool.messages.storage.groups import Group, latest_group_files, read_group
from workspace_tool.messages.storage.ids import find_group
from workspace_tool.messages.storage.packages import (
    Priority,
    Request,
    digest,
    new_uid,
    precise_stamp,
    seal,
)
from workspace_tool.messages.storage.store import MailStore
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.declarations import relative_path

MAX_REFS = 100
_KEY_PART = UID_LENGTH // 2


def compose(
    context: Context,
    *,
    subject: str,
    body: str,
    kind: str,
    priority: Priority,
    refs: Sequence[str],
    key: str | None,
) -> Request:
    """Validate the input, and return a request that has no number, uid or target yet."""
    validate_choice(priority, Priority, "priority")
    return Request(
        id="",
        uid="",
        subject=validate_subject(subject),
        body=validate_body(body),
        kind=validate_line(kind, "kind"),
        priority=priority,
        created_at=precise_stamp(context.clock()),
        origin_repo=context.repo.id,
        refs=_portable(context, refs),
        key=None if key is None else validate_line(key, "key"),
    )


def assign_uid(context: Context, request: Request) -> None:
    """Set a request's uid and seal, once its target is known."""
    request.uid = new_uid()
    if request.key:
        # The first half finds the key among file names. The second lets the recipient drop a
        # repeat even after the sender has lost every trace of the first.
        content = request.origin_repo, request.target_repo or "", request.subject, request.body
        request.uid = digest(request.key, length=_KEY_PART) + digest(*content, length=_KEY_PART)
    request.origin_seal = seal(request.uid, context.repo.path)


def find_by_key(store: MailStore, request: Request) -> Request | Group | None:
    """Return the earlier request or group with this key. Raise `Refused` if its text differs."""
    if not request.key:
        return None
    threads, prefix = store.threads, request.uid[:_KEY_PART]
    files = (file for file in latest_group_files(store.folders) if file.uid.startswith(prefix))
    sent = (t for t in threads.by_uid.values() if t.side == "asker" and t.uid.startswith(prefix))
    groups = filter(None, (read_group(store.folders, file) for file in files))
    # A group that was sent without a key can be named by its id.
    by_id = find_group(store.repo, store.folders, request.key) if ":" in request.key else None
    found = next(groups, by_id) or next(filter(None, map(threads.request, sent)), None)
    first = found.request if isinstance(found, Group) else found
    if first and _content(first) != _content(request):
        raise key_reused(first)
    if any(uid.startswith(prefix) for uid in store.folders.purged):
        message = f"The key '{request.key}' was used for a request that has been purged."
        raise Refused("key-reused", message, "Use a new key for each new request.")
    return found


def key_reused(first: Request) -> Refused:
    """Return the error for a key that was used for something else."""
    message = f"That key was used for {first.origin_repo}:{first.id}, which differs."
    return Refused("key-reused", message, "Use a new key for each new request.")


def _content(request: Request) -> tuple[object, ...]:
    target = normalize_name(request.target_repo or "")
    return target, request.subject, request.body, request.kind, request.priority, request.refs


def _portable(context: Context, refs: Sequence[str]) -> list[str]:
    """Return refs as paths from the repo, because they go into a tracked file."""
    if len(refs) > MAX_REFS:
        message = f"There are {len(refs)} refs; the limit is {MAX_REFS}."
        raise BadInput("ref-invalid", message, "Name their folder instead.")
    top = context.checkout.folder if context.checkout else context.cwd
    portable = []
    for ref in (validate_line(ref, "ref") for ref in refs):
        path = os.path.join(context.cwd, ref)
        is_file = os.path.isabs(ref) or os.path.exists(path)
        portable.append(relative_path(os.path.realpath(path), top) if is_file else ref)
    return portable
