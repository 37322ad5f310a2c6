"""`wsctl messages check`, `wait` and `search`: the commands that list messages."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command, wsctl_here
from workspace_tool.cli.commands.messages.shared import print_more, style_status
from workspace_tool.cli.options import Limit, Offset
from workspace_tool.cli.output import echo, table
from workspace_tool.core.context import Context
from workspace_tool.core.timestamps import age
from workspace_tool.messages import check as checking
from workspace_tool.messages.check import (
    DEFAULT_WAIT_SECONDS,
    PAGE_SIZE,
    InboxFilter,
    MessageList,
    MessageSummary,
)
from workspace_tool.messages.search import search as search_mail
from workspace_tool.messages.tree_mail import check_all
from workspace_tool.messages.wait import wait as wait_for_mail
from wsctl_manifests.base.shell import quote
from wsctl_manifests.base.text import pluralize

Everyone = Annotated[bool, typer.Option("--all", help="List every repo's mail. Writes nothing.")]


def _title(message: MessageSummary) -> str:
    if message.kind == "reply":
        verdict = message.resolution
        return f"Re ({verdict}): {message.subject}" if verdict else f"Re: {message.subject}"
    return (
        message.subject
        if message.priority == "normal"
        else f"({message.priority}) {message.subject}"
    )


def _print(result: MessageList) -> None:
    title = result.repo or "All repos"
    echo(f"{title}: {pluralize(result.total, 'message')}, {result.unread:,} unread")
    if not result.messages:
        return
    echo()
    rows = [
        (m.repo, m.id, style_status(m.state), age(m.age_seconds), _title(m))
        for m in result.messages
    ]
    skip = 1 if result.repo else 0
    table(("repo", "id", "state", "age", "subject")[skip:], [row[skip:] for row in rows])
    print_more(more=result.more, shown=len(rows), total=result.total)
    if result.messages[0].state == "unread":
        wsctl = wsctl_here(at_root=result.repo is None)
        echo(f"\nRead one with: {wsctl} messages show {quote(result.messages[0].id)}")


@command(_print, example="wsctl messages check --open")
def check(
    context: Context,
    unread: Annotated[bool, typer.Option("--unread", help="Only what is unread.")] = False,
    open: Annotated[bool, typer.Option("--open", help="Only unresolved requests.")] = False,
    origin: Annotated[
        str | None, typer.Option("--from", metavar="ID", help="Only from this repo.")
    ] = None,
    archived: Annotated[bool, typer.Option("--archived", help="Include the archived.")] = False,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
    no_sync: Annotated[bool, typer.Option("--no-sync", help="List only what is here.")] = False,
    everyone: Everyone = False,
) -> MessageList:
    """List the requests and replies that were sent to this repo.

    Syncs first. Unread come first, newest first. Nothing is marked as read.
    """
    if everyone:
        return check_all(context, InboxFilter(unread, open, origin, archived), limit, offset)
    return checking.check(
        context,
        sync=not no_sync,
        limit=limit,
        offset=offset,
        unread=unread,
        open=open,
        origin=origin,
        archived=archived,
    )


@command(_print, example="wsctl messages wait storefront:REQ-001 --timeout 600")
def wait(
    context: Context,
    id: Annotated[
        str | None, typer.Argument(help="Wait for an answer to this request or notice.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="Give up after this long, with exit code 5.")
    ] = DEFAULT_WAIT_SECONDS,
) -> MessageList:
    """Block until there is unread mail, or an answer to one request."""
    return wait_for_mail(context, id, timeout=timeout)


@command(_print, example="wsctl messages search VAT")
def search(
    context: Context,
    text: Annotated[str, typer.Argument(help="The text to find, in any letter case.")],
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
    everyone: Everyone = False,
) -> MessageList:
    """Find text in subjects and bodies, sent or received."""
    return search_mail(context, text, limit=limit, offset=offset, everyone=everyone)
