"""Decide whether `change fix` may start an agent for a dependant, and who then asks it.

A mark in the clone's git config says that the uncommitted work on a branch is an agent's. It is set
before the agent starts, so it outlasts a kill. It names the commit under that work, so any later
commit ends it.
"""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workspace_tool.change.branches import is_own_worktree
from workspace_tool.change.diff import copy_files_at, uncommitted_files
from workspace_tool.change.release.assessment import Dependant
from workspace_tool.change.release.model import Release
from workspace_tool.change.release.weakened_tests import CONFIG_FILE
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.settings import read_settings
from workspace_tool.hosts.dispatch.agent_run import reason_against
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.git import GitError, git_line, run_git
from wsctl_manifests.base.hints import SuggestedCommand, wsctl
from wsctl_manifests.base.text import one_line
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.info import RepoInfo


class Obstacle(NamedTuple):
    """Why a repo gets no agent, and the command that helps, if one does."""

    reason: str
    next: SuggestedCommand | None = None


def find_obstacle(dependant: Dependant) -> Obstacle | None:
    """Return what keeps `change fix` from starting an agent for a dependant, or None."""
    release, repo = dependant.release, dependant.repo
    info = release.effect.graph.nodes[repo]["info"]
    setup = wsctl("setup", folder=release.tree.root)
    if repo in release.libraries:
        return Obstacle("the change begins there")
    if repo not in release.repos.folders:
        return Obstacle("it is outside the root")
    if not isinstance(info, RepoInfo):
        return Obstacle("it is not adopted, so it cannot get a notice", setup)
    if dependant.state == "broken" and dependant.waits_for:
        between = dependant.waits_for[0]
        return Obstacle(
            f"the cause may be in {between}, which uses a removed symbol and is untested"
        )
    if choose_sender(dependant) is None:
        return Obstacle("none of its providers declares a route to it", setup)
    reason = reason_against(info) or _reason_against_checkout(release, repo)
    if reason and not info.config.allows_dispatch and repo not in release.members:
        start = wsctl("change start", release.name or "", repo, folder=release.home)
        return Obstacle(reason, start)
    return Obstacle(reason) if reason else None


def choose_sender(dependant: Dependant) -> str | None:
    """Return the provider that the change comes through, and that may write to the repo."""
    release, graph = dependant.release, dependant.release.effect.graph
    consumer = graph.nodes[dependant.repo]["info"]
    signed = {key for key, asked in dependant.asked.items() if asked.is_signed_off}
    libraries = [key for key in release.libraries if graph.has_edge(dependant.repo, key)]
    between = [key for key in graph[dependant.repo] if release.reaches(key)]
    libraries.sort(key=signed.__contains__)
    between.sort(key=lambda key: (key not in dependant.asked, key not in release.members, key))
    # A repo whose branch has dropped the dependency goes on with whoever asked it.
    for key in libraries or between or dependant.asked:
        provider = graph.nodes[key]["info"]
        is_adopted = isinstance(provider, RepoInfo) and isinstance(consumer, RepoInfo)
        may_write = is_adopted and key in release.repos.folders
        if may_write and release.tree.router.route_to(provider, consumer).verdict != "refused":
            return key
    return None


def has_agents_work(release: Release, repo: str) -> bool:
    """Return whether an agent has left work in a member's checkout."""
    change = release.changes.get(repo)
    return bool(change and change.dirty) and repo in release.members and _is_marked(release, repo)


def mark(release: Release, repo: str) -> None:
    """Record that what is uncommitted on a repo's branch is an agent's work."""
    run_git(release.repos.main_checkout(repo), "config", _key(release, repo), _tip(release, repo))


def unmark_if_clean(release: Release, repo: str) -> None:
    """Take the mark away if no work is left, so that any later edit counts as the user's."""
    with suppress(GitError):
        if not uncommitted_files(release.repos.folders[repo]):
            run_git(release.repos.folders[repo], "config", "--unset", _key(release, repo))


def _reason_against_checkout(release: Release, repo: str) -> str | None:
    main = str(release.repos.main_checkout(repo))
    layout = find_layout(main)
    if layout is None:
        return "it is not a git repo, so it cannot have a branch"
    folder = layout.checkout_of_branch(release.name or "")
    if folder == main:
        return f"its main checkout has the branch {release.name}, and an agent never works there"
    if _has_uncommitted_test_settings(Path(main)):
        return "its test.* settings are not committed, so a worktree would not have them"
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


def _has_uncommitted_test_settings(main: Path) -> bool:
    """A config that git does not track is no obstacle, because a worktree then uses this one."""
    with tempfile.TemporaryDirectory() as scratch, suppress(BadInput, Untested):
        copy_files_at(main, "HEAD", CONFIG_FILE.__eq__, Path(scratch))
        return vars(read_settings(Path(scratch), main)) != vars(read_settings(main, main))
    return False


def _is_marked(release: Release, repo: str) -> bool:
    with suppress(GitError):
        marked = git_line(release.repos.main_checkout(repo), "config", _key(release, repo))
        return marked == _tip(release, repo)
    return False


def _tip(release: Release, repo: str) -> str:
    """In a monorepo, a commit in one package leaves the work in the others as it is."""
    branch = f"refs/heads/{release.name}"
    return git_line(release.repos.main_checkout(repo), "rev-list", "-1", branch, "--", ".")


def _key(release: Release, repo: str) -> str:
    """The packages of a monorepo share a config, and a key can hold only letters and digits."""
    layout = find_layout(str(release.repos.main_checkout(repo)))
    package = layout.inside.encode().hex() if layout and layout.inside != "." else ""
    return f"branch.{release.name}.wsctlfixing{package}"
