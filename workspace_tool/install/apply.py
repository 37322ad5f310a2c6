"""Install wsctl into a host, or take it out again."""

import copy
import os
import shutil
from collections.abc import Callable
from contextlib import suppress

from workspace_tool.core.context import Context
from workspace_tool.install.backups import Backup, Backups
from workspace_tool.install.host_files import ConfigEntry, InstallTarget
from workspace_tool.install.hosts import HOSTS, Host, get_host
from workspace_tool.install.mcp_entry import NAME, own_entry_kept, settings_folder
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.paths import is_within, self_and_parents
from wsctl_manifests.repo import RepoInfo


def sites_of(context: Context, host: Host, *, all_repos: bool) -> list[InstallTarget]:
    """The user's settings, every repo, or the checkout that the command stands in."""
    root, env = context.root, context.env
    if host.is_per_user:
        return [InstallTarget(None, os.path.abspath(settings_folder(env)), root, env)]
    if not all_repos:
        repo = _acting_repo(context)
        return [
            InstallTarget(
                repo.id, context.checkout.folder if context.checkout else repo.path, root, env
            )
        ]
    return [InstallTarget(repo.id, repo.path, root, env) for repo in repos_of(context)]


def repos_of(context: Context) -> list[RepoInfo]:
    """Every repo of the tree. Finding none is an error, since it means a wrong root."""
    repos = list(context.without_repo().scan.repos)
    if not repos:
        hint = "Name the folder of your repos with --root PATH, or make a repo with `wsctl init`."
        raise NotFound("tree-empty", f"There is no repo under {context.root}.", hint)
    return repos


def _acting_repo(context: Context) -> RepoInfo:
    try:
        return context.repo
    except NotFound as error:
        hint = f"For every repo in the tree, add --all. {error.hint}"
        raise NotFound(error.code, str(error), hint) from None


Outcome = tuple[list[FileChange], list[Finding]]


def install_at(host: Host, site: InstallTarget, base: str, *, dry_run: bool) -> Outcome:
    """Add the host's parts. `base` is where the names in diffs start."""
    changes, findings = Changes(base), []
    fresh: dict[str, Backup | None] = {}
    for part in host.parts:
        editor = changes.edit(part.path(site))
        was_in = part.is_in(editor)
        findings += part.add(editor, site)
        _check_stays_inside(editor, site)
        if not was_in and editor.text != editor.original:
            fresh[editor.path] = _original(part, editor, site)
    changed = changes.finish(dry_run=dry_run)
    originals = Backups(site)
    for path, original in () if dry_run else fresh.items():
        if original:
            originals.keep(path, original)
        else:
            originals.forget(path)
    return changed, findings


def uninstall_at(host: Host, site: InstallTarget, base: str, *, dry_run: bool) -> Outcome:
    """Take out the host's parts, except one that another installed host needs."""
    changes, originals = Changes(base), Backups(site)
    server_file = Editor(host.server.path(site))
    is_own = host.server.configured(server_file) is not None and not host.server.is_in(server_file)
    findings = [own_entry_kept(server_file, site)] if is_own else []
    memos: dict[str, Backup | None] = {}
    for part in host.parts:
        editor = changes.edit(part.path(site))
        if part.is_in(editor) and not _is_shared(part, host, site):
            memos[editor.path] = originals.recall(editor.path)
            _revert(part, editor, memos[editor.path], changes)
            _check_stays_inside(editor, site)
    changed = changes.finish(dry_run=dry_run)
    for path, memo in () if dry_run else memos.items():
        originals.forget(path)
        _remove_empty_folders(path, site, memo)
    return changed, findings


def _original(part: ConfigEntry, editor: Editor, site: InstallTarget) -> Backup | None:
    """A memo, if uninstalling without one would not end where this began."""
    reverted = copy.copy(editor)
    part.remove(reverted)
    text = None if editor.before is None else editor.original
    folder = next(filter(os.path.isdir, self_and_parents(os.path.dirname(editor.path))))
    is_folder_safe = folder == site.folder or (
        is_within(folder, site.folder) and os.listdir(folder)
    )
    if is_folder_safe and (reverted.text or None) == text:
        return None
    return Backup(text, reverted.text, os.path.relpath(folder, site.folder))


