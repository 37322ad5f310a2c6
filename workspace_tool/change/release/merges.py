"""How a change's branches stand to the default branches, before and after they are merged."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workspace_tool.change.base_commit import newest_release_tag
from workspace_tool.change.branch_history import (
    default_refs,
    has_merged,
    refs_to_follow,
    start_of_work,
)
from workspace_tool.change.diff import files_only_on
from workspace_tool.change.release.model import Release
from workspace_tool.core.members import members_of
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.git import GitError
from wsctl_manifests.base.hints import Hint, SuggestedCommand, wsctl
from wsctl_manifests.base.text import one_line
from wsctl_manifests.repo.git_layout import find_layout


class Lag(NamedTuple):
    """A branch that a checkout should contain, and a file that only that branch has changed."""

    branch: str
    file: str

    def __str__(self) -> str:
        example = one_line(self.file, 100)
        return f"{self.branch} has changes that were not checked, such as {example}"


class Branch(NamedTuple):
    """A dependant's branch of the change, and the commit before the work on it."""

    name: str
    start: str
    is_merged: bool
    """Whether the checkout that is read has that work."""


def find_lag(
    release: Release, repo: str, counts: Callable[[str], bool] = lambda path: True
) -> Lag | None:
    """Return what a repo's checkout lacks of the work that will be merged with it."""
    folder = release.repos.folders.get(repo)
    layout = find_layout(folder) if folder else None
    if not (folder and layout and layout.branch):
        return None
    with suppress(BadInput, GitError):
        is_member = repo in release.members and release.has_own_branch
        refs = list(refs_to_follow(folder, layout.branch, with_default=is_member))
        for ref in dict.fromkeys([*_hidden_by_worktree(release, repo), *refs]):
            for file in filter(counts, files_only_on(folder, ref)):
                return Lag(ref.split("/", 2)[-1], file)
    return None


def _hidden_by_worktree(release: Release, repo: str) -> list[str]:
    """Return the default branch, if that is what would be read but for a member's worktree."""
    main = release.repos.main_checkout(repo)
    layout = find_layout(str(main)) if Path(release.repos.folders[repo]) != main else None
    own = f"refs/heads/{layout.branch}" if layout else None
    return [ref for ref in default_refs(str(main)) if ref == own] if own else []


def merge_command(release: Release, repo: str, lag: Lag) -> SuggestedCommand:
    """Return the command that brings a checkout up to date."""
    selector = "--change" if repo in release.members else "--infer"
    merge = ["git", "merge", "--no-edit", lag.branch]
    return wsctl("exec", selector, "--only", repo, "--", *merge, folder=release.home)


def lagging_libraries(release: Release) -> list[Finding]:
    """Return a finding for each library whose release would have shipped work that it lacks."""
    findings = []
    for repo in release.libraries:
        change = release.changes.get(repo)
        lag = find_lag(release, repo, change.is_shipped) if change else find_lag(release, repo)
        if lag:
            hint = Hint("Run ", merge_command(release, repo, lag), ", and test again.")
            findings.append(Finding("branch-behind", "warning", repo, str(lag), hint))
    return findings


def changes_elsewhere(release: Release) -> list[Finding]:
    """Point to an open change in a provider, in case the command was meant for that one."""
    tree, findings = release.tree, []
    changes = {} if release.has_own_branch else tree.members.all_changes
    for name, paths in sorted(changes.items()):
        providers = release.providers_of(release.libraries[0]).keys() & release.repos.folders.keys()
        keys = {str(release.repos.main_checkout(key)): key for key in providers}
        if path := min(keys.keys() & paths, default=None):
            folder = members_of(tree.scan, name).folders.get(path, path)
            message = f"it has the open change {name}, which this result is not about"
            hint = Hint("For that one, run ", wsctl("change status", folder=folder), ".")
            findings.append(Finding("change-elsewhere", "warning", keys[path], message, hint))
    return findings


def find_branches(release: Release, only: Collection[str] | None = None) -> dict[str, Branch]:
    """Return each dependant's branch with unreleased commits for the change, merged or not.

    Once a library is back on its default branch, the change's name is known only from the marks.
    """
    repos, found = release.repos, {}
    for name, paths in release.tree.members.all_changes.items():
        marked = {key for key in repos.folders if str(repos.main_checkout(key)) in paths}
        ref, libraries = f"refs/heads/{name}", marked.intersection(release.libraries)
        if not any(has_merged(repos.folders[key], ref) for key in libraries):
            continue
        for key in sorted(marked - libraries):
            folder = repos.folders[key]
            is_wanted = (only is None or key in only) and libraries & {*release.providers_of(key)}
            start = start_of_work(folder, ref) if is_wanted else None
            if start and not _is_released(key, str(repos.main_checkout(key)), ref):
                found[key] = Branch(name, start, has_merged(folder, ref))
    return found


def unmerged_branches(branches: dict[str, Branch]) -> list[Finding]:
    """Return a finding for each branch whose work was not read."""
    hint = "Merge that branch, and run the command again."
    return [
        Finding("branch-unmerged", "warning", repo, f"its work on {name} is not merged", hint)
        for repo, (name, _, is_merged) in branches.items()
        if not is_merged
    ]


def _is_released(repo: str, folder: str, ref: str) -> bool:
    tag = newest_release_tag(folder, [repo])
    return tag is not None and has_merged(folder, ref, f"refs/tags/{tag}")
