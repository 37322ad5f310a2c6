"""`wsctl install` and `wsctl uninstall`."""

import itertools
import os
from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import Styled, echo, paragraph, print_changes, short_path, table
from workspace_tool.core.context import Context
from workspace_tool.hosts.install.apply import HostChanged, install_host, uninstall_host
from workspace_tool.hosts.install.check import Check, HostChecked, check_host
from workspace_tool.hosts.registry import HOSTS
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import first_error
from wsctl_manifests.base.text import one_line

HostName = Annotated[
    str,
    typer.Argument(
        help=f"One of {', '.join(HOSTS)}.",
        autocompletion=lambda: list(HOSTS),
    ),
]
All = Annotated[bool, typer.Option("--all", help="Apply to every repo in the tree.")]


def _print_installed(result: HostChanged | HostChecked) -> None:
    if isinstance(result, HostChecked):
        _print_checks(result.checks)
        _print_steps(result.next_steps)
    else:
        _print_changed(result)


def _print_changed(result: HostChanged) -> None:
    if result.dry_run or not result.changes:
        print_changes(result.changes, dry_run=result.dry_run)
        return
    for change in result.changes:
        verb = "wrote" if os.path.lexists(change.file) else "removed"
        echo(f"  {verb} ", one_line(short_path(change.file)))
    _print_steps(result.next_steps)


def _print_checks(checks: list[Check]) -> None:
    for number, (repo, found) in enumerate(itertools.groupby(checks, lambda check: check.repo)):
        if repo:
            echo("\n" if number else "", Styled(one_line(repo), "bold"))
        rows = [
            (
                Styled("ok", "green") if check.ok else Styled("failed", "red"),
                check.part,
                f"`{check.command}`: {check.detail}" if check.command else check.detail,
            )
            for check in found
        ]
        table((), rows)


def _print_steps(steps: list[str]) -> None:
    echo("\nNext steps, unless already done:")
    for step in steps:
        paragraph(step, label="-", indent=2)


def _exit_code(result: HostChanged | HostChecked) -> int:
    if isinstance(result, HostChecked):
        return 0 if result.ok else 1
    return int(bool(first_error(result.findings)))


@command(
    _print_installed,
    example="wsctl install claude-code --wake --allow\nwsctl install codex --all\n"
    "wsctl install codex --check",
    exit_code=_exit_code,
)
def install(
    context: Context,
    host: HostName,
    check: Annotated[
        bool, typer.Option("--check", help="Test the configured commands; install nothing.")
    ] = False,
    wake: Annotated[
        bool | None,
        typer.Option(
            "--wake/--no-wake",
            help="Wake your idle sessions when mail arrives. This spends your tokens.",
            show_default=False,
        ),
    ] = None,
    allow: Annotated[
        bool, typer.Option("--allow", help="Pre-approve wsctl's MCP tools for you.")
    ] = False,
    remote: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Use the repo at ssh://USER@HOST/PATH, on another machine."
        ),
    ] = None,
    no_remote: Annotated[
        bool, typer.Option("--no-remote", help="Use the repo on this machine again.")
    ] = False,
    all_repos: All = False,
    dry_run: DryRun = False,
) -> HostChanged | HostChecked:
    """Configure an agent host to use wsctl.

    Adds the MCP server and a skill to this repo, plus hooks or a block in AGENTS.md that tell the
    agent about waiting mail. The rest of each file is unchanged. A desktop app gets one entry for
    the whole tree, in your user settings. --wake, --allow and --remote apply only to you: they
    write no file that git tracks.
    """
    if remote == "" or (remote and no_remote):
        raise BadInput("usage", "Pass either --remote with an address, or --no-remote.")
    remote = "" if no_remote else remote
    if check and (dry_run or allow or wake is not None or remote is not None):
        message = "--check cannot be combined with --dry-run, --wake, --allow or --remote."
        raise BadInput("usage", message, "Install first, then check.")
    if check:
        return check_host(context, host, all_repos=all_repos)
    return install_host(
        context, host, all_repos=all_repos, dry_run=dry_run, wake=wake, allow=allow, remote=remote
    )


@command(_print_changed, example="wsctl uninstall cursor --dry-run", exit_code=_exit_code)
def uninstall(
    context: Context, host: HostName, all_repos: All = False, dry_run: DryRun = False
) -> HostChanged:
    """Remove wsctl from an agent host's settings.

    Restores each file, keeping any changes that others have made since. Mail is not affected.
    """
    return uninstall_host(context, host, all_repos=all_repos, dry_run=dry_run)
