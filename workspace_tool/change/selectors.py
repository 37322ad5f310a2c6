"""The selectors with which `exec`, `dispatch`, `repos` and `graph order` choose their repos."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.core.filters import filter_by
from wsctl_graph.model import Inference
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.repo.paths import is_within

if TYPE_CHECKING:  # `repos` with no selector does not load networkx.
    from wsctl_graph.network import Graph


class Selectors(Struct, frozen=True):
    """A repo must pass every selector that is set, and one of the values of each."""

    only: Sequence[str] = ()
    workspace: Sequence[str] = ()
    owner: Sequence[str] = ()
    dependents_of: Sequence[str] = ()
    dependencies_of: Sequence[str] = ()
    affected: bool = False
    since: str | None = None
    infer: Inference | None = None
    all: bool = False
    """Start from every repo. With `affected`, look for changes in every repo."""

    @property
    def narrows(self) -> bool:
        """Whether any selector is set that can leave a repo out."""
        names = (self.only, self.workspace, self.owner, self.dependents_of, self.dependencies_of)
        return self.affected or any(names)


EVERY_REPO = Selectors()


class SelectedRepos(Struct, frozen=True):
    """The chosen repos, with the graph of the whole tree."""

    graph: Graph
    folders: dict[str, str]
    """The folder of each chosen repo, by its key in the graph."""
    findings: list[Finding]


def select_repos(context: Context, selectors: Selectors) -> SelectedRepos:
    """Apply selectors to the repos under the root."""
    from workspace_tool.change.affected import affected_in, checkout_folders
    from workspace_tool.map.graph_selection import load_graph

    if selectors.since is not None and not selectors.affected:
        raise BadInput("usage", "--since applies only to --affected.", "Add --affected.")
    tree = context.without_repo()
    view = load_graph(tree, infer=selectors.infer)
    folders, findings = checkout_folders(context, view.graph), view.findings
    keys = set(folders).intersection(*_graph_filters(tree, view.graph, selectors, folders))
    if selectors.affected:
        result = affected_in(context, view.graph, selectors.since, everyone=selectors.all)
        keys &= {change.repo for change in result.changed} | {repo.id for repo in result.affected}
        findings = result.findings + findings
    chosen = {key: folder for key, folder in folders.items() if key in keys}
    return SelectedRepos(view.graph, chosen, findings)


def select_repos_to_run_in(context: Context, selectors: Selectors) -> SelectedRepos:
    """Apply selectors for a command that starts processes. It must be told where to run."""
    if not selectors.narrows and not selectors.all:
        hint = "Add --all, or a selector such as --only REPO or --affected."
        raise BadInput("usage", "No repos were selected.", hint)
    selected = select_repos(context, selectors)
    for finding in selected.findings:
        if finding.code == "base-is-head":
            raise BadInput("base-is-head", f"{finding.message}.", finding.hint)
    return _within_root(context, selected)


def _within_root(context: Context, selected: SelectedRepos) -> SelectedRepos:
    """Replace a worktree outside the root with its main checkout, and warn about that."""
    folders, findings = dict(selected.folders), list(selected.findings)
    for key, folder in selected.folders.items():
        main = selected.graph.nodes[key]["info"].path
        if folder != main and not is_within(folder, context.root):
            folders[key] = main
            message = f"this worktree is outside the root, so {main} is used, without its changes"
            hint = "Run the command here yourself, or keep worktrees under the root."
            findings.append(Finding("worktree-outside-root", "warning", key, message, hint, folder))
    return SelectedRepos(selected.graph, folders, findings)


def is_incomplete(findings: Sequence[Finding]) -> bool:
    """Return whether git could not answer for some repo, so that affected repos may be missing."""
    return any(finding.code == "change-unknown" for finding in findings)


def _graph_filters(
    tree: Context, graph: Graph, selectors: Selectors, folders: dict[str, str]
) -> list[set[str]]:
    """Return the repos that each selector other than `affected` allows."""
    import networkx as nx

    from workspace_tool.map.graph_selection import find_node
    from wsctl_graph.queries import dependency_graph

    nodes, filters = graph.nodes, []
    if selectors.only:
        filters.append({find_node(tree, graph, name) for name in selectors.only})
        if outside := sorted(filters[0].difference(folders)):
            message = f"{outside[0]} is outside the root, {tree.root}."
            raise BadInput("repo-outside-root", message, "Use a --root that contains it.")
    if selectors.workspace:
        names = {key: [nodes[key]["workspace"]] for key in folders if nodes[key]["workspace"]}
        filters.append(filter_by("workspace", selectors.workspace, names))
    if selectors.owner:
        owners = {key: nodes[key]["owners"] for key in folders}
        filters.append(filter_by("owner", selectors.owner, owners))
    searches = (selectors.dependents_of, nx.ancestors), (selectors.dependencies_of, nx.descendants)
    for repos, search in searches:
        if starts := {find_node(tree, graph, name) for name in repos}:
            dependencies = dependency_graph(graph)
            filters.append(starts.union(*(search(dependencies, key) for key in starts)))
    return filters
