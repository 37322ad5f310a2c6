"""`wsctl init`: make one folder a repo, or give a repo what it lacks."""

import os
from typing import Literal

from msgspec import Struct

from workspace_tool.adopt.batch import Batch
from workspace_tool.adopt.identity import IdRegistry, assign, check_id, typed_folder, with_id
from workspace_tool.adopt.unadopted import has_package_file
from workspace_tool.core.context import Context
from wsctl_graph.router import Router
from wsctl_graph.scan import Scan
from wsctl_manifests import edits
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.documents.changes import FileChange
from wsctl_manifests.paths import MARKER, TREE_FILE, is_repo, is_within, self_and_parents
from wsctl_manifests.repo import RepoInfo, read_repo
from wsctl_manifests.worktrees import Checkout, resolve_checkout, resolve_unadopted


class Initialised(Struct, frozen=True):
    """One repo, as `init` leaves it."""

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
    """Give a folder a pinned id and an inbox. With no `path`, it is the project we stand in."""
    checkout = checkout_at(context, path) if path else _checkout(_project_around(context.cwd))
    repo = read_repo(checkout)
    is_new = not is_repo(repo.path)
    if is_new and not path:
        _check_is_one_project(context, checkout.folder)
    wanted = repo.id if repo_id is None else repo_id.strip()
    if is_new:
        check_id(wanted)
        repo = with_id(repo, wanted)
    tree = _tree_around(context, repo.path)
    scan = Scan(tree.root, tree.settings.scan, [repo])
    naming = IdRegistry(Router(scan, tree.settings.routing))
    batch = Batch(tree.root)
    changes = batch.of(repo)
    if is_new or repo_id is not None:
        repo = naming.pin(changes, repo, wanted)
    elif not repo.manifest.id:
        with batch.attempt(repo):
            repo = naming.pin(changes, repo, wanted)
    if workspace is not None:
        repo = assign(changes, repo, workspace.strip())
    edits.add_inbox(changes, repo.paths)
    written = changes.finish(dry_run=dry_run)
    if not dry_run:
        # A worktree needs the marker too. Git passes over an empty folder.
        os.makedirs(os.path.join(checkout.folder, MARKER), exist_ok=True)
    summary = summarise(repo, is_new=is_new, is_changed=bool(written))
    faults = [*repo.file_findings, repo.id_finding(), scan.duplicate_finding(repo)]
    findings = batch.findings or list(filter(None, faults))
    if is_new and not dry_run:
        findings += unscanned(tree, [repo])
    return InitReport(tree.root, [summary], dry_run, written, findings=findings)


def summarise(repo: RepoInfo, *, is_new: bool, is_changed: bool) -> Initialised:
    """A repo's line in the report."""
    known = repo.id, repo.path, repo.workspace, list(repo.manifest.aliases)
    return Initialised(*known, "created" if is_new else "updated" if is_changed else "unchanged")


def unscanned(tree: Context, repos: list[RepoInfo]) -> list[Finding]:
    """A warning for each of these new repos that a scan of the tree passes over."""
    scan = Scan(tree.root, tree.settings.scan)
    found = {repo.path for repo in scan.repos}
    return [scan.unscanned_finding(repo) for repo in repos if repo.path not in found]


def checkout_at(context: Context, path: str) -> Checkout:
    """The checkout that a typed path names."""
    folder = os.path.realpath(typed_folder(context.cwd, path))
    if not os.path.isdir(folder):
        raise BadInput("folder-missing", f"There is no folder {path}.", "Check the path.")
    return _checkout(folder)


def _checkout(folder: str) -> Checkout:
    return resolve_checkout(folder) if is_repo(folder) else resolve_unadopted(folder)[1]


def _project_around(start: str) -> str:
    """The nearest repo, checkout or package. The home folder and a tree's root end the search."""
    home = os.path.realpath(os.path.expanduser("~"))
    for folder in self_and_parents(start):
        if is_repo(folder):
            return folder
        if folder == home or os.path.lexists(os.path.join(folder, TREE_FILE)):
            break
        if os.path.exists(os.path.join(folder, ".git")) or has_package_file(folder):
            return folder
    return start


def _check_is_one_project(context: Context, folder: str) -> None:
    """As a repo, a folder of repos would move the root to its parent and take in its neighbours."""
    if has_package_file(folder) or os.path.exists(os.path.join(folder, ".git")):
        return
    scan = Scan(folder, context.settings.scan)
    if held := {*scan.git_roots, *(repo.path for repo in scan.repos)}:
        raise BadInput(
            "usage",
            f"{folder} holds {pluralize(len(held), 'repo')}, and is not a project itself.",
            "Adopt what it holds with `wsctl init --all`. "
            "To make the folder itself a repo, run `wsctl init .`.",
        )


def _tree_around(context: Context, folder: str) -> Context:
    """The tree that the folder belongs to once it is a repo."""
    if folder != context.root and is_within(folder, context.root):
        return context.without_repo()
    tree = Context(folder, env=context.env, clock=context.clock).without_repo()
    if tree.root == folder and tree.tree_file is None:
        return tree.with_root(os.path.dirname(folder))
    return tree
