"""Describe a route as a destination: whether it can be reached, and by which channel."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from wsctl_graph.model import UnadoptedRepo
from wsctl_graph.router import Route, Router, Status
from wsctl_graph.routes.errors import declare_command
from wsctl_graph.settings import Substrate, WorkspaceSettings
from wsctl_manifests.base import shell
from wsctl_manifests.repo.declarations import Kind
from wsctl_manifests.repo.info import RepoInfo

CHAT_COMMAND = "wsctl chat post"


class Destination(Struct, frozen=True):
    """A repo or a declared name, as seen from the current repo."""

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
    watched: bool = False
    """Whether mail would wake a session there."""
    description: str | None = None
    services: list[str] = []


def describe(
    route: Route,
    router: Router,
    settings_of: Callable[[str | None], WorkspaceSettings],
    *,
    watched: bool = False,
) -> Destination:
    """Describe a route, with the command that reaches its target.

    Mail is preferred if it would wake a session, which a post that mentions nobody does not.
    """
    watched = watched and route.status == "ok"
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
        send_with=live if live and not watched else _mail_command(route, router),
        watched=watched,
        description=(target.manifest.description or None) if target else None,
        services=route.services,
    )


def describe_unadopted(target: RepoInfo | UnadoptedRepo) -> Destination:
    """Describe an inferred route that cannot be declared yet, because one end is not adopted."""
    return Destination(
        id=target.id,
        path=target.path,
        prd_installed=isinstance(target, RepoInfo),
        workspace=target.workspace if isinstance(target, RepoInfo) else None,
        workspace_peer=False,
        channel="messages",
        substrate="none",
        declared_by=[],
        mutual=False,
        addressable=False,
        status="target-undeclared",
        send_with="wsctl init --all",
        inferred=True,
    )


def live_channel(workspace: WorkspaceSettings) -> str | None:
    """Return how to reach a workspace peer live, or None if the workspace has no way."""
    if workspace.substrate == "embedded":
        return CHAT_COMMAND
    return (workspace.chat_hint or None) if workspace.substrate == "external" else None


def _mail_command(route: Route, router: Router) -> str:
    """Return the send command, or the command for the declaration that must come first."""
    if route.target and route.status == "target-undeclared":
        return declare_command(route.target, router, acting=route.source).line
    if route.target and route.status == "mutual-required":
        return declare_command(route.source, router, acting=route.target).line
    return f"wsctl messages send --to {shell.quote(route.name)}"
