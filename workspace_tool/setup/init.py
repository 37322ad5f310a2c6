"""`wsctl init`: make one folder a repo, or add a repo's missing files."""

import os
from typing import Literal

from msgspec import Struct

from workspace_tool.audit.pin import IdRegistry, assign_workspace, check_id, with_id
from workspace_tool.core import merge_driver
from workspace_tool.core.batch import Batch
from workspace_tool.core.context import Context
from workspace_tool.core.repo_names import typed_folder
from workspace_tool.core.secrets import find_secrets
from wsctl_graph.router import Router
from wsctl_graph.scan import Scan
from wsctl_graph.unadopted import has_package_file
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.packages.files import describe_project
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.info import RepoInfo, read_repo
from wsctl_manifests.repo.manifest import short_description
from wsctl_manifests.repo.paths import (
    MARKER,
    TREE_FILE,
    is_repo,
    is_within,
    real_path,
    self_and_parents,
)
from wsctl_manifests.repo.worktrees import Checkout, resolve_checkout, resolve_unadopted


class Initialised(Struct, frozen=True):
    """The state of one repo after `init`."""

    id: str
    path: str
    workspace: str | None
    aliases: list[str]
    outcome: Literal["created", "updated", "unchanged"]


class InitReport(Report):
    """The result of every form of `wsctl init`."""

    root: str
    repos: list[Initialised]
    dry_run: bool
    changes: list[FileChange]


def init_repo(
    context: Context,
    path: str | None = None,
    *,
    repo_id: str | None = None,
    workspace: str | None = None,
    dry_run: bool = False,
) -> InitReport:
    """Pin an id and create an inbox in a folder, by default the current project."""
    checkout = checkout_at(context, path) if path else _checkout(_enclosing_project(context.cwd))
    repo = read_repo(checkout)
    is_new = not is_repo(repo.path)
    if is_new and not path:
        _check_is_one_project(context, checkout.folder)
    wanted = repo.id if repo_id is None else repo_id.strip()
    if is_new:
        check_id(wanted)
        repo = with_id(repo, wanted)
    tree = _enclosing_tree(context, repo.path)
    scan = Scan(tree.root, tree.settings.scan, [repo])
    registry = IdRegistry(Router(scan, tree.settings.routing))
    batch = Batch(tree.root)
    changes = batch.changes_for(repo)
    if is_new or repo_id is not None:
        repo = registry.pin(changes, repo, wanted)
    elif not repo.manifest.id:
        with batch.attempt(repo):
            repo = registry.pin(changes, repo, wanted)
    add_description(changes, repo)
    if workspace is not None:
        repo = assign_workspace(changes, repo, workspace.strip())
    edits.add_inbox(changes, repo.paths)
    written = changes.finish(dry_run=dry_run)
    if not dry_run:
        # A worktree needs the marker too. Git ignores an empty folder.
        os.makedirs(os.path.join(checkout.folder, MARKER), exist_ok=True)
    summary = summarise(repo, is_new=is_new, is_changed=bool(written))
    problems = [*repo.file_findings, repo.id_finding(), scan.duplicate_finding(repo)]
    findings = batch.findings or list(filter(None, problems))
    if is_new and not dry_run:
        findings += unscanned_findings(tree, [repo])
    if not dry_run:
        findings += merge_driver.register([(repo.id, repo.path)])
    return InitReport(tree.root, [summary], dry_run, written, findings=findings)


def add_description(changes: Changes, repo: RepoInfo) -> None:
    """Plan to copy the description from a package file, if the manifest is being created."""
    is_created = repo.manifest.file and not os.path.lexists(repo.manifest.file)
    description = describe_project(repo.path) if is_created else ""
    if short_description(description) and not any(find_secrets(description)):
        edits.set_description(changes, repo, short_description(description))


def summarise(repo: RepoInfo, *, is_new: bool, is_changed: bool) -> Initialised:
    """Return a repo's entry in the report."""
    return Initialised(
        id=repo.id,
        path=repo.path,
        workspace=repo.workspace,
        aliases=list(repo.manifest.aliases),
        outcome="created" if is_new else "updated" if is_changed else "unchanged",
    )


def unscanned_findings(tree: Context, repos: list[RepoInfo]) -> list[Finding]:
    """Return a warning for each of these new repos that a scan of the tree skips."""
    scan = Scan(tree.root, tree.settings.scan)
    found = {repo.path for repo in scan.repos}
    return [scan.unscanned_finding(repo.id, repo.path) for repo in repos if repo.path not in found]


def checkout_at(context: Context, path: str) -> Checkout:
    """Return the checkout at a path that was typed on the command line."""
    folder = real_path(typed_folder(context.cwd, path))
    if not os.path.isdir(folder):
        raise BadInput("folder-missing", f"There is no folder {path}.", "Check the path.")
    return _checkout(folder)


def _checkout(folder: str) -> Checkout:
    return resolve_checkout(folder) if is_repo(folder) else resolve_unadopted(folder)[1]


def _enclosing_project(start: str) -> str:
    """Return the nearest repo, checkout or package, searching up to $HOME or a tree's root."""
    home = real_path(os.path.expanduser("~"))
    for folder in self_and_parents(start):
        if is_repo(folder):
            return folder
        if folder == home or os.path.lexists(os.path.join(folder, TREE_FILE)):
            break
        if os.path.exists(os.path.join(folder, ".git")) or has_package_file(folder):
            return folder
    return start


def _check_is_one_project(context: Context, folder: str) -> None:
    """Refuse a folder that only contains repos: adopting it would move the tree's root up."""
    if has_package_file(folder) or os.path.exists(os.path.join(folder, ".git")):
        return
    scan = Scan(folder, context.settings.scan)
    if inner := {*scan.git_roots, *(repo.path for repo in scan.repos)}:
        raise BadInput(
            "usage",
            f"{folder} contains {pluralize(len(inner), 'repo')}, and is not a project itself.",
            Hint(
                "Adopt those repos with ",
                wsctl("init --all"),
                ". To make the folder itself a repo, run ",
                wsctl("init ."),
                ".",
            ),
        )


def _enclosing_tree(context: Context, folder: str) -> Context:
    """Return the tree that the folder will belong to once it is a repo."""
    if folder != context.root and is_within(folder, context.root):
        return context.without_repo()
    tree = Context(folder, env=context.env, clock=context.clock).without_repo()
    if tree.root == folder and tree.tree_file is None:
        return tree.with_root(os.path.dirname(folder))
    return tree
