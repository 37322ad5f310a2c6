"""Work out which repos a change reaches: direct consumers by service, and then their dependants."""

from collections import deque
from collections.abc import Collection, Mapping

from msgspec import Struct

from wsctl_graph.network import Graph
from wsctl_graph.queries import dependency_graph
from wsctl_manifests.base.text import normalize_name


class AffectedRepo(Struct, frozen=True):
    """A repo that a change reaches, `distance` steps from a changed repo."""

    id: str
    via: str
    """Its direct dependency on a shortest path to a changed repo."""
    distance: int
    services: list[str]
    """The services of `via` through which the change reaches it."""
    owners: list[str]


def find_affected(graph: Graph, changes: Mapping[str, Collection[str]]) -> list[AffectedRepo]:
    """Return the repos that changes reach, nearest first.

    `changes` maps each changed repo to those of its services that did not change. A direct
    consumer is spared only if it uses nothing but those. Further out, every dependant is affected.
    """
    dependencies = dependency_graph(graph)
    found: dict[str, AffectedRepo] = {}
    queue = deque((key, 1, set(map(normalize_name, changes[key]))) for key in sorted(changes))
    while queue:
        provider, distance, unchanged = queue.popleft()
        for consumer in dependencies.predecessors(provider):
            if consumer in found:
                continue
            used = dependencies.edges[consumer, provider]["services"]
            services = [name for name in used if normalize_name(name) not in unchanged]
            if services or not used:
                owners = graph.nodes[consumer]["owners"]
                found[consumer] = AffectedRepo(consumer, provider, distance, services, owners)
                queue.append((consumer, distance + 1, set()))
    return sorted(found.values(), key=lambda repo: (repo.distance, repo.id))
