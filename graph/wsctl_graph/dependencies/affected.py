"""Work out which repos a change reaches.

A consumer of a changed or affected repo is affected, whatever the scope of its requirement. But
the change goes on to that consumer's own consumers only if it is part of what the consumer ships,
which a tool for its tests is not.
"""

from collections import deque
from collections.abc import Collection, Mapping

from msgspec import Struct

from wsctl_graph.dependencies.graph import is_in_scopes
from wsctl_graph.network import Graph
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES, Scope


class AffectedRepo(Struct, frozen=True):
    """A repo that a change reaches, `distance` steps from a changed repo."""

    id: str
    via: str
    """Its direct dependency on a shortest path to a changed repo."""
    distance: int
    services: list[str]
    """The services of `via` through which the change reaches it."""
    owners: list[str]


def find_affected(
    graph: Graph,
    changes: Mapping[str, Collection[str]],
    scopes: Collection[Scope] = DEFAULT_SCOPES,
    *,
    non_repos: bool = False,
    unreached: Mapping[tuple[str, str], Collection[str]] | None = None,
) -> list[AffectedRepo]:
    """Return the repos that changes reach, nearest first. Chains continue only through `scopes`.

    `changes` maps each changed repo to those of its services that did not change. A direct
    consumer is spared only if it uses nothing but those, and the packages that `unreached` lists
    for it and that repo. Further out, every dependant is affected.
    With `non_repos`, declared consumers that cannot be found are listed too. In a cycle, a
    changed repo reaches itself.
    """
    found: dict[str, AffectedRepo] = {}
    passed_on: set[str] = set()
    queue = deque((key, 1, set(map(normalize_name, changes[key]))) for key in sorted(changes))
    while queue:
        provider, distance, unchanged = queue.popleft()
        for consumer, edge in graph.pred[provider].items():
            node = graph.nodes[consumer]
            services = [name for name in edge["services"] if normalize_name(name) not in unchanged]
            if unreached and distance == 1:
                missed = set(map(normalize_name, unreached.get((consumer, provider), ())))
                services = [name for name in services if normalize_name(name) not in missed]
            if (edge["services"] and not services) or not (node["info"] or non_repos):
                continue
            if consumer not in found:
                found[consumer] = AffectedRepo(
                    consumer, provider, distance, services, node["owners"]
                )
            if consumer not in passed_on and is_in_scopes(edge, scopes):
                passed_on.add(consumer)
                queue.append((consumer, distance + 1, set()))
    return sorted(found.values(), key=lambda repo: (repo.distance, repo.id))


def find_dependants(
    graph: Graph, key: str, scopes: Collection[Scope] = DEFAULT_SCOPES, *, non_repos: bool = False
) -> list[AffectedRepo]:
    """Return the other repos that any change in one repo reaches, nearest first."""
    found = find_affected(graph, {key: ()}, scopes, non_repos=non_repos)
    return [repo for repo in found if repo.id != key]


def find_providers(
    graph: Graph, consumer: str, scopes: Collection[Scope] = DEFAULT_SCOPES
) -> dict[str, str]:
    """Return the nodes whose changes reach `consumer`, nearest first, each with the one before it.

    This is `find_affected` from the other end, so only the first step may be in any scope.
    """
    found = dict.fromkeys(graph[consumer], consumer)
    queue = deque(found)
    while queue:
        near = queue.popleft()
        for far, edge in graph[near].items():
            if far not in found and far != consumer and is_in_scopes(edge, scopes):
                found[far] = near
                queue.append(far)
    return found
