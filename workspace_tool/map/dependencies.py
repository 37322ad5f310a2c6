"""`wsctl deps list`: what the current repo depends on, and what depends on it."""

from msgspec import Struct

from workspace_tool.change.checkouts import checkout_folders, current_key
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import find_gaps
from wsctl_graph.dependencies.affected import find_dependants, find_providers
from wsctl_graph.model import Dependency, Infer
from wsctl_graph.network import key_of
from wsctl_manifests.base.findings import Report
from wsctl_manifests.packages.scopes import Scope


class Source(Struct, frozen=True):
    """A line of a package file that states a dependency."""

    file: str
    line: int | None
    scope: Scope
    requirement: str
    ecosystem: str
    package: str
    constraint: str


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
    context: Context, *, indirect: bool = False, infer: Infer = None
) -> DependencyList:
    """List what manifests declare and what package files state, in both directions."""
    tree, key = _tree_and_key(context, infer)
    graph, scopes = tree.dependencies, tree.inference.scopes

    def describe(other: str, near: str, distance: int, pair: tuple[str, str]) -> Related:
        edge = graph.edges[pair]
        return Related(
            repo=other,
            services=edge["services"],
            declared=edge["declared"],
            sources=list(map(_source, edge["requirements"])),
            distance=distance,
            via=None if near == key else near,
            description=graph.nodes[other]["description"],
        )

    distances, providers = {key: 0}, []
    for provider, near in find_providers(graph, key, scopes).items():
        distances[provider] = distances[near] + 1
        providers.append(describe(provider, near, distances[provider], (near, provider)))
    consumers = [
        describe(found.id, found.via, found.distance, (found.id, found.via))
        for found in find_dependants(graph, key, scopes, non_repos=True)
    ]

    def listed(others: list[Related]) -> list[Related]:
        kept = (other for other in others if indirect or other.distance == 1)
        return sorted(kept, key=lambda other: (other.distance, other.repo))

    findings = find_gaps(tree).findings
    id = graph.nodes[key]["info"].id
    return DependencyList(id, listed(providers), listed(consumers), findings=findings)


def _tree_and_key(context: Context, infer: Infer) -> tuple[Context, str]:
    """Return the tree and the current repo's key in it. That repo need not be adopted."""
    if context.current_repo is None:
        tree = context.dependency_tree(infer)
        if key := current_key(tree, checkout_folders(tree, tree.dependencies)):
            return tree, key
    tree, repo = context.inferring(infer), context.repo
    return tree, key_of(tree.dependencies, repo)


def _source(found: Dependency) -> Source:
    return Source(
        found.file,
        found.line,
        found.scope,
        found.requirement,
        found.ecosystem,
        found.package,
        found.constraint,
    )
