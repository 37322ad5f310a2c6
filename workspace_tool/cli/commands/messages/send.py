"""`wsctl messages send`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.messages.shared import DRY_RUN, print_recipients, style_status
from workspace_tool.cli.options import AllowSecret, Body, BodyFile, DryRun, read_body
from workspace_tool.cli.output import echo
from workspace_tool.core.context import Context
from workspace_tool.messages import send as sending
from workspace_tool.messages.storage.packages import Priority
from workspace_tool.messages.transport.routing import Scope

_AFTER_SEND = {
    "delivered": "to {}",
    "held": "for {}",
    "local": "filed in this repo only",
}


def _print(result: sending.SendResult) -> None:
    is_unasked = any(finding.code == "no-target" for finding in result.findings)
    lead = DRY_RUN if result.dry_run else ""
    lead += "NOT SENT: " if is_unasked else ""
    tail = _AFTER_SEND[result.outcome].format(
        result.target_repo or f"{len(result.recipients)} repos"
    )
    outcome = () if result.outcome == "local" else (style_status(result.outcome), " ")
    echo(lead, result.id, " would be " if result.dry_run else " ", *outcome, tail)
    if len(result.recipients) > 1:
        print_recipients(result.recipients)
    if result.outcome == "held" and not result.dry_run:
        echo("It is kept here, and goes at the next sync that can deliver it.")
    if result.watched and not result.repeated:
        echo(f"An agent there {'would' if result.dry_run else 'will'} be woken.")
    if result.repeated:
        echo("That key had been used for this request, so nothing new was sent.")


@command(
    _print,
    example='wsctl messages send --to billing -s "Add VAT to invoices" --body "We need…"\n'
    'git log -1 | wsctl messages send --to billing -s "This broke" --body -',
    interactive=True,
)
def send(
    context: Context,
    subject: Annotated[str, typer.Option("--subject", "-s", metavar="TEXT", help="One line.")],
    to: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A repo from `wsctl destinations`. Repeatable."),
    ] = None,
    body: Body = None,
    body_file: BodyFile = None,
    scope: Annotated[
        Scope | None, typer.Option(help="With no --to: plugin goes to the hub, local stays here.")
    ] = None,
    kind: Annotated[str, typer.Option(metavar="WORD", help="Such as bug or question.")] = "request",
    priority: Annotated[Priority, typer.Option(help="How soon it matters.")] = "normal",
    ref: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="A file to point to. Repeatable.")
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Makes a repeat of this send harmless.")
    ] = None,
    allow_secret: AllowSecret = False,
    dry_run: DryRun = False,
) -> sending.SendResult:
    """Ask another repo for something.

    The request is delivered to its inbox, or held here until it can be. It is refused, with
    exit code 3, if this repo does not declare the target. Follow it with `wsctl messages sent`
    or `wsctl messages wait ID`. With several targets, each gets a thread of its own, and
    `wsctl messages tally ID` shows their answers.
    """
    return sending.send(
        context,
        to=to,
        subject=subject,
        body=read_body(body, body_file),
        scope=scope,
        kind=kind,
        priority=priority,
        refs=ref or (),
        key=key,
        dry_run=dry_run,
        allow_secret=allow_secret,
    )
