"""Do the declared dependencies make sense, and do they match the package files?"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from workspace_tool.adopt.dependencies import infer_dependencies
from workspace_tool.adopt.suggest import between_repos, is_declared
from workspace_tool.audit.rule import Rule, ScopedFinding
from workspace_tool.audit.rules.routes import all_routes
from workspace_tool.core.context import Context
from wsctl_graph.model import dependencies_along, node_ids
from wsctl_manifests.base.findings import Finding


def _cycles(tree: Context) -> Iterator[ScopedFinding]:
    """The cycles that `wsctl graph cycles` names."""
    links = [(r.source, r.target, r) for r in all_routes(tree) if r.target and not r.is_self]
    repos = {*tree.scan.repos, *(target for _, target, _ in links)}
    keys = node_ids({repo.path: repo.id for repo in repos}, tree.scan)
    needs: dict[str, list[str]] = {key: [] for key in keys.values()}
    for source, target, route in links:
        for key, needed in dependencies_along(
            keys[source.path], keys[target.path], route.declared_by
        ):
            needs[key].append(needed)
    inside = {keys[repo.path]: repo for repo in tree.scan.repos}
    hint = "No order builds each after what it needs. Requests are not affected."
    for chain in _chains(needs):
        members = [inside[key] for key in chain[:-1] if key in inside]
        message = f"these depend on each other: {' -> '.join(chain)}"
        about = members[0].id, message, hint, members[0].manifest.file
        yield ScopedFinding(Finding("dependency-cycle", "info", *about), members)


def _chains(needs: dict[str, list[str]]) -> Iterator[list[str]]:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError:
        # Loading networkx takes longer than all the other checks, so it waits for a cycle.
        from wsctl_graph.queries import cycles, graph_of

        yield from cycles(graph_of(needs, ((a, b) for a in needs for b in needs[a])))


def _package_files(tree: Context) -> Iterator[ScopedFinding]:
    _, dependencies = infer_dependencies(tree.router)
    hint = "`wsctl peers suggest --apply` declares such dependencies."
    for source, provider, found in between_repos(dependencies, tree.router):
        if not is_declared(tree.router, source, provider):
            message = f"it requires {found.requirement}, but does not declare {provider.id}"
            about = source.id, message, hint, found.file
            yield ScopedFinding(Finding("dependency-undeclared", "info", *about), [source])
    repos = {repo.path: repo for repo in tree.scan.repos}
    for finding, project in dependencies.findings.items():
        if project in repos:
            yield ScopedFinding(finding, [repos[project]])


RULES = (
    Rule(
        "dependency-cycle",
        "info",
        "By `consumes` and `provides`, a chain of repos leads back to its start. Where many "
        "cycles overlap, only some are named.",
        "Look for an entry that points the wrong way. If the cycle is meant, ignore the finding "
        "for any repo in it.",
        _cycles,
    ),
    Rule(
        "dependency-undeclared",
        "info",
        "A package file requires something that another repo publishes, and the repo has no "
        "route there. What is needed only for development does not count.",
        "Review the list with `wsctl peers suggest`, and then add `--apply`.",
        _package_files,
    ),
    Rule(
        "dependency-ambiguous",
        "info",
        "A package file requires a name that several repos publish, and the repo declares none of "
        "them, so no dependency is inferred.",
        "Declare the right repo with `wsctl peers add ID`. If the other is a fork or a spare "
        "clone, add it to `scan.exclude`.",
        _package_files,
    ),
    Rule(
        "package-file-invalid",
        "warning",
        "A `pyproject.toml`, `package.json`, `Cargo.toml`, `go.mod` or `go.work` cannot be "
        "understood, so nothing is inferred from it. Declared routes are not affected.",
        "Correct the line that the finding names.",
        _package_files,
    ),
)
