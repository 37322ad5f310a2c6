"""`wsctl messages show`, `reply`, `import` and `status`: the commands on one thread."""

from collections.abc import Iterator
from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.messages.shared import AFTER_REPLY, style_status
from workspace_tool.cli.options import Body, BodyFile, read_body
from workspace_tool.cli.output import Styled, echo, paragraph, quote, table
from workspace_tool.core.context import Context
from workspace_tool.messages import reply as replying
from workspace_tool.messages.mark import MarkResult, set_state
from workspace_tool.messages.requests import Imported, import_request
from workspace_tool.messages.show import ThreadView, showing
from workspace_tool.messages.storage.packages import Resolution, State, moment_of
from wsctl_manifests.base.text import one_line

Id = Annotated[str, typer.Argument(help="Such as storefront:REQ-001, billing:MSG-003 or REQ-001.")]


def _when(sent_at: str) -> str:
    return f"{moment_of(sent_at):%Y-%m-%d %H:%M} UTC"


def _print_thread(shown: ThreadView) -> None:
    paragraph(shown.subject, label=Styled(shown.id, "bold"))
    facts = [
        ("from", f"{shown.origin_repo}, {_when(shown.sent_at)}"),
        ("to", shown.target_repo),
        ("kind", f"{shown.kind}, {shown.priority} priority"),
        ("state", ", ".join(filter(None, [shown.state, shown.resolution]))),
        ("imported as", shown.imported_as),
        *(("ref", ref) for ref in shown.refs),
    ]
    table((), [(Styled(name, "dim"), value) for name, value in facts if value])
    echo()
    quote(shown.body)
    for message in shown.thread:
        settles = (
            (", resolves it as ", style_status(message.resolution)) if message.resolution else ()
        )
        echo()
        title = Styled(one_line(message.id), "bold")
        echo(title, f" {_when(message.sent_at)}, ", style_status(message.state), *settles)
        quote(message.body)
    if shown.awaits_us:
        echo(f"\nAnswer with: wsctl messages reply {shown.id} --body TEXT")
        echo("Add `--resolve done` or `--resolve declined` to settle it.")


def _print_reply(result: replying.Replied) -> None:
    echo(result.id, " ", style_status(result.outcome), AFTER_REPLY[result.outcome])
    if result.resolution:
        echo(result.in_reply_to, " is resolved as ", style_status(result.resolution))


def _print_import(result: Imported) -> None:
    already = "was already " if result.outcome == "already-imported" else ""
    echo(f"{result.id} {already}imported as this repo's {result.request_id}")


def _print_states(result: MarkResult) -> None:
    table((), [(message.id, style_status(message.state)) for message in result.messages])


@command(_print_thread, example="wsctl messages show storefront:REQ-001")
def show(
    context: Context,
    id: Id,
    peek: Annotated[bool, typer.Option("--peek", help="Do not mark anything as read.")] = False,
) -> Iterator[ThreadView]:
    """Print a request and its whole thread, and mark it as read."""
    with showing(context, id, peek=peek) as shown:
        yield shown


@command(
    _print_reply,
    example='wsctl messages reply storefront:REQ-001 --resolve done --body "In 2.4."',
    interactive=True,
)
def reply(
    context: Context,
    id: Id,
    body: Body = None,
    body_file: BodyFile = None,
    resolve: Annotated[
        Resolution | None,
        typer.Option(help="Settle it: done or declined; or withdrawn, if you asked."),
    ] = None,
    local: Annotated[bool, typer.Option("--local", help="Keep the remark in this repo.")] = False,
) -> replying.Replied:
    """Answer a request, or add to one that this repo sent.

    A request stays open until it is resolved. The reply gets home even if this repo does not
    declare the other: it is then parked, and the other repo collects it.
    """
    return replying.reply(context, id, read_body(body, body_file), resolve=resolve, local=local)


@command(_print_import, example="wsctl messages import storefront:REQ-001")
def import_(context: Context, id: Id) -> Imported:
    """Accept an incoming request as this repo's own work.

    What arrives is only a proposal. This files it in requests.json, once, with its origin and
    thread. When the work is over, `wsctl requests close ID` tells the asker.
    """
    return import_request(context, id)


@command(_print_states, example="wsctl messages status storefront:REQ-001 --set archived")
def status(
    context: Context,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Items in the inbox.")],
    state: Annotated[State | None, typer.Option("--set", help="The new state.")] = None,
) -> MarkResult:
    """Mark messages as unread, read, actioned or archived.

    The mark is the whole repo's, and the asker sees it.
    """
    return set_state(context, ids, state)
