"""Do the declared dependencies make sense, and do they match the package files?"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from workspace_tool.adopt.infer import survey
from workspace_tool.adopt.suggest import between_repos, is_declared
from workspace_tool.audit.rule import Observation, Rule
from workspace_tool.tree.context import Context
from wsctl_graph.resolve import Router
from wsctl_graph.scan import Scan
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.repo import Repo


def _cycles(tree: Context) -> Iterator[Observation]:
    needs = _needs(tree.router)
    try:
        # Loading networkx takes longer than all the other checks, so it waits for a cycle.
        TopologicalSorter(needs).prepare()
    except CycleError:
        hint = "No order builds each after what it needs. Requests are not affected."
        for labels, chain in _chains(needs, tree.scan):
            members = [repo for repo in chain if repo in tree.scan]
            message = f"these depend on each other: {' -> '.join(labels)}"
            about = members[0].id, message, hint, members[0].manifest.file
            yield Observation(Finding("dependency-cycle", "info", *about), members)


def _needs(router: Router) -> dict[Repo, list[Repo]]:
    needs = defaultdict(list)
    for repo in router.scan.repos:
        for route in router.routes(repo):
            for declared in route.declarations:
                if route.target and not route.is_self and declared.kind == "consumes":
                    needs[repo].append(route.target)
                elif route.target and not route.is_self and declared.kind == "provides":
                    needs[route.target].append(repo)
    return needs


def _chains(needs: dict[Repo, list[Repo]], scan: Scan) -> Iterator[tuple[list[str], list[Repo]]]:
    """The cycles that `wsctl graph cycles` names: by label, and as repos."""
    from networkx import DiGraph

    from wsctl_graph.queries import cycles

    uses = Counter(repo.key for repo in {*scan.repos, *needs})
    labels = {r: r.id if uses[r.key] == 1 else f"{r.id}@{scan.relative(r.path)}" for r in needs}
    repos = {label: repo for repo, label in labels.items()}
    pairs = [(labels[a], labels[b]) for a in needs for b in needs[a] if b in labels]
    for chain in cycles(DiGraph(sorted(pairs))):
        yield chain, [repos[label] for label in chain[:-1]]


def _package_files(tree: Context) -> Iterator[Observation]:
    _, dependencies = survey(tree.scan)
    hint = "`wsctl peers suggest --apply` declares such dependencies."
    for source, provider, found in between_repos(dependencies, tree.router):
        if not is_declared(tree.router, source, provider):
            message = f"it requires {found.requirement}, but does not declare {provider.id}"
            about = source.id, message, hint, found.file
            yield Observation(Finding("dependency-undeclared", "info", *about), [source])
    repos = {repo.path: repo for repo in tree.scan.repos}
    for finding, project in dependencies.findings.items():
        if project in repos:
            yield Observation(finding, [repos[project]])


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
        "A package file requires a name that several repos publish, so no dependency is inferred.",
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
