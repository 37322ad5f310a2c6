"""`--infer`: the map that git checkouts and package files give, before anything is declared."""

from workspace_tool.adopt.dependencies import Dependencies
from workspace_tool.adopt.plain import plain_checkouts
from workspace_tool.tree.context import Context
from wsctl_graph.inferred import Inferred, PlainRepo
from wsctl_graph.resolve import Router
from wsctl_manifests.identity import id_from_folder


def infer(context: Context) -> Inferred:
    """The plain git repos of the tree, and all dependencies that are not just for development."""
    plain, dependencies = survey(context.router)
    pairs = [(found.source, found.provider) for found in dependencies.found if not found.is_dev]
    return Inferred(plain, pairs, list(dependencies.findings))


def survey(router: Router) -> tuple[list[PlainRepo], Dependencies]:
    """The plain git repos, and the dependencies among those and the repos."""
    scan = router.scan
    plain = [
        PlainRepo(id_from_folder(checkout.name), checkout.places.repo)
        for checkout in plain_checkouts(scan)
    ]
    projects = {repo.path: repo.id for repo in scan.repos} | {repo.path: repo.id for repo in plain}
    return plain, Dependencies(projects, router)
