"""`change start` and `change finish`: one branch, with a checkout in each member."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from workspace_tool.change.base_commit import is_ancestor, is_default_branch
from workspace_tool.change.branch_history import default_refs
from workspace_tool.change.checkouts import checkout_folders, current_key
from workspace_tool.change.diff import uncommitted_files
from workspace_tool.core.context import Context
from workspace_tool.core.members import MARK, marked_changes, members_of
from workspace_tool.core.nodes import find_node
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.sync import sync_store
from workspace_tool.waking.run_files import RunHistory
from wsctl_graph.network import keys_by_path
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, did_you_mean
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.git import GitError, git_line, resolve_commit, run_git
from wsctl_manifests.base.shell import quote
from wsctl_manifests.base.text import one_line
from wsctl_manifests.repo.git_layout import GitLayout, find_layout
from wsctl_manifests.repo.paths import RUNTIME_FOLDER

# A repo's hooks are its own code, and run only under commands whose purpose is to run that.
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


class Member(Struct, frozen=True):
    """A repo, and the folder in which it has the branch checked out."""

    repo: str
    path: str


class Started(Report):
    """Every member of the change, those from earlier runs included."""

    name: str
    members: list[Member]
    dry_run: bool = False


class Finished(Report):
    """The worktrees that were removed, and the repos that still have the branch."""

    name: str
    removed: list[Member]
    kept_branches: list[str]
    dry_run: bool = False


def start_change(
    context: Context, name: str, repos: Sequence[str] = (), *, dry_run: bool = False
) -> Started:
    """Switch the current repo to a branch, and give each of `repos` a worktree that has it."""
    tree = context.change_tree()
    graph, folders = tree.dependencies, checkout_folders(tree, tree.dependencies)
    _require_valid_name(tree.cwd, name)
    current = current_key(tree, folders)
    listed = [find_node(tree, graph, repo) for repo in repos]
    keys = list(dict.fromkeys(filter(None, [current, *listed])))
    if not keys:
        hint = "Run this in the repo that you are changing, or list the repos after the name."
        raise BadInput("usage", "The change has no repo to start in.", hint)
    paths = {key: str(graph.nodes[key]["info"].path) for key in keys}
    places = {}
    for key, path in paths.items():  # Everything is checked before anything is written.
        _require_usable(tree, key, path, name, is_under_root=key in folders)
        if current and _layout(path).common == _layout(folders[current]).common:
            places[key] = _layout(path).under(_layout(folders[current]).top)  # It switches too.
        else:
            places[key] = _place_for(tree, path, name)
    if current:
        _require_free(folders[current], name)
    for key in [] if dry_run else keys:
        if key == current:
            _switch(folders[key], name)
        add_member(tree, paths[key], name)
    names = keys_by_path(graph)
    earlier = members_of(tree.scan, name).folders
    members = {names[path]: folder for path, folder in earlier.items() if path in names} | places
    return Started(name, [Member(key, members[key]) for key in sorted(members)], dry_run)


def add_member(tree: Context, repo: str, name: str) -> str:
    """Make the repo at a path a member, and return its checkout of the branch."""
    layout = _layout(repo)
    with _explain_failure(repo):
        _remove_unfinished_worktree(tree, layout, name)
        if layout.checkout_of_branch(name) is None:
            atomic.make_ignored_folder(str(Path(tree.root, RUNTIME_FOLDER)))
            top = str(_worktree_top(tree, layout, name))
            _create_branch(repo, name)
            run_git(repo, *_NO_HOOKS, "worktree", "add", "--quiet", top, name, timeout=None)
        if repo not in marked_changes(tree.scan).get(name, []):
            run_git(
                repo, "config", "--add", f"branch.{name}.{MARK}", Path(layout.inside).as_posix()
            )
    return _place_for(tree, repo, name)


def finish_change(context: Context, name: str, *, dry_run: bool = False) -> Finished:
    """Remove a change's worktrees and marks, and those of its branches that are merged."""
    tree = context.dependency_tree()
    changes = marked_changes(tree.scan)
    if name not in changes:
        known = f"The changes are: {', '.join(sorted(changes))}." if changes else "There is none."
        hint = did_you_mean(name, changes) or known
        raise NotFound("change-not-found", f"No change under {tree.root} is called '{name}'.", hint)
    names, members = keys_by_path(tree.dependencies), members_of(tree.scan, name)
    own = {repo: at for repo, at in members.folders.items() if is_own_worktree(tree, at, name)}
    for repo, folder in own.items():
        _require_removable(tree, repo, folder)
    kept = []
    for repo in changes[name]:  # The packages of a monorepo share a branch, so decide first.
        with _explain_failure(repo):
            is_in_use = repo in members.folders and repo not in own
            kept += [repo] if is_in_use or not _is_merged(repo, name) else []
    if not dry_run:
        for repo in changes[name]:
            with _explain_failure(repo):
                _leave(tree, repo, name, own.get(repo), keep_branch=repo in kept)
        _remove_empty_folders(change_folder(tree, name))
    removed = [Member(names.get(repo, repo), folder) for repo, folder in own.items()]
    return Finished(name, removed, sorted(names.get(repo, repo) for repo in kept), dry_run)


def change_folder(tree: Context, name: str) -> Path:
    """Return the folder that holds the worktrees of a change."""
    return Path(tree.root, RUNTIME_FOLDER, "changes", name)


def is_own_worktree(tree: Context, folder: str, name: str) -> bool:
    """Return whether wsctl made a checkout, as opposed to the user."""
    return Path(folder).is_relative_to(change_folder(tree, name).resolve())


