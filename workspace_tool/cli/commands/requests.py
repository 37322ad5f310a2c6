"""`wsctl requests`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.messages.shared import AFTER_REPLY, print_more, style_status
from workspace_tool.cli.options import Body, BodyFile, Limit, Offset, read_body
from workspace_tool.cli.output import echo, table
from workspace_tool.core.context import Context
from workspace_tool.messages.check import PAGE_SIZE
from workspace_tool.messages.requests import Closed, Record, RecordList, close_record, list_records
from workspace_tool.messages.storage.packages import Resolution
from wsctl_manifests.base.text import pluralize

COMMANDS = {"list": "commands.requests:list_", "close": "commands.requests:close"}


def _source(record: Record) -> str:
    if record.source == "imported":
        return f"{record.origin_repo}:{record.source_request_id}"
    return f"to {record.target_repo}" if record.source == "filed" else "local"


def _print_list(result: RecordList) -> None:
    echo(f"{result.repo}: {pluralize(result.total, 'request')} on record")
    rows = [
        (r.id, r.status, style_status(r.resolution), _source(r), r.subject) for r in result.requests
    ]
    if rows:
        echo()
        table(("id", "status", "result", "source", "subject"), rows)
    print_more(more=result.more, shown=len(rows), total=result.total)


def _print_closed(result: Closed) -> None:
    echo(f"{result.id} closed", f" as {result.resolution}" if result.resolution else "")
    if result.outcome != "local":
        echo("The reply is ", style_status(result.outcome), AFTER_REPLY[result.outcome])


@command(_print_list, example="wsctl requests list --open")
def list_(
    context: Context,
    open: Annotated[bool, typer.Option("--open", help="Only those not closed.")] = False,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> RecordList:
    """List this repo's own records: filed, imported and local."""
    return list_records(context, open=open, limit=limit, offset=offset)


@command(_print_closed, example='wsctl requests close REQ-004 --body "In 2.4."', interactive=True)
def close(
    context: Context,
    id: Annotated[str, typer.Argument(help="A record's id, such as REQ-004.")],
    resolve: Annotated[
        Resolution | None, typer.Option(help="The resolution to send; done for an imported one.")
    ] = None,
    body: Body = None,
    body_file: BodyFile = None,
) -> Closed:
    """Close a record. Closing an imported one sends its resolution."""
    return close_record(context, id, resolve=resolve, body=read_body(body, body_file) or None)
