"""Whom a repo can reach, and by which channel."""

import shlex
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from wsctl_graph.route_errors import declare_command
from wsctl_graph.router import Route, Router, Status
from wsctl_graph.settings import Substrate, WorkspaceSettings
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.declarations import Kind
from wsctl_manifests.repo import RepoInfo

CHAT_COMMAND = "wsctl chat post"


class Destination(Struct, frozen=True):
    """One repo or name, as seen from the acting repo."""

    id: str
    path: str | None
    prd_installed: bool
    workspace: str | None
    workspace_peer: bool
    channel: Literal["chat", "messages"]
    substrate: Substrate
    declared_by: list[Kind]
    mutual: bool
    addressable: bool
    status: Status
    send_with: str
    inferred: bool = False


def destination_routes(
    router: Router, source: RepoInfo, *, with_peers: bool, everyone: bool
) -> list[Route]:
    """Routes to what `source` declares, and maybe to its workspace peers or all other repos."""
    declared = [r for r in router.routes(source) if not r.is_external and not r.is_self]
    peers = router.scan.members(source.manifest.workspace) if with_peers else []
    others = router.scan.repos if everyone else peers
    undeclared = [
        router.route_to(source, other)
        for other in others
        if other is not source and not router.declares(source, other)
    ]
    return sorted(declared + undeclared, key=lambda route: normalize_name(route.name))


def describe(
    route: Route, router: Router, settings_of: Callable[[str | None], WorkspaceSettings]
) -> Destination:
    """A route as an agent needs to know it."""
    target = route.target
    is_peer = target is not None and route.source.is_workspace_peer(target)
    workspace = settings_of(target.workspace if target else None)
    live = live_channel(workspace) if is_peer else None
    return Destination(
        id=route.name,
        path=target.path if target else None,
        prd_installed=target is not None,
        workspace=target.workspace if target else None,
        workspace_peer=is_peer,
        channel="chat" if is_peer else "messages",
        substrate=workspace.substrate or "none",
        declared_by=route.declared_by,
        mutual=route.mutual,
        addressable=route.status == "ok",
        status=route.status,
        send_with=live or _durable_channel(route, router),
    )


def live_channel(workspace: WorkspaceSettings) -> str | None:
    """How to reach a workspace peer right now, if the workspace has a substrate."""
    if workspace.substrate == "embedded":
        return CHAT_COMMAND
    return (workspace.chat_hint or None) if workspace.substrate == "external" else None


def _durable_channel(route: Route, router: Router) -> str:
    """The send command, or the declaration that must come first."""
    if route.target and route.status == "target-undeclared":
        return declare_command(route.target, router)
    if route.target and route.status == "mutual-required":
        return declare_command(route.source, router, acting=route.target)
    return f"wsctl messages send --to {shlex.quote(route.name)}"
