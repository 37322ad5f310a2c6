"""Choose the checkout of each repo that a command reads or runs in."""

from workspace_tool.core.context import Context
from workspace_tool.core.members import checkout_around, marked_changes, members_of
from wsctl_graph.dependencies.affected import find_affected
from wsctl_graph.network import Graph, keys_by_path
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.repo.paths import is_within
from wsctl_manifests.repo.worktrees import Checkout


def checkout_folders(tree: Context, graph: Graph) -> dict[str, str]:
    """Return the folder of each repo under the root. For a member it may be a worktree."""
    return {
        key: tree.members.checkout_of(node["info"].path)
        for key, node in graph.nodes(data=True)
        if node["kind"] in ("repo", "plain") and is_within(node["info"].path, tree.root)
    }


def one_change(tree: Context) -> Context:
    """Return the tree with the change that a command is about. At the root, there must be one."""
    if tree.members.folders:
        return tree
    checkouts = started_changes(tree)
    if len(checkouts) == 1:
        return tree.seen_from(*checkouts.values())
    places = [f"{name} is in {folder}." for name, folder in checkouts.items()]
    hint = " ".join(
        ["Run this in the repo that you changed, or name it with -C PATH.", *places[:5]]
    )
    raise BadInput("not-in-repo", "A change belongs to a repo, and this folder is in none.", hint)


def started_changes(tree: Context) -> dict[str, str]:
    """Return a checkout of each change that `change start` has marked, by the change's name."""
    found = {name: members_of(tree.scan, name).folders for name in marked_changes(tree.scan)}
    return {name: next(iter(folders.values())) for name, folders in found.items() if folders}


def member_keys(tree: Context) -> list[str]:
    """Return the keys of the current change's members that have a checkout."""
    keys = keys_by_path(tree.dependencies)
    inside = (repo for repo in tree.members.folders if is_within(repo, tree.root))
    return sorted(keys[repo] for repo in inside if repo in keys)


def member_packages(tree: Context) -> list[str]:
    """Return the names of the members' packages. A shipped id leaves out the ranges on them.

    A dependant that a member requires counts too, because `change plan --apply` may add it later.
    """
    if tree.infer is False:
        return []
    graph, members = tree.dependencies, member_keys(tree)
    dependants = {repo.id for repo in find_affected(graph, dict.fromkeys(members, ()))}
    keys = {*members, *(other for key in members for other in graph[key] if other in dependants)}
    paths = {graph.nodes[key]["info"].path for key in keys} if len(keys) > 1 else set()
    files = (file for file in tree.packages.files if file.project in paths)
    return sorted({file.package.name for file in files if file.package.name})


def current_key(tree: Context, folders: dict[str, str]) -> str | None:
    """Return the innermost repo around the current folder, or None at the root."""
    if tree.cwd == tree.root:
        return None
    around = [key for key, folder in folders.items() if is_within(tree.cwd, folder)]
    checkout = None if around or tree.infer is False else checkout_around(tree.cwd)
    if checkout and checkout.paths.repo != tree.root and is_within(checkout.paths.repo, tree.root):
        raise _not_scanned(tree, checkout)
    return max(around, key=lambda key: len(folders[key]), default=None)


def _not_scanned(tree: Context, checkout: Checkout) -> NotFound:
    finding = tree.scan.unscanned_finding(checkout.name, checkout.paths.repo)
    return NotFound("repo-unknown", f"{checkout.name}: {finding.message}.", finding.full_hint)
