"""How a change's branches stand to the default branches, before and after they are merged."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workspace_tool.change.base_commit import is_ancestor, local_default_branch, newest_release_tag
from workspace_tool.change.diff import files_only_on
from workspace_tool.change.release.model import Release
from workspace_tool.core.members import marked_changes, members_of
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError, git_line
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import one_line
from wsctl_manifests.repo.git_layout import find_layout


class Lag(NamedTuple):
    """A default branch, and a file that it has changed since a member's branch left it."""

    branch: str
    file: str

    def __str__(self) -> str:
        example = one_line(self.file, 100)
        return f"{self.branch} has changes that the branch lacks, such as {example}"


class Branch(NamedTuple):
    """A dependant's branch of the change, and the commit before the work on it."""

    name: str
    start: str
    is_merged: bool
    """Whether the checkout that is read has that work."""


def find_lag(release: Release, repo: str) -> Lag | None:
    """Return what a dependant's worktree hides: its main checkout would be read but for it."""
    folder, main = release.repos.folders.get(repo), release.repos.main_checkout(repo)
    layout = find_layout(str(main)) if folder and Path(folder) != main else None
    if folder and layout and layout.branch:
        with suppress(BadInput, GitError):
            files = files_only_on(folder, f"refs/heads/{layout.branch}")
            if files and layout.branch == local_default_branch(folder):
                return Lag(layout.branch, files[0])
    return None


def lagging_libraries(release: Release) -> list[Finding]:
    """Warn of shipped work on a library's default branch. The release may not be made there."""
    findings = []
    for repo in release.changes.keys() & release.libraries if release.has_own_branch else ():
        change = release.changes[repo]
        with suppress(BadInput, GitError, StopIteration):
            branch = local_default_branch(change.folder)
            files = files_only_on(change.folder, f"refs/heads/{branch}")
            lag = Lag(branch, next(filter(change.is_shipped, files)))
            hint = f"They were not checked. If you release from {branch}, merge it and test again."
            findings.append(Finding("branch-behind", "warning", repo, str(lag), hint))
    return findings


def changes_elsewhere(release: Release) -> list[Finding]:
    """Point to an open change in a provider, in case the command was meant for that one."""
    tree, findings = release.tree, []
    for name in [] if release.has_own_branch else sorted(marked_changes(tree.scan)):
        providers = release.providers_of(release.libraries[0]).keys() & release.repos.folders.keys()
        keys = {str(release.repos.main_checkout(key)): key for key in providers}
        folders = members_of(tree.scan, name).folders
        if path := min(keys.keys() & folders.keys(), default=None):
            message = f"it has the open change {name}, which this result is not about"
            hint = Hint("For that one, run ", wsctl("change status", folder=folders[path]), ".")
            findings.append(Finding("change-elsewhere", "warning", keys[path], message, hint))
    return findings


def find_branches(release: Release, dependants: Collection[str]) -> dict[str, Branch]:
    """Return each dependant's branch with unreleased commits for the change, merged or not.

    Once a library is back on its default branch, the change's name is known only from the marks.
    """
    repos, found = release.repos, {}
    for name, paths in marked_changes(release.tree.scan).items():
        marked = {key for key in repos.folders if str(repos.main_checkout(key)) in paths}
        ref, libraries = f"refs/heads/{name}", marked.intersection(release.libraries)
        if any(is_ancestor(repos.folders[key], ref, "HEAD") for key in libraries):
            for key in marked.intersection(dependants) - libraries:
                folder = repos.folders[key]
                start = _start_of_work(folder, ref)
                if start and not _is_released(key, folder, ref):
                    found[key] = Branch(name, start, is_ancestor(folder, ref, "HEAD"))
    return found


def _is_released(repo: str, folder: str, ref: str) -> bool:
    tag = newest_release_tag(folder, [repo])
    return tag is not None and is_ancestor(folder, ref, f"refs/tags/{tag}")


def _start_of_work(folder: str, ref: str) -> str | None:
    """After a merge, only the reflog tells a branch's commits from those that it began with."""
    with suppress(GitError):
        log = git_line(folder, "log", "--walk-reflogs", "--format=%H %gs", ref, "--")
        for commit, _, action in (line.partition(" ") for line in reversed(log.splitlines())):
            if action.startswith(("commit:", "cherry-pick:", "revert:", "am:")):
                return f"{commit}^"
    return None
