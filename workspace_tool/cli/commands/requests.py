"""`wsctl requests`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.commands.messages.shared import (
    AFTER_REPLY,
    DRY_RUN,
    print_more,
    style_status,
)
from workspace_tool.cli.options import AllowSecret, Body, BodyFile, DryRun, Limit, Offset, read_body
from workspace_tool.cli.output import echo, short_path, table
from workspace_tool.core.context import Context
from workspace_tool.messages.check import PAGE_SIZE
from workspace_tool.messages.merge import Merged, merge_requests
from workspace_tool.messages.requests import Closed, Record, RecordList, close_record, list_records
from workspace_tool.messages.storage.packages import Verdict
from wsctl_manifests.base.text import pluralize

COMMANDS = {
    "list": "commands.requests:list_",
    "close": "commands.requests:close",
    "merge": "commands.requests:merge",
}


def _source(record: Record) -> str:
    if record.source == "imported":
        return f"{record.origin_repo}:{record.source_request_id}"
    if record.source == "filed":
        return f"to {record.target_repo}"
    return "local, not on this branch" if record.journal_only else "local"


def _print_list(result: RecordList) -> None:
    echo(f"{result.repo}: {pluralize(result.total, 'request')} on record")
    rows = [
        (
            r.id,
            r.status,
            style_status(r.resolution),
            _source(r),
            r.subject,
        )
        for r in result.requests
    ]
    if rows:
        echo()
        table(("id", "status", "result", "source", "subject"), rows)
    print_more(more=result.more, shown=len(rows), total=result.total)


def _print_closed(result: Closed) -> None:
    lead, verb = (DRY_RUN, "would be ") if result.dry_run else ("", "")
    verdict = result.resolution
    echo(f"{lead}{result.id} {verb}closed", f" as {verdict}" if verdict else "")
    if result.outcome != "local":
        echo(
            f"The reply {verb or 'is '}", style_status(result.outcome), AFTER_REPLY[result.outcome]
        )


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
        Verdict | None, typer.Option(help="The resolution to send; done for an imported one.")
    ] = None,
    body: Body = None,
    body_file: BodyFile = None,
    allow_secret: AllowSecret = False,
    dry_run: DryRun = False,
) -> Closed:
    """Close a record. Closing an imported one sends its resolution."""
    text = read_body(body, body_file) or None
    return close_record(
        context, id, resolve=resolve, body=text, dry_run=dry_run, allow_secret=allow_secret
    )


def _print_merged(result: Merged) -> None:
    echo(f"Merged into {short_path(result.file)}")


@command(_print_merged, example="wsctl requests merge base.json ours.json theirs.json", scans=False)
def merge(
    context: Context,
    base: Annotated[str, typer.Argument(help="The common ancestor. It may be empty.")],
    ours: Annotated[str, typer.Argument(help="This branch's version.")],
    theirs: Annotated[str, typer.Argument(help="The other branch's version.")],
    output: Annotated[
        str | None, typer.Option(metavar="PATH", help="Write the result here, and not to OURS.")
    ] = None,
) -> Merged:
    """Merge three versions of requests.json. Git calls this.

    `wsctl init` and `wsctl audit transport --fix` register it as a merge driver.
    """
    return merge_requests(context, base, ours, theirs, output=output)
