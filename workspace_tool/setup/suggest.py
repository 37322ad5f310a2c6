"""`wsctl deps suggest`: turn the dependencies that package files state into declarations."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from msgspec import Struct

from workspace_tool.core.batch import Batch, require_valid_manifest
from workspace_tool.core.context import Context
from wsctl_graph.dependencies.declarations import between_repos, declarations_of
from wsctl_graph.dependencies.matching import Dependencies
from wsctl_graph.model import Dependency, Inference
from wsctl_graph.router import Router
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name, pluralize
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.packages.scopes import Scope
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.info import RepoInfo

_Add = Callable[[Changes, RepoInfo, Mapping[str, str]], None]


class Suggestion(Struct, frozen=True):
    """`repo` requires a `package` of `provider`. `requirement` is the text in `file`."""

    repo: str
    provider: str
    file: str
    requirement: str
    package: str
    scope: Scope
    line: int | None
    confirmed: bool = True
    """False for an image that is only named like the provider. `--apply` leaves it out."""


class Suggestions(Report):
    """The undeclared dependencies, and the edits that `--apply` made."""

    root: str
    suggestions: list[Suggestion]
    dry_run: bool
    changes: list[FileChange]


def suggest_dependencies(
    context: Context,
    *,
    infer: Inference | None = None,
    apply: bool = False,
    mutual: bool = False,
    dry_run: bool = False,
) -> Suggestions:
    """List undeclared dependencies. With `mutual`, also those declared at only one end."""
    tree = context.without_repo()
    router, batch = tree.router, Batch(tree.root)
    dependencies = Dependencies(router, infer or Inference())
    unadopted = dependencies.unadopted
    suggestions = []
    consumer_keys = cache(_consumer_keys)
    additions: dict[tuple[RepoInfo, _Add], dict[str, str]] = defaultdict(dict)
    for source, provider, found in between_repos(dependencies, router):
        missing: list[tuple[RepoInfo, RepoInfo, _Add]] = []
        if not declarations_of(router, source, "consumes", provider):
            missing.append((source, provider, edits.add_providers))
        if (
            mutual
            and source.key not in consumer_keys(provider)  # A library can have thousands.
            and not declarations_of(router, provider, "provides", source)
        ):
            missing.append((provider, source, edits.add_consumers))
        if missing:
            suggestions.append(_suggestion(source, provider, found))
        if not (apply or dry_run):
            continue
        for repo, other, add in missing:
            with batch.attempt(repo):
                require_unambiguous(router, repo, other)
                additions[repo, add][other.id] = found.package
    for (repo, add), services in additions.items():
        with batch.attempt(repo) as changes:
            add(changes, repo, services)
    suggestions += _unconfirmed(tree, dependencies)
    suggestions.sort(key=lambda found: (normalize_name(found.repo), normalize_name(found.provider)))
    written = batch.finish(dry_run=dry_run)
    findings = [*tree.tree_findings(), *dependencies.findings, *batch.findings]
    if unadopted and tree.scan.repos:
        names = ", ".join(repo.id for repo in unadopted[:5]) + (", ..." if unadopted[5:] else "")
        message = f"skipped {pluralize(len(unadopted), 'unadopted git repo')}: {names}"
        findings.append(
            Finding("repo-unadopted", "info", None, message, Hint("Run ", wsctl("init --all"), "."))
        )
    return Suggestions(tree.root, suggestions, dry_run, written, findings=findings)


def _unconfirmed(tree: Context, dependencies: Dependencies) -> Iterator[Suggestion]:
    known = {(found.source, found.provider) for found in dependencies.found}
    for found in dependencies.unconfirmed:
        consumer, lookalike = tree.scan.at(found.source), tree.scan.at(found.provider)
        if consumer and lookalike and (found.source, found.provider) not in known:
            known.add((found.source, found.provider))
            yield _suggestion(consumer, lookalike, found, confirmed=False)


def _suggestion(
    source: RepoInfo, provider: RepoInfo, found: Dependency, *, confirmed: bool = True
) -> Suggestion:
    return Suggestion(
        repo=source.id,
        provider=provider.id,
        file=found.file,
        requirement=found.requirement,
        package=found.package,
        scope=found.scope,
        line=found.line,
        confirmed=confirmed,
    )


def _consumer_keys(repo: RepoInfo) -> set[str]:
    return {normalize_name(d.name) for d in repo.manifest.declarations if d.kind == "provides"}


def require_unambiguous(router: Router, repo: RepoInfo, other: RepoInfo) -> None:
    """Raise `Refused` unless the id of `other` resolves to it and to no other repo."""
    require_valid_manifest(repo)
    resolved = router.route(repo, other.id).target
    if len(router.scan.by_name(other.id)) > 1 or resolved not in (None, other):
        raise Refused(
            "target-ambiguous",
            f"'{other.id}' was not declared, because that name does not uniquely identify "
            f"{router.scan.relative(other.path)}.",
            Hint("Change its id: ", wsctl("audit identity --pin PATH=ID", complete=False), "."),
        )
