"""The selectors with which `exec`, `dispatch`, `repos` and `graph order` choose their repos."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.core.filters import filter_by
from workspace_tool.core.gaps import find_gaps, missing_members
from wsctl_graph.model import Infer
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.repo.paths import is_within

if TYPE_CHECKING:  # `repos` with no selector does not load networkx.
    from workspace_tool.change.affected import Effect
    from wsctl_graph.network import Graph


class Selectors(Struct, frozen=True):
    """A repo must pass every selector that is set, and one of the values of each."""

    only: Sequence[str] = ()
    workspace: Sequence[str] = ()
    owner: Sequence[str] = ()
    dependents_of: Sequence[str] = ()
    dependencies_of: Sequence[str] = ()
    affected: bool = False
    change: bool = False
    """The members of the current change."""
    since: str | None = None
    infer: Infer = None
    all: bool = False
    """Start from every repo. With `affected`, look for changes in every repo."""

    @property
    def narrows(self) -> bool:
        """Whether any selector is set that can leave a repo out."""
        return self.follows_dependencies or any(
            (self.only, self.workspace, self.owner, self.change)
        )

    @property
    def follows_dependencies(self) -> bool:
        """Whether the choice depends on the dependency graph."""
        return self.affected or any((self.dependents_of, self.dependencies_of))


EVERY_REPO = Selectors()


class SelectedRepos(Struct, frozen=True):
    """The chosen repos, with the dependency graph of the whole tree."""

    tree: Context
    graph: Graph
    folders: dict[str, str]
    """The folder of each chosen repo, by its key in the graph."""
    findings: list[Finding]
    effect: Effect | None = None
    """With `affected`, the changes and what they reach."""
    skipped: dict[str, str] = {}
    """The repos that the selectors reach but in which nothing may run, each with the reason."""


def select_repos(
    context: Context,
    selectors: Selectors,
    *,
    asks_about_dependencies: bool = False,
    follows_change: bool = False,
) -> SelectedRepos:
    """Apply selectors to the repos under the root.

    Repos that are not adopted count if the question is about dependencies, or with `--infer`.
    The other members of a change are read from its branch then too, or with `follows_change`.
    """
    from workspace_tool.change.affected import find_effect
    from workspace_tool.change.checkouts import checkout_folders, one_change

    if selectors.since is not None and not selectors.affected:
        raise BadInput("usage", "--since applies only to --affected.", "Add --affected.")
    asks_about_dependencies |= selectors.follows_dependencies
    if selectors.change:
        tree = one_change(context.change_tree(selectors.infer))
    elif asks_about_dependencies:
        tree = context.change_tree(selectors.infer)
    else:
        tree = context.without_repo().inferring(selectors.infer)
        tree = tree.seen_from(context.cwd, with_others=follows_change)
    graph, effect = tree.dependencies, None
    folders = checkout_folders(tree, graph)
    keys = filter_repos(tree, selectors, folders)
    if selectors.affected:
        effect = find_effect(tree, selectors.since, everyone=selectors.all)
        graph, findings = effect.graph, effect.findings
        keys &= {change.repo for change in effect.changes} | {repo.id for repo in effect.affected}
    else:
        findings = find_gaps(tree).findings if asks_about_dependencies else tree.tree_findings()
        findings += missing_members(tree) if selectors.change else []
    counts_plain = asks_about_dependencies or selectors.infer or selectors.only or selectors.change
    # Before any setup they count too, or `exec --all` would succeed without running anywhere.
    if tree.scan.repos and not counts_plain:
        keys = {key for key in keys if graph.nodes[key]["kind"] == "repo"}
    elif keys:
        findings = [finding for finding in findings if finding.code != "tree-empty"]
    chosen = {key: folder for key, folder in folders.items() if key in keys}
    return SelectedRepos(tree, graph, chosen, list(dict.fromkeys(findings)), effect)


def select_repos_to_run_in(
    context: Context, selectors: Selectors, *, follows_change: bool = False
) -> SelectedRepos:
    """Apply selectors for a command that starts processes. It must be told where to run."""
    if not selectors.narrows and not selectors.all:
        hint = "Add --all, or a selector such as --only REPO or --affected."
        raise BadInput("usage", "No repos were selected.", hint)
    selected = select_repos(context, selectors, follows_change=follows_change)
    for finding in selected.findings:
        if finding.code == "base-is-head":
            raise BadInput("base-is-head", f"{finding.message}.", finding.full_hint)
    # The user named each member to `change start`, so none of them is a stranger.
    if not selectors.infer and not selectors.change:
        selected = _adopted_only(selected)
    return _within_root(selected, selectors)


def _adopted_only(selected: SelectedRepos) -> SelectedRepos:
    """A plain clone may be a stranger's, so the user must ask before a command runs in it."""
    reason = "it is not adopted; add --infer to run there"
    plain = [key for key in selected.folders if selected.graph.nodes[key]["kind"] == "plain"]
    folders = {key: folder for key, folder in selected.folders.items() if key not in plain}
    return structs.replace(selected, folders=folders, skipped=dict.fromkeys(plain, reason))


