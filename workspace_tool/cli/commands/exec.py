"""`wsctl exec`."""

from collections import Counter
from typing import Annotated

import typer

from workspace_tool.change.exec import DRY_RUN, ExecResult, exec_in_repos
from workspace_tool.change.selectors import Selectors
from workspace_tool.cli.child_output import Format, OutputPrinter, Words, command_after_dashes
from workspace_tool.cli.command import command
from workspace_tool.cli.output import Style, Styled, echo, table
from workspace_tool.cli.selectors import with_selectors
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import is_incomplete
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import one_line, pluralize

_STYLES: dict[str, Style] = {"ok": "green", "failed": "red", "skipped": "yellow"}
_MAX_OK_ROWS = 20


def _summary(result: ExecResult) -> str:
    if not result.results:
        return "No repo matches the selectors."
    if result.dry_run:
        count = sum(each.reason == DRY_RUN for each in result.results)
        return f"Dry run: it would run in {pluralize(count, 'repo')}, in this order."
    counts = Counter[str](each.status for each in result.results)
    return ", ".join(f"{counts[status]:,} {status}" for status in _STYLES if counts[status])


def _print(result: ExecResult) -> None:
    if result.dry_run or not result.results:
        echo(_summary(result))
        for each in result.results:
            note = "" if each.reason == DRY_RUN else f" is skipped: {each.reason}"
            echo("  ", one_line(each.repo), Styled(note, "yellow"))
        return
    rows = [
        (
            Styled(each.repo, "bold"),
            Styled(each.status, _STYLES[each.status]),
            "" if each.status == "skipped" else f"{each.seconds:.1f} s",
            each.reason or "",
        )
        for each in result.results
        if each.status != "ok" or len(result.results) <= _MAX_OK_ROWS
    ]
    echo()
    table((), rows)
    echo(_summary(result))


def _exit_code(result: ExecResult) -> int:
    all_ok = all(each.status == "ok" or each.reason == DRY_RUN for each in result.results)
    return int(not all_ok or is_incomplete(result.findings))


@command(
    _print,
    example="wsctl exec --affected -- make test\nwsctl exec --all --independent -- git pull",
    exit_code=_exit_code,
    interactive=True,
    passes_arguments=True,
)
@with_selectors
def exec_(
    context: Context,
    selectors: Selectors,
    words: Words = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=1, metavar="N", help="Run N at once (default: CPUs)."),
    ] = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="After a failure, skip only its dependants.")
    ] = False,
    independent: Annotated[
        bool, typer.Option("--independent", help="Run in every repo, whatever fails.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the repos; run nothing.")
    ] = False,
    format: Format = "text",
) -> ExecResult:
    """Run a command in each selected repo, providers first.

    No shell is involved unless you name one. With -j 1 the command can read stdin. Exits with 1
    unless it succeeds in every repo, or if a selected repo may be missing.
    """
    program = command_after_dashes(words, "exec")
    if not program:
        hint = Hint("For example: ", wsctl("exec --all -- git status --short"), ".")
        raise BadInput("usage", "Give a command after `--`.", hint)
    is_json = format == "json"
    result = exec_in_repos(
        context,
        selectors,
        program,
        jobs=jobs,
        keep_going=keep_going,
        independent=independent,
        dry_run=dry_run,
        on_output=OutputPrinter(err=is_json).print,
    )
    if is_json:
        echo(_summary(result), err=True)
    return result
