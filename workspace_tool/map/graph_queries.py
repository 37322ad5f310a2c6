"""`wsctl graph impact`, `path`, `cycles` and `order`: query the dependency graph."""

from collections.abc import Container

from msgspec import Struct

from workspace_tool.change.selectors import EVERY_REPO, Selectors, select_repos
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import find_gaps
from workspace_tool.core.nodes import find_node
from wsctl_graph.dependencies import queries
from wsctl_graph.dependencies.affected import find_dependants, find_providers
from wsctl_graph.dependencies.graph import in_scopes
from wsctl_graph.model import Infer
from wsctl_graph.network import repo_keys, subgraph
from wsctl_manifests.base.findings import Report


class Impacted(Struct, frozen=True):
    """A repo that depends on the changed one, `distance` steps away."""

    id: str
    via: str
    """Its direct dependency on a shortest path to the changed repo."""
    distance: int
    owners: list[str]


class Impact(Report):
    """The repos that depend on `repo`, nearest first."""

    repo: str
    impacted: list[Impacted]


class DependencyPath(Report):
    """A shortest chain from `source` to `target`; empty if there is none."""

    source: str
    target: str
    path: list[str]


class Cycles(Report):
    """Dependency cycles, and the strongly connected components (`knots`) that contain them."""

    cycles: list[list[str]]
    knots: list[list[str]]


class Order(Report):
    """The repos in dependency order. The repos of a cycle (`knots`) share a stage."""

    order: list[str]
    stages: list[list[str]]
    knots: list[list[str]]


def find_impact(context: Context, repo: str, *, infer: Infer = None) -> Impact:
    """Find the repos that depend on a repo, directly or indirectly."""
    tree = context.dependency_tree(infer)
    key = find_node(tree, tree.dependencies, repo)
    # A lone clone knows its consumers only from its own `provides`.
    is_alone = len(tree.scan.repos) == 1
    found = find_dependants(tree.dependencies, key, tree.inference.scopes, non_repos=is_alone)
    impacted = [Impacted(each.id, each.via, each.distance, each.owners) for each in found]
    return Impact(key, impacted, findings=find_gaps(tree).findings)


def find_path(context: Context, source: str, target: str, *, infer: Infer = None) -> DependencyPath:
    """Find a shortest chain by which `source` depends on `target`."""
    tree = context.dependency_tree(infer)
    start, end = (find_node(tree, tree.dependencies, name) for name in (source, target))
    repos = subgraph(tree.dependencies, set(repo_keys(tree.dependencies)))
    before = find_providers(repos, start, tree.inference.scopes)
    chain = [end] if end in before or end == start else []
    while chain and chain[0] != start:
        chain.insert(0, before[chain[0]])
    return DependencyPath(start, end, chain, findings=find_gaps(tree).findings)


def find_cycles(context: Context, *, infer: Infer = None) -> Cycles:
    """Find dependency cycles."""
    tree = context.dependency_tree(infer)
    graph = in_scopes(tree.dependencies, tree.inference.scopes)
    chains = list(queries.cycles(graph))
    return Cycles(chains, queries.strongly_connected(graph), findings=find_gaps(tree).findings)


def find_order(context: Context, selectors: Selectors = EVERY_REPO) -> Order:
    """Find an order in which to build, release or upgrade: providers first."""
    selected = select_repos(context, selectors, asks_about_dependencies=True)
    graph = in_scopes(selected.graph, selected.tree.inference.scopes)
    stages, knots = queries.stages(graph), queries.strongly_connected(graph)
    if selectors.narrows:
        stages, knots = _keep(stages, selected.folders), _keep(knots, selected.folders)
    order = [key for stage in stages for key in stage]
    return Order(order, stages, knots, findings=selected.findings)


def _keep(groups: list[list[str]], keys: Container[str]) -> list[list[str]]:
    return [kept for group in groups if (kept := [key for key in group if key in keys])]
