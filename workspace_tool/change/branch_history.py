"""Ask git where a branch began, whether it was merged, and what has arrived since."""

import re
from collections.abc import Iterator
from contextlib import suppress

from workspace_tool.change.base_commit import default_branch, is_ancestor
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.git import GitError, git_line

_COMMITTED = re.compile(r"(commit|cherry-pick|revert|am):")
_ADVANCED = re.compile(
    r"commit|cherry-pick|revert|am:|merge|rebase|update by push|pull(?!.*: storing)"
    r"|fetch.*: (fast-forward|forced-update)"
)
_MAX_PATHS = 100
_MAX_COMMITS = 50


def has_merged(folder: str, ref: str, into: str = "HEAD") -> bool:
    """Return whether `into` has taken in a branch, even by a squash or a rebase."""
    if is_ancestor(folder, ref, into):
        return True
    with suppress(GitError):
        base = git_line(folder, "merge-base", "--end-of-options", ref, into)
        files = _differing_files(folder, base, ref)
        paths = [f":(top,literal){path}" for path in sorted(files)[:_MAX_PATHS]]
        commits = git_line(folder, "rev-list", "--reverse", f"{base}..{into}", "--", *paths).split()
        return any(
            files.isdisjoint(_differing_files(folder, commit, ref))
            for commit in commits[:_MAX_COMMITS]
        )
    return False


def start_of_work(folder: str, ref: str) -> str | None:
    """Return the commit before a branch's first. After a merge, only the reflog knows that."""
    commits = (commit for commit, action in _reflog(folder, ref) if _COMMITTED.match(action))
    return next((f"{commit}^" for commit in commits), None)


def default_refs(folder: str) -> list[str]:
    """Return the default branch, local and remote. The clone may lack the local one."""
    with suppress(BadInput, GitError):
        ref = default_branch(folder)
        is_remote = ref.startswith("refs/remotes/")
        return [f"refs/heads/{ref.split('/', 3)[-1]}", ref] if is_remote else [ref]
    return []


def refs_to_follow(folder: str, branch: str, *, with_default: bool) -> Iterator[str]:
    """Yield a branch's upstream, and the default branch that it began on, if they have moved.

    One that has not moved since the clone is ahead only because the user chose an older commit.
    """
    own = f"refs/heads/{branch}"
    columns = "--format=%(upstream) %(upstream:trackshort)"
    upstream, _, tracking = git_line(folder, "for-each-ref", columns, own).partition(" ")
    refs = [upstream] if "<" in tracking else []
    for first, _ in _reflog(folder, own)[:1] if with_default else ():
        refs += (ref for ref in default_refs(folder) if is_ancestor(folder, first, ref))
    for ref in dict.fromkeys(refs):
        if any(_ADVANCED.match(action) for _, action in _reflog(folder, ref)):
            yield ref


def _reflog(folder: str, ref: str) -> list[tuple[str, str]]:
    """Return each commit that a ref has named and what moved it there, oldest first."""
    with suppress(GitError):
        log = git_line(folder, "log", "--walk-reflogs", "--format=%H %gs", ref, "--")
        return [line.partition(" ")[::2] for line in reversed(log.splitlines())]
    return []


def _differing_files(folder: str, one: str, other: str) -> set[str]:
    listing = git_line(folder, "diff-tree", "-r", "-z", "--name-only", one, other)
    return set(listing.split("\0")) - {""}
