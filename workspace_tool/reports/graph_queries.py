"""`wsctl graph impact|path|cycles|order`: questions about who depends on whom."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.reports.graph_selection import TreeMap, find_node, map_tree
from wsctl_graph import queries
from wsctl_manifests.base.findings import Report

if TYPE_CHECKING:
    from wsctl_graph.network import Graph


class Impacted(Struct, frozen=True):
    """A repo that depends on the changed one, `distance` steps away."""

    id: str
    via: str
    """What it depends on directly, on a shortest way to the changed repo."""
    distance: int
    owners: list[str]


class Impact(Report):
    """Who depends on `repo`, nearest first."""

    repo: str
    impacted: list[Impacted]


class DependencyPath(Report):
    """A shortest chain from `source` to `target`; empty if there is none."""

    source: str
    target: str
    path: list[str]


class Cycles(Report):
    """Closed chains, and the knots that they lie in: sets in which each depends on every other."""

    cycles: list[list[str]]
    knots: list[list[str]]


class Order(Report):
    """Every repo after all that it depends on. The repos of a knot share a stage."""

    order: list[str]
    stages: list[list[str]]
    knots: list[list[str]]


def find_impact(context: Context, repo: str, *, infer: bool = False) -> Impact:
    """The repos that depend on one, directly or through others."""
    tree, whole, dependencies = _read(context, infer)
    key = find_node(tree, whole.routes, repo)
    distances, impacted = {key: 0}, []
    for far, via in queries.dependents(dependencies, key).items():
        distances[far] = distances[via] + 1
        impacted.append(Impacted(far, via, distances[far], whole.routes.nodes[far].owners))
    impacted.sort(key=lambda found: (found.distance, found.id))
    return Impact(key, impacted, findings=whole.findings)


def find_path(context: Context, source: str, target: str, *, infer: bool = False) -> DependencyPath:
    """How `source` depends on `target`."""
    tree, whole, dependencies = _read(context, infer)
    start, end = (find_node(tree, whole.routes, name) for name in (source, target))
    chain = queries.shortest_chain(dependencies, start, end)
    return DependencyPath(start, end, chain, findings=whole.findings)


def find_cycles(context: Context, *, infer: bool = False) -> Cycles:
    """The repos that depend on themselves through others."""
    _, whole, dependencies = _read(context, infer)
    chains = list(queries.cycles(dependencies))
    return Cycles(chains, queries.strongly_connected(dependencies), findings=whole.findings)


def find_order(context: Context, *, infer: bool = False) -> Order:
    """An order in which to build, release or upgrade."""
    _, whole, dependencies = _read(context, infer)
    stages = queries.stages(dependencies)
    order = [key for stage in stages for key in stage]
    return Order(order, stages, queries.strongly_connected(dependencies), findings=whole.findings)


def _read(context: Context, infer: bool) -> tuple[Context, TreeMap, Graph]:
    tree = context.without_repo()
    whole = map_tree(tree, infer=infer)
    return tree, whole, queries.dependency_graph(whole.routes)
