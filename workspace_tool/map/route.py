"""`wsctl route`: explain the checks that a send would go through. Nothing is written."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.transport.routing import check_route, check_sender
from wsctl_graph.router import Route, Status, Verdict
from wsctl_graph.routes.destinations import describe
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.repo.declarations import HUB_VARIABLE, Declaration, Kind


class Step(Struct, frozen=True):
    """One check of a send. The list ends at the first that fails."""

    step: Literal["sender", "declared", "resolved", "readable", "mutual", "inbox"]
    passed: bool
    detail: str
    file: str | None = None
    line: int | None = None


class RouteReport(Report):
    """The checks of one route. `outcome` is what a send would do, and `mend` is the fix."""

    repo: str
    root: str
    to: str
    path: str | None
    status: Status
    declared_by: list[Kind]
    mutual: bool
    outcome: Verdict
    steps: list[Step]
    send_with: str
    mend: str | None


_FAILS_AT: dict[Status, str] = {
    "target-undeclared": "declared",
    "target-unreadable": "readable",
    "mutual-required": "mutual",
    "target-no-inbox": "inbox",
}


def explain_route(context: Context, to: str) -> RouteReport:
    """Explain how a send to `to` would be declared, resolved and checked."""
    route = context.router.route(context.repo, to)
    problem = route_finding(route, context.router)
    outcome, fix, findings = route.verdict, problem.hint if problem else None, list[Finding]()
    try:
        findings += check_sender(context)
        steps = list(_steps(context, route, problem))
    except Refused as refusal:
        outcome, fix, steps = "refused", refusal.hint, [Step("sender", False, refusal.message)]
    if outcome != "refused":
        findings += check_route(context, route)
    return RouteReport(
        repo=context.repo.id,
        root=context.root,
        to=route.name,
        path=route.target.path if route.target else None,
        status=route.status,
        declared_by=route.declared_by,
        mutual=route.mutual,
        outcome=outcome,
        steps=steps,
        send_with=describe(route, context.router, context.settings.workspace).send_with,
        mend=fix,
        findings=findings,
    )


def _steps(context: Context, route: Route, problem: Finding | None) -> Iterator[Step]:
    failing = _FAILS_AT.get(route.status, "resolved") if problem else None
    for step in _passing_steps(context, route):
        if problem and step.step == failing:
            yield Step(step.step, False, problem.message)
            return
        yield step


def _passing_steps(context: Context, route: Route) -> Iterator[Step]:
    source = route.source
    pinned = "pinned" if source.id_source == "manifest" else "from its folder's name"
    yield Step("sender", True, f"{source.id} ({pinned})")
    if not route.declarations:
        yield Step("declared", True, "")
    yield from map(_declared, route.declarations)
    by_path = any(d.path and d not in route.broken_paths for d in route.declarations)
    location = context.scan.relative(route.target.path) if route.target else ""
    yield Step("resolved", True, f"{location}, by {'its declared path' if by_path else 'its id'}")
    yield Step("readable", True, "its manifest and config are valid")
    mutual = (
        f"{route.name} declares {source.id} too" if route.mutual else "one-sided, which is allowed"
    )
    yield Step("mutual", True, mutual)
    yield Step("inbox", True, "it has an inbox")


def _declared(declaration: Declaration) -> Step:
    where = declaration.field.label if declaration.field else HUB_VARIABLE
    detail = f"{where} = {declaration.path or declaration.name}"
    return Step("declared", True, detail, declaration.file, declaration.line)
