"""`wsctl change status` and `accept`."""

from collections import Counter, defaultdict
from typing import Annotated

import typer
from msgspec import structs

from workspace_tool.change.release.acceptances import Accepted, accept
from workspace_tool.change.release.model import Base
from workspace_tool.change.release.rules import Basis
from workspace_tool.change.release.status import ChangeStatus, RepoStatus, change_status
from workspace_tool.cli.command import command
from workspace_tool.cli.commands.change.shared import AllowUntested, SinceRelease, style_state
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import Styled, echo, paragraph, table
from workspace_tool.core.context import Context
from wsctl_manifests.base.text import format_list, one_line, pluralize

_BASES: dict[Basis, str] = {
    "tests": "proved by tests",
    "answer": "on an answer alone",
    "accepted": "accepted by the owner",
    "none": "indirect and unchecked",
}
_MAX_NAMES = 8


class _CheckedStatus(ChangeStatus):
    """A status for which a repo in the way is a failure."""


def describe_base(base: Base) -> str:
    """Say what a repo is compared with."""
    if base.ref:
        return f"{base.repo} since {base.ref}"
    return f"{base.repo} since its merge base {(base.commit or '')[:8]}".rstrip()


def _print_headline(result: ChangeStatus) -> None:
    in_the_way = sum(row.state != "ready" for row in result.repos)
    if result.ready:
        is_proved = all(row.basis == "tests" for row in result.repos)
        echo(Styled("Ready to release.", "green" if is_proved else "cyan"))
    elif in_the_way:
        count = f"{in_the_way:,} of {pluralize(len(result.repos), 'dependant')}"
        verb = "is" if in_the_way == 1 else "are"
        echo(Styled("Not ready to release:", "red"), f" {count} {verb} in the way.")
    else:
        echo(Styled("Not ready to release:", "red"), " the change could not be checked.")
    name = f"Branch {result.name}: " if result.name else ""
    paragraph(f"{name}{'; '.join(map(describe_base, result.bases))}.")


def _print_next_steps(rows: list[RepoStatus]) -> None:
    repos_by_command = defaultdict(list)
    for row in rows:
        if row.next:
            repos_by_command[row.next].append(row.repo)
    for next_command, repos in repos_by_command.items():
        echo()
        paragraph(f"For {format_list(repos, _MAX_NAMES)}, run:")
        echo("  ", one_line(next_command))


def print_status(result: ChangeStatus) -> None:
    """Print whether a change can be released, each dependant's state, and what to run."""
    _print_headline(result)
    if result.repos:
        echo()
        rows = [
            (Styled(r.repo, "bold"), style_state(r.state, r.basis), r.reason) for r in result.repos
        ]
        table(("repo", "state", "reason"), rows)
    elif result.ready:
        echo("The change reaches no other repo.")
    counts = Counter(row.basis for row in result.repos if row.basis)
    if counts or result.unmerged or result.spared:
        echo()
    if counts:
        parts = (f"{counts[basis]:,} {words}" for basis, words in _BASES.items() if counts[basis])
        paragraph(f"{', '.join(parts)}.", label="Ready:")
    if result.spared:
        spared = format_list([each.id for each in result.spared], _MAX_NAMES)
        paragraph(f"{spared}.", label="Not reached:")
    if result.unmerged:
        names = [e.repo + (" (not committed)" if e.uncommitted else "") for e in result.unmerged]
        paragraph(f"{result.name} in {', '.join(names)}.", label="Still to merge:")
    _print_next_steps(result.repos)


def _print_accepted(result: Accepted) -> None:
    verb = "Dry run: it would accept" if result.dry_run else "Accepted"
    libraries = ", ".join(result.shipped_ids)
    paragraph(f"{verb} {result.repo}. That holds until the shipped files of {libraries} change.")


@command(
    print_status,
    example="wsctl change status\nwsctl change status --check --results results/",
    exit_code=lambda result: int(isinstance(result, _CheckedStatus) and not result.ready),
)
def status(
    context: Context,
    since: SinceRelease = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 unless every dependant is ready.")
    ] = False,
    allow_untested: AllowUntested = False,
    results: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help="Also read `wsctl test --json` output: a file or folder."
        ),
    ] = None,
) -> ChangeStatus:
    """Show whether the change can be released, and who is in the way.

    It reads test results and answers, and runs nothing. A result counts only if it is for the
    files as they are now.
    """
    result = change_status(
        context, since=since, allow_untested=allow_untested, results=results or ()
    )
    return _CheckedStatus(**structs.asdict(result)) if check else result


@command(_print_accepted, example='wsctl change accept legacy --reason "It is retired in March."')
def accept_(
    context: Context,
    repo: Annotated[str, typer.Argument(help="The dependant that is in the way.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why you release all the same.")],
    since: SinceRelease = None,
    dry_run: DryRun = False,
) -> Accepted:
    """Release despite the state of one dependant.

    The decision holds until the library's shipped files change. It is kept in this clone only.
    """
    return accept(context, repo, reason, since=since, dry_run=dry_run)
