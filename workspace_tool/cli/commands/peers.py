"""`wsctl peers`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import Styled, echo, paragraph, print_changes, table
from workspace_tool.core.context import Context
from workspace_tool.setup import peers
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import pluralize

COMMANDS = {
    "add": "commands.peers:add",
    "remove": "commands.peers:remove",
    "list": "commands.peers:list_",
    "connect": "commands.peers:connect",
}


_PeerId = Annotated[str, typer.Argument(metavar="ID", help="The other repo.")]


def _print_added(result: peers.PeerAdded) -> None:
    verb = "would declare" if result.dry_run and result.changes else "declares"
    paragraph(f"{result.repo} {verb} {result.id}, at {result.path}")
    print_changes(result.changes, dry_run=result.dry_run)


def _print_removed(result: peers.PeerRemoved) -> None:
    verb = "would no longer be" if result.dry_run else "is no longer"
    paragraph(f"{result.id} {verb} a peer of {result.repo}.")
    if result.still_declared_by:
        paragraph(f"It is still declared by: {', '.join(result.still_declared_by)}.")
    print_changes(result.changes, dry_run=result.dry_run)


def _print_list(result: peers.PeerList) -> None:
    echo(f"{result.repo} has {pluralize(len(result.peers), 'peer')}.")
    rows = [
        (
            Styled(peer.id, "bold"),
            Styled(peer.status, "green" if peer.status == "ok" else "red"),
            "yes" if peer.mutual else "no",
            peer.path or "-",
        )
        for peer in result.peers
    ]
    if rows:
        echo()
        table(("peer", "status", "mutual", "path"), rows)
    else:
        paragraph(Hint(wsctl("destinations"), " also shows what its manifest declares."))


def _print_connected(result: peers.Connected) -> None:
    verb = "would declare" if result.dry_run and result.changes else "declare"
    paragraph(f"{', '.join(result.repos[:-1])} and {result.repos[-1]} {verb} each other.")
    print_changes(result.changes, dry_run=result.dry_run)


@command(_print_added, example="wsctl peers add billing\nwsctl peers add kit ~/other/kit")
def add(
    context: Context,
    name: _PeerId,
    path: Annotated[
        str | None,
        typer.Argument(help="Its folder. Needed if it is outside the tree or shares its id."),
    ] = None,
    dry_run: DryRun = False,
) -> peers.PeerAdded:
    """Declare a repo that this one may write to."""
    return peers.add_peer(context, name, path, dry_run=dry_run)


@command(_print_removed, example="wsctl peers remove billing")
def remove(context: Context, name: _PeerId, dry_run: DryRun = False) -> peers.PeerRemoved:
    """Remove a peer from this repo's config."""
    return peers.remove_peer(context, name, dry_run=dry_run)


@command(_print_list, example="wsctl peers list")
def list_(context: Context) -> peers.PeerList:
    """List the peers in this repo's config."""
    return peers.list_peers(context)


@command(_print_connected, example="wsctl peers connect storefront billing ledger")
def connect(
    context: Context,
    names: Annotated[list[str], typer.Argument(metavar="REPO...", help="Ids or paths.")],
    dry_run: DryRun = False,
) -> peers.Connected:
    """Make several repos declare each other."""
    return peers.connect(context, names, dry_run=dry_run)
