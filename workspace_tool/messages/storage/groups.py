"""Groups: one text that is sent to several repos, as a separate request to each.

A group's file lists its recipients, and is the commit point of the whole send. It stays in
`groups/pending/` until every package that it calls for is in the outbox, and then moves to
`groups/sent/`. Files are immutable, so a change is a new revision.
"""

import os
import re
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET, Struct

from workspace_tool.messages.storage.filenames import LABEL, MAX_PACKAGE_BYTES, UID
from workspace_tool.messages.storage.folders import MailFolders
from workspace_tool.messages.storage.packages import (
    NOTICE_KIND,
    Change,
    Label,
    Request,
    compact_time,
    digest,
    require_known_version,
    seal,
)
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError

GROUP_VERSION = 2
_NAME = re.compile(rf"([0-9]{{8}}T[0-9]{{12}}Z)_group_({LABEL})_({UID})_([0-9]{{1,9}})\.json")


class Recipient(Struct, frozen=True):
    """One repo in a group. `id` is the number of its request, or None if it is unreachable."""

    repo: str
    id: Label | None = None
    to_hub: bool = False
    round: int = 0
    """The number of the update that asked it, or 0 for the first request."""


class Audience(Struct, frozen=True):
    """Which of the sender's consumers a notice is for. The default is all of them."""

    services: list[str] = []
    """If there are any, only the consumers of these services."""
    by_files: bool = False
    """Whether only those that the changed files affect."""


class Version(Struct, frozen=True):
    """The state of the sender's files that a notice asks about."""

    shipped_id: str | None = None
    """None if it was not known. The id of the change's `head` then stands for it."""
    branch: str | None = None
    members: list[str] = []
    """The packages of the change's members. The shipped ids leave out the ranges on them."""
    providers: dict[str, str] = {}
    """If the sender only passes a change on, the shipped id of each repo in which it begins."""


class Update(Struct, frozen=True):
    """A later round of a notice. A `body` of None repeats the notice's own."""

    created_at: str
    body: str | None
    change: Change | None
    version: Version
    quiet: bool = False


class Withdrawal(Struct, frozen=True):
    """The reply that withdraws each request of a group."""

    body: str
    created_at: str


class Group(Struct, kw_only=True):
    """One revision of a group. `request` has the group's own id and uid, and the shared text.

    A repo that was asked again is among the `recipients` once for each round, in order. Only a
    change notice has an `audience`.
    """

    format_version: int = GROUP_VERSION
    revision: int = 1
    request: Request
    recipients: list[Recipient]
    audience: Audience | None = None
    version: Version = Version()
    updates: list[Update] = []
    withdrawal: Withdrawal | None = None

    @property
    def id(self) -> str:
        """The id that commands print and accept."""
        return f"{self.request.origin_repo}:{self.request.id}"

    @property
    def file_name(self) -> str:
        """The name of this revision's file."""
        time, request = compact_time(self.request.created_at), self.request
        return f"{time}_group_{request.id}_{request.uid}_{self.revision}.json"

    @property
    def latest_recipients(self) -> list[Recipient]:
        """Each repo's entry in the last round that asked it."""
        return list({normalize_name(each.repo): each for each in self.recipients}.values())

    def revised(self, **changes: Any) -> "Group":
        """Return the next revision."""
        return msgspec.structs.replace(self, revision=self.revision + 1, **changes)

    def version_in(self, round: int) -> Version:
        """Return what a round asked about."""
        return self.updates[round - 1].version if round else self.version

    def is_quiet_in(self, round: int) -> bool:
        """Return whether a round's requests wake nobody."""
        return self.updates[round - 1].quiet if round else bool(self.request.quiet)

    def uid_for(self, recipient: Recipient) -> str:
        """Return the uid of a recipient's request."""
        later_round = [str(recipient.round)] if recipient.round else []
        return digest(self.request.uid, normalize_name(recipient.repo), *later_round)

    def request_for(self, recipient: Recipient, repo_path: str) -> Request:
        """Return a recipient's own request."""
        uid = self.uid_for(recipient)
        request = msgspec.structs.replace(
            self.request,
            id=recipient.id,
            uid=uid,
            target_repo=recipient.repo,
            to_hub=recipient.to_hub,
            origin_seal=seal(uid, repo_path),
            key=None,
            group=self.id,
        )
        if recipient.round:
            update = self.updates[recipient.round - 1]
            request.created_at, request.change = update.created_at, update.change or UNSET
            request.body = request.body if update.body is None else update.body
            request.quiet = update.quiet or UNSET
        return request


class GroupFile(NamedTuple):
    """One revision's file, as its name describes it."""

    revision: int
    is_pending: bool
    label: str
    uid: str
    path: str


def list_group_files(folders: MailFolders) -> list[GroupFile]:
    """Return the file of every revision of every group, oldest revision first."""
    found = []
    for paths in folders.locations:
        for state in ("sent", "pending"):
            folder = os.path.join(paths.mail, "groups", state)
            for name in filter(None, map(_NAME.fullmatch, folders.names(folder))):
                path = os.path.join(folder, name[0])
                found.append(GroupFile(int(name[4]), state == "pending", name[2], name[3], path))
    return sorted(file for file in found if file.uid not in folders.purged)


def latest_group_files(folders: MailFolders) -> list[GroupFile]:
    """Return the latest revision's file for each group."""
    return list({file.uid: file for file in list_group_files(folders)}.values())


def read_group(folders: MailFolders, file: GroupFile) -> Group | None:
    """Open a group's file. Return None if it has gone, or is invalid, which is a finding."""
    try:
        return decode_group(read_bytes(file.path, MAX_PACKAGE_BYTES))
    except FileNotFoundError:
        return None
    except ParseError as error:
        folders.report_invalid(file.path, error)
        return None


def decode_group(data: bytes) -> Group:
    """Decode a group's file. Raise `ParseError` if it is invalid."""
    try:
        require_known_version(data, GROUP_VERSION)
        group = msgspec.json.decode(data, type=Group)
        if any(not 0 <= each.round <= len(group.updates) for each in group.recipients):
            raise ValueError("a recipient belongs to no round")
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        hint = "Delete it. In a git repo, the next sync restores it."
        raise ParseError(f"it is not a valid group: {error}", hint=hint) from None
    return _from_version_1(group) if group.format_version == 1 else group


def _from_version_1(group: Group) -> Group:
    """Version 1 did not say whom a notice was for, so take those that its files affect."""
    change = group.request.change
    audience = Audience(by_files=bool(change and change.files))
    is_notice = group.request.kind == NOTICE_KIND
    return msgspec.structs.replace(
        group, format_version=GROUP_VERSION, audience=audience if is_notice else None
    )


def parse_group_name(file_name: str) -> tuple[str, str, str] | None:
    """Return the time, the label and the uid in the name of a group's file."""
    name = _NAME.fullmatch(file_name)
    return (name[1], name[2], name[3]) if name else None