def _within_root(selected: SelectedRepos, selectors: Selectors) -> SelectedRepos:
    """Skip an affected repo outside the root, and replace a worktree there with its checkout."""
    folders, findings = dict(selected.folders), list(selected.findings)
    skipped = dict(selected.skipped)
    for key, folder in selected.folders.items():
        main = selected.graph.nodes[key]["info"].path
        if folder != main and not is_within(folder, selected.tree.root) and not selectors.change:
            folders[key] = main
            message = f"this worktree is outside the root, so {main} is used, without its changes"
            hint = "Run the command here yourself, or keep worktrees under the root."
            findings.append(Finding("worktree-outside-root", "warning", key, message, hint, folder))
    is_filtered = selectors.only or selectors.workspace or selectors.owner
    for repo in selected.effect.affected if selected.effect and not is_filtered else ():
        if selected.graph.nodes[repo.id]["kind"] == "outside":
            skipped[repo.id] = "it is outside the root"
    return structs.replace(selected, folders=folders, findings=findings, skipped=skipped)


def filter_repos(tree: Context, selectors: Selectors, folders: dict[str, str]) -> set[str]:
    """Return those of `folders` that pass every selector other than `affected`."""
    return set(folders).intersection(*_filters(tree, selectors, folders))


def _filters(tree: Context, selectors: Selectors, folders: dict[str, str]) -> list[set[str]]:
    """Return the repos that each selector other than `affected` allows."""
    from workspace_tool.change.checkouts import member_keys
    from workspace_tool.core.nodes import find_node
    from wsctl_graph.dependencies.affected import find_affected, find_providers

    graph, scopes = tree.dependencies, tree.inference.scopes
    nodes, filters = graph.nodes, []
    if selectors.only:
        filters.append({find_node(tree, graph, name) for name in selectors.only})
        if outside := sorted(filters[0].difference(folders)):
            message = f"{outside[0]} is outside the root, {tree.root}."
            raise BadInput("repo-outside-root", message, "Use a --root that contains it.")
    if selectors.change:
        filters.append(set(member_keys(tree)))
    if selectors.workspace:
        names = {key: [nodes[key]["workspace"]] for key in folders if nodes[key]["workspace"]}
        filters.append(filter_by("workspace", selectors.workspace, names))
    if selectors.owner:
        owners = {key: nodes[key]["owners"] for key in folders}
        filters.append(filter_by("owner", selectors.owner, owners))
    if selectors.dependents_of:
        starts = {find_node(tree, graph, name) for name in selectors.dependents_of}
        dependants = find_affected(graph, dict.fromkeys(starts, ()), scopes)
        filters.append(starts.union(repo.id for repo in dependants))
    if selectors.dependencies_of:
        starts = {find_node(tree, graph, name) for name in selectors.dependencies_of}
        filters.append(starts.union(*(find_providers(graph, key, scopes) for key in starts)))
    return filters
