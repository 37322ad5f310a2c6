"""Declarations that work today, but are lopsided, pointless or fragile."""

import shlex
from collections.abc import Iterator

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.audit.rules.routes import all_routes, repoint
from workspace_tool.core.context import Context
from wsctl_graph.route_errors import declare_command
from wsctl_graph.router import Route
from wsctl_graph.scan import Scan
from wsctl_manifests.base.findings import Finding, Severity
from wsctl_manifests.declarations import Declaration

ONE_SIDED = "declaration-one-sided"
_REPOINT_HINT = "`wsctl audit routing --fix` writes the path from this repo."


def _one_sided(tree: Context) -> Iterator[ScopedFinding]:
    for route in all_routes(tree):
        # `mutual-required` says the same more strongly, and a broken target may well declare us.
        if route.target and not route.mutual and route.status in ("ok", "target-no-inbox"):
            if any(declared.kind == "hub" for declared in route.declarations):
                continue
            message = f"it declares {route.name}, which does not declare it"
            command = _consent_command(route, tree)
            hint = f"To make it mutual: `{command}`."
            yield _observed(ONE_SIDED, "info", route, route.declarations[0], message, hint)


def _consent_command(route: Route, tree: Context) -> str:
    """`peers connect` adds only the missing side, and works from anywhere in the tree."""
    assert route.target
    ends = route.source, route.target
    if all(repo in tree.scan and len(tree.scan.by_name(repo.id)) == 1 for repo in ends):
        return shlex.join(["wsctl", "peers", "connect", *(repo.id for repo in ends)])
    return declare_command(route.source, tree.router, route.target)


def _self(tree: Context) -> Iterator[ScopedFinding]:
    for route in all_routes(tree):
        for declared in route.declarations if route.is_self else ():
            message = f"it names itself under {declared.kind}"
            hint = "Remove the entry, or correct the name."
            yield _observed("declaration-self", "warning", route, declared, message, hint)


def _stale_paths(tree: Context) -> Iterator[ScopedFinding]:
    for route in all_routes(tree):
        if route.target and not route.is_self:
            for declared in route.broken_paths:
                place = tree.scan.relative(route.target.path)
                message = f"the path {declared.path} does not lead to {route.name}, now at {place}"
                code = "peer-path-stale"
                yield _observed(code, "warning", route, declared, message, _REPOINT_HINT)


def _absolute_paths(tree: Context) -> Iterator[ScopedFinding]:
    for route in all_routes(tree):
        for declared in _working_absolute_paths(route, tree.scan):
            message = f"the path to {route.name}, {declared.path}, works on this machine only"
            code = "peer-path-absolute"
            yield _observed(code, "warning", route, declared, message, _REPOINT_HINT)


def _working_absolute_paths(route: Route, scan: Scan) -> list[Declaration]:
    return [
        declared
        for declared in route.declarations
        if declared.path and declared.is_absolute and route.target and not route.is_self
        if declared not in route.broken_paths
        and scan.at(declared.folder(route.source.path)) is route.target
    ]


def _repoint_stale(plan: FixPlan, seen: ScopedFinding) -> None:
    assert seen.route
    assert seen.route.target
    for declared in seen.route.broken_paths:
        repoint(plan, seen, declared, seen.route.target)


def _repoint_absolute(plan: FixPlan, seen: ScopedFinding) -> None:
    assert seen.route
    assert seen.route.target
    for declared in _working_absolute_paths(seen.route, plan.tree.scan):
        repoint(plan, seen, declared, seen.route.target)


def _observed(
    code: str, severity: Severity, route: Route, at: Declaration, message: str, hint: str
) -> ScopedFinding:
    finding = Finding(code, severity, route.source.id, message, hint, at.file, at.line)
    return ScopedFinding(finding, [route.source], route)


RULES = (
    Rule(
        ONE_SIDED,
        "info",
        "The repo declares another that does not declare it back. Requests are delivered and "
        "answers get home, but only this side can start a thread. A route to the hub is exempt. "
        "With `--require-mutual` this is an error.",
        "If both owners agree, run `wsctl peers connect A B`. `--fix` leaves this alone, "
        "because a declaration is a repo's consent.",
        _one_sided,
    ),
    Rule(
        "declaration-self",
        "warning",
        "The repo names itself as a provider, consumer or peer, which gives no route. "
        "A manifest copied from another repo often does.",
        "Remove the entry, or correct the name in it or the repo's own id.",
        _self,
    ),
    Rule(
        "peer-path-stale",
        "warning",
        "A peer's path no longer leads to it. The route works only because the manifest names "
        "the same repo.",
        "Run `wsctl audit routing --fix`, or `wsctl peers remove ID`.",
        _stale_paths,
        Fix("Repoints the path to where the repo is.", _repoint_stale),
    ),
    Rule(
        "peer-path-absolute",
        "warning",
        "The path of a peer or the hub is absolute, so it fails in anyone else's clone.",
        "Write it from the repo's folder, like `../billing`, or start it with `~`.",
        _absolute_paths,
        Fix("Makes the path relative.", _repoint_absolute),
    ),
)
