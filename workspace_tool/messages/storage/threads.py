"""Join packages and records into threads, by uid.

Packages are the truth. A record is used only for what no package says.
"""

from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from workspace_tool.messages.storage.folders import MailFile, MailFolders
from workspace_tool.messages.storage.groups import Group
from workspace_tool.messages.storage.journal.files import Journal
from workspace_tool.messages.storage.packages import (
    Message,
    Request,
    Side,
    folder_for,
    moment_of,
)
from workspace_tool.messages.storage.requests_file import Record, RequestsFile

_SENDER_KINDS = ("request", "followup")
_RESOLUTIONS = ("done", "declined", "withdrawn")


class Thread(Struct):
    """One request. `peer` is the folder name of the other repo, and is empty for a local one."""

    uid: str
    side: Side
    peer: str
    request: MailFile | None = None
    replies: list[MailFile] = []
    receipts: list[MailFile] = []
    record: Record | None = None
    recorded_resolution: str | None = None
    """A resolution that only the record has."""

    @property
    def receipt(self) -> MailFile | None:
        """The latest receipt."""
        return max(self.receipts, key=lambda file: file.receipt_number, default=None)

    @property
    def resolving_reply(self) -> MailFile | None:
        """The latest reply that has a resolution."""
        resolving = (file for file in self.replies if file.resolution)
        return max(resolving, key=lambda file: file.time, default=None)

    @property
    def resolution(self) -> str | None:
        """How it was resolved, if it was."""
        reply = self.resolving_reply
        return reply.resolution if reply else self.recorded_resolution

    @property
    def state(self) -> str:
        """The request's read state at its target, as far as this repo knows."""
        if self.side == "answerer" and self.request:
            return self.request.location
        if receipt := self.receipt:
            return receipt.receipt_state
        was_acted_on = self.side == "answerer" or self.resolution in ("done", "declined")
        return "actioned" if was_acted_on else "unread"

    @property
    def delivery(self) -> str:
        """The status of a request that this repo sent: `held`, `delivered` or its read state."""
        if (state := self.state) != "unread":
            return state
        is_waiting = self.request is None or self.request.location == "outbox"
        return "held" if is_waiting and not self.receipts else "delivered"

    @property
    def is_open(self) -> bool:
        """Whether it is neither resolved nor archived."""
        return self.resolution is None and self.state != "archived"

    @property
    def withdrawn_before_delivery(self) -> bool:
        """Whether it was withdrawn while held, in which case being held is not a problem."""
        return self.side == "asker" and self.resolution == "withdrawn" and self.delivery == "held"

    @property
    def is_acknowledged(self) -> bool:
        """Whether the target has shown any sign of having seen it."""
        return self.state != "unread" or any(file.kind == "answer" for file in self.replies)


