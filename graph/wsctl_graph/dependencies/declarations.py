"""Compare what package files require with what the repos' manifests declare."""

from collections.abc import Iterator
from itertools import groupby

from wsctl_graph.dependencies.matching import Dependencies
from wsctl_graph.model import Dependency
from wsctl_graph.router import Router
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.declarations import Declaration, Kind
from wsctl_manifests.repo.info import RepoInfo


def between_repos(
    dependencies: Dependencies, router: Router
) -> Iterator[tuple[RepoInfo, RepoInfo, Dependency]]:
    """Yield each consumer and provider that are both adopted, with their main dependency."""
    repos = {repo.path: repo for repo in router.scan.repos}
    for (source, provider), found in groupby(dependencies.found, lambda d: (d.source, d.provider)):
        if source in repos and provider in repos:
            yield repos[source], repos[provider], next(found)


def declarations_of(
    router: Router, repo: RepoInfo, kind: Kind, other: RepoInfo
) -> list[Declaration]:
    """Return the entries of one kind that name `other`, even if the name does not resolve."""
    resolved = router.route_to(repo, other).declarations
    return [
        declared
        for declared in repo.manifest.declarations
        if declared.kind == kind
        and (declared in resolved or normalize_name(declared.name) == other.key)
    ]
