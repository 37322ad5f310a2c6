"""Find and fetch the mail that other repos keep for this one."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from workspace_tool.messages.storage.folders import MailFile
from workspace_tool.messages.storage.packages import folder_for, seal
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import Threads
from workspace_tool.messages.transport.remote import (
    RemoteMail,
    RemoteRepos,
    mail_locations,
    own_folder_names,
)
from wsctl_manifests.base import atomic
from wsctl_manifests.repo.info import RepoInfo


class PendingMail(NamedTuple):
    """A package in another repo that is meant for this one."""

    source: RemoteMail
    file: MailFile
    destination: MailFile | None
    """The same file with the location and peer that it will have here, or None if it is here."""


def repos_to_poll(threads: Threads, remotes: RemoteRepos) -> list[RepoInfo]:
    """Return the repos to check for mail."""
    shared = [thread for thread in threads.by_uid.values() if thread.peer]
    awaited = {t.peer for t in shared if t.side == "asker" and t.delivery != "held" and t.is_open}
    third_party = (each for each in threads.records.summaries if not each.is_from_wsctl)
    targets = {folder_for(str(each.target_repo)) for each in third_party if each.target_repo}
    return remotes.repos_to_poll({thread.peer for thread in shared} | targets, awaited=awaited)


def find_pending(store: MailStore, remotes: RemoteRepos) -> list[PendingMail]:
    """Return what other repos keep for this one. This only reads."""
    finder = _Finder(store)
    return [
        pending
        for repo in repos_to_poll(store.threads, remotes)
        for pending in finder.search(remotes.of(repo))
    ]


def preview_sync(store: MailStore, remotes: RemoteRepos) -> list[MailFile]:
    """Make the store's threads what they will be after a sync, and return what it will collect.

    This writes nothing.
    """
    store.include_journal(mail_locations(store.repo))
    uncollected = [each.destination for each in find_pending(store, remotes) if each.destination]
    if uncollected:
        store.threads.add_packages(uncollected)
    return uncollected


def collect(store: MailStore, remotes: RemoteRepos) -> int:
    """Fetch pending mail, and clear it from the mailboxes of declared repos. Return the count."""
    count = 0
    for source, file, destination in find_pending(store, remotes):
        if destination:
            with suppress(FileNotFoundError):
                store.copy(file, destination.location, destination.peer)
                count += 1
        # An outbox is left to its owner, which may not have recorded the package yet.
        is_parked = file.location == "mailboxes" and source.is_outside_journal(file)
        if is_parked and remotes.router.declares(store.repo, source.repo):
            with suppress(OSError):
                atomic.remove(file.path)
    for thread in store.threads.on_side("asker"):
        for receipt in thread.receipts:
            if receipt is not thread.receipt:
                store.discard(receipt)
    return count


class _Finder:
    def __init__(self, store: MailStore) -> None:
        self._store = store
        self._threads = store.threads.by_uid
        self._own_names = own_folder_names(store.repo)
        self._present = {*store.folders.inbox, *store.folders.purged}
        self._received = {thread.uid for thread in store.threads.on_side("answerer")}
        self._received.update(store.folders.purged)
        self._receipts = {
            uid: receipt.receipt_number
            for uid, t in self._threads.items()
            if (receipt := t.receipt)
        }
        self._last_replies: dict[str, str | None] = {}

    def search(self, remote: RemoteMail) -> list[PendingMail]:
        found = []
        for file in remote.outgoing(self._store.repo, self._threads.keys()):
            if not self._is_for_this_repo(remote, file):
                continue
            is_new = self._is_new(file)
            destination = self._as_collected(file) if is_new else None
            if destination or not is_new:
                found.append(PendingMail(remote, file, destination))
        return found

    def _is_for_this_repo(self, remote: RemoteMail, file: MailFile) -> bool:
        if file.kind == "request":
            return file.location == "outbox" or self._was_cleaned_unseen(remote, file)
        if file.kind == "followup":
            return file.thread in self._received
        if thread := self._threads.get(file.thread):
            return file.kind != "remark" and thread.side == "asker"
        return file.kind == "answer" and file.peer in self._own_names and self._was_asked(file)

    def _was_cleaned_unseen(self, remote: RemoteMail, request: MailFile) -> bool:
        """Return whether git removed a delivered request before the journal could save it."""
        thread = self._threads.get(request.uid)
        if not self._store.journal or request.uid in self._present or (thread and thread.record):
            return False
        return remote.is_unacknowledged(request, self._store.repo)

    def _was_asked(self, answer: MailFile) -> bool:
        """Return whether this repo sent an unknown request: it was lost, or another tool's."""
        package = self._store.folders.read(answer)
        if package is None:
            return False
        request = package.request
        if request.origin_seal:
            is_purged = request.uid in self._store.folders.purged
            return is_purged or request.origin_seal == seal(request.uid, self._store.repo.path)
        return not self._third_party_ids.isdisjoint([request.id, request.source_request_id])

    @cached_property
    def _third_party_ids(self) -> set[object]:
        summaries = self._store.requests_file.summaries
        return {str(each.id) for each in summaries if not each.is_from_wsctl}

    def _is_new(self, file: MailFile) -> bool:
        if file.kind == "receipt":
            return file.receipt_number > self._receipts.get(file.thread, -1)
        return file.uid not in self._present

    def _as_collected(self, file: MailFile) -> MailFile | None:
        package = self._store.folders.read(file)
        if package is None:
            return None
        if file.kind == "receipt":
            self._receipts[file.thread] = file.receipt_number
            return structs.replace(file, location="sent", peer=self._threads[file.thread].peer)
        self._present.add(file.uid)
        if file.kind == "request":
            self._received.add(file.thread)
        state = "read" if self._was_dealt_with(file) else "unread"
        return structs.replace(file, location=state, peer=folder_for(package.sender))

    def _was_dealt_with(self, file: MailFile) -> bool:
        """Guess the lost read state of a reply that is on record.

        The latest reply on an open thread counts as unread, or else both ends would wait.
        """
        thread = self._threads.get(file.thread)
        if not thread or file.kind == "request" or file.uid not in self._store.requests_file.uids:
            return False
        if thread.uid not in self._last_replies:
            messages = self._store.threads.messages(thread) if thread.is_open else []
            shared = [message.uid for message in messages if message.visibility == "shared"]
            self._last_replies[thread.uid] = shared[-1] if shared else None
        return self._last_replies[thread.uid] != file.uid
