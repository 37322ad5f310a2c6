"""Install wsctl into a host, and uninstall it."""

import os
import shutil
from collections.abc import Callable, Sequence
from functools import partial

from workspace_tool.core.context import Context
from workspace_tool.core.remotes import project_folder, remote_address
from workspace_tool.hosts.entries.agents_md import AgentsBlock
from workspace_tool.hosts.entries.host_files import InstallTarget, edited_warning
from workspace_tool.hosts.entries.mcp_entry import NAME, user_entry_warning
from workspace_tool.hosts.entries.remote_entry import RemoteEntry
from workspace_tool.hosts.entries.text_entries import OwnedFile
from workspace_tool.hosts.host import Host
from workspace_tool.hosts.install.backups import Backups
from workspace_tool.hosts.install.edits import Edits
from workspace_tool.hosts.install.placements import (
    FEATURES,
    Feature,
    Placement,
    others_with_address,
    personal_placements,
    require_untracked,
    shared_placements,
)
from workspace_tool.hosts.registry import HOSTS, get_host
from workspace_tool.remote.address import Address, parse_address
from workspace_tool.remote.protocol import key_options
from workspace_tool.remote.watchers import stop_remote_watchers
from workspace_tool.waking.watchers import live_watchers, stop_watcher
from wsctl_manifests.base.errors import BadInput, NotFound, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.documents.changes import FileChange
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.worktrees import resolve_checkout


def install_targets(
    context: Context, host: Host, *, all_repos: bool, remote: str | None = None
) -> list[InstallTarget]:
    """Return where to install: the user's settings, every repo, or the current checkout."""
    root, env = context.root, context.env
    user_folder = os.path.abspath(host.user_folder(env))
    if host.is_per_user:
        return [InstallTarget(None, user_folder, root, env)]
    if all_repos:
        folders = [(repo.id, repo.path) for repo in require_repos(context)]
    elif address := remote or remote_address(context.cwd, env):
        # The repo is on the other machine, so this folder need not be adopted.
        folder = context.checkout.folder if context.checkout else project_folder(context.cwd, env)
        return [InstallTarget(os.path.basename(folder), folder, root, env, user_folder, address)]
    else:
        repo = _current_repo(context)
        folders = [(repo.id, context.checkout.folder if context.checkout else repo.path)]
    return [InstallTarget(id, folder, root, env, user_folder) for id, folder in folders]


def require_repos(context: Context) -> list[RepoInfo]:
    """Return every repo in the tree. Raise `NotFound` if there is none: the root is wrong."""
    repos = list(context.without_repo().scan.repos)
    if not repos:
        hint = Hint(
            "Pass the folder of your repos as --root PATH, or adopt them with ", wsctl("setup"), "."
        )
        raise NotFound("tree-empty", f"There is no repo under {context.root}.", hint)
    return repos


def _current_repo(context: Context) -> RepoInfo:
    try:
        return context.repo
    except NotFound as error:
        hint = Hint("For every repo in the tree, add --all. ", error.full_hint)
        raise NotFound(error.code, str(error), hint) from None


Outcome = tuple[list[FileChange], list[Finding]]


def _install_target(
    host: Host,
    target: InstallTarget,
    base: str,
    *,
    dry_run: bool,
    add: Sequence[Feature],
    remove: Sequence[Feature],
) -> Outcome:
    """Add the host's entries, and turn features on or off. Diffs are relative to `base`."""
    if add:
        require_untracked(host, target)
    shared = shared_placements(host, target)
    personal, known = _feature_placements(host, target, [*add, *remove])
    edits = Edits(base, [*shared, *known])
    findings = [finding for placement in shared for finding in edits.add(placement)]
    block = host.context_entry
    if isinstance(block, AgentsBlock) and not os.path.exists(block.path(target)):
        findings += _hidden_rules(target, block.path(target))
    server_file = edits.editor(shared[0])
    if "allow" in add and host.allow and host.server.is_edited(server_file):
        # An approval goes by the server's name, so it would cover whatever this entry starts.
        add = [feature for feature in add if feature != "allow"]
        remove = [*remove, "allow"]
        findings = [finding for finding in findings if finding.file != server_file.path]
        findings.append(_not_approved(host, target, server_file.path))
    for feature in add:
        for placement in personal[feature]:
            findings += edits.add(placement)
    for feature in remove:
        for placement in personal[feature]:
            # An uninstall leaves the address to other hosts, but `--no-remote` is for all of them.
            is_address = isinstance(placement.entry, RemoteEntry)
            edits.remove(Placement(placement.entry, placement.target) if is_address else placement)
    changes = edits.finish(dry_run=dry_run)
    if not dry_run:
        Backups(target).make_private()
    if "wake" in remove and not dry_run:
        stop_watchers(host, target)
    return changes, findings


