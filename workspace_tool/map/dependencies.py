"""`wsctl deps list`: what the current repo depends on, and what depends on it."""

import networkx as nx
from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.map.graph_gaps import find_gaps
from workspace_tool.map.graph_selection import load_graph
from wsctl_graph.model import Inference
from wsctl_graph.network import Graph, key_of
from wsctl_graph.queries import dependency_graph
from wsctl_manifests.base.findings import Report
from wsctl_manifests.packages.scopes import Scope


class Source(Struct, frozen=True):
    """A line of a package file that states a dependency."""

    file: str
    line: int | None
    scope: Scope
    requirement: str


class Related(Struct, frozen=True):
    """A repo at the other end of a dependency, `distance` steps away."""

    repo: str
    services: list[str]
    declared: bool
    sources: list[Source]
    distance: int
    via: str | None
    """For an indirect one, the next repo on the way. The fields above describe that step."""
    description: str | None


class DependencyList(Report):
    """A repo's dependencies in both directions, nearest first."""

    repo: str
    depends_on: list[Related]
    used_by: list[Related]


def list_dependencies(
    context: Context, *, indirect: bool = False, infer: Inference | None = None
) -> DependencyList:
    """List what manifests declare and what package files state, in both directions."""
    repo, options = context.repo, infer or Inference()
    view = load_graph(context, infer=options)
    key, dependencies = key_of(view.graph, repo), dependency_graph(view.graph, non_repos=True)

    def related(*, reverse: bool) -> list[Related]:
        distances, found = {key: 0}, []
        for near, far in nx.bfs_edges(dependencies, key, reverse, None if indirect else 1):
            distances[far] = distances[near] + 1
            pair = (far, near) if reverse else (near, far)
            found.append(
                Related(
                    repo=far,
                    services=dependencies.edges[pair]["services"],
                    declared=dependencies.edges[pair]["declared"],
                    sources=_sources(view.graph, *pair),
                    distance=distances[far],
                    via=None if near == key else near,
                    description=view.graph.nodes[far]["description"],
                )
            )
        return sorted(found, key=lambda other: (other.distance, other.repo))

    used_by = related(reverse=True)
    gaps = [] if used_by else find_gaps(context, options, {repo.path})
    findings = [finding for finding in view.findings if finding.code != "packages-not-shown"]
    return DependencyList(repo.id, related(reverse=False), used_by, findings=gaps + findings)


def _sources(routes: Graph, consumer: str, provider: str) -> list[Source]:
    required = (
        routes.edges[consumer, provider]["required"] if routes.has_edge(consumer, provider) else []
    )
    return [Source(found.file, found.line, found.scope, found.requirement) for found in required]
