"""`wsctl setup --undo`: remove what `setup` added, and keep whatever is the user's."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from workspace_tool.core import merge_driver
from workspace_tool.core.context import Context
from workspace_tool.hosts.install.remove_all import Removed, remove_all_hosts
from workspace_tool.setup.adoption_files import AdoptionFiles, Reason, survey
from workspace_tool.setup.init_all import TEMPLATE
from wsctl_manifests.base.errors import WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.git import GitError
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import RUNTIME_FOLDER, TREE_FILE


class Kept(Struct, frozen=True):
    """A file or folder that stays. One that is `needed` is wsctl's, but others depend on it."""

    path: str
    reason: Reason | Literal["needed"]


class Undone(Report):
    """The plan, and if it was `applied`, its result. `up_to_date` means that it removes nothing."""

    root: str
    dry_run: bool
    applied: bool
    ok: bool = False
    up_to_date: bool = False
    changes: list[FileChange] = []
    repos: list[str] = []
    """The repos that are no longer adopted."""
    merge_drivers: list[str] = []
    """The clones that lose the merge driver."""
    kept: list[Kept] = []


def undo_setup(context: Context, *, apply: bool = False, dry_run: bool = False) -> Undone:
    """Plan to undo `setup` in the whole tree, or with `apply`, do it.

    Whatever marks a repo or the tree goes last, so a run that fails or is killed can be repeated.
    """
    tree = context.without_repo()
    result = Undone(root=tree.root, dry_run=dry_run, applied=apply)
    repos = list(tree.scan.repos)
    hosts = remove_all_hosts(tree, dry_run=not apply) if repos else Removed()
    result.changes += hosts.changes
    result.findings += [*tree.scan.folder_findings, *hosts.findings]
    result.kept += (Kept(path, "edited") for path in hosts.edited)
    # A failure without a repo is in the user's own settings, which list every repo.
    failed = {finding.repo for finding in hosts.findings}
    for repo, files in survey(tree):
        try:
            _remove_merge_driver(repo, result)
            if failed.isdisjoint({repo.id, None}):
                _remove_adoption(repo, files, result)
        except GitError as error:
            message = f"git could not remove the merge driver: {error}"
            hint = "Correct that, and run the command again."
            result.findings.append(Finding("edit-failed", "error", repo.id, message, hint))
        except (WsctlError, OSError) as cause:
            failure = as_wsctl_error(cause)
            finding = Finding(failure.code, "error", repo.id, str(failure), failure.full_hint)
            result.findings.append(finding)
    result.ok = not result.findings
    _remove_tree_file(Path(tree.root), result)
    result.findings = list(dict.fromkeys(result.findings))
    result.kept = list(dict.fromkeys(result.kept))
    result.up_to_date = result.ok and not (result.changes or result.repos or result.merge_drivers)
    return result


def _remove_merge_driver(repo: RepoInfo, result: Undone) -> None:
    clone = merge_driver.clone_of(repo.path)
    is_first = clone is not None and clone.top not in result.merge_drivers
    if clone and is_first and merge_driver.unregister(clone, dry_run=not result.applied):
        result.merge_drivers.append(clone.top)


def _remove_adoption(repo: RepoInfo, files: AdoptionFiles, result: Undone) -> None:
    if files.users:
        # Mail opens only under the repo's id, and its ignore file keeps it out of git.
        result.kept += (Kept(str(path), reason) for path, reason in files.users.items())
        result.kept += (Kept(str(path), "needed") for path in files.generated)
        return
    changes = Changes(result.root)
    for path in files.generated:
        changes.delete(str(path))
    result.changes += changes.finish(dry_run=not result.applied)
    if result.applied:
        files.delete_caches_and_folders()
    result.repos.append(repo.id)


def _remove_tree_file(root: Path, result: Undone) -> None:
    if (root / RUNTIME_FOLDER).exists():
        result.kept.append(Kept(str(root / RUNTIME_FOLDER), "records"))
    path = root / TREE_FILE
    if not path.exists():
        return
    if path.is_symlink() or Editor(str(path)).text.replace("\r\n", "\n") != TEMPLATE:
        result.kept.append(Kept(str(path), "edited"))
    elif not result.ok or (root / RUNTIME_FOLDER).exists():
        result.kept.append(Kept(str(path), "needed"))
    else:
        changes = Changes(result.root)
        changes.delete(str(path))
        result.changes += changes.finish(dry_run=not result.applied)