def _feature_placements(
    host: Host, target: InstallTarget, changed: Sequence[Feature]
) -> tuple[dict[Feature, list[Placement]], list[Placement]]:
    """Return the entries of each feature, and all the entries that may share their files."""
    personal = {f: personal_placements(host, target, f) for f in FEATURES if changed}
    known = [placement for placements in personal.values() for placement in placements]
    # A folder has one address, so a change to it must reach every copy.
    for other in others_with_address(host, target) if "remote" in changed else ():
        known += (p for feature in FEATURES for p in personal_placements(other, target, feature))
        personal["remote"] += personal_placements(other, target, "remote")
    return personal, known


def _hidden_rules(target: InstallTarget, new_file: str) -> list[Finding]:
    """Warn about each host that stops reading CLAUDE.md now that there is an AGENTS.md."""
    findings = []
    for host in HOSTS.values():
        hint = host.hidden_rules_hint
        if hint and os.path.exists(os.path.join(target.folder, "CLAUDE.md")):
            message = (
                f"The new AGENTS.md hides CLAUDE.md from {host.title}, "
                "so it says to read that file."
            )
            findings.append(
                Finding("host-rules-hidden", "warning", target.repo, message, hint, new_file)
            )
    return findings


def _not_approved(host: Host, target: InstallTarget, file: str) -> Finding:
    message = "This wsctl server is not the one that wsctl writes, so it was not pre-approved."
    hint = (
        f"Read the entry. If you trust it, approve it when {host.title} asks. "
        "Otherwise delete it, and run the command again."
    )
    return Finding("host-entry-unapproved", "warning", target.repo, message, hint, file)


def _uninstall_target(host: Host, target: InstallTarget, base: str, *, dry_run: bool) -> Outcome:
    """Remove the host's entries, except those that another host or repo needs."""
    server_file = Editor(host.server.path(target))
    has_server = host.server.find(server_file) is not None
    is_user_entry = has_server and not host.server.is_installed(server_file)
    placements = shared_placements(host, target)
    placements += (p for feature in FEATURES for p in personal_placements(host, target, feature))
    edits = Edits(base, placements)
    for placement in placements:
        edits.remove(placement)
    changes = edits.finish(dry_run=dry_run)
    if host.wake and not dry_run:
        stop_watchers(host, target)
    findings = [user_entry_warning(server_file, target)] if is_user_entry else []
    for placement in placements:
        entry, editor = placement.entry, edits.editor(placement)
        if isinstance(entry, OwnedFile | AgentsBlock) and entry.is_edited(editor):
            what = "file" if isinstance(entry, OwnedFile) else "block"
            findings.append(edited_warning(editor, target, what))
    return changes, findings


def stop_watchers(host: Host, target: InstallTarget) -> None:
    """End the processes that wait to wake this host's sessions in one repo."""
    stop_remote_watchers(target.folder, host.name, target.env)
    paths = resolve_checkout(target.folder).paths
    for watcher in live_watchers(paths):
        if watcher.host == host.name:
            stop_watcher(paths, watcher)


class HostChanged(Report):
    """The result of an install or uninstall. `repos` lists the repos where it succeeded."""

    host: str
    dry_run: bool
    repos: list[str]
    changes: list[FileChange]
    next_steps: list[str]


