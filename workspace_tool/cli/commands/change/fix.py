"""`wsctl change fix`."""

import sys
from functools import partial
from typing import Annotated

import typer

from workspace_tool.change.fix.run import Fixed, Listener, Options, fix_change
from workspace_tool.change.fix.steps import Step
from workspace_tool.cli.child_output import Format, Words, command_after_dashes, print_prefixed
from workspace_tool.cli.command import command
from workspace_tool.cli.commands.change.shared import SinceRelease
from workspace_tool.cli.commands.change.status import print_status
from workspace_tool.cli.commands.dispatch import AllowCommand, HostOption, print_run
from workspace_tool.cli.commands.test import LiveProgress
from workspace_tool.cli.options import AllowSecret
from workspace_tool.cli.output import Styled, echo, paragraph
from workspace_tool.core.context import Context
from workspace_tool.hosts.dispatch.agent_run import Progress
from wsctl_manifests.base.text import one_line, pluralize

_DEFAULTS = Options()
_CONDITIONS = {"blocked": "If it still fails, it", "needs-test": "If its tests fail, it"}


class _TestProgress(LiveProgress):
    """The tests run several times, but have one heading and one question about plain clones."""

    _answer: bool | None = None
    _has_heading = False

    def print_heading(self, linked: list[str]) -> None:
        if not self._has_heading:
            super().print_heading(linked)
        self._has_heading = True

    def confirm(self, unadopted: list[str]) -> bool:
        if self._answer is None:
            self._answer = super().confirm(unadopted)
        return self._answer


class _Terminal(Listener):
    """Shows the plan, asks, and reports each try."""

    def __init__(self, *, is_json: bool, tries: int) -> None:
        self._is_json, self._tries = is_json, tries
        self.tests: LiveProgress = _TestProgress(may_ask=not is_json)
        self.agents = Progress(partial(print_run, err=True), partial(print_prefixed, err=True))

    def planned(self, steps: list[Step]) -> None:
        echo(err=True)
        _print_steps(steps, err=True)
        echo(err=True)
        paragraph(
            f"An agent may edit its worktree, and gets {pluralize(self._tries, 'run')} at most. "
            "That spends your tokens. The code that it writes is then tested with your rights, "
            "outside the host's sandbox. Nothing is pushed.",
            err=True,
        )

    def confirm(self, steps: list[Step]) -> bool:
        can_ask = not self._is_json and bool(sys.stdin) and sys.stdin.isatty()
        return can_ask and typer.confirm("Start the agents?", err=True)

    def judged(self, repo: str, outcome: str, *, is_fixed: bool) -> None:
        label = Styled(f"{one_line(repo)}:", "green" if is_fixed else "red")
        paragraph(f"{'fixed' if is_fixed else 'not fixed'}: {outcome}", label=label, err=True)


def _print_steps(steps: list[Step], *, err: bool = False) -> None:
    for step in steps:
        subject = _CONDITIONS.get(step.state, "It")
        action = f"{subject} gets a worktree, a notice from {step.notice_from}, and an agent."
        text = f"It is skipped: {step.skipped}." if step.skipped else action
        paragraph(text, label=Styled(f"{one_line(step.repo)} ({step.state}):", "bold"), err=err)


def _print(result: Fixed) -> None:
    if result.dry_run:
        _print_steps(result.steps)
        echo("Dry run: nothing was tested or started." if result.steps else "Nothing needs a fix.")
    else:
        echo()
        print_status(result)


def _exit_code(result: Fixed) -> int:
    has_failed = any(finding.code == "fix-failed" for finding in result.findings)
    return int(not result.dry_run and (has_failed or not result.ready))


@command(
    _print,
    example="wsctl change fix --host claude-code\nwsctl change fix --yes -- ./my-agent.sh",
    exit_code=_exit_code,
    interactive=True,
    passes_arguments=True,
)
def fix(
    context: Context,
    words: Words = None,
    host: HostOption = None,
    subject: Annotated[
        str | None,
        typer.Option("--subject", "-s", metavar="TEXT", help="For the notices and the commits."),
    ] = None,
    since: SinceRelease = None,
    tries: Annotated[
        int, typer.Option(min=1, metavar="N", help="Start an agent at most N times in each repo.")
    ] = _DEFAULTS.tries,
    timeout: Annotated[
        float, typer.Option("--timeout", metavar="SECONDS", help="Stop an agent after SECONDS.")
    ] = _DEFAULTS.timeout,
    max_runs: Annotated[
        int, typer.Option("--max-runs", min=1, metavar="N", help="Start at most N runs in all.")
    ] = _DEFAULTS.max_runs,
    allow_command: AllowCommand = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan; test and start nothing.")
    ] = False,
    allow_secret: AllowSecret = False,
    format: Format = "text",
) -> Fixed:
    """Have agents fix the dependants that the change breaks.

    It tests first. Each broken repo then gets a worktree on the change's branch, a notice and an
    agent. wsctl tests the agent's work, and commits it if it passes. It never pushes. Exits with 1
    unless every dependant is ready at the end.
    """
    options = Options(
        host=host,
        command=command_after_dashes(words, "change fix"),
        subject=subject,
        since=since,
        tries=tries,
        timeout=timeout,
        max_runs=max_runs,
        allowed_commands=allow_command or (),
        yes=yes,
        dry_run=dry_run,
        allow_secret=allow_secret,
    )
    terminal = _Terminal(is_json=format == "json", tries=tries)
    with terminal.tests.showing():
        return fix_change(context, options, terminal)
