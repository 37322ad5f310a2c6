"""Give an agent a worktree, and commit its work there once it passes."""

from workspace_tool.change.branches import add_member
from workspace_tool.change.release import agents
from workspace_tool.change.release.model import Release
from wsctl_manifests.base.git import git_line, run_git
from wsctl_manifests.repo.paths import MARKER, RUNTIME_FOLDER

_USERS_FILES = (".", *(f":(exclude,glob)**/{name}/**" for name in (MARKER, RUNTIME_FOLDER)))


def prepare(release: Release, repo: str) -> str:
    """Make a repo a member, and return its checkout, in which an agent may now work."""
    folder = add_member(release.tree, str(release.repos.main_checkout(repo)), release.name or "")
    agents.mark(release, repo)
    return folder


def new_files(release: Release, repo: str) -> list[str]:
    """Return the files that a member's last commit added."""
    listing = ("diff-tree", "-r", "-z", "--no-commit-id", "--name-only", "--diff-filter=A", "HEAD")
    return list(filter(None, git_line(release.repos.folders[repo], *listing).split("\0")))


def commit(release: Release, repo: str, message: str) -> str:
    """Commit a member's work without wsctl's own files, and return the commit. Hooks run.

    Raise `GitError` if git or a hook refuses. The work then stays where it is.
    """
    folder = release.repos.folders[repo]
    run_git(folder, "add", "--all", "--", *_USERS_FILES)
    options = ["--quiet", "--cleanup=verbatim", "--file=-"]
    run_git(folder, "commit", *options, "--", *_USERS_FILES, stdin=message.encode(), timeout=None)
    return git_line(folder, "rev-parse", "HEAD")
