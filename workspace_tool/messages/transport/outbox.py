"""Finish what a command has committed: expand groups, record, and deliver.

Every step can be repeated, so the next sync completes a command that was killed.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.groups import Group, Withdrawal, list_group_files, read_group
from workspace_tool.messages.storage.numbers import issue_labels
from workspace_tool.messages.storage.packages import (
    Message,
    Request,
    digest,
    encode,
    folder_for,
    reply_package,
    request_package,
    seal,
)
from workspace_tool.messages.storage.records import expected_records, record_replies, record_sent
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Thread
from workspace_tool.messages.transport.delivery import Courier, Outcome
from workspace_tool.messages.transport.receipts import mark
from workspace_tool.messages.transport.remote import RemoteRepos
from wsctl_manifests.base.bounded import ReadRefused
from wsctl_manifests.base.errors import WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.paths import is_within


@contextmanager
def failure_as_warning(store: MailStore, code: str, consequence: str) -> Iterator[None]:
    """Report an error after the commit point as a finding, since the next sync will retry."""
    try:
        yield
    except (OSError, WsctlError) as failure:
        error = as_wsctl_error(failure)
        message = f"{consequence}: {error.message}"
        # The error's own hint may say to repeat the command, which would send the mail twice.
        is_io_error = error.code == "io-error" and not isinstance(failure, ReadRefused)
        remedy = (
            "Check the free space and the permissions there." if is_io_error else error.full_hint
        )
        hint = Hint(
            remedy,
            " Then run ",
            wsctl("messages sync"),
            ". The mail was kept; do not send it again.",
        )
        store.warnings.append(Finding(code, "warning", store.repo.id, message, hint.strip()))


def process_outbox(
    store: MailStore, remotes: RemoteRepos, files: list[MailFile], *, is_new: bool = False
) -> dict[str, Outcome]:
    """Record and deliver packages from the outbox. Return each one's outcome, by uid."""
    outcomes: dict[str, Outcome] = {file.uid: "held" for file in files}
    files = sorted(files, key=lambda file: (file.kind != "request", file.time))
    packages = [(file, package) for file in files if (package := store.folders.read(file))]
    with failure_as_warning(store, "delivery-held", "mail is kept in the outbox"):
        if packages:
            store.requests_file.require_valid()
        requests = {file.uid: p.request for file, p in packages if file.kind == "request"}
        _record_requests(store, requests, is_new=is_new)
        record_replies(store, [file for file, _ in packages if file.kind != "request"])
        _mark_resolved(store, [file for file in files if file.kind == "answer" and file.resolution])
        courier = Courier(store, remotes)
        for file, package in packages:
            outcomes[file.uid] = courier.dispatch(file, package, is_new=is_new)
    return outcomes


def send_group(store: MailStore, group: Group) -> dict[str, Outcome]:
    """Commit a group, and send what it calls for. Return each new package's outcome, by uid."""
    store.writer.create(("groups", "pending"), group.file_name, encode(group))
    remotes, outcomes = RemoteRepos(store), dict[str, Outcome]({group.request.uid: "held"})
    with failure_as_warning(store, "delivery-held", "it is kept here until the next sync"):
        outcomes = process_outbox(store, remotes, expand_groups(store))
    remotes.watch(
        remotes.router.route(store.repo, each.repo) for each in group.recipients if each.id
    )
    return outcomes


def expand_groups(store: MailStore, *, check_sent: bool = False) -> list[MailFile]:
    """Put the packages of each pending group in the outbox, and return the new ones.

    With `check_sent`, also write again any package of a sent group that has been lost since.
    """
    files = [
        f for f in list_group_files(store.folders) if is_within(f.path, store.write_paths.mail)
    ]
    latest = {file.uid: file for file in files}
    files = [f for f in files if f.is_pending or (check_sent and latest[f.uid] is f)]
    if not files:
        return []
    own = store.folders.box("outbox") + store.folders.box("sent")
    present = {file.uid for file in own} | store.folders.purged.keys()
    created = []
    for file in files:
        if group := read_group(store.folders, file):
            new = _add_requests(store, group, present) + _add_withdrawals(store, group, present)
            present.update(each.uid for each in new)
            created += new
            if file.is_pending:
                store.writer.move(file.path, ("groups", "sent"))
    return created


