"""Routing rules for declarations that are one-sided, redundant or fragile."""

from collections.abc import Iterator

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.audit.rules.routes import repoint
from workspace_tool.core.context import Context
from wsctl_graph.router import Route
from wsctl_graph.routes.errors import declare_command
from wsctl_graph.routes.queries import declared_routes, one_sided_routes, self_routes
from wsctl_graph.scan import Scan
from wsctl_manifests.base.findings import Finding, Severity
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.repo.declarations import Declaration

ONE_SIDED = "declaration-one-sided"


def _one_sided(tree: Context) -> Iterator[ScopedFinding]:
    scan = tree.scan
    unique = {repo for repo in scan.repos if len(scan.by_name(repo.id)) == 1}
    for route in one_sided_routes(tree.graph):
        if "hub" not in route.declared_by:
            assert route.target
            if route.source in unique and route.target in unique:
                command = wsctl("peers connect", route.source.id, route.target.id)
            else:
                command = declare_command(route.source, tree.router, route.target)
            message = f"it declares {route.name}, which does not declare it"
            hint = Hint("To make it mutual: ", command, ".")
            yield _at_declaration(ONE_SIDED, "info", route, route.declarations[0], message, hint)


def _self(tree: Context) -> Iterator[ScopedFinding]:
    for route in self_routes(tree.graph):
        for declared in route.declarations:
            message = f"it names itself under {declared.kind}"
            hint = Hint(
                "Correct the name, or remove the entry with ", wsctl("audit routing --fix"), "."
            )
            yield _at_declaration("declaration-self", "warning", route, declared, message, hint)


def _remove_self(plan: FixPlan, item: ScopedFinding) -> None:
    assert item.route
    for declared in item.route.declarations:
        plan.remove(item.finding.code, item.route.source, declared)


def _stale_paths(tree: Context) -> Iterator[ScopedFinding]:
    for route in declared_routes(tree.graph):
        if route.target:
            for declared in route.broken_paths:
                folder = tree.scan.relative(route.target.path)
                message = f"the path {declared.path} does not lead to {route.name}, now at {folder}"
                code = "peer-path-stale"
                yield _at_declaration(code, "warning", route, declared, message, _repoint_hint())


def _absolute_paths(tree: Context) -> Iterator[ScopedFinding]:
    for route in declared_routes(tree.graph):
        for declared in _working_absolute_paths(route, tree.scan):
            message = f"the path to {route.name}, {declared.path}, works on this machine only"
            code = "peer-path-absolute"
            yield _at_declaration(code, "warning", route, declared, message, _repoint_hint())


def _repoint_hint() -> Hint:
    return Hint(wsctl("audit routing --fix"), " writes the relative path.")


def _working_absolute_paths(route: Route, scan: Scan) -> list[Declaration]:
    return [
        declared
        for declared in route.declarations
        if declared.path and declared.is_absolute and route.target
        if declared not in route.broken_paths
        and scan.at(declared.folder(route.source.path)) is route.target
    ]


def _repoint_stale(plan: FixPlan, item: ScopedFinding) -> None:
    assert item.route
    assert item.route.target
    for declared in item.route.broken_paths:
        repoint(plan, item, declared, item.route.target)


def _repoint_absolute(plan: FixPlan, item: ScopedFinding) -> None:
    assert item.route
    assert item.route.target
    for declared in _working_absolute_paths(item.route, plan.tree.scan):
        repoint(plan, item, declared, item.route.target)


def _at_declaration(
    code: str, severity: Severity, route: Route, at: Declaration, message: str, hint: str
) -> ScopedFinding:
    finding = Finding(code, severity, route.source.id, message, hint, file=at.file, line=at.line)
    return ScopedFinding(finding, [route.source], route)


RULES = (
    Rule(
        ONE_SIDED,
        "info",
        "The repo declares another that does not declare it back. Requests are delivered and "
        "replies come back, but only this repo can start a thread. A route to the hub is exempt. "
        "With `--require-mutual` this is an error.",
        "If both owners agree, run `wsctl peers connect A B`. `--fix` leaves this alone, "
        "because a declaration is a repo's consent.",
        _one_sided,
    ),
    Rule(
        "declaration-self",
        "warning",
        "The repo names itself as a provider, consumer or peer, which creates no route. "
        "A manifest copied from another repo often does.",
        "Remove the entry, or correct the name in it or the repo's own id.",
        _self,
        Fix("Removes the entry.", _remove_self),
    ),
    Rule(
        "peer-path-stale",
        "warning",
        "A peer's path no longer leads to it. The route works only because the manifest names "
        "the same repo.",
        "Run `wsctl audit routing --fix`, or `wsctl peers remove ID`.",
        _stale_paths,
        Fix("Updates the path to the repo's current folder.", _repoint_stale),
    ),
    Rule(
        "peer-path-absolute",
        "warning",
        "The path of a peer or the hub is absolute, so it fails in anyone else's clone.",
        "Make it relative to the repo, like `../billing`, or start it with `~`.",
        _absolute_paths,
        Fix("Makes the path relative.", _repoint_absolute),
    ),
)
