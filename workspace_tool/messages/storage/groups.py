"""Groups: one text that is sent to several repos, as a separate request to each.

A group's file lists its recipients, and is the commit point of the whole send. It stays in
`groups/pending/` until every package that it calls for is in the outbox, and then moves to
`groups/sent/`. Files are immutable, so a change is a new revision.
"""

import os
import re
from typing import NamedTuple

import msgspec
from msgspec import Struct

from workspace_tool.messages.storage.filenames import LABEL, MAX_PACKAGE_BYTES, UID
from workspace_tool.messages.storage.folders import MailFolders
from workspace_tool.messages.storage.journal.files import OWN, Claim
from workspace_tool.messages.storage.packages import (
    FORMAT_VERSION,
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

_NAME = re.compile(rf"([0-9]{{8}}T[0-9]{{12}}Z)_group_({LABEL})_({UID})_([0-9]{{1,9}})\.json")


class Recipient(Struct, frozen=True):
    """One repo in a group. `id` is the number of its request, or None if it is unreachable."""

    repo: str
    id: Label | None = None
    to_hub: bool = False


class Indirect(Struct, frozen=True):
    """A repo that depends on the sender only through `via`, and so gets no notice."""

    repo: str
    via: str


class Withdrawal(Struct, frozen=True):
    """The reply that withdraws each request of a group."""

    body: str
    created_at: str


class Group(Struct, kw_only=True):
    """One revision of a group. `request` has the group's own id and uid, and the shared text.

    `unreadable` lists the repos whose declarations could not be read. They may be consumers.
    """

    format_version: int = FORMAT_VERSION
    revision: int = 1
    request: Request
    recipients: list[Recipient]
    indirect: list[Indirect] = []
    unreadable: list[str] = []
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

    def uid_for(self, recipient: Recipient) -> str:
        """Return the uid of a recipient's request."""
        return digest(self.request.uid, normalize_name(recipient.repo))

    def request_for(self, recipient: Recipient, repo_path: str) -> Request:
        """Return a recipient's own request."""
        uid = self.uid_for(recipient)
        return msgspec.structs.replace(
            self.request,
            id=recipient.id,
            uid=uid,
            target_repo=recipient.repo,
            to_hub=recipient.to_hub,
            origin_seal=seal(uid, repo_path),
            key=None,
            group=self.id,
        )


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
        require_known_version(data)
        return msgspec.json.decode(data, type=Group)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        hint = "Delete it. In a git repo, the next sync restores it."
        raise ParseError(f"it is not a valid group: {error}", hint=hint) from None


def group_claim(file_name: str) -> Claim | None:
    """Return the id that a group's file gives a meaning to."""
    name = _NAME.fullmatch(file_name)
    return Claim(name[1], OWN, name[2], name[3]) if name else None
