"""`wsctl messages announce` and `tally`: change notices."""

from collections.abc import Sequence
from typing import Annotated

import typer
from msgspec import structs

from workspace_tool.change.announce import Announced, announce, update_notice
from workspace_tool.change.consumers import Indirect
from workspace_tool.change.release.answers import SIGNED_OFF, TallyRow
from workspace_tool.change.tally import Tally, tally
from workspace_tool.cli.command import command, wsctl_here
from workspace_tool.cli.commands.change.shared import AllowUntested, style_state
from workspace_tool.cli.commands.messages.shared import DRY_RUN, print_recipients, style_status
from workspace_tool.cli.inference_options import Dev, Infer, Scopes, inference
from workspace_tool.cli.options import AllowSecret, Body, BodyFile, DryRun, read_body
from workspace_tool.cli.output import Cell, Styled, echo, paragraph, table
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import has_gaps
from workspace_tool.messages.storage.packages import Priority
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.shell import quote
from wsctl_manifests.base.text import format_list, one_line, pluralize

_BAR_WIDTH = 30
_MAX_INDIRECT = 12


class _CheckedTally(Tally):
    """A tally for which being incomplete is a failure."""


def _print_indirect(indirect: Sequence[Indirect]) -> None:
    if indirect:
        names = [f"{each.repo} (via {each.via})" for each in indirect]
        echo()
        paragraph(format_list(names, _MAX_INDIRECT), label="Indirect dependants, not notified:")


def _print_announced(result: Announced) -> None:
    if result.id is None:
        caveat = " Not everything was read." if has_gaps(result.findings) else ""
        echo(f"No affected consumer was found, so nothing was sent.{caveat}")
        return
    if result.updated and not result.recipients:
        paragraph(f"Every consumer has been asked about {result.id} as it is now.")
        return
    count = pluralize(len(result.recipients), "consumer")
    said = f" asks {count} again" if result.updated else f" has {count}"
    echo(DRY_RUN if result.dry_run else "", Styled(result.id, "bold"), said)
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


def _is_cleared(row: TallyRow) -> bool:
    return row.status == "ready" if row.status else row.state in SIGNED_OFF


def _judged_row(row: TallyRow) -> tuple[Cell, ...]:
    status = style_state(row.status, row.basis) if row.status else ""
    is_tested = row.verdict is not None or row.status == "needs-review"
    parts = [_first_line(row), f"[{row.reason}]" if is_tested or not row.answer else ""]
    return row.repo, style_status(row.state), status, " ".join(parts) if row.status else parts[0]


def _print_tally(result: Tally) -> None:
    done, total = sum(map(_is_cleared, result.recipients)), len(result.recipients)
    is_judged = any(row.status for row in result.recipients)
    filled = _BAR_WIDTH * done // total if total else _BAR_WIDTH
    paragraph(result.subject, label=Styled(result.id, "bold"))
    if result.withdrawn:
        echo(Styled("Withdrawn.", "yellow"), " It no longer asks for sign-offs.")
    else:
        is_in_doubt = done == total and not result.complete
        bar = Styled("█" * filled, "yellow" if is_in_doubt else "green")
        caveat = ", but that is not all" if is_in_doubt else ""
        rest = Styled("░" * (_BAR_WIDTH - filled), "dim")
        echo(bar, rest, f"  {done:,} of {total:,} {'ready' if is_judged else 'signed off'}{caveat}")
    echo()
    if is_judged:
        table(("repo", "answer", "status", "detail"), list(map(_judged_row, result.recipients)))
    else:
        rows = [(row.repo, style_status(row.state), _first_line(row)) for row in result.recipients]
        table(("repo", "state", "answer"), rows)
    if result.indirect:
        echo()
        indirect = [
            (r.repo, r.via, style_state(r.state, r.basis), r.reason) for r in result.indirect
        ]
        table(("indirect", "via", "status", "detail"), indirect)
    if any(row.status == "needs-test" for row in result.recipients) or any(
        row.state == "needs-test" for row in result.indirect
    ):
        echo(f"\nAn answer does not replace a test. Run: {wsctl_here()} test")


@command(
    _print_announced,
    example='wsctl messages announce -s "parse() returns a list" --body-file notes.md\n'
    "wsctl messages announce --update REQ-007",
    interactive=True,
)
def announce_(
    context: Context,
    subject: Annotated[
        str | None, typer.Option("--subject", "-s", metavar="TEXT", help="One line.")
    ] = None,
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
        str | None, typer.Option(metavar="TEXT", help="Makes it safe to repeat the command.")
    ] = None,
    update: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Ask the stale and new consumers of this notice again."),
    ] = None,
    to: Annotated[
        list[str] | None, typer.Option(metavar="REPO", help="With --update, ask these instead.")
    ] = None,
    infer: Infer = None,
    dev: Dev = False,
    scope: Scopes = None,
    allow_secret: AllowSecret = False,
    dry_run: DryRun = False,
) -> Announced:
    """Tell this repo's consumers about a change.

    Each direct consumer gets a request of its own, and answers done, unaffected or declined.
    One that this repo does not declare gets nothing, and is counted as unreachable.
    """
    text, inferring = read_body(body, body_file), inference(infer, dev, scope)
    if update is not None:
        if subject or service or since or key or priority != "normal":
            message = "An update keeps the notice's subject, priority and choice of consumers."
            raise BadInput("usage", message, "With --update, pass only --to and --body.")
        return update_notice(
            context,
            update,
            to=to or (),
            body=text or None,
            infer=inferring,
            dry_run=dry_run,
            allow_secret=allow_secret,
        )
    if to:
        hint = Hint(
            "Add --update ID, or write to one repo with ",
            wsctl("messages send", complete=False),
            ".",
        )
        raise BadInput("usage", "--to applies only to --update.", hint)
    if subject is None:
        raise BadInput("usage", "A notice needs a subject.", 'Add -s "what changed".')
    return announce(
        context,
        subject=subject,
        body=text,
        services=service or (),
        since=since,
        priority=priority,
        key=key,
        infer=inferring,
        dry_run=dry_run,
        allow_secret=allow_secret,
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
        bool, typer.Option("--check", help="Exit 1 unless every dependant is ready.")
    ] = False,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", help="Wait this long for the missing answers.")
    ] = 0,
    allow_untested: AllowUntested = False,
    infer: Infer = None,
) -> Tally:
    """Show who has answered a change notice.

    Each dependant is judged as `wsctl change status` judges it, for this repo's files as they are
    now, so its tests outweigh its answer. A consumer that appeared after the notice counts too.
    """
    result = tally(context, id, wait=wait, allow_untested=allow_untested, infer=inference(infer))
    return _CheckedTally(**structs.asdict(result)) if check else result
