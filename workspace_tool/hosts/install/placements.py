"""Decide which folder each of a host's entries goes into, and when it must outlive an uninstall."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from workspace_tool.core.remotes import project_folder
from workspace_tool.hosts.entries.host_files import ConfigEntry, InstallTarget
from workspace_tool.hosts.entries.remote_entry import RemoteEntry
from workspace_tool.hosts.entries.text_entries import Lines
from workspace_tool.hosts.host import Host
from workspace_tool.hosts.registry import HOSTS
from workspace_tool.hosts.wake import WAKE_LIST
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.git import GitError, run_git
from wsctl_manifests.documents.changes import Changes
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.paths import real_path
from wsctl_manifests.repo.worktrees import other_checkouts, resolve_checkout

Feature = Literal["wake", "allow", "remote"]
FEATURES: tuple[Feature, ...] = ("wake", "allow", "remote")
_REPO_LISTS = {"wake": WAKE_LIST, "allow": "wsctl-allow-repos.txt"}


@dataclass(frozen=True)
class Placement:
    """An entry in one folder. `should_keep` sees the edits planned so far by an uninstall."""

    entry: ConfigEntry
    target: InstallTarget
    should_keep: Callable[[Changes], bool] = lambda _: False

    @property
    def path(self) -> str:
        """The path of the entry's file."""
        return self.entry.path(self.target)


def shared_placements(host: Host, target: InstallTarget) -> list[Placement]:
    """Return the entries that every install writes. In a repo, they can be committed."""
    placements = [Placement(host.server, target)]
    for entry in filter(None, (host.context_entry, host.skill)):
        folder = hooks_target(host, target) if entry is host.context_entry else target
        placements.append(Placement(entry, folder, _is_shared(entry, host, target)))
    return placements


def hooks_target(host: Host, target: InstallTarget) -> InstallTarget:
    """Return the checkout from which the host reads its hooks."""
    if not host.reads_hooks_from_main:
        return target
    return replace(target, folder=_main_checkout(target.folder))


def personal_placements(host: Host, target: InstallTarget, feature: Feature) -> list[Placement]:
    """Return the entries for `--wake`, `--allow` or `--remote`, which a clone must not inherit."""
    if feature == "remote":
        if host.is_per_user:
            return []
        return [_remote_placement(host, target), *_variable_placements(host, target)]
    entry = host.wake if feature == "wake" else host.allow
    if entry is None:
        return []
    if host.private_file:
        own = Placement(entry, target, lambda changes: "wsctl" not in changes.edit(own.path).text)
        return [own, *_git_exclusion(host, target)]
    user = replace(target, repo=None, folder=target.user_folder)
    repo = resolve_checkout(target.folder).paths.repo
    listed = Placement(Lines(_REPO_LISTS[feature], (repo,)), user)

    def is_for_other_repos(changes: Changes) -> bool:
        repos = changes.edit(listed.path)
        return repos.text == repos.original or bool(repos.text.strip())

    return [listed, Placement(entry, user, is_for_other_repos)]


def _remote_placement(host: Host, target: InstallTarget) -> Placement:
    entry = RemoteEntry(project_folder(target.folder, target.env), target.remote)
    user = replace(target, repo=None, folder=os.path.dirname(entry.path(target)))
    others = [other for other in HOSTS.values() if other is not host and not other.is_per_user]
    users = [(other, target.folder) for other in others]
    return Placement(entry, user, lambda changes: _has_any_server(users, target, changes))


def _variable_placements(host: Host, target: InstallTarget) -> list[Placement]:
    if host.remote_variable is None:
        return []
    return [Placement(host.remote_variable, target), *_git_exclusion(host, target)]


def others_with_address(host: Host, target: InstallTarget) -> list[Host]:
    """Return the other hosts whose settings in this folder have their own copy of its address."""
    entries = ((other, other.remote_variable) for other in HOSTS.values() if other is not host)
    return [other for other, e in entries if e and e.is_installed(Editor(e.path(target)))]


def require_untracked(host: Host, target: InstallTarget) -> None:
    """Raise `Refused` if the file for the user's own consent is committed."""
    if host.private_file and _git(target.folder, "ls-files", "--", host.private_file):
        raise Refused(
            "settings-tracked",
            f"Git tracks {os.path.join(target.folder, host.private_file)}, so everyone who clones "
            "the repo would inherit your settings. Nothing was written.",
            f"Untrack it with `git rm --cached {host.private_file}` in that repo.",
        )


def _git_exclusion(host: Host, target: InstallTarget) -> list[Placement]:
    layout = find_layout(target.folder)
    if layout is None or not layout.is_valid():
        return []
    # Worktrees share this file, so each has its own lines.
    lines = f"# wsctl install, in {target.folder}", f"**/{host.private_file}"

    def is_in_use(changes: Changes) -> bool:
        entries = filter(None, (host.wake, host.allow, host.remote_variable))
        editors = ((entry, changes.edit(entry.path(target))) for entry in entries)
        return any("wsctl" in file.text.lower() and e.is_installed(file) for e, file in editors)

    folder = replace(target, repo=None, folder=real_path(layout.common))
    return [Placement(Lines("info/exclude", lines), folder, is_in_use)]


def _is_shared(entry: ConfigEntry, host: Host, target: InstallTarget) -> Callable[[Changes], bool]:
    def is_used_by_others(changes: Changes) -> bool:
        hosts = (h for h in HOSTS.values() if h is not host and entry in (h.context_entry, h.skill))
        users = [(other, target.folder) for other in hosts]
        if host.reads_hooks_from_main and entry is host.context_entry:
            main = _main_checkout(target.folder)
            checkouts = [main, *other_checkouts(main)] if main != target.folder else []
            users += [(host, folder) for folder in checkouts if folder != target.folder]
        return _has_any_server(users, target, changes)

    return is_used_by_others


def _has_any_server(users: list[tuple[Host, str]], target: InstallTarget, changes: Changes) -> bool:
    """Return whether any of these hosts has wsctl's server in its folder."""
    files = ((h.server, h.server.path(replace(target, folder=folder))) for h, folder in users)
    try:
        return any(server.find(changes.edit(path)) is not None for server, path in files)
    except BadInput:
        return True


def _main_checkout(folder: str) -> str:
    main = resolve_checkout(folder).paths.repo
    is_primary = main != folder and _git(main, "rev-parse", "--git-dir").endswith(".git")
    return main if is_primary else folder


def _git(folder: str, *arguments: str) -> str:
    """Return git's output, or nothing outside a git repository."""
    try:
        return os.fsdecode(run_git(folder, *arguments)).strip()
    except GitError:
        return ""
