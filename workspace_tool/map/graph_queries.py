"""`wsctl graph impact`, `path`, `cycles` and `order`: query the dependency graph."""

from collections.abc import Container

from msgspec import Struct

from workspace_tool.change.selectors import EVERY_REPO, Selectors, select_repos
from workspace_tool.core.context import Context
from workspace_tool.map.graph_gaps import find_gaps
from workspace_tool.map.graph_selection import GraphView, Infer, find_node, load_graph
from wsctl_graph import queries
from wsctl_graph.network import Graph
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
    tree, view, dependencies = _load(context, infer)
    key = find_node(tree, view.graph, repo)
    if len(tree.scan.repos) == 1:  # A lone clone knows its consumers only from its own `provides`.
        dependencies = queries.dependency_graph(view.graph, non_repos=True)
    distances, impacted = {key: 0}, []
    for far, via in queries.dependents(dependencies, key).items():
        distances[far] = distances[via] + 1
        impacted.append(Impacted(far, via, distances[far], view.graph.nodes[far]["owners"]))
    impacted.sort(key=lambda found: (found.distance, found.id))
    gaps = [] if impacted else find_gaps(tree, infer, {view.graph.nodes[key]["info"].path})
    return Impact(key, impacted, findings=gaps + view.findings)


def find_path(context: Context, source: str, target: str, *, infer: Infer = None) -> DependencyPath:
    """Find a shortest chain by which `source` depends on `target`."""
    tree, view, dependencies = _load(context, infer)
    start, end = (find_node(tree, view.graph, name) for name in (source, target))
    chain = queries.shortest_chain(dependencies, start, end)
    gaps = [] if chain or infer else find_gaps(tree, infer, {view.graph.nodes[end]["info"].path})
    return DependencyPath(start, end, chain, findings=gaps + view.findings)


def find_cycles(context: Context, *, infer: Infer = None) -> Cycles:
    """Find dependency cycles."""
    _, view, dependencies = _load(context, infer)
    chains = list(queries.cycles(dependencies))
    return Cycles(chains, queries.strongly_connected(dependencies), findings=view.findings)


def find_order(context: Context, selectors: Selectors = EVERY_REPO) -> Order:
    """Find an order in which to build, release or upgrade: providers first."""
    selected = select_repos(context, selectors)
    dependencies = queries.dependency_graph(selected.graph)
    stages, knots = queries.stages(dependencies), queries.strongly_connected(dependencies)
    if selectors.narrows:
        stages, knots = _keep(stages, selected.folders), _keep(knots, selected.folders)
    order = [key for stage in stages for key in stage]
    return Order(order, stages, knots, findings=selected.findings)


def _keep(groups: list[list[str]], keys: Container[str]) -> list[list[str]]:
    return [kept for group in groups if (kept := [key for key in group if key in keys])]


def _load(context: Context, infer: Infer) -> tuple[Context, GraphView, Graph]:
    tree = context.without_repo()
    view = load_graph(tree, infer=infer)
    return tree, view, queries.dependency_graph(view.graph)
