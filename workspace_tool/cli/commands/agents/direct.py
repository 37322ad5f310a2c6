"""`wsctl agents send|reply|notify`."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Annotated

import typer

from workspace_tool.cli.command import Command, command
from workspace_tool.cli.options import Body, BodyFile, read_body
from workspace_tool.cli.output import Style, Styled, echo, paragraph
from workspace_tool.core.context import Context
from workspace_tool.team.direct import outcomes
from workspace_tool.team.direct.send import DirectSendResult, TargetResult, notify, reply, send

_HELP_WIDTH = 74


def _style(result: TargetResult) -> Style:
    if result.outcome == "delivered":
        return "green"
    return "yellow" if result.event or result.retryable else "red"


def _print_sent(sent: DirectSendResult) -> None:
    for result in sent.results:
        number = f"  #{result.event}" if result.event else ""
        echo(Styled(result.to, "bold"), "  ", Styled(result.outcome, _style(result)), number)
        paragraph(f"{result.message} {result.hint}", indent=2)


def _direct_command(example: str) -> Callable[[Callable[..., DirectSendResult]], Command]:
    """Make a command whose help ends with the outcomes. `\\b` keeps Typer from rewrapping them."""
    table = "\n".join(
        textwrap.fill(line, _HELP_WIDTH, subsequent_indent="    ") for line in outcomes.as_lines()
    )

    def make(run: Callable[..., DirectSendResult]) -> Command:
        run.__doc__ = f"{inspect.getdoc(run)}\n\n\b\n{table}\n\n{outcomes.LIMITS}"
        return command(
            _print_sent,
            example=example,
            scans=False,
            interactive=True,
            exit_code=lambda sent: sent.exit_code,
        )(run)

    return make


@_direct_command('wsctl agents send tamsin-alpha --body "The refund API is merged."')
def send_(
    context: Context,
    to: Annotated[list[str], typer.Argument(help="A handle, or an agent for all its sessions.")],
    body: Body = None,
    body_file: BodyFile = None,
) -> DirectSendResult:
    """Send a direct message, which wakes an idle agent.

    It is pasted into the target's tmux pane if that is safe, and otherwise queued. Each
    target gets one outcome:
    """
    return send(context, to, read_body(body, body_file))


@_direct_command('wsctl agents reply 42 --body "Thanks, rebasing now."')
def reply_(
    context: Context,
    event: Annotated[int, typer.Argument(help="The number of the message or post.")],
    body: Body = None,
    body_file: BodyFile = None,
) -> DirectSendResult:
    """Reply to the session that wrote a message.

    It is delivered like `agents send`, and gets one outcome:
    """
    return reply(context, event, read_body(body, body_file))


@_direct_command("wsctl agents notify tamsin")
def notify_(
    context: Context,
    to: Annotated[str, typer.Argument(help="A handle, or an agent for all its sessions.")],
    body: Annotated[str | None, typer.Option("--body", "--body-file", hidden=True)] = None,
) -> DirectSendResult:
    """Ask an agent to check its unread messages.

    The text is fixed, so there is no body. It is delivered like `agents send`, and gets one
    outcome:
    """
    return notify(context, to, body)
