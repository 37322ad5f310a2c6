"""Drift rules: the tree has moved on, and its declarations have not."""

from collections import defaultdict
from collections.abc import Iterator

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.core.context import Context
from wsctl_graph.dependencies.matching import Dependencies
from wsctl_graph.router import Route
from wsctl_graph.routes.queries import declared_routes
from wsctl_graph.unadopted import unadopted_checkouts
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.declarations import Declaration
from wsctl_manifests.repo.identity import id_from_folder


def _unadopted(tree: Context) -> Iterator[ScopedFinding]:
    for checkout in unadopted_checkouts(tree.scan):
        message = "it is a git repo with no .prd_plugin/, so no repo can declare it"
        hint = Hint("Adopt it with ", wsctl("init", folder=checkout.paths.repo), ".")
        yield ScopedFinding(
            Finding("repo-unadopted", "info", id_from_folder(checkout.name), message, hint)
        )


def stale_dependencies(tree: Context) -> Iterator[ScopedFinding]:
    """Yield `dependency-stale` for each declared package that no file requires, in any scope."""
    for route, declared in _unrequired(tree, tree.packages):
        message = f"it consumes {declared.service} from {route.name}, but no file requires it"
        options = ["--service", declared.service, *(["--mutual"] if route.mutual else [])]
        remove = wsctl("deps remove", route.name, *options, folder=route.source.path)
        hint = Hint("If it is no longer used: ", remove, ".")
        finding = Finding(
            "dependency-stale",
            "warning",
            route.source.id,
            message,
            hint,
            declared.file,
            declared.line,
        )
        yield ScopedFinding(finding, [route.source], route)


def _unrequired(tree: Context, dependencies: Dependencies) -> Iterator[tuple[Route, Declaration]]:
    """Skip a consumer that has an unread file, because the requirement may be in there."""
    packages: dict[str, set[str]] = defaultdict(set)
    for file in dependencies.files:
        if file.package.name and not file.is_dev:
            packages[file.project].add(normalize_name(file.package.name))
    required = {(d.source, d.provider, normalize_name(d.package)) for d in dependencies.found}
    uncertain = set(dependencies.findings.values())
    for route in declared_routes(tree.graph) if packages else ():
        source, target = route.source.path, route.target
        for declared in route.declarations:
            service = normalize_name(declared.service)
            if not target or declared.kind != "consumes" or service not in packages[target.path]:
                continue
            is_required = not required.isdisjoint(
                {(source, target.path, service), (source, target.path, target.key)}
            )
            if not is_required and source not in uncertain:
                yield route, declared


def _aliases(tree: Context) -> Iterator[ScopedFinding]:
    for route in declared_routes(tree.graph):
        for declared in _by_alias(route):
            assert route.target
            yield ScopedFinding(
                alias_finding(route, declared, route.target.id), [route.source], route
            )


def alias_finding(route: Route, declared: Declaration, current_id: str) -> Finding:
    """Return the finding for a declaration that uses an old id."""
    message = f"it names {current_id} by its old id, {declared.name}"
    hint = Hint(wsctl("audit routing --fix"), " rewrites it.")
    return Finding(
        "declaration-by-alias", "info", route.source.id, message, hint, declared.file, declared.line
    )


def _by_alias(route: Route) -> list[Declaration]:
    target = route.target
    if not target or not target.manifest.aliases:
        return []
    in_manifest = (d for d in route.declarations if d.kind in ("consumes", "provides"))
    return [
        d for d in in_manifest if normalize_name(d.name) != target.key and target.answers_to(d.name)
    ]


def _use_current_id(plan: FixPlan, item: ScopedFinding) -> None:
    """Rewrite the name, but only if the id leads to the same repo."""
    route = item.route
    assert route
    assert route.target
    is_unique = list(plan.tree.scan.by_name(route.target.id)) == [route.target]
    same_named = plan.tree.router.route(route.source, route.target.id)
    if is_unique and same_named.target is route.target and not route.broken_paths:
        for declared in _by_alias(route):
            with plan.batch.attempt(route.source) as changes:
                edits.rename_declared(changes, declared, route.target.id)
                plan.record(
                    item.finding.code, route.source, f"rename {declared.name} to {route.target.id}"
                )


IDENTITY_RULES = (
    Rule(
        "repo-unadopted",
        "info",
        "A git repo in the tree has no `.prd_plugin/`. Nothing can be declared in or about it.",
        "Adopt it with `wsctl init PATH` or `wsctl init --all`, or add it to `scan.exclude`.",
        _unadopted,
    ),
)
ROUTING_RULES = (
    Rule(
        "declaration-by-alias",
        "info",
        "A manifest names a repo by an old id. The route works while the repo keeps the alias.",
        "Run `wsctl audit routing --fix`, or write the current id.",
        _aliases,
        Fix("Writes the current id, if that names the same repo and no other.", _use_current_id),
    ),
)
