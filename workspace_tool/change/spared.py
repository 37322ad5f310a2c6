"""Find the consumers that a change cannot reach, because it is in nothing that they install."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property

from msgspec import Struct

from workspace_tool.change.model import Change
from workspace_tool.change.shipping.files import may_be_extra
from workspace_tool.change.shipping.monorepo import ECOSYSTEMS, Packages
from wsctl_graph.dependencies.affected import AffectedRepo, find_affected
from wsctl_graph.model import Dependency
from wsctl_graph.network import Graph
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.packages.scopes import Scope


class Spared(Struct, frozen=True):
    """A dependant of a changed repo that the change does not reach."""

    id: str
    reason: str


class Reach:
    """Which packages of a repo a change can affect. Files are read only when that matters."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._is_shipped = cache(change.is_shipped)
        self._reaches = cache(self._find_reach)

    def unreached(self, requirements: Sequence[Dependency]) -> set[str]:
        """Return the packages among one consumer's requirements that the change cannot affect."""
        reached = {each.package for each in requirements if not self._misses(each)}
        return {each.package for each in requirements} - reached

    @property
    def has_shipped_files(self) -> bool:
        """Whether any changed file is shipped."""
        return any(map(self._is_shipped, self._change.files))

    def _misses(self, wanted: Dependency) -> bool:
        if wanted.taken_by != "name" or wanted.ecosystem not in ECOSYSTEMS:
            return False
        return not self._reaches(wanted.ecosystem, wanted.package)

    def _find_reach(self, ecosystem: str, package: str) -> bool:
        # Those that are shipped for certain come first, because they need no reading.
        files = sorted(self._change.files, key=may_be_extra)
        try:
            return any(
                self._is_shipped(path) and self._is_part_of(path, ecosystem, package)
                for path in files
            )
        except BadInput:  # Nobody is spared on a guess.
            return True

    def _is_part_of(self, path: str, ecosystem: str, package: str) -> bool:
        return "/" not in path or self._packages.can_affect(path, ecosystem, package)

    @cached_property
    def _packages(self) -> Packages:
        return Packages(self._change.folder)


class Followed(Struct, frozen=True):
    """The dependants that some changes reach, and the others."""

    affected: list[AffectedRepo]
    spared: list[Spared]


def follow(
    graph: Graph,
    changes: Sequence[Change],
    scopes: Collection[Scope],
    also_unchanged: Collection[str] = (),
) -> Followed:
    """Follow changed files through the graph. `also_unchanged` names more services to spare."""
    reaches = {change.repo: Reach(change) for change in changes if change.files}
    unchanged = {c.repo: [*c.unchanged_services, *also_unchanged] for c in changes if c.files}
    unreached = {
        (consumer, provider): set()
        if _declares_in_vain(graph, consumer, provider)
        else reach.unreached(edge["requirements"])
        for provider, reach in reaches.items()
        for consumer, edge in graph.pred[provider].items()
    }
    affected = find_affected(graph, unchanged, scopes, unreached=unreached)
    reached = {repo.id for repo in affected} | reaches.keys()
    spared = []
    for repo in find_affected(graph, dict.fromkeys(reaches, ()), scopes):
        if repo.id in reached:
            continue
        if repo.distance > 1:
            reason = f"the change does not reach it through {repo.via}"
        elif not unreached[repo.id, repo.via]:
            reason = f"no changed file is in the paths of the services that it uses from {repo.via}"
        elif reaches[repo.via].has_shipped_files:
            reason = f"it takes only packages of {repo.via} that the change is not part of"
        else:
            reason = f"no changed file of {repo.via} is shipped in its packages"
        spared.append(Spared(repo.id, reason))
    return Followed(affected, spared)


def _declares_in_vain(graph: Graph, consumer: str, provider: str) -> bool:
    """Return whether a consumer declares a provider that is not adopted, so no edge shows it."""
    name = normalize_name(graph.nodes[provider]["repo"])
    others = (graph.nodes[key] for key in graph[consumer])
    return any(not node["info"] and normalize_name(node["repo"]) == name for node in others)
