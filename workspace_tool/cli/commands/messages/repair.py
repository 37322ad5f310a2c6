"""`wsctl messages resend` and `purge`."""

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.messages.shared import DRY_RUN, Id, style_status
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import echo
from workspace_tool.core.context import Context
from workspace_tool.messages.purge import PurgeResult, purge
from workspace_tool.messages.resend import Resent, resend
from wsctl_manifests.base.text import pluralize


def _print_resent(result: Resent) -> None:
    if result.count:
        echo(f"{result.id}: {pluralize(result.count, 'message')} ", style_status(result.outcome))
    else:
        echo(f"{result.id}: the other end has received everything, so nothing was sent.")


def _print_purged(result: PurgeResult) -> None:
    count = pluralize(result.removed, "message")
    if result.dry_run:
        echo(f"{DRY_RUN}{count} of {result.id} would be removed.")
    else:
        echo(f"Removed {count} of {result.id}. Other repos and git's history keep their copies.")


@command(_print_resent, example="wsctl messages resend storefront:REQ-001")
def resend_(context: Context, id: Id) -> Resent:
    """Send again what the other end of a thread has lost.

    A sync does this for open requests. This is for those that were already imported or
    resolved, and for records that another clone wrote.
    """
    return resend(context, id)


@command(_print_purged, example="wsctl messages purge storefront:REQ-001 --dry-run")
def purge_(context: Context, id: Id, dry_run: DryRun = False) -> PurgeResult:
    """Remove this repo's copies of a closed thread for good.

    Its mail files, their copies in the journal, and its record in this checkout are deleted, and
    no sync brings them back.
    """
    return purge(context, id, dry_run=dry_run)
