"""`wsctl test`."""

import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal, get_args

import typer

from workspace_tool.change.selectors import Selectors
from workspace_tool.change.testing.cache import Cleaned, clean
from workspace_tool.change.testing.results import (
    PASSING,
    RepoVerdict,
    Tested,
    Verdict,
)
from workspace_tool.change.testing.run import DRY_RUN, Listener, Options, run_tests
from workspace_tool.change.testing.session import DEFAULT_TIMEOUT_SECONDS
from workspace_tool.cli import github
from workspace_tool.cli.child_output import Words, command_after_dashes
from workspace_tool.cli.command import command
from workspace_tool.cli.output import Style, Styled, echo, paragraph, short_path, table, width
from workspace_tool.cli.selectors import with_selectors
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import is_incomplete
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import one_line, pluralize

_STYLES: dict[Verdict, Style] = {
    "passes": "green",
    "already-failing": "green",
    "broken": "red",
    "broken-earlier": "red",
}
_MAX_NAMES = 5


class LiveProgress(Listener):
    """Asks on the terminal, and shows on stderr what runs."""

    def __init__(self, *, may_ask: bool) -> None:
        self._may_ask = may_ask and bool(sys.stdin) and sys.stdin.isatty()
        self._lock = threading.Lock()
        self._steps: dict[str, str] = {}
        self._commands: dict[str, str | None] = {}
        self._done = 0
        self._start = time.monotonic()
        self._shown = 0

    def confirm(self, unadopted: list[str]) -> bool:
        """Name the repos, and say what a yes means."""
        if not self._may_ask:
            return False
        paragraph(
            f"Not adopted: {', '.join(unadopted)}. Their install scripts and tests would run "
            "with your rights, and not in a sandbox.",
            err=True,
        )
        return typer.confirm("Run them?", err=True)

    def started(self, linked: list[str], commands: dict[str, str | None]) -> None:
        """Print the heading."""
        with self._lock:
            self._commands, self._start, self._done = commands, time.monotonic(), 0
            if commands:
                self.print_heading(linked)

    def print_heading(self, linked: list[str]) -> None:
        """Say how many repos are tested, and against which."""
        count = pluralize(len(self._commands), "dependant")
        libraries = [repo for repo in linked if repo not in self._commands] or linked
        paragraph(f"Testing {count} of {', '.join(libraries)}", err=True)

    def step(self, repo: str, step: str) -> None:
        """Print a repo's command when it starts, so that a wrong guess shows early."""
        with self._lock:
            if repo not in self._steps:
                self._erase()
                line = one_line(f"{repo}: {self._commands[repo]}")
                echo("  ", Styled(line, "dim"), err=True)
            self._steps[repo] = step

    def finished(self, result: RepoVerdict) -> None:
        """Print the verdict at once, if others are still to come."""
        with self._lock:
            self._done += 1
            if self._steps.pop(result.repo, None) and self._done < len(self._commands):
                self._erase()
                line = one_line(f"{result.repo}: {result.verdict} in {result.seconds:.0f} s")
                echo("  ", Styled(line, "dim"), err=True)

    @contextmanager
    def showing(self) -> Iterator[None]:
        """On a terminal, keep a line that says what each running repo is doing."""
        over = threading.Event()
        drawer = threading.Thread(target=self._draw_until, args=(over,), daemon=True)
        drawer.start()
        try:
            yield
        finally:
            over.set()
            drawer.join()
            self._erase()

    def _draw_until(self, over: threading.Event) -> None:
        while sys.stderr.isatty() and not over.wait(0.5):
            with self._lock:
                steps = ", ".join(f"{repo} ({step})" for repo, step in self._steps.items())
                seconds = time.monotonic() - self._start
                line = f"{self._done}/{len(self._commands)} done, {seconds:.0f} s: {steps}"
                self._erase()
                if steps:
                    line = one_line(line, width() - 1)
                    print(line, end="\r", file=sys.stderr, flush=True)
                    self._shown = len(line)

    def _erase(self) -> None:
        if self._shown:
            print(" " * self._shown, end="\r", file=sys.stderr, flush=True)
            self._shown = 0


def _detail(result: RepoVerdict) -> str:
    is_passing = result.verdict in PASSING
    parts = [pluralize(result.tests_run, "test")] if is_passing and result.tests_run else []
    parts += [result.reason] if result.reason else []
    if result.needs:
        parts.append(f"needs {', '.join(result.needs)} to be released first")
    parts += dict.fromkeys(each.describe() for each in result.excluded_by)
    return "; ".join(parts)


def _summary(result: Tested) -> str:
    if not result.results and not result.linked:
        return "Nothing has changed, so nothing was tested."
    if not result.results:
        names = ", ".join(each.repo for each in result.linked)
        return f"Nothing was tested: the change in {names} reaches no selected repo."
    counts = Counter(each.verdict for each in result.results)
    summary = ", ".join(f"{counts[each]:,} {each}" for each in get_args(Verdict) if counts[each])
    stored = sum(each.cached for each in result.results)
    return summary + (f" ({stored:,} unchanged since an earlier run)" if stored else "")