def install_host(
    context: Context,
    name: str,
    *,
    all_repos: bool = False,
    dry_run: bool = False,
    wake: bool | None = None,
    allow: bool = False,
    remote: str | None = None,
) -> HostChanged:
    """Configure a host for the current repo, or for every repo.

    `wake` turns waking on or off, and None leaves it as it is. `allow` pre-approves wsctl's tools.
    `remote` is the address of the repo on another machine, or "" to remove that.
    """
    host = get_host(name)
    if wake and not host.wake:
        hint = f"The hosts that can are {', '.join(n for n, h in HOSTS.items() if h.wake)}."
        raise BadInput("wake-unsupported", f"{host.title} cannot be woken.", hint)
    if remote is not None:
        _require_one_repo(context, host, remote, all_repos=all_repos)
    address = parse_address(remote) if remote else None
    if host.is_per_user:
        require_repos(context)
    choices: dict[Feature, bool | None] = {
        "wake": wake if host.wake else None,
        "allow": allow or None,
        "remote": None if remote is None else bool(remote),
    }
    add = [feature for feature, is_on in choices.items() if is_on]
    remove = [feature for feature, is_on in choices.items() if is_on is False]
    edit = partial(_install_target, add=add, remove=remove)
    result = _edit_targets(context, name, edit, all_repos, dry_run, remote)
    if remote == "" and not dry_run:
        for each in HOSTS:
            stop_remote_watchers(context.cwd, each, context.env)
    if allow and host.allow is None:
        result.findings.append(Finding("host-allow-unused", "info", None, host.without_allow, ""))
    test = f"Test it with `wsctl install {name} --check{' --all' if all_repos else ''}`."
    result.next_steps = [*next_steps(context, host), *(wake_steps(host) if wake else ()), test]
    if address:
        result.next_steps.insert(0, _key_step(address))
    return result


def _require_one_repo(context: Context, host: Host, remote: str, *, all_repos: bool) -> None:
    if all_repos or host.is_per_user:
        cause = "--all is for every repo" if all_repos else f"{host.title} serves a whole tree"
        message = f"An address is for one repo, and {cause}."
        raise BadInput("usage", message, "Install a host that runs in a repo, in that repo.")
    if not remote and context.checkout is None:
        message = f"{context.cwd} is not in a repo, so without an address it would have no mail."
        raise NotFound("not-in-repo", message, "Uninstall the host instead.")


def uninstall_host(
    context: Context, name: str, *, all_repos: bool = False, dry_run: bool = False
) -> HostChanged:
    """Undo `install_host`, keeping any changes that others have made since."""
    result = _edit_targets(context, name, _uninstall_target, all_repos, dry_run)
    result.next_steps = [f"Restart {get_host(name).title}."] if result.changes else []
    return result


def next_steps(context: Context, host: Host) -> list[str]:
    """Return the steps that only the user can take."""
    if host.is_per_user or shutil.which(NAME, path=context.env.get("PATH", os.defpath)):
        return list(host.steps)
    return [f"Put wsctl on PATH, because {host.title} starts it by name.", *host.steps]


def _key_step(address: Address) -> str:
    return (
        f"Let `ssh` reach {address.host} with no prompt. To restrict your key to this repo, start "
        f"its line in authorized_keys there with `{key_options(address.path)}`. "
        "Use the full path of wsctl in it, if ssh does not find it by name."
    )


def wake_steps(host: Host) -> list[str]:
    """Return what to tell a user who has turned waking on."""
    cost = "Each wake starts a turn, which spends your tokens. `--no-wake` turns it off."
    return [*host.wake_steps, cost]


def _edit_targets(
    context: Context,
    name: str,
    edit_target: Callable[..., Outcome],
    all_repos: bool,
    dry_run: bool,
    remote: str | None = None,
) -> HostChanged:
    host = get_host(name)
    is_tree_wide = all_repos and not host.is_per_user
    result = HostChanged(host=name, dry_run=dry_run, repos=[], changes=[], next_steps=[])
    for target in install_targets(context, host, all_repos=all_repos, remote=remote):
        try:
            base = context.root if is_tree_wide else target.folder
            changes, findings = edit_target(host, target, base, dry_run=dry_run)
        except (WsctlError, OSError) as cause:
            if not is_tree_wide:
                raise
            error = as_wsctl_error(cause)
            changes, findings = (
                [],
                [Finding(error.code, "error", target.repo, str(error), error.full_hint)],
            )
        else:
            result.repos += [target.repo] if target.repo else []
        result.changes += changes
        result.findings += findings
    return result
