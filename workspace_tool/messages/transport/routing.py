"""Choose the route of a new request, and check that it is allowed. Nothing here writes."""

import re
from typing import Literal

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.packages import Request
from workspace_tool.waking.ledger import will_wake
from wsctl_graph.router import Route, Router
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint
from wsctl_manifests.repo.declarations import HUB_VARIABLE
from wsctl_manifests.repo.info import RepoInfo

Scope = Literal["plugin", "local"]
_NAMES_THE_PLUGIN = re.compile(r"(?<![\w.])prd[\s_-]?plugin\b", re.IGNORECASE)


def choose_route(
    context: Context, to: str | None, scope: Scope | None, subject: str
) -> Route | None:
    """Return the route to `to`, or to the hub for a request about the plugin. None is local."""
    if to is not None and not to.strip():
        raise BadInput("usage", "The target is empty.", "Name a repo, or leave --to out.")
    if to is not None and scope == "local":
        raise BadInput("usage", "A local request has no target.", "Drop --to or --scope local.")
    if to is not None:
        return context.router.route(context.repo, to)
    if scope == "local" or not (scope == "plugin" or _NAMES_THE_PLUGIN.search(subject)):
        return None
    if hub := _hub_route(context.router, context.repo):
        return hub
    raise Refused(
        "no-hub",
        f"This request is about PRD Plugin, and {context.repo.id} declares no hub.",
        f"Set requests.upstream_hub_path or {HUB_VARIABLE}, or pass --to or --scope local.",
    )


def route_of(router: Router, sender: RepoInfo, request: Request) -> Route:
    """Return the current route of a request that was filed earlier."""
    route = router.route(sender, request.target_repo or "")
    is_hub_renamed = request.to_hub and not route.declarations
    return (_hub_route(router, sender) if is_hub_renamed else None) or route


def _hub_route(router: Router, sender: RepoInfo) -> Route | None:
    return next((route for route in router.routes(sender) if "hub" in route.declared_by), None)


def check_sender(context: Context) -> list[Finding]:
    """Refuse a sender that has no valid id. Return warnings about its files and its id."""
    repo = context.repo
    if repo.manifest.file and repo.manifest.id_field is None:
        error = repo.file_findings[0]
        message = f"{error.describe()}. So this repo's id is not known."
        raise Refused(error.code, message, error.full_hint)
    finding = repo.id_finding()
    if finding and finding.severity == "error":
        raise Refused(finding.code, f"{finding.describe()}.", finding.full_hint)
    return [*repo.file_findings, *filter(None, [finding])]


def check_route(context: Context, route: Route) -> list[Finding]:
    """Raise `Refused` if policy forbids a route. Otherwise return the warnings for a send."""
    if route.verdict == "refused" and (finding := route_finding(route, context.router)):
        in_worktree = context.checkout and context.checkout.folder != context.repo.path
        note = f" A worktree uses the manifest in {context.repo.path}." if in_worktree else ""
        # An ignored key may be the very declaration that is missing.
        note += "".join(f" {ignored.describe()}." for ignored in context.repo.file_findings[:1])
        raise Refused(finding.code, f"Not sent: {finding.message}.", Hint(finding.full_hint, note))
    warnings = [
        *context.loaded_settings.findings,
        context.scan.duplicate_finding(context.repo),
        _channel_guard(context, route),
    ]
    if route.target and not any(declared.path for declared in route.declarations):
        warnings.append(route.target.id_finding())
    return list(filter(None, warnings))


def no_target_finding(context: Context) -> Finding:
    """Return the warning that a request without a target did not leave the repo."""
    routes = context.router.routes(context.repo)
    names = ", ".join(route.name for route in routes if route.verdict != "refused")
    hint = f"To send it, add --to with one of: {names}." if names else "It declares no other repo."
    message = "NOT SENT: no target was given, so the request was only filed here"
    return Finding("no-target", "warning", context.repo.id, message, hint)


def _channel_guard(context: Context, route: Route) -> Finding | None:
    workspace = context.settings.workspace(context.repo.workspace)
    has_substrate = workspace.substrate in ("embedded", "external")
    if not (has_substrate and route.target and context.repo.is_workspace_peer(route.target)):
        return None
    if will_wake(route.target.paths, context.repo.id):
        return None
    # Loaded late, because a send needs it only within a workspace.
    from wsctl_graph.routes.destinations import live_channel

    channel = live_channel(workspace) or "Use the workspace's own chat system"
    return Finding(
        "prefer-workspace-chat",
        "info",
        context.repo.id,
        f"{route.name} is in your workspace, {context.repo.workspace}, which has a live channel",
        f"To reach its agents now, @mention them in `{channel}`."
        if workspace.substrate == "embedded"
        else channel,
    )
