"""`wsctl dispatch`."""

from collections import Counter
from functools import partial
from typing import Annotated

import typer

from workspace_tool.change import dispatch as dispatching
from workspace_tool.change.selectors import Selectors
from workspace_tool.cli.child_output import Format, Words, command_after_dashes, print_prefixed
from workspace_tool.cli.command import command
from workspace_tool.cli.output import Style, Styled, echo, paragraph, short_path
from workspace_tool.cli.selectors import with_selectors
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import is_incomplete
from workspace_tool.hosts.dispatch.agent_run import Progress
from workspace_tool.hosts.dispatch.dispatcher import Dispatched, Options
from workspace_tool.hosts.registry import HEADLESS_HOSTS
from workspace_tool.waking.run_files import Run
from wsctl_manifests.base.text import format_list, one_line, pluralize

_STYLES: dict[str, Style] = {
    "answered": "green",
    "unanswered": "yellow",
    "failed": "red",
    "timed-out": "red",
    "skipped": "yellow",
}
_DEFAULTS = Options()
_MAX_LISTED = 10
_INTERRUPTED = 130
_FAILURES = ("dispatch-failed", "dispatch-stopped")


HostOption = Annotated[
    str | None,
    typer.Option(
        "--host",
        metavar="HOST",
        help=f"One of {', '.join(HEADLESS_HOSTS)}.",
        autocompletion=lambda: list(HEADLESS_HOSTS),
    ),
]
AllowCommand = Annotated[
    list[str] | None,
    typer.Option("--allow-command", metavar="CMD", help="Let the agent run exactly CMD."),
]


def _listed(names: list[str]) -> str:
    return one_line(format_list(names, _MAX_LISTED))


def print_run(run: Run, *, err: bool) -> None:
    """Print that an agent has started, ended or been skipped."""
    label = Styled(f"{one_line(run.repo)}:", "bold")
    items = _listed([*run.messages, *(f"task {id}" for id in run.goals)])
    if run.status == "running":
        paragraph(f"started for {items}", label=label, err=err)
    elif run.reason == "dry run":
        paragraph(f"would start for {items}", label=label, err=err)
    else:
        echo(label, " ", Styled(run.status, _STYLES[run.status]), err=err)
        if run.reason:
            paragraph(one_line(run.reason), indent=2, err=err)
        if run.log and run.status != "answered":
            echo("  ", Styled(f"log: {one_line(short_path(run.log))}", "dim"), err=err)
    print_prefixed(run.repo, [], err=err)


def _print(result: Dispatched) -> None:
    if result.dry_run and result.runs:
        echo("Dry run: nothing was started.")
        return
    counts = Counter[str](run.status for run in result.runs)
    totals = ", ".join(f"{counts[status]:,} {status}" for status in _STYLES if counts[status])
    echo(f"\nRuns: {totals}." if totals else "No repo has work for an agent.")
    if result.unanswered:
        names = [f"{each.id} (in {each.repo})" for each in result.unanswered]
        paragraph(f"{pluralize(len(names), 'request')} with no reply: {_listed(names)}")


def _exit_code(result: Dispatched) -> int:
    if result.interrupted:
        return _INTERRUPTED
    has_failed = any(finding.code in _FAILURES for finding in result.findings)
    is_left_out = any(not run.messages and not run.goals for run in result.runs)
    is_unknown = has_failed or is_left_out or is_incomplete(result.findings)
    last_runs = {run.repo: run for run in result.runs if run.goals}.values()
    is_left = result.unanswered or any(run.status != "answered" for run in last_runs)
    return int(is_unknown or (bool(is_left) and not result.dry_run))


@command(
    _print,
    example="wsctl dispatch --all --host claude-code\n"
    'wsctl dispatch --affected --host codex --edit --allow-command "make test"\n'
    "wsctl dispatch --all --watch -- ./answer.sh",
    exit_code=_exit_code,
    interactive=True,
    passes_arguments=True,
)
@with_selectors
def dispatch(
    context: Context,
    selectors: Selectors,
    words: Words = None,
    host: HostOption = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep waiting for new mail.")] = False,
    jobs: Annotated[
        int, typer.Option("--jobs", "-j", min=1, metavar="N", help="Run N agents at once.")
    ] = _DEFAULTS.jobs,
    timeout: Annotated[
        float, typer.Option("--timeout", metavar="SECONDS", help="Stop a run after SECONDS.")
    ] = _DEFAULTS.timeout,
    max_runs: Annotated[
        int, typer.Option("--max-runs", min=1, metavar="N", help="Start at most N runs in all.")
    ] = _DEFAULTS.max_runs,
    edit: Annotated[
        bool, typer.Option("--edit", help="Let the agent change files and import requests.")
    ] = False,
    allow_command: AllowCommand = None,
    goals: Annotated[
        bool, typer.Option("--goals", help="Also start a worker where tasks are ready.")
    ] = False,
    retry: Annotated[
        bool, typer.Option("--retry", help="Try again what earlier runs gave up on.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the runs; start nothing.")
    ] = False,
    format: Format = "text",
) -> Dispatched:
    """Start an agent in each repo that has unanswered mail and no watching session.

    Each run spends your tokens. The agent can read its repo and answer, and changes nothing unless
    you pass --edit. A command after `--` takes the place of a host: it gets the prompt on stdin,
    and the ids in WSCTL_MESSAGES. Exits with 1 if a request is left with no reply.
    """
    options = Options(
        host=host,
        command=command_after_dashes(words, "dispatch"),
        watch=watch,
        jobs=jobs,
        timeout=timeout,
        max_runs=max_runs,
        edit=edit,
        allowed_commands=allow_command or (),
        goals=goals,
        retry=retry,
        dry_run=dry_run,
    )
    err = format == "json"
    if watch and not dry_run:
        echo("Watching for mail. Press Ctrl-C to stop.", err=True)
    progress = Progress(partial(print_run, err=err), partial(print_prefixed, err=err))
    return dispatching.dispatch(context, selectors, options, progress)