def _revert(part: ConfigEntry, editor: Editor, memo: Backup | None, changes: Changes) -> None:
    part.remove(editor)
    text = memo.text if memo and memo.reverted == editor.text else editor.text or None
    if text is not None:
        editor.text = text
    elif not os.path.islink(editor.path):
        changes.delete(editor.path)
    elif ".json" in os.path.basename(editor.path):
        editor.text = "{}\n"


def _remove_empty_folders(path: str, site: InstallTarget, memo: Backup | None) -> None:
    stays = os.path.normpath(os.path.join(site.folder, memo.folder if memo else ""))
    with suppress(OSError):
        for folder in self_and_parents(os.path.dirname(path)):
            if folder == stays or not is_within(folder, stays):
                break
            os.rmdir(folder)


def _is_shared(part: ConfigEntry, host: Host, site: InstallTarget) -> bool:
    others = [other for other in HOSTS.values() if other is not host and other.briefing == part]
    try:
        return any(o.server.configured(Editor(o.server.path(site))) is not None for o in others)
    except BadInput:
        return True


def _check_stays_inside(editor: Editor, site: InstallTarget) -> None:
    real = os.path.realpath(editor.path)
    if site.repo and editor.text != editor.original and not is_within(real, site.folder):
        raise Refused(
            "link-outside-repo",
            f"{editor.path} leads to {real}, which is outside the repo. Nothing was written.",
            "Replace the link with a copy, or edit that file by hand.",
        )


class HostChanged(Report):
    """What an install or an uninstall did. `repos` are those in which it succeeded."""

    host: str
    dry_run: bool
    repos: list[str]
    changes: list[FileChange]
    next_steps: list[str]


def install_host(
    context: Context, name: str, *, all_repos: bool = False, dry_run: bool = False
) -> HostChanged:
    """Set a host up for the acting repo, or for every repo."""
    host = get_host(name)
    if host.is_per_user:
        repos_of(context)
    result = _edit(context, name, install_at, all_repos, dry_run)
    test = f"Test it with `wsctl install {name} --check{' --all' if all_repos else ''}`."
    result.next_steps = [*next_steps(context, host), test]
    return result


def uninstall_host(
    context: Context, name: str, *, all_repos: bool = False, dry_run: bool = False
) -> HostChanged:
    """Undo `install_host`, keeping what others have written since."""
    result = _edit(context, name, uninstall_at, all_repos, dry_run)
    result.next_steps = [f"Restart {get_host(name).title}."] if result.changes else []
    return result


def next_steps(context: Context, host: Host) -> list[str]:
    """What only the user can do."""
    if host.is_per_user or shutil.which(NAME, path=context.env.get("PATH", os.defpath)):
        return list(host.steps)
    return [f"Put wsctl on PATH, because {host.title} starts it by name.", *host.steps]


def _edit(
    context: Context, name: str, edit_at: Callable[..., Outcome], all_repos: bool, dry_run: bool
) -> HostChanged:
    host = get_host(name)
    is_tree_wide = all_repos and not host.is_per_user
    result = HostChanged(name, dry_run, [], [], [])
    for site in sites_of(context, host, all_repos=all_repos):
        try:
            base = context.root if is_tree_wide else site.folder
            changes, findings = edit_at(host, site, base, dry_run=dry_run)
        except (WsctlError, OSError) as failure:
            if not is_tree_wide:
                raise
            error = as_wsctl_error(failure)
            changes, findings = (
                [],
                [Finding(error.code, "error", site.repo, str(error), error.hint)],
            )
        else:
            result.repos += [site.repo] if site.repo else []
        result.changes += changes
        result.findings += findings
    return result
