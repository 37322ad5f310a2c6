"""`wsctl init --tree` and `--all`: mark a tree's root, and adopt the git repos under it."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence

from workspace_tool.audit.pin import IdRegistry, assign_workspace, check_workspace, with_id
from workspace_tool.core import merge_driver
from workspace_tool.core.batch import Batch
from workspace_tool.core.context import Context
from workspace_tool.setup.init import (
    InitReport,
    add_description,
    checkout_at,
    summarise,
    unscanned_findings,
)
from workspace_tool.setup.planned_ids import forget_planned_ids, read_planned_ids, save_planned_ids
from wsctl_graph.dependencies.matching import Dependencies
from wsctl_graph.model import Inference
from wsctl_graph.router import Router
from wsctl_graph.scan import Scan
from wsctl_graph.unadopted import unadopted_checkouts
from wsctl_manifests.base.errors import BadInput, NotFound, Refused
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.packages.files import enclosing
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.identity import AUTO, id_from_folder, id_problem
from wsctl_manifests.repo.info import RepoInfo, read_repo
from wsctl_manifests.repo.paths import MARKER, TREE_FILE, is_repo, is_within
from wsctl_manifests.repo.worktrees import Checkout

# Comments only: a file that has a setting must be validated, which slows every command.
TEMPLATE = """\
# This file marks the root of a tree of repos. Every setting is optional.
# `wsctl config show` lists them, and `wsctl config set KEY VALUE` changes one.

# [scan]
# max_depth = 4
# exclude = ["archive/"]     # gitignore patterns

# [routing]
# require_mutual = true      # both ends must declare a route
# external = ["stripe"]      # providers that are not repos

# [workspaces.shop]
# substrate = "embedded"     # or "external", or "none"

