"""`wsctl deps add` and `remove`: edit the `consumes` and `provides` entries of manifests."""

from msgspec import Struct

from workspace_tool.core.batch import Batch, require_valid_manifest
from workspace_tool.core.context import Context
from workspace_tool.core.repo_names import find_repo
from workspace_tool.core.secrets import check_for_secrets
from workspace_tool.setup.suggest import require_unambiguous
from wsctl_graph.dependencies.declarations import declarations_of
from wsctl_graph.router import declared_name
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, did_you_mean
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name, one_line
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.declarations import Declaration, Kind
from wsctl_manifests.repo.info import RepoInfo

_Entries = list[tuple[RepoInfo, Declaration]]


class DependencyAdded(Report):
    """The result of `deps add`."""

    repo: str
    provider: str
    service: str | None
    dry_run: bool
    changes: list[FileChange]


class Removed(Struct, frozen=True):
    """One declaration that was removed from a repo."""

    repo: str
    kind: Kind
    service: str | None


class DependencyRemoved(Report):
    """The result of `deps remove`."""

    provider: str
    removed: list[Removed]
    still_provided: bool
    """Whether the dependency remains, because the provider's `provides` names this repo."""
    dry_run: bool
    changes: list[FileChange]


def add_dependency(
    context: Context,
    provider: str,
    *,
    service: str = "",
    mutual: bool = False,
    dry_run: bool = False,
    allow_secret: bool = False,
) -> DependencyAdded:
    """Declare that the current repo uses another. With `mutual`, edit the provider's end too."""
    repo, router, service = context.repo, context.router, service.strip()
    if one_line(service) != service:
        raise BadInput("usage", f"{service!r} cannot be a service's name.", "Use one line of text.")
    findings = check_for_secrets(service, "the service's name", allow=allow_secret, repo=repo.id)
    require_valid_manifest(repo)
    changes, name = Changes(context.root), provider.strip()
    is_external = normalize_name(name) in map(normalize_name, context.settings.routing.external)
    target = None if is_external else router.route(repo, name).target or find_repo(context, name)
    if target is repo:
        raise BadInput(
            "declaration-self", f"{repo.id} cannot depend on itself.", "Name another repo."
        )
    if target:
        name = _name_for(context, repo, target)
    declared = [d for d in router.route(repo, name).declarations if d.kind == "consumes"]
    if not _covers(declared, service):
        edits.add_providers(changes, repo, {name: service})
    if mutual:
        if target is None or target not in context.scan:
            message = f"{name} is not a repo under {context.root}, so its end cannot be declared."
            raise Refused("folder-outside", message, "Leave out --mutual.")
        require_unambiguous(router, target, repo)
        if not _covers(declarations_of(router, target, "provides", repo), service):
            edits.add_consumers(changes, target, {repo.id: service})
    written = changes.finish(dry_run=dry_run)
    return DependencyAdded(repo.id, name, service or None, dry_run, written, findings=findings)


def remove_dependency(
    context: Context,
    provider: str,
    *,
    service: str = "",
    mutual: bool = False,
    everywhere: bool = False,
    dry_run: bool = False,
) -> DependencyRemoved:
    """Remove the current repo's dependency, or with `everywhere` all declarations of a repo."""
    name, tree = provider.strip(), context.without_repo() if everywhere else context
    provided: _Entries = []
    if everywhere:
        found = _declarations_everywhere(tree, name)
    else:
        found, provided = _declarations_between(tree, name)
    if service:
        found, provided = (
            [e for e in ends if _covers([e[1]], service)] for ends in (found, provided)
        )
    if mutual:
        found, provided = found + provided, []
    if not found:
        raise _not_declared(tree, name, service, bool(provided))
    batch, removed = Batch(tree.root), []
    for repo, declared in edits.in_removal_order(found):
        with batch.attempt(repo) as changes:
            require_valid_manifest(repo)
            edits.remove_declaration(changes, declared)
            removed.append((repo, declared))
    written = batch.finish(dry_run=dry_run)
    listed = [
        Removed(r.id, d.kind, d.service or None)
        for r, d in reversed(removed)
        if r.path not in batch.unwritten
    ]
    return DependencyRemoved(
        name, listed, bool(provided), dry_run, written, findings=batch.findings
    )


def _declarations_between(context: Context, name: str) -> tuple[_Entries, _Entries]:
    """Return the current repo's `consumes` entries, and the provider's `provides` entries."""
    repo = context.repo
    require_valid_manifest(repo)
    route = context.router.route(repo, name)
    consumed = [(repo, declared) for declared in route.declarations if declared.kind == "consumes"]
    if route.target is None or route.target not in context.scan:
        return consumed, []
    provided = declarations_of(context.router, route.target, "provides", repo)
    return consumed, [(route.target, declared) for declared in provided]


def _declarations_everywhere(tree: Context, name: str) -> _Entries:
    """The repo may be gone already, so a declaration also matches by its name."""
    target = tree.scan.one(name) if tree.scan.by_name(name) else None
    return [
        (repo, declared)
        for repo in tree.scan.repos
        for route in tree.router.routes(repo)
        for declared in route.declarations
        if (
            route.target is target
            if route.target and target
            else normalize_name(declared_name(declared)) == normalize_name(name)
        )
    ]


def _name_for(context: Context, repo: RepoInfo, target: RepoInfo) -> str:
    """Return a name that leads from `repo` to `target`."""
    route = context.router.route_to(repo, target)
    if named := next((d.name for d in route.declarations if d.name and d.path), None):
        return named
    if target not in context.scan:
        message = f"{target.path} is outside the tree, so its id alone does not lead to it."
        raise Refused(
            "folder-outside",
            message,
            Hint("Run ", wsctl("peers add ID PATH", complete=False), " first."),
        )
    require_unambiguous(context.router, repo, target)
    return target.id


def _covers(declarations: list[Declaration], service: str) -> bool:
    return any(
        not service or normalize_name(d.service) == normalize_name(service) for d in declarations
    )


def _not_declared(tree: Context, name: str, service: str, is_provided: bool) -> NotFound:
    subject = f"'{service}' from '{name}'" if service else f"'{name}'"
    if tree.current_repo is None:
        return NotFound(
            "dependency-unknown",
            f"No repo declares {subject}.",
            Hint("See ", wsctl("destinations"), "."),
        )
    names = (d.name for d in tree.repo.declarations if d.kind == "consumes" and d.name != name)
    hint: str = Hint(did_you_mean(name, names), "See ", wsctl("deps list"), ".")
    if is_provided:
        hint = f"Only {name} declares it. Add --mutual to remove it there."
    return NotFound("dependency-unknown", f"{tree.repo.id} does not consume {subject}.", hint)