def _add_requests(store: MailStore, group: Group, present: set[str]) -> list[MailFile]:
    missing = (each for each in group.recipients if each.id and group.uid_for(each) not in present)
    requests = ((each.repo, group.request_for(each, store.repo.path)) for each in missing)
    return [store.put("outbox", folder_for(to), request_package(each)) for to, each in requests]


def _add_withdrawals(store: MailStore, group: Group, present: set[str]) -> list[MailFile]:
    unfinished = [
        (request, thread.peer, withdrawal)
        for thread, withdrawal in _threads_to_withdraw(store, group)
        if digest(thread.uid, withdrawal.created_at) not in present
        and (request := store.threads.request(thread))
    ]
    created = []
    labels = issue_labels(store, "MSG", len(unfinished)) if unfinished else []
    for (request, peer, withdrawal), label in zip(unfinished, labels, strict=True):
        uid = digest(request.uid, withdrawal.created_at)
        message = Message(
            id=label,
            uid=uid,
            origin_repo=store.repo.id,
            body=withdrawal.body,
            created_at=withdrawal.created_at,
            side="asker",
            resolution="withdrawn",
            origin_seal=seal(uid, store.repo.path),
        )
        created.append(store.put("outbox", peer, reply_package(request, message)))
    return created


def _threads_to_withdraw(store: MailStore, group: Group) -> Iterator[tuple[Thread, Withdrawal]]:
    """Yield the unanswered requests that an update replaced, or all if the group is withdrawn."""
    latest = {normalize_name(each.repo): each for each in group.latest_recipients}
    for recipient in group.recipients if group.withdrawal or group.updates else ():
        thread = store.threads.by_uid.get(group.uid_for(recipient))
        newer = latest[normalize_name(recipient.repo)]
        if thread is None or thread.resolution in ("done", "withdrawn"):
            continue
        if newer is not recipient and thread.resolution is None:
            body = f"Replaced by {group.request.origin_repo}:{newer.id}. Please answer that one."
            yield thread, Withdrawal(body, group.updates[newer.round - 1].created_at)
        elif newer is recipient and group.withdrawal:
            yield thread, group.withdrawal


def _record_requests(store: MailStore, in_outbox: dict[str, Request], *, is_new: bool) -> None:
    """Record the requests that were sent from this checkout and have no record yet."""
    expected = expected_records(store)
    if is_new and expected == in_outbox.keys():
        record_sent(store, in_outbox.values(), expected)  # The usual send: nothing to search.
        return
    wanted = dict(in_outbox) if store.journal is None else {}
    for file in _expected_files(store, expected):
        if package := store.folders.read(file):
            wanted[file.uid] = package.request
    if wanted or expected:
        recorded = store.requests_file.uids
        record_sent(store, [r for uid, r in wanted.items() if uid not in recorded], expected)


def _expected_files(store: MailStore, expected: set[str]) -> list[MailFile]:
    if not expected:
        return []
    uids = set(expected)
    for file in list_group_files(store.folders):
        if file.uid in expected and (group := read_group(store.folders, file)):
            uids.update(map(group.uid_for, group.recipients))
    files = store.folders.box("outbox") + store.folders.box("sent")
    requests = (file for file in files if file.kind == "request" and file.uid in uids)
    return sorted(requests, key=lambda file: (len(file.display_id), file.display_id))


def _mark_resolved(store: MailStore, answers: list[MailFile]) -> None:
    requests = filter(None, (store.folders.inbox.get(answer.thread) for answer in answers))
    if unarchived := [request for request in requests if request.location != "archived"]:
        mark(store, unarchived, "actioned")
