"""Install wsctl into a host, and uninstall it."""

import copy
import os
import shutil
from collections.abc import Callable
from contextlib import suppress

from workspace_tool.core.context import Context
from workspace_tool.install.backups import Backup, Backups
from workspace_tool.install.host_files import ConfigEntry, InstallTarget
from workspace_tool.install.hosts import HOSTS, Host, get_host
from workspace_tool.install.mcp_entry import NAME, settings_folder, user_entry_warning
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.paths import is_within, self_and_parents
from wsctl_manifests.repo import RepoInfo


def install_targets(context: Context, host: Host, *, all_repos: bool) -> list[InstallTarget]:
    """Return where to install: the user's settings, every repo, or the current checkout."""
    root, env = context.root, context.env
    if host.is_per_user:
        return [InstallTarget(None, os.path.abspath(settings_folder(env)), root, env)]
    if not all_repos:
        repo = _current_repo(context)
        return [
            InstallTarget(
                repo.id, context.checkout.folder if context.checkout else repo.path, root, env
            )
        ]
    return [InstallTarget(repo.id, repo.path, root, env) for repo in require_repos(context)]


def require_repos(context: Context) -> list[RepoInfo]:
    """Return every repo in the tree. Raise `NotFound` if there is none: the root is wrong."""
    repos = list(context.without_repo().scan.repos)
    if not repos:
        hint = "Pass the folder of your repos as --root PATH, or run `wsctl init` in a repo."
        raise NotFound("tree-empty", f"There is no repo under {context.root}.", hint)
    return repos


def _current_repo(context: Context) -> RepoInfo:
    try:
        return context.repo
    except NotFound as error:
        hint = f"For every repo in the tree, add --all. {error.hint}"
        raise NotFound(error.code, str(error), hint) from None


Outcome = tuple[list[FileChange], list[Finding]]


def _install_target(host: Host, target: InstallTarget, base: str, *, dry_run: bool) -> Outcome:
    """Add the host's entries. Paths in diffs are relative to `base`."""
    changes, findings = Changes(base), []
    new_backups: dict[str, Backup | None] = {}
    for entry in host.entries:
        editor = changes.edit(entry.path(target))
        was_installed = entry.is_installed(editor)
        findings += entry.add(editor, target)
        _require_inside_repo(editor, target)
        if not was_installed and editor.text != editor.original:
            new_backups[editor.path] = _make_backup(entry, editor, target)
    changed = changes.finish(dry_run=dry_run)
    backups = Backups(target)
    if not dry_run:
        for path, backup in new_backups.items():
            if backup:
                backups.save(path, backup)
            else:
                backups.delete(path)
    return changed, findings


def _uninstall_target(host: Host, target: InstallTarget, base: str, *, dry_run: bool) -> Outcome:
    """Remove the host's entries, except those that another installed host needs."""
    changes, backups = Changes(base), Backups(target)
    server_file = Editor(host.server.path(target))
    is_user_entry = host.server.find(server_file) is not None and not host.server.is_installed(
        server_file
    )
    findings = [user_entry_warning(server_file, target)] if is_user_entry else []
    restored: dict[str, Backup | None] = {}
    for entry in host.entries:
        editor = changes.edit(entry.path(target))
        if entry.is_installed(editor) and not _is_shared(entry, host, target):
            restored[editor.path] = backups.load(editor.path)
            _revert(entry, editor, restored[editor.path], changes)
            _require_inside_repo(editor, target)
    changed = changes.finish(dry_run=dry_run)
    if not dry_run:
        for path, backup in restored.items():
            backups.delete(path)
            _remove_empty_folders(path, target, backup)
    return changed, findings


def _make_backup(entry: ConfigEntry, editor: Editor, target: InstallTarget) -> Backup | None:
    """Return a backup, or None if the reverse edit alone would restore the file."""
    reverted = copy.copy(editor)
    entry.remove(reverted)
    text = None if editor.before is None else editor.original
    folder = next(filter(os.path.isdir, self_and_parents(os.path.dirname(editor.path))))
    is_folder_safe = folder == target.folder or (
        is_within(folder, target.folder) and os.listdir(folder)
    )
    if is_folder_safe and (reverted.text or None) == text:
        return None
    return Backup(text, reverted.text, os.path.relpath(folder, target.folder))


def _revert(entry: ConfigEntry, editor: Editor, backup: Backup | None, changes: Changes) -> None:
    entry.remove(editor)
    text = backup.text if backup and backup.reverted == editor.text else editor.text or None
    if text is not None:
        editor.text = text
    elif not os.path.islink(editor.path):
        changes.delete(editor.path)
    elif ".json" in os.path.basename(editor.path):
        editor.text = "{}\n"


def _remove_empty_folders(path: str, target: InstallTarget, backup: Backup | None) -> None:
    keep = os.path.normpath(os.path.join(target.folder, backup.folder if backup else ""))
    with suppress(OSError):
        for folder in self_and_parents(os.path.dirname(path)):
            if folder == keep or not is_within(folder, keep):
                break
            os.rmdir(folder)


def _is_shared(entry: ConfigEntry, host: Host, target: InstallTarget) -> bool:
    others = [
        other for other in HOSTS.values() if other is not host and other.context_entry == entry
    ]
    try:
        return any(o.server.find(Editor(o.server.path(target))) is not None for o in others)
    except BadInput:
        return True


def _require_inside_repo(editor: Editor, target: InstallTarget) -> None:
    real = os.path.realpath(editor.path)
    if target.repo and editor.text != editor.original and not is_within(real, target.folder):
        raise Refused(
            "link-outside-repo",
            f"{editor.path} resolves to {real}, which is outside the repo. Nothing was written.",
            "Replace the link with a copy, or edit that file by hand.",
        )


class HostChanged(Report):
    """The result of an install or uninstall. `repos` lists the repos where it succeeded."""

    host: str
    dry_run: bool
    repos: list[str]
    changes: list[FileChange]
    next_steps: list[str]


def install_host(
    context: Context, name: str, *, all_repos: bool = False, dry_run: bool = False
) -> HostChanged:
    """Configure a host for the current repo, or for every repo."""
    host = get_host(name)
    if host.is_per_user:
        require_repos(context)
    result = _edit_targets(context, name, _install_target, all_repos, dry_run)
    test = f"Test it with `wsctl install {name} --check{' --all' if all_repos else ''}`."
    result.next_steps = [*next_steps(context, host), test]
    return result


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


def _edit_targets(
    context: Context, name: str, edit_target: Callable[..., Outcome], all_repos: bool, dry_run: bool
) -> HostChanged:
    host = get_host(name)
    is_tree_wide = all_repos and not host.is_per_user
    result = HostChanged(host=name, dry_run=dry_run, repos=[], changes=[], next_steps=[])
    for target in install_targets(context, host, all_repos=all_repos):
        try:
            base = context.root if is_tree_wide else target.folder
            changes, findings = edit_target(host, target, base, dry_run=dry_run)
        except (WsctlError, OSError) as cause:
            if not is_tree_wide:
                raise
            error = as_wsctl_error(cause)
            changes, findings = (
                [],
                [Finding(error.code, "error", target.repo, str(error), error.hint)],
            )
        else:
            result.repos += [target.repo] if target.repo else []
        result.changes += changes
        result.findings += findings
    return result