def _is_merged(repo: str, name: str) -> bool:
    """Return whether the default branch, local or remote, has every commit of a branch."""
    return any(is_ancestor(repo, f"refs/heads/{name}", ref) for ref in default_refs(repo))


def _require_valid_name(folder: str, name: str) -> None:
    if not name.startswith("-") and name not in ("HEAD", "@"):
        try:
            run_git(folder, "check-ref-format", f"refs/heads/{name}")
        except GitError as error:
            if error.exit_code is None:
                raise BadInput("git-failed", f"{error}.", "Install git.") from None
        else:
            return
    message = f"Git does not allow '{one_line(name, 80)}' as the name of a branch."
    raise BadInput("name-invalid", message, "Use a name such as drop-soft-str.")


def _require_usable(tree: Context, key: str, path: str, name: str, *, is_under_root: bool) -> None:
    if not is_under_root:
        message = f"{key} is outside the root, {tree.root}."
        raise BadInput("repo-outside-root", message, "Use a --root that contains it.")
    _layout(path)
    with _explain_failure(path):
        if resolve_commit(path, "HEAD") is None:
            raise BadInput("git-failed", f"{key} has no commit yet.", "Commit its files first.")
        if is_default_branch(path, name):
            message = f"{name} is the default branch of {key}, so it cannot be a change."
            raise BadInput("name-invalid", message, "Choose the name of a new branch.")


def _require_free(folder: str, name: str) -> None:
    elsewhere = _layout(folder).checkout_of_branch(name)
    if elsewhere not in (None, folder):
        message = f"The branch {name} is checked out in {elsewhere}, so it cannot be here too."
        raise Refused("branch-in-use", message, "Run the command there, or choose another name.")


def _require_removable(tree: Context, repo: str, folder: str) -> None:
    top = _layout(folder).top
    with _explain_failure(folder):
        files = uncommitted_files(top)
    if files:
        message = f"{top} has uncommitted work, such as {one_line(files[0], 100)}."
        hint = f"Commit it, or discard it with `git -C {quote(top)} stash --include-untracked`."
        raise Refused("worktree-dirty", message, hint)
    info = tree.scan.at(repo)
    if info and RunHistory(info.paths).is_running():
        message = f"An agent is running in {info.id}."
        raise Refused("worktree-dirty", message, "Wait for it to end, and run the command again.")


def _place_for(tree: Context, repo: str, name: str) -> str:
    layout = _layout(repo)
    return layout.checkout_of_branch(name) or layout.under(str(_worktree_top(tree, layout, name)))


def _worktree_top(tree: Context, layout: GitLayout, name: str) -> Path:
    """A clone keeps its path from the root. One that holds the root is placed under its name."""
    top, folder = Path(layout.top), change_folder(tree, name)
    is_below = top.is_relative_to(tree.root) and top != Path(tree.root)
    return folder / (top.relative_to(tree.root) if is_below else top.name)


def _create_branch(folder: str, name: str) -> None:
    """Create the branch unless it exists: from a remote that has it, or else from HEAD."""
    if resolve_commit(folder, f"refs/heads/{name}"):
        return
    remote = f"refs/remotes/origin/{name}"
    start = ("--track", name, remote) if resolve_commit(folder, remote) else (name,)
    run_git(folder, *_NO_HOOKS, "branch", *start)


def _switch(folder: str, name: str) -> None:
    if _layout(folder).branch != name:
        with _explain_failure(folder):
            _create_branch(folder, name)
            run_git(folder, *_NO_HOOKS, "switch", "--quiet", name, timeout=None)


def _remove_unfinished_worktree(tree: Context, layout: GitLayout, name: str) -> None:
    """Forget a worktree whose folder was deleted, or whose creation was killed half way."""
    top = _worktree_top(tree, layout, name)
    listing = git_line(layout.top, "worktree", "list", "--porcelain", "-z")
    for entry in listing.split("\0\0"):
        path, *fields = entry.split("\0")
        is_ours = Path(path.removeprefix("worktree ")) == top.resolve()
        if is_ours and (not top.exists() or "locked initializing" in fields):
            run_git(layout.top, "worktree", "remove", "--force", "--force", str(top))


def _leave(tree: Context, repo: str, name: str, folder: str | None, *, keep_branch: bool) -> None:
    info = tree.scan.at(repo)
    if folder and info:  # An agent in a sandbox may have left mail in the worktree.
        store = MailStore(tree.with_repo(info).keeping_git_status())
        with store.locked():
            sync_store(store)
    if folder and Path(folder).exists():  # Another package of the same clone may have removed it.
        run_git(repo, "worktree", "remove", "--force", _layout(folder).top, timeout=None)
    with suppress(GitError):  # Likewise, its mark and its branch may be gone.
        if keep_branch:
            run_git(repo, "config", "--unset-all", f"branch.{name}.{MARK}")
        else:
            run_git(repo, *_NO_HOOKS, "branch", "--delete", "--force", name)


def _remove_empty_folders(top: Path) -> None:
    for folder in [*sorted(top.glob("**/"), reverse=True), *top.parents]:
        if folder.name == RUNTIME_FOLDER:
            break
        with suppress(OSError):
            folder.rmdir()


def _layout(folder: str) -> GitLayout:
    layout = find_layout(folder)
    if layout is None:
        message = f"{folder} is not a git repo, so it cannot have a branch."
        raise BadInput("git-failed", message, "Run `git init` there, and commit its files.")
    return layout


@contextmanager
def _explain_failure(folder: str) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        hint = "Fix that, and run the command again. It continues where it stopped."
        raise BadInput("git-failed", f"Git failed in {folder}: {error}", hint) from None
