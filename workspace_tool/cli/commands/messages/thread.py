"""`wsctl messages show`, `reply`, `import` and `status`: the commands on one thread."""

from collections.abc import Iterator
from typing import Annotated

import typer

from workspace_tool.change.incoming import NoticeView, checked_reply, with_evidence
from workspace_tool.cli.command import command, wsctl_here
from workspace_tool.cli.commands.messages.evidence import print_evidence
from workspace_tool.cli.commands.messages.shared import AFTER_REPLY, DRY_RUN, Id, style_status
from workspace_tool.cli.options import AllowSecret, Body, BodyFile, DryRun, read_body
from workspace_tool.cli.output import Styled, echo, paragraph, quote, table
from workspace_tool.core.context import Context
from workspace_tool.messages import reply as replying
from workspace_tool.messages.imports import Imported, import_request
from workspace_tool.messages.mark import MarkResult, set_state
from workspace_tool.messages.show import ShownMessage, ThreadView, showing
from workspace_tool.messages.storage.packages import Change, State, Verdict, moment_of
from wsctl_manifests.base import shell
from wsctl_manifests.base.text import one_line

_MAX_FILES = 10


def _when(sent_at: str) -> str:
    moment = moment_of(sent_at)
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment.timestamp() else "time unknown"


def _print_thread(shown: ThreadView) -> None:
    paragraph(shown.subject, label=Styled(shown.id, "bold"))
    verdict = shown.resolution
    facts = [
        ("from", f"{shown.origin_repo}, {_when(shown.sent_at)}"),
        ("to", shown.target_repo),
        ("kind", f"{shown.kind}, {shown.priority} priority"),
        ("state", ", ".join(filter(None, [shown.state, verdict]))),
        ("imported as", shown.imported_as),
        *(("ref", ref) for ref in shown.refs),
        *(_change_facts(shown.change) if shown.change else ()),
    ]
    table((), [(Styled(name, "dim"), value) for name, value in facts if value])
    echo()
    quote(shown.body)
    for message in shown.thread:
        _print_message(message)
    if isinstance(shown, NoticeView) and shown.evidence:
        print_evidence(shown.id, shown.evidence)
    elif shown.diff_command and shown.change and shown.change.files:
        echo(f"\nSee the change with: {shown.diff_command}")
        if shown.change.dirty:
            echo("That leaves out any new file that git does not track yet.")
    if shown.awaits_us:
        choices = "done, unaffected or declined" if shown.kind == "change" else "done or declined"
        echo(f"\nAnswer with: {wsctl_here()} messages reply {shell.quote(shown.id)} --body TEXT")
        echo(f"To resolve it, add --resolve with {choices}.")


def _change_facts(change: Change) -> list[tuple[str, str]]:
    commits = "..".join(
        commit[:12] for commit in dict.fromkeys((change.base, change.head)) if commit
    )
    more = change.more_files + len(change.files[_MAX_FILES:])
    files = ", ".join(change.files[:_MAX_FILES]) + (f" and {more:,} more" if more else "")
    return [
        ("commits", commits + (", and uncommitted changes" if change.dirty else "")),
        ("services", ", ".join(change.services)),
        ("files", files),
    ]


def _print_message(message: ShownMessage) -> None:
    verdict = message.resolution
    resolves = (", resolves it as ", style_status(verdict)) if verdict else ()
    echo()
    echo(
        Styled(one_line(message.id), "bold"),
        f" {_when(message.sent_at)}, ",
        style_status(message.state),
        *resolves,
        ", unattended" if message.unattended else "",
    )
    quote(message.body)


def _print_reply(result: replying.Replied) -> None:
    lead, verb = (DRY_RUN, " would be ") if result.dry_run else ("", " ")
    echo(lead, result.id, verb, style_status(result.outcome), AFTER_REPLY[result.outcome])
    if verdict := result.resolution:
        verb = "would be" if result.dry_run else "is"
        echo(result.in_reply_to, f" {verb} resolved as ", style_status(verdict))


def _print_import(result: Imported) -> None:
    lead, verb = (DRY_RUN, "would be ") if result.dry_run else ("", "")
    verb = "was already " if result.outcome == "already-imported" else verb
    echo(f"{lead}{result.id} {verb}imported as this repo's {result.request_id}")


def _print_states(result: MarkResult) -> None:
    table((), [(message.id, style_status(message.state)) for message in result.messages])


@command(_print_thread, example="wsctl messages show storefront:REQ-001")
def show(
    context: Context,
    id: Id,
    peek: Annotated[bool, typer.Option("--peek", help="Do not mark anything as read.")] = False,
    diff_offset: Annotated[
        int, typer.Option(min=0, metavar="N", help="Show a notice's diff from character N.")
    ] = 0,
) -> Iterator[ThreadView]:
    """Print a request and its whole thread, and mark it as read.

    A change notice comes with its evidence: the lines here that use the change, the result of this
    repo's tests, and the diff. At the root of the tree, pass the full id. Nothing is marked there.
    """
    with showing(context, id, peek=peek) as shown:
        yield with_evidence(context, shown, diff_offset)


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
        Verdict | None,
        typer.Option(help="Resolve it. Only the sender can use withdrawn."),
    ] = None,
    local: Annotated[bool, typer.Option("--local", help="Keep the remark in this repo.")] = False,
    allow_secret: AllowSecret = False,
    dry_run: DryRun = False,
) -> replying.Replied:
    """Answer a request, or add to one that this repo sent.

    A request stays open until it is resolved. The reply arrives even if this repo does not
    declare the other: it is then parked, and the other repo collects it.
    """
    text = read_body(body, body_file)
    replied = replying.reply(
        context, id, text, resolve=resolve, local=local, dry_run=dry_run, allow_secret=allow_secret
    )
    return checked_reply(context, replied)


@command(_print_import, example="wsctl messages import storefront:REQ-001")
def import_(
    context: Context, id: Id, allow_secret: AllowSecret = False, dry_run: DryRun = False
) -> Imported:
    """Accept an incoming request as this repo's own work.

    What arrives is only a proposal. This files it in requests.json, once, with its origin and
    thread. When the work is over, `wsctl requests close ID` notifies the sender.
    """
    return import_request(context, id, dry_run=dry_run, allow_secret=allow_secret)


@command(_print_states, example="wsctl messages status storefront:REQ-001 --set archived")
def status(
    context: Context,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Items in the inbox.")],
    state: Annotated[State | None, typer.Option("--set", help="The new state.")] = None,
) -> MarkResult:
    """Mark messages as unread, read, actioned or archived.

    The mark applies to the whole repo, and the sender sees it.
    """
    return set_state(context, ids, state)