def _print_dry_run(result: Tested) -> None:
    names = ", ".join(each.repo for each in result.linked)
    paragraph(f"Dry run: it would test {pluralize(len(result.results), 'dependant')} of {names}.")
    echo()
    rows = [
        (Styled(each.repo, "bold"), each.command or "")
        if each.reason == DRY_RUN
        else (Styled(each.repo, "bold"), Styled(f"none: {each.reason}", "yellow"))
        for each in result.results
    ]
    table(("repo", "command"), rows)


def _print(result: Tested | Cleaned) -> None:
    if isinstance(result, Cleaned):
        echo(f"Freed {result.freed_bytes / 2**20:,.0f} MiB in {one_line(result.folder)}.")
        if result.in_use:
            echo(f"Another run is using {pluralize(result.in_use, 'folder')}, which stayed.")
    elif not result.results:
        paragraph(_summary(result))
    elif result.dry_run:
        _print_dry_run(result)
    else:
        _print_verdicts(result)


def _print_verdicts(result: Tested) -> None:
    rows = [
        (Styled(r.repo, "bold"), Styled(r.verdict, _STYLES.get(r.verdict, "yellow")), _detail(r))
        for r in result.results
    ]
    echo()
    table(("repo", "verdict", "detail"), rows)
    for each in result.results:
        if each.log and each.verdict not in ("passes", "blocked"):
            echo()
            echo(Styled(one_line(each.repo), "bold"))
            for name in each.new_failures[:_MAX_NAMES]:
                echo("  ", one_line(name))
            if len(each.new_failures) > _MAX_NAMES:
                echo(f"  and {len(each.new_failures) - _MAX_NAMES:,} more")
            echo(Styled(f"  log: {one_line(short_path(each.log))}", "dim"))
    echo()
    paragraph(_summary(result))


def _report_to_github(result: Tested) -> None:
    rows = [(r.repo, r.verdict, _detail(r), r.command or "") for r in result.results]
    for each in result.results:
        if each.verdict not in PASSING and not each.skipped:
            level = "warning" if result.ok else "error"
            title = f"{each.repo}: {each.verdict}"
            print(github.annotation(level, one_line(_detail(each)), {"title": one_line(title)}))
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if path:
        incomplete = " Some repos may be missing." if is_incomplete(result.findings) else ""
        headers = ("Repo", "Verdict", "Detail", "Command")
        github.append_summary(path, "wsctl test", _summary(result) + incomplete, headers, rows)


def _exit_code(result: Tested | Cleaned) -> int:
    if isinstance(result, Cleaned):
        return 0
    return int(is_incomplete(result.findings) if result.dry_run else not result.ok)


@command(
    _print,
    example="wsctl test\nwsctl test --since v1.2.0 --only billing -- python -m pytest -k invoice",
    exit_code=_exit_code,
    interactive=True,
    passes_arguments=True,
)
@with_selectors
def run(
    context: Context,
    selectors: Selectors,
    words: Words = None,
    with_repos: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="REPO", help="Link REPO's working copy too."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=1, metavar="N", help="Test N at once (default: CPUs)."),
    ] = None,
    timeout: Annotated[
        float,
        typer.Option(min=0.1, metavar="SECONDS", help="Stop an install, build or run after this."),
    ] = DEFAULT_TIMEOUT_SECONDS,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Also run the code of repos that are not adopted.")
    ] = False,
    allow_untested: Annotated[
        bool, typer.Option("--allow-untested", help="Accept `untested` and `not-exercised`.")
    ] = False,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Build, install and run everything again.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the repos and commands; run nothing.")
    ] = False,
    clean_cache: Annotated[
        bool, typer.Option("--clean", help="Empty the cache, and test nothing.")
    ] = False,
    format: Annotated[
        Literal["text", "json", "github"],
        typer.Option("--format", help="`github` adds annotations and a step summary."),
    ] = "text",
) -> Tested | Cleaned:
    """Run the dependants' own tests against your working copy.

    It works in copies, so nothing of yours changes. It runs the other repos' code with your rights.
    Exits with 1 unless every verdict is `passes` or `already-failing`.
    """
    if clean_cache:
        if dry_run:
            raise BadInput("usage", "--clean has no dry run.", "Use only one of the two options.")
        return clean(context.env)
    if words and words[0] != "--" and not words[0].startswith("-"):
        hint = "Name a dependant with --only REPO, or put a test command after `--`."
        raise BadInput("usage", f"`wsctl test` has no argument '{one_line(words[0])}'.", hint)
    options = Options(
        command=command_after_dashes(words, "test"),
        jobs=jobs,
        timeout=timeout,
        yes=yes,
        allow_untested=allow_untested,
        use_cache=not no_cache,
        dry_run=dry_run,
    )
    progress = LiveProgress(may_ask=format == "text")
    with progress.showing():
        result = run_tests(
            context, selectors, options, with_repos=with_repos or (), listener=progress
        )
    if format == "github" and not dry_run:
        _report_to_github(result)
    return result
