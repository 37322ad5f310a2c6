"""`wsctl messages sent` and `sync`: the status of this repo's own mail."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.messages.shared import print_more, style_status
from workspace_tool.cli.options import Limit, Offset
from workspace_tool.cli.output import echo, paragraph, table
from workspace_tool.core.context import Context
from workspace_tool.core.timestamps import age
from workspace_tool.messages.check import PAGE_SIZE
from workspace_tool.messages.sent import SentList, SentRequest, list_sent
from workspace_tool.messages.transport import sync as syncing
from workspace_tool.team import goal_mail
from wsctl_manifests.base.text import pluralize


def _title(request: SentRequest) -> str:
    unread = pluralize(request.unread_replies, "unread reply", "unread replies")
    return f"{request.subject} ({unread})" if request.unread_replies else request.subject


def _print_sent(result: SentList) -> None:
    echo(f"{result.repo}: {pluralize(result.total, 'request')} sent")
    rows = [
        (
            r.id,
            r.target_repo,
            style_status(r.delivery),
            style_status(r.resolution),
            age(r.age_seconds),
            _title(r),
        )
        for r in result.requests
    ]
    if rows:
        echo()
        table(("id", "to", "delivery", "result", "age", "subject"), rows)
    print_more(more=result.more, shown=len(rows), total=result.total)


def _print_synced(result: syncing.Synced) -> None:
    names = ("delivered", "parked", "collected", "recorded", "pruned", "held")
    counts = ", ".join(f"{getattr(result, name)} {name}" for name in names if getattr(result, name))
    paragraph(f"Synced {pluralize(result.repos, 'repo')}: {counts or 'nothing to do'}.")


@command(_print_sent, example="wsctl messages sent --open")
def sent(
    context: Context,
    open: Annotated[bool, typer.Option("--open", help="Only unresolved requests.")] = False,
    to: Annotated[str | None, typer.Option(metavar="ID", help="Only to this repo.")] = None,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> SentList:
    """List the requests that this repo sent, and the status of each."""
    return list_sent(context, open=open, to=to, limit=limit, offset=offset)


@command(_print_synced, example="wsctl messages sync --all")
def sync(
    context: Context,
    everyone: Annotated[bool, typer.Option("--all", help="Sync every repo in turn.")] = False,
) -> syncing.Synced:
    """Retry held mail, and collect what other repos keep for this one.

    check, sent, show and wait do this by themselves.
    """
    return goal_mail.sync(context, every_repo=everyone)
