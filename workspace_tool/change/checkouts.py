"""Choose the checkout of each repo that a command reads or runs in."""

from pathlib import Path

from workspace_tool.core.context import Context
from wsctl_graph.network import Graph
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.base.git import GitError, git_line
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.paths import is_within, real_path
from wsctl_manifests.repo.worktrees import Checkout, find_checkout, resolve_unadopted


def checkout_folders(tree: Context, graph: Graph) -> dict[str, str]:
    """Return the folder of each repo under the root. For the current repo it may be a worktree."""
    current = {checkout.paths.repo: checkout.folder for checkout in _checkouts_around(tree.cwd)}
    return {
        key: current.get(node["info"].path, node["info"].path)
        for key, node in graph.nodes(data=True)
        if node["kind"] in ("repo", "plain") and is_within(node["info"].path, tree.root)
    }


def current_key(tree: Context, folders: dict[str, str]) -> str | None:
    """Return the innermost repo around the current folder, or None at the root."""
    if tree.cwd == tree.root:
        return None
    around = [key for key, folder in folders.items() if is_within(tree.cwd, folder)]
    for checkout in [] if around else _checkouts_around(tree.cwd):
        path = checkout.paths.repo
        if path != tree.root and is_within(path, tree.root) and tree.infer is not False:
            raise _not_scanned(tree, checkout)
    return max(around, key=lambda key: len(folders[key]), default=None)


def _not_scanned(tree: Context, checkout: Checkout) -> NotFound:
    finding = tree.scan.unscanned_finding(checkout.name, checkout.paths.repo)
    return NotFound("repo-unknown", f"{checkout.name}: {finding.message}.", finding.hint)


def _checkouts_around(folder: str) -> list[Checkout]:
    """Return the git checkout and the adopted repo that a folder is in, where there are such."""
    layout, adopted = find_layout(folder), find_checkout(folder)
    plain = [resolve_unadopted(layout.top)[1]] if layout else []
    return plain + ([adopted] if adopted else [])


def branch_of(folder: str) -> str | None:
    """Return the branch that is checked out in a folder, if there is one."""
    try:
        return git_line(folder, "branch", "--show-current") or None
    except GitError:
        return None


def checkout_of_branch(repo: str, branch: str) -> str | None:
    """Return a repo's folder in the worktree that has a branch checked out, if one has."""
    layout = find_layout(repo)
    try:
        listing = git_line(repo, "worktree", "list", "--porcelain", "-z") if layout else ""
    except GitError:
        return None
    for entry in listing.split("\0\0"):
        top, *fields = entry.split("\0")
        if layout and f"branch refs/heads/{branch}" in fields:
            folder = layout.under(real_path(top.removeprefix("worktree ")))
            return folder if Path(folder).is_dir() else None
    return None