# [[audit.ignore]]
# code = "declaration-one-sided"
# repo = "storefront"
# reason = "analytics only listens"
"""


def init_tree(context: Context, *, dry_run: bool = False) -> InitReport:
    """Write `wsctl.toml` at the root, if there is none."""
    return InitReport(context.root, [], dry_run, _mark_root(context.root, dry_run=dry_run))


def init_all(
    context: Context,
    paths: Sequence[str] = (),
    *,
    workspace: str | None = None,
    packages: bool = False,
    dry_run: bool = False,
) -> InitReport:
    """Pin an id and create an inbox in every git repo under the root, or in `paths`.

    `packages` also adopts the members of their package workspaces.
    """
    if workspace is not None:
        check_workspace(workspace.strip())
    tree = context.without_repo()
    found = _repos_at(tree, paths) if paths else _all_repos(tree)
    found += _members_of(tree, found) if packages else []
    new = _with_unique_ids(found, tree.scan)
    scan = Scan(tree.root, tree.settings.scan, [new.get(repo.path, repo) for repo in found])
    registry, batch = IdRegistry(Router(scan, tree.settings.routing)), Batch(tree.root)
    adopted = []
    for repo in (new.get(repo.path, repo) for repo in found):
        with batch.attempt(repo) as changes:
            if repo.path not in new:
                edits.add_inbox(changes, repo.paths)
            if repo.path in new or not repo.manifest.id:
                repo = registry.pin(changes, repo, repo.id)
                add_description(changes, repo)
            edits.add_inbox(changes, repo.paths)
            adopted.append(repo)
    if workspace is not None:
        adopted = [
            _join_workspace(batch, repo, workspace.strip(), may_move=bool(paths))
            for repo in adopted
        ]
    if not dry_run:
        save_planned_ids(tree.scan, new.values())
    # A nested wsctl.toml would separate these repos from the outer tree and its policies.
    written = [] if tree.tree_file else _mark_root(tree.root, dry_run=dry_run)
    written += batch.finish(dry_run=dry_run)
    if not dry_run and not batch.unwritten:
        forget_planned_ids(tree.scan)
    changed = {change.file.rpartition(os.sep + MARKER)[0] for change in written}
    repos = [
        summarise(repo, is_new=repo.path in new, is_changed=repo.path in changed)
        for repo in sorted(adopted, key=lambda repo: repo.key)
        if repo.path not in batch.unwritten
    ]
    findings = tree.scan.folder_findings + batch.findings
    if paths and not dry_run:
        findings += unscanned_findings(tree, [repo for repo in adopted if is_repo(repo.path)])
    if not dry_run:
        findings += merge_driver.register((repo.id, repo.path) for repo in repos)
    return InitReport(tree.root, repos, dry_run, written, findings=findings)


def _join_workspace(batch: Batch, repo: RepoInfo, workspace: str, *, may_move: bool) -> RepoInfo:
    """Put a repo into a workspace. It leaves its current one only if `may_move` is set."""
    with batch.attempt(repo) as changes:
        if (
            repo.workspace
            and normalize_name(repo.workspace) != normalize_name(workspace)
            and not may_move
        ):
            command = wsctl("init --workspace", workspace, folder=repo.path)
            message = f"It stays in the workspace '{repo.workspace}'."
            raise Refused("workspace-kept", message, Hint("To move it: ", command, "."))
        return assign_workspace(changes, repo, workspace)
    return repo


def _mark_root(root: str, *, dry_run: bool) -> list[FileChange]:
    path, changes = os.path.join(root, TREE_FILE), Changes(root)
    if not os.path.lexists(path):
        changes.edit(path).text = TEMPLATE
    return changes.finish(dry_run=dry_run)


def _all_repos(tree: Context) -> list[RepoInfo]:
    repos = [*tree.scan.repos, *map(read_repo, unadopted_checkouts(tree.scan))]
    if all(repo.path == tree.root for repo in repos) and not (repos and tree.tree_file):
        raise NotFound(
            "tree-empty",
            f"There is no git repo down to {tree.scan.max_depth} levels below {tree.root}.",
            Hint(
                "Run this in the folder that holds your repos, or list folders: ",
                wsctl("init --all PATH...", complete=False),
                ". For this project alone, use ",
                wsctl("init"),
                ".",
            ),
        )
    return repos


def _repos_at(tree: Context, paths: Sequence[str]) -> list[RepoInfo]:
    repos: dict[str, RepoInfo] = {}
    for path in paths:
        repo = read_repo(checkout_at(tree, path))
        if not is_within(repo.path, tree.root) and repo.path not in tree.scan.git_roots:
            message = f"{path} is not under the root, {tree.root}."
            raise BadInput("folder-outside", message, "Specify the tree's root with --root PATH.")
        repos.setdefault(repo.path, repo)
    return list(repos.values())


def _members_of(tree: Context, repos: list[RepoInfo]) -> list[RepoInfo]:
    """Return the packages in these repos, named as packages: `@acme/ui` becomes `acme-ui`."""
    paths = {repo.path for repo in repos}
    return [
        read_repo(Checkout(member.path, name=member.id))
        for member in Dependencies(tree.router, Inference()).members
        if member.path not in paths and enclosing(member.path, paths)
    ]


def _with_unique_ids(found: list[RepoInfo], scan: Scan) -> dict[str, RepoInfo]:
    """Name the new repos. Folders that share a name are all prefixed with their parent's."""
    planned = read_planned_ids(scan)
    named = {
        repo.path: with_id(repo, planned[path])
        for repo in found
        if (path := scan.relative(repo.path)) in planned and repo.manifest.file is None
    }
    repos = [repo for repo in found if not is_repo(repo.path) and repo.path not in named]
    uses = Counter(repo.key for repo in repos)
    taken = {AUTO, *(repo.key for repo in named.values())}

    def is_free(name: str) -> bool:
        return not (id_problem(name) or normalize_name(name) in taken or scan.by_name(name))

    wanted = {repo for repo in repos if uses[repo.key] == 1 and is_free(repo.id)}
    taken |= {repo.key for repo in wanted}
    for repo in repos:
        repo_id = repo.id if repo in wanted else next(filter(is_free, _longer_ids(repo, scan)))
        taken.add(normalize_name(repo_id))
        named[repo.path] = with_id(repo, repo_id)
    return named


def _longer_ids(repo: RepoInfo, scan: Scan) -> Iterator[str]:
    parts = scan.relative(repo.path).split("/")
    for length in range(min(2, len(parts)), len(parts) + 1):
        yield id_from_folder("-".join(parts[-length:]))
    stem = "repo" if id_problem(f"{repo.id}-9999") else repo.id
    yield from (f"{stem}-{number}" for number in itertools.count(2))
