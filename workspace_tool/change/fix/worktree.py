"""Tell an agent's uncommitted work from the user's, and commit it once it passes.

A mark in the clone's git config says that the work in a checkout is an agent's. It is set before
the agent starts, so it outlasts a kill.
"""

from contextlib import suppress

from workspace_tool.change.branches import add_member, is_own_worktree
from workspace_tool.change.diff import uncommitted_files
from workspace_tool.change.release.model import Release
from wsctl_manifests.base.git import GitError, git_line, run_git
from wsctl_manifests.base.text import one_line
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.paths import MARKER, RUNTIME_FOLDER

_USERS_FILES = (".", *(f":(exclude,glob)**/{name}/**" for name in (MARKER, RUNTIME_FOLDER)))


def reason_against(release: Release, repo: str) -> str | None:
    """Return why no agent may work on a repo's branch, or None."""
    main = str(release.repos.main_checkout(repo))
    layout = find_layout(main)
    if layout is None:
        return "it is not a git repo, so it cannot have a branch"
    folder = layout.checkout_of_branch(release.name or "")
    if folder == main:
        return f"its main checkout has the branch {release.name}, and an agent never works there"
    try:
        files = uncommitted_files(folder) if folder else []
    except GitError as error:
        # A worktree of wsctl's that git cannot read was left half made, and is made again.
        is_own = folder and is_own_worktree(release.tree, folder, release.name or "")
        return None if is_own else str(error)
    if files and not _is_marked(release, repo):
        example = one_line(files[0], 100)
        return f"its worktree has uncommitted work that is not an agent's, such as {example}"
    return None


def prepare(release: Release, repo: str) -> str:
    """Make a repo a member, and return its checkout, in which an agent may now work."""
    main = str(release.repos.main_checkout(repo))
    folder = add_member(release.tree, main, release.name or "")
    run_git(main, "config", _key(release, repo), "true")
    return folder


def has_agents_work(release: Release, repo: str) -> bool:
    """Return whether an earlier run left work in a member's checkout."""
    change = release.changes.get(repo)
    return bool(change and change.dirty) and repo in release.members and _is_marked(release, repo)


def commit(release: Release, repo: str, message: str) -> str:
    """Commit a member's work without wsctl's own files, and return the commit. Hooks run.

    Raise `GitError` if git or a hook refuses. The work then stays where it is.
    """
    folder = release.repos.folders[repo]
    run_git(folder, "add", "--all", "--", *_USERS_FILES)
    options = ["--quiet", "--cleanup=verbatim", "--file=-"]
    run_git(folder, "commit", *options, "--", *_USERS_FILES, stdin=message.encode(), timeout=None)
    return git_line(folder, "rev-parse", "HEAD")


def release_if_clean(release: Release, repo: str) -> None:
    """Take the mark away if no work is left, so that any later edit counts as the user's."""
    with suppress(GitError):
        if not uncommitted_files(release.repos.folders[repo]):
            run_git(release.repos.folders[repo], "config", "--unset", _key(release, repo))


def _is_marked(release: Release, repo: str) -> bool:
    with suppress(GitError):
        return bool(git_line(release.repos.main_checkout(repo), "config", _key(release, repo)))
    return False


def _key(release: Release, repo: str) -> str:
    """The packages of a monorepo share a config, and a key can hold only letters and digits."""
    layout = find_layout(str(release.repos.main_checkout(repo)))
    package = layout.inside.encode().hex() if layout and layout.inside != "." else ""
    return f"branch.{release.name}.wsctlfixing{package}"
