"""Take every host's entries out of a tree, for `setup --undo`. An edited entry stays."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from workspace_tool.core.context import Context
from workspace_tool.hosts.entries.host_files import InstallTarget
from workspace_tool.hosts.entries.mcp_entry import NAME, ServerEntry, command_line
from workspace_tool.hosts.host import Host
from workspace_tool.hosts.install.apply import install_targets, stop_watchers
from workspace_tool.hosts.install.edits import Edits
from workspace_tool.hosts.install.placements import (
    FEATURES,
    Placement,
    personal_placements,
    shared_placements,
)
from workspace_tool.hosts.registry import HOSTS
from wsctl_manifests.base.errors import BadInput, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.changes import FileChange
from wsctl_manifests.documents.editor import Editor


@dataclass
class Removed:
    """What was removed. `edited` has the files in which an edited entry stays."""

    changes: list[FileChange] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def remove_all_hosts(tree: Context, *, dry_run: bool) -> Removed:
    """Remove the entries of all hosts. They are planned together, because hosts share files."""
    by_repo: dict[str, list[Placement]] = {}
    of_user: list[Placement] = []
    for host in HOSTS.values():
        for target in install_targets(tree, host, all_repos=True):
            if host.is_per_user:
                of_user += shared_placements(host, target) if _serves(host, target) else []
                continue
            in_repo = by_repo.setdefault(target.folder, [])
            in_repo += shared_placements(host, target)
            for feature in FEATURES:
                personal = in_repo if host.private_file else of_user
                personal += personal_placements(host, target, feature)
            if host.wake and not dry_run:
                stop_watchers(host, target)
    result = Removed()
    for placements in (*by_repo.values(), of_user):
        try:
            _remove(placements, tree.root, result, dry_run=dry_run)
        except (WsctlError, OSError) as error:
            result.findings.append(_failure(error, placements[0]))
    return result


def _serves(host: Host, target: InstallTarget) -> bool:
    """Return True if a host's one server is for this tree, and not for another."""
    with suppress(BadInput):
        entry = host.server.find(Editor(host.server.path(target)))
        return command_line(entry or {})[-1:] == [target.root]
    return False


def _remove(placements: Sequence[Placement], base: str, result: Removed, *, dry_run: bool) -> None:
    edits = Edits(base, placements)
    for placement in _servers_first(placements):
        editor = None
        try:
            editor = edits.editor(placement)
            if placement.entry.is_edited(editor):
                result.edited.append(editor.path)
            else:
                edits.remove(placement)
        except BadInput as error:
            if editor is None or NAME in editor.text:  # Other broken files are not our concern.
                result.findings.append(_failure(error, placement))
    result.changes += edits.finish(dry_run=dry_run)


def _servers_first(placements: Iterable[Placement]) -> list[Placement]:
    """A shared skill or block stays while any host has its server."""
    return sorted(placements, key=lambda placement: not isinstance(placement.entry, ServerEntry))


def _failure(cause: WsctlError | OSError, placement: Placement) -> Finding:
    error = as_wsctl_error(cause)
    return Finding(error.code, "error", placement.target.repo, str(error), error.full_hint)