class Threads:
    """All of a repo's threads."""

    def __init__(
        self, folders: MailFolders, records: RequestsFile, journal: Journal | None = None
    ) -> None:
        self.folders = folders
        self.records = records
        self.journal = journal
        self.by_uid: dict[str, Thread] = {}
        for file in [journal.local_records(), records] if journal else [records]:
            self._add_records(file)
        own = {file.name: file for file in (*folders.box("outbox"), *folders.box("sent"))}
        self._without_thread: list[MailFile] = []
        self.add_packages([*folders.inbox.values(), *own.values()])

    def add_packages(self, files: list[MailFile]) -> None:
        """Join packages to their threads. They may still be in another repo."""
        files, self._without_thread = [*self._without_thread, *files], []
        vars(self).pop("reply_files", None)
        if purged := self.folders.purged:
            files = [file for file in files if file.uid not in purged]
        # A receipt or a remark does not show which side this is, so it joins only a known thread.
        for each in sorted(files, key=lambda file: file.kind in ("receipt", "remark")):
            self._add_package(each)
        for thread in self.by_uid.values():
            if thread.record and thread.record.summary.resolution in _RESOLUTIONS:
                thread.recorded_resolution = self._recorded_resolution(thread, thread.record)

    def on_side(self, side: Side) -> list[Thread]:
        """Return the threads with other repos in which this repo has the given side."""
        return [thread for thread in self.by_uid.values() if thread.side == side and thread.peer]

    def of_group(self, group: Group) -> list[Thread]:
        """Return the thread of each recipient of a group that has one."""
        return list(filter(None, (self.by_uid.get(group.uid_for(r)) for r in group.recipients)))

    def request(self, thread: Thread) -> Request | None:
        """Return the request as it was sent. If only a reply is left, it has no body."""
        if thread.request and (package := self.folders.read(thread.request)):
            return package.request
        headers = (each.request for each in filter(None, map(self.folders.read, thread.replies)))
        request = self._recorded_request(thread) or next(headers, None)
        if request and request.source_request_id:
            request.id = request.source_request_id
        return request

    def messages(self, thread: Thread) -> list[Message]:
        """Return every reply on a thread once, oldest first."""
        packages = filter(None, map(self.folders.read, thread.replies))
        found = {each.message.uid: each.message for each in packages if each.message}
        if thread.request and thread.request.is_third_party and (request := self.request(thread)):
            found |= {message.uid: message for message in request.thread}
        found |= {message.uid: message for message in self._only_recorded(thread, found.keys())}
        return sorted(found.values(), key=lambda message: moment_of(message.created_at))

    def verdict(self, thread: Thread) -> str | None:
        """Return a thread's resolution, in the word that was given."""
        if thread.resolution != "done":
            return thread.resolution
        resolving = [message for message in self.messages(thread) if message.resolution]
        return "unaffected" if resolving and resolving[-1].unaffected else "done"

    def record_only_messages(self, thread: Thread) -> list[Message]:
        """Return the replies in a thread's record that have no package."""
        return self._only_recorded(thread, (file.uid for file in thread.replies))

    def misfiled_uids(self, thread: Thread) -> set[str]:
        """Return the replies in a thread's record whose packages belong to another thread."""
        unpackaged = self._recorded_uids(thread).difference(file.uid for file in thread.replies)
        return {uid for uid in unpackaged if uid in self.reply_files}

    @cached_property
    def reply_files(self) -> dict[str, MailFile]:
        """Every reply's package, by uid."""
        return {file.uid: file for thread in self.by_uid.values() for file in thread.replies}

    def _only_recorded(self, thread: Thread, known: Iterable[str]) -> list[Message]:
        wanted = self._recorded_uids(thread).difference(known)
        if wanted:
            wanted -= self.misfiled_uids(thread)
        request = self._recorded_request(thread) if wanted else None
        return [message for message in request.thread if message.uid in wanted] if request else []

    def _recorded_uids(self, thread: Thread) -> set[str]:
        record = thread.record
        return record.file.uids_in(record.position) - {thread.uid} if record else set()

    def _recorded_request(self, thread: Thread) -> Request | None:
        return thread.record.file.request(thread.record.position) if thread.record else None

    def _recorded_resolution(self, thread: Thread, record: Record) -> str | None:
        """Trust a record's resolution only if a reply in it, which has no package, supports it."""
        if thread.resolving_reply:
            return None
        is_supported = not thread.peer or any(
            message.resolution for message in self.record_only_messages(thread)
        )
        return str(record.summary.resolution) if is_supported else None

    def _add_records(self, file: RequestsFile) -> None:
        purged = self.folders.purged
        for uid, position in file.positions.items():
            if uid not in purged:
                summary = file.summaries[position]
                side: Side = "answerer" if summary.source_request_id else "asker"
                other = summary.origin_repo if summary.source_request_id else summary.target_repo
                peer = folder_for(str(other)) if other else ""
                self.by_uid[uid] = Thread(uid, side, peer, record=Record(file, position, summary))

    def _add_package(self, file: MailFile) -> None:
        thread = self.by_uid.get(file.thread)
        if thread is None:
            if file.kind in ("receipt", "remark"):
                self._without_thread.append(file)
                return
            is_recipient = (file.kind in _SENDER_KINDS) == file.is_inbound
            thread = Thread(file.thread, "answerer" if is_recipient else "asker", file.peer)
            self.by_uid[file.thread] = thread
        if file.kind == "request":
            thread.request, thread.peer = file, file.peer
        else:
            (thread.receipts if file.kind == "receipt" else thread.replies).append(file)
