"""Connect `dev` and `ci` consumers with their providers as peers, so that notices reach them.

A `consumes` entry would put them into the build order, where they often close a cycle.
"""

from workspace_tool.core.batch import Batch
from workspace_tool.core.context import Context
from workspace_tool.setup.peers import Connected
from workspace_tool.setup.suggest import require_unambiguous
from wsctl_graph.dependencies.matching import Dependencies
from wsctl_graph.model import Inference
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES, SCOPES
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.declarations import relative_path


def unconnected_dev_consumers(tree: Context) -> list[tuple[str, str]]:
    """Return the paths of each such consumer and its provider, unless they declare each other.

    Two repos that also have another kind of dependency are left out, because that is declared.
    """
    found = Dependencies(tree.router, Inference(frozenset(SCOPES))).found
    declarable = {frozenset((d.source, d.provider)) for d in found if d.scope in DEFAULT_SCOPES}
    return [
        pair
        for pair in dict.fromkeys((d.source, d.provider) for d in found)
        if frozenset(pair) not in declarable and not _declare_each_other(tree, *pair)
    ]


def connect_dev_consumers(context: Context) -> Connected:
    """Add the peers that are missing at either end. A repo that is not adopted is left alone."""
    tree = context.without_repo()
    batch, edited = Batch(tree.root), set()
    for paths in unconnected_dev_consumers(tree):
        consumer, provider = map(tree.scan.at, paths)
        if consumer is None or provider is None:
            continue
        for repo, other in ((consumer, provider), (provider, consumer)):
            if (repo, other) in edited or tree.router.declares(repo, other):
                continue
            edited.add((repo, other))
            with batch.attempt(repo) as changes:
                require_unambiguous(tree.router, repo, other)
                edits.add_peer(changes, repo, other.id, relative_path(other.path, repo.path))
    ids = sorted({repo.id for repo, _ in edited})
    return Connected(tree.root, ids, False, batch.finish(dry_run=False), findings=batch.findings)


def _declare_each_other(tree: Context, first_path: str, second_path: str) -> bool:
    first, second = tree.scan.at(first_path), tree.scan.at(second_path)
    if first is None or second is None:
        return False
    return tree.router.declares(first, second) and tree.router.declares(second, first)
