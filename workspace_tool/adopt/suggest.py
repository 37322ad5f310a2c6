"""`wsctl peers suggest`: turn the dependencies that package files state into declarations."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from workspace_tool.adopt.batch import Batch, require_valid_manifest
from workspace_tool.adopt.dependencies import Dependencies, Dependency, infer_dependencies
from workspace_tool.core.context import Context
from wsctl_graph.router import Router
from wsctl_manifests import edits
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.text import normalize_name, pluralize
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.repo import RepoInfo

_Add = Callable[[Changes, RepoInfo, str, str], None]


class Suggestion(Struct, frozen=True):
    """`repo` requires a `package` of `provider`. `requirement` is the text in `file`."""

    repo: str
    provider: str
    file: str
    requirement: str
    package: str
    dev: bool


class Suggestions(Report):
    """The undeclared dependencies, and the edits that `--apply` made."""

    root: str
    suggestions: list[Suggestion]
    dry_run: bool
    changes: list[FileChange]


def suggest_peers(
    context: Context,
    *,
    dev: bool = False,
    apply: bool = False,
    mutual: bool = False,
    dry_run: bool = False,
) -> Suggestions:
    """List undeclared dependencies. With `mutual`, also those declared at only one end."""
    tree = context.without_repo()
    router, batch = tree.router, Batch(tree.root)
    unadopted, dependencies = infer_dependencies(router)
    suggestions = []
    for source, provider, found in between_repos(dependencies, router, dev=dev):
        ends: list[tuple[RepoInfo, RepoInfo, _Add]] = [(source, provider, edits.add_provider)]
        ends += [(provider, source, edits.add_consumer)] if mutual else []
        missing = [end for end in ends if not is_declared(router, end[0], end[1])]
        if missing:
            suggestions.append(
                Suggestion(
                    repo=source.id,
                    provider=provider.id,
                    file=found.file,
                    requirement=found.requirement,
                    package=found.package,
                    dev=found.is_dev,
                )
            )
        if not (apply or dry_run):
            continue
        for repo, other, add in missing:
            with batch.attempt(repo) as changes:
                _require_unambiguous(router, repo, other)
                add(changes, repo, other.id, found.package)
    suggestions.sort(key=lambda found: (normalize_name(found.repo), normalize_name(found.provider)))
    written = batch.finish(dry_run=dry_run)
    findings = [*tree.tree_findings(), *dependencies.findings, *batch.findings]
    if unadopted and tree.scan.repos:
        names = ", ".join(repo.id for repo in unadopted[:5]) + (", ..." if unadopted[5:] else "")
        message = f"skipped {pluralize(len(unadopted), 'unadopted git repo')}: {names}"
        findings.append(Finding("repo-unadopted", "info", None, message, "Run `wsctl init --all`."))
    return Suggestions(tree.root, suggestions, dry_run, written, findings=findings)


def between_repos(
    dependencies: Dependencies, router: Router, *, dev: bool = False
) -> Iterator[tuple[RepoInfo, RepoInfo, Dependency]]:
    """Yield each dependency between two adopted repos, with its consumer and provider."""
    repos = {repo.path: repo for repo in router.scan.repos}
    for found in dependencies.found:
        if found.source in repos and found.provider in repos and (dev or not found.is_dev):
            yield repos[found.source], repos[found.provider], found


def is_declared(router: Router, source: RepoInfo, target: RepoInfo) -> bool:
    """Return True if `source` declares `target`, even by a name that does not resolve."""
    names = (normalize_name(declared.name) for declared in source.manifest.declarations)
    return router.declares(source, target) or target.key in names


def _require_unambiguous(router: Router, repo: RepoInfo, other: RepoInfo) -> None:
    """Raise `Refused` unless the id of `other` resolves to it and to no other repo."""
    require_valid_manifest(repo)
    resolved = router.route(repo, other.id).target
    if len(router.scan.by_name(other.id)) > 1 or resolved not in (None, other):
        raise Refused(
            "target-ambiguous",
            f"'{other.id}' was not declared, because that name does not uniquely identify "
            f"{router.scan.relative(other.path)}.",
            "Change its id: `wsctl audit identity --pin PATH=ID`.",
        )
