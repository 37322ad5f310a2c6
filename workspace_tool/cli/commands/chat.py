"""`wsctl chat`."""

import sys
from typing import Annotated, Literal

import msgspec
import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.options import Body, BodyFile, Limit, read_body
from workspace_tool.cli.output import Styled, echo, paragraph, print_findings, print_json, quote
from workspace_tool.core.context import Context
from workspace_tool.team.chat.post import Posted, post
from workspace_tool.team.chat.read import PAGE, Log, Read, follow, log, mark_unread, read
from workspace_tool.team.model.channels import CHANNELS, PostKind
from workspace_tool.team.store.events import Event
from wsctl_manifests.base.hints import Hint, wsctl

COMMANDS = {
    "post": "commands.chat:post_",
    "read": "commands.chat:read_",
    "log": "commands.chat:log_",
}

_Format = Annotated[Literal["text", "json"], typer.Option("--format", hidden=True)]


def print_event(event: Event) -> None:
    """Print an event's header line, then its body as a quotation."""
    in_reply_to = f"  re #{event.reply_to}" if event.reply_to else ""
    role = f" for {event.data['role']}" if event.channel == "cases" else ""
    header = f"#{event.event}  {event.channel}{role}  "
    echo(header, Styled(event.sender, "bold"), Styled(f"  {event.at}{in_reply_to}", "dim"))
    quote(event.body)


def _print_posted(result: Posted) -> None:
    verb = "Already posted as" if result.duplicate else "Posted"
    recipients = ", ".join(result.recipients) or "no one; it is in the log"
    paragraph(f"{verb} #{result.event} in {result.title}. Delivered to {recipients}.")
    for mention in result.mentions:
        if len(mention.handles) > 1:
            paragraph(
                f"@{mention.name} means all {len(mention.handles)} of its sessions. "
                f"To reach only one, use its handle, such as @{mention.handles[0]}."
            )
    if result.skipped:
        skips = ", ".join(f"{skip.handle} ({skip.reason})" for skip in result.skipped)
        paragraph(skips, label=Styled("Skipped:", "yellow"))


def _print_read(result: Read) -> None:
    for event in result.events:
        print_event(event)
    if result.remaining:
        echo(Hint(f"{result.remaining:,} more: run ", wsctl("chat read"), " again."))
    elif not result.events:
        echo(f"Nothing new for {result.handle}.")
    print_findings(result.findings, err=True)


def _print_log(result: Log) -> None:
    for event in result.events:
        print_event(event)
    if result.more:
        echo("There is more. Page with --since N, or raise --limit.", err=True)
    elif not result.events:
        echo("No events.")


@command(
    _print_posted,
    example='wsctl chat post --body "@tamsin the refund API is merged"\n'
    'wsctl chat post --kind case --role reviewer --body "Is 409 right here?"',
    scans=False,
    interactive=True,
)
def post_(
    context: Context,
    body: Body = None,
    body_file: BodyFile = None,
    kind: Annotated[
        PostKind, typer.Option("--kind", help="The kind of post, which selects the channel.")
    ] = "chat",
    role: Annotated[
        str | None, typer.Option("--role", metavar="ROLE", help="The role that a case is for.")
    ] = None,
    reply_to: Annotated[
        int | None, typer.Option("--reply-to", metavar="N", help="The event that it replies to.")
    ] = None,
    key: Annotated[
        str | None,
        typer.Option("--key", metavar="KEY", help="Post only once for this key."),
    ] = None,
) -> Posted:
    """Post to one of the workspace's channels.

    A chat reaches the sessions that it mentions, or else everyone who is listening. A completion
    or fact reaches only those mentioned, a decision reaches everyone, and a case reaches those
    with its role. @tamsin means all of that agent's sessions, and @tamsin-alpha means one. If any
    name is unknown, nothing is posted.
    """
    text = read_body(body, body_file)
    return post(context, text, kind=kind, role=role, reply_to=reply_to, key=key)


@command(None, example="wsctl chat read", scans=False, interactive=True)
def read_(context: Context, limit: Limit = PAGE, format: _Format = "text") -> None:
    """Print this session's unread events, and mark them read."""
    result = read(context, limit=limit)
    try:
        (print_json if format == "json" else _print_read)(result)
        sys.stdout.flush()
    except (OSError, KeyboardInterrupt):
        mark_unread(context, result.events)
        raise


@command(_print_log, example="wsctl chat log --channel decisions", scans=False, interactive=True)
def log_(
    context: Context,
    channel: Annotated[
        str | None,
        typer.Option("--channel", metavar="ROLE", help=f"{', '.join(CHANNELS)}, or all."),
    ] = None,
    since: Annotated[
        int | None, typer.Option("--since", min=0, metavar="N", help="Start after event N.")
    ] = None,
    limit: Limit = PAGE,
    keep_following: Annotated[
        bool, typer.Option("--follow", help="Keep printing; with --json, one event a line.")
    ] = False,
    format: _Format = "text",
) -> Log | None:
    """Print the channels' history, without marking it read.

    Shows the newest events, unless you pass --since. Events about goals, agents and the contract
    are shown only with --channel.
    """
    if not keep_following:
        return log(context, channel=channel, since=since, limit=limit)
    for event in follow(context, channel=channel, since=since, limit=limit):
        if format == "json":
            print(msgspec.json.encode(event).decode())
        else:
            print_event(event)
        sys.stdout.flush()
    return None
