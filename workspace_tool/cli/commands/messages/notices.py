"""`wsctl messages announce` and `tally`: change notices."""

from collections.abc import Sequence
from typing import Annotated

import typer
from msgspec import structs

from workspace_tool.change.announce import Announced, announce
from workspace_tool.change.tally import SIGNED_OFF, Tally, TallyRow, tally
from workspace_tool.cli.command import command, wsctl_here
from workspace_tool.cli.commands.graph.options import Dev, Infer, Scopes, inference
from workspace_tool.cli.commands.messages.shared import DRY_RUN, print_recipients, style_status
from workspace_tool.cli.options import Body, BodyFile, DryRun, read_body
from workspace_tool.cli.output import Styled, echo, paragraph, table
from workspace_tool.core.context import Context
from workspace_tool.map.graph_gaps import has_gaps
from workspace_tool.messages.storage.groups import Indirect
from workspace_tool.messages.storage.packages import Priority
from wsctl_manifests.base.shell import quote
from wsctl_manifests.base.text import one_line, pluralize

_BAR_WIDTH = 30
_MAX_INDIRECT = 12


class _CheckedTally(Tally):
    """A tally for which being incomplete is a failure."""


def _print_indirect(indirect: Sequence[Indirect]) -> None:
    if indirect:
        names = [f"{each.repo} (via {each.via})" for each in indirect[:_MAX_INDIRECT]]
        more = f", and {len(indirect) - len(names):,} more" if indirect[len(names) :] else ""
        echo()
        paragraph(", ".join(names) + more, label="Indirect dependants, not notified:")


def _print_announced(result: Announced) -> None:
    if result.id is None:
        caveat = " Not everything was read." if has_gaps(result.findings) else ""
        echo(f"No affected consumer was found, so nothing was sent.{caveat}")
        return
    count = pluralize(len(result.recipients), "consumer")
    echo(DRY_RUN if result.dry_run else "", Styled(result.id, "bold"), f" has {count}")
    echo()
    print_recipients(result.recipients)
    _print_indirect(result.indirect)
    if result.repeated:
        echo("\nThat key had been used, so no consumer got the notice twice.")
    if not result.dry_run:
        echo(f"\nSee who is done with: {wsctl_here()} messages tally {quote(result.id)}")


def _first_line(row: TallyRow) -> str:
    if row.answer is None:
        return ""
    line = one_line(row.answer.body.strip().partition("\n")[0], 120)
    return f"(unattended) {line}" if row.answer.unattended else line


def _print_tally(result: Tally) -> None:
    done, total = sum(row.state in SIGNED_OFF for row in result.recipients), len(result.recipients)
    filled = _BAR_WIDTH * done // total if total else _BAR_WIDTH
    paragraph(result.subject, label=Styled(result.id, "bold"))
    bar = Styled("█" * filled, "green"), Styled("░" * (_BAR_WIDTH - filled), "dim")
    echo(*bar, f"  {done:,} of {total:,} signed off")
    echo()
    rows = [(row.repo, style_status(row.state), _first_line(row)) for row in result.recipients]
    table(("repo", "state", "answer"), rows)
    _print_indirect(result.indirect)


@command(
    _print_announced,
    example='wsctl messages announce -s "parse() returns a list" --body-file notes.md',
    interactive=True,
)
def announce_(
    context: Context,
    subject: Annotated[str, typer.Option("--subject", "-s", metavar="TEXT", help="One line.")],
    body: Body = None,
    body_file: BodyFile = None,
    service: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only its consumers. Repeatable.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="REF", help="Only those affected by changes since REF.")
    ] = None,
    priority: Annotated[Priority, typer.Option(help="How soon it matters.")] = "normal",
    key: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A repeat reaches only those it has not.")
    ] = None,
    infer: Infer = False,
    dev: Dev = False,
    scope: Scopes = None,
    dry_run: DryRun = False,
) -> Announced:
    """Tell this repo's consumers about a change.

    Each direct consumer gets a request of its own, and answers done, unaffected or declined.
    One that this repo does not declare gets nothing, and is counted as unreachable.
    """
    return announce(
        context,
        subject=subject,
        body=read_body(body, body_file),
        services=service or (),
        since=since,
        priority=priority,
        key=key,
        infer=inference(infer, dev, scope),
        dry_run=dry_run,
    )


@command(
    _print_tally,
    example="wsctl messages tally REQ-007 --check --wait 600",
    exit_code=lambda result: int(isinstance(result, _CheckedTally) and not result.complete),
)
def tally_(
    context: Context,
    id: Annotated[str, typer.Argument(help="A notice or a request, such as REQ-007.")],
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 unless everyone has signed off.")
    ] = False,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", help="Wait this long for the missing answers.")
    ] = 0,
) -> Tally:
    """Show who has answered a change notice.

    A recipient has signed off when it is done, unaffected or withdrawn.
    """
    result = tally(context, id, wait=wait)
    return _CheckedTally(**structs.asdict(result)) if check else result
