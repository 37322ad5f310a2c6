"""Install wsctl into a host, or take it out again."""

import os
import shutil
from collections.abc import Callable

from workspace_tool.hosts.install.edits import Outcome, install_at, uninstall_at
from workspace_tool.hosts.install.server_entry import NAME
from workspace_tool.hosts.install.sites import repos_of, sites_of
from workspace_tool.hosts.install.table import Host, host_named
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.documents.changes import FileChange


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
    host = host_named(name)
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
    result.next_steps = [f"Restart {host_named(name).title}."] if result.changes else []
    return result


def next_steps(context: Context, host: Host) -> list[str]:
    """What only the user can do."""
    if host.is_per_user or shutil.which(NAME, path=context.env.get("PATH", os.defpath)):
        return list(host.steps)
    return [f"Put wsctl on PATH, because {host.title} starts it by name.", *host.steps]


def _edit(
    context: Context, name: str, edit_at: Callable[..., Outcome], all_repos: bool, dry_run: bool
) -> HostChanged:
    host = host_named(name)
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
