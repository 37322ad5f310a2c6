"""`change accept`: the owner's decision to release despite a repo's state.

It is kept in the library's git folder, so that no branch or commit carries it to another clone.
"""

from pathlib import Path

import msgspec
from msgspec import Struct

from workspace_tool.change.checkouts import member_packages
from workspace_tool.change.release.model import Release, read_release, release_tree
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import find_gaps
from workspace_tool.core.nodes import find_node
from workspace_tool.core.secrets import withhold_secret
from workspace_tool.core.timestamps import format_timestamp
from workspace_tool.core.validation import validate_line
from workspace_tool.messages.reply import UNATTENDED_VARIABLE
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.locks import locked
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.git_layout import find_layout

FORMAT_VERSION = 1
_MAX_BYTES = 16 * 2**20


class Acceptance(Struct, frozen=True):
    """One decision. It holds while each library has the shipped id that it had then."""

    repo: str
    reason: str
    shipped_ids: dict[str, str]
    accepted_at: str
    members: list[str] = []
    """The packages of the change's members. The shipped ids leave out the ranges on them."""


class _File(Struct):
    format_version: int
    accepted: list[Acceptance] = []


class Accepted(Report):
    """The decision that was recorded."""

    repo: str
    reason: str
    shipped_ids: dict[str, str]
    dry_run: bool = False


def accept(
    context: Context, repo: str, reason: str, *, since: str | None = None, dry_run: bool = False
) -> Accepted:
    """Record that the owner releases the libraries as they are now, whatever `repo`'s state."""
    if context.env.get(UNATTENDED_VARIABLE):
        message = "Only the owner can accept a repo, and dispatch started this agent."
        raise Refused("accept-unattended", message, "Answer the notice, and say what is left.")
    reason = validate_line(reason, "reason")
    release = read_release(release_tree(context), since)
    key = _find_dependant(release, repo)
    members = member_packages(release.tree)
    ids = _shipped_ids(release, key, members)
    file = _file_of(release, release.libraries_of(key)[0])
    if ids is None or file is None:
        message = "The library's files cannot be read, so a decision cannot be tied to them."
        raise BadInput("change-unknown", message, "Check that `git status` works there.")
    if not dry_run:
        with locked(f"{file}.lock"):
            others = [each for each in _read(file) if (each.repo, each.shipped_ids) != (key, ids)]
            new = Acceptance(key, reason, ids, format_timestamp(context.clock()), members)
            content = msgspec.json.encode(_File(FORMAT_VERSION, [*others, new]))
            atomic.replace_file(str(file), msgspec.json.format(content) + b"\n", private=True)
    return Accepted(key, reason, ids, dry_run)


def read_acceptances(release: Release) -> tuple[dict[str, Acceptance], list[Finding]]:
    """Return the decisions that hold for the present files, by repo."""
    holding, findings = {}, []
    for library in release.libraries:
        file = _file_of(release, library)
        try:
            for each in _read(file) if file else ():
                if each.shipped_ids == _shipped_ids(release, each.repo, each.members):
                    holding[each.repo] = msgspec.structs.replace(
                        each, reason=withhold_secret(each.reason)
                    )
        except BadInput as error:
            findings.append(Finding(error.code, "warning", library, error.message, error.full_hint))
    return holding, findings


def _find_dependant(release: Release, name: str) -> str:
    paths = {change.path for change in release.effect.changes}
    if name in find_gaps(release.tree, paths).unread:
        return name
    key = find_node(release.tree, release.effect.graph, name)
    if key not in release.dependants:
        message = f"The change does not reach {key}, so there is nothing to accept."
        raise BadInput(
            "usage", message, Hint(wsctl("change status"), " lists the repos that it reaches.")
        )
    return key


def _shipped_ids(release: Release, repo: str, members: list[str]) -> dict[str, str] | None:
    ids = {key: release.shipped_id(key, members) for key in release.libraries_of(repo)}
    known = {key: id for key, id in ids.items() if id}
    return known if len(known) == len(ids) else None


def _file_of(release: Release, library: str) -> Path | None:
    layout = find_layout(release.repos.folders[library])
    return Path(layout.common, "wsctl-accepted.json") if layout else None


def _read(file: Path) -> list[Acceptance]:
    try:
        stored = msgspec.json.decode(read_bytes(str(file), _MAX_BYTES), type=_File)
    except FileNotFoundError:
        return []
    except (ParseError, msgspec.DecodeError) as error:
        message = f"{file} cannot be read: {error}."
        raise BadInput("file-invalid", message, "Correct it, or move it away.") from None
    if stored.format_version > FORMAT_VERSION:
        message = f"{file} has format version {stored.format_version}."
        raise BadInput("file-invalid", message, "Upgrade wsctl.")
    return stored.accepted
