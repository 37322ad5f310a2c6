"""`wsctl setup`."""

import sys
from typing import Annotated

import typer

from workspace_tool.cli.child_output import Format
from workspace_tool.cli.command import command
from workspace_tool.cli.output import Styled, echo, paragraph, short_path
from workspace_tool.core.context import Context
from workspace_tool.hosts.registry import HEADLESS_HOSTS, HOSTS
from workspace_tool.setup.steps import Setup, apply_setup, plan_setup
from workspace_tool.setup.undo import Undone, undo_setup
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import format_list, one_line, pluralize

_MAX_LISTED = 12
_KEPT_TITLES = {
    "mail": "Mail that stays",
    "records": "Records and logs that stay",
    "edited": "Files that stay because they are yours, or you edited them",
    "needed": "Files that stay because other files need them",
}


def _counted(names: list[str], noun: str, plural: str = "") -> str:
    return f"{pluralize(len(names), noun, plural)}: {one_line(format_list(names, _MAX_LISTED))}"


def _print_plan(plan: Setup, *, err: bool = False) -> None:
    steps = []
    if new := [repo.id for repo in plan.repos if repo.outcome != "unchanged"]:
        steps.append(f"Adopt {_counted(new, 'repo')}.")
    if pairs := [f"{each.repo} → {each.provider}" for each in plan.dependencies]:
        steps.append(f"Declare at both ends {_counted(pairs, 'dependency', 'dependencies')}.")
    if pairs := [f"{each.repo} → {each.provider}" for each in plan.peers]:
        steps.append(f"Connect as peers {_counted(pairs, 'dev or CI consumer')}.")
    for host in (host for host in plan.hosts if not host.was_installed):
        extras = [", pre-approve wsctl's tools"] * host.allow
        extras += [", and wake its idle sessions, which spends your tokens"] * host.wake
        where = "" if HOSTS[host.host].is_per_user else f" in {pluralize(len(plan.repos), 'repo')}"
        steps.append(f"Install for {HOSTS[host.host].title}{where}{''.join(extras)}.")
    if not steps and not plan.up_to_date:
        steps.append("Mark the tree's root, and register the merge driver, where that is missing.")
    if not plan.hosts:
        steps.append("Install for no agent host: none is on PATH. Name one with --host.")
    echo(Styled(f"Plan for {one_line(plan.root)}", "bold"), err=err)
    for step in [*steps, "Run the checks."]:
        paragraph(step, label="-", indent=2, err=err)


def _print_up_to_date(plan: Setup) -> None:
    titles = ", ".join(HOSTS[host.host].title for host in plan.hosts)
    hosts = f" for {titles}." if titles else ". No agent host is on PATH; name one with --host."
    paragraph(f"Nothing to do: {plan.root} is already set up{hosts}")
    echo("To run the checks again, use --yes.")


def _verdict(result: Setup) -> Styled:
    if not result.ok:
        return Styled("Problems remain.", "red")
    skipped = sum(len(host.skipped_checks) for host in result.hosts)
    if skipped:
        return Styled(f"Did not check {pluralize(skipped, 'entry', 'entries')}.", "yellow")
    return Styled("All checks passed.", "green")


def _print_undo_plan(plan: Undone, *, err: bool = False) -> None:
    echo(Styled(f"Plan for {one_line(plan.root)}", "bold"), err=err)
    files = dict.fromkeys(short_path(change.file) for change in plan.changes)
    if files:
        step = "Remove what wsctl wrote in these files, and delete those that hold nothing else:"
        paragraph(step, label="-", indent=2, err=err)
    for file in files:
        echo("      ", one_line(file), err=err)
    steps = []
    if plan.merge_drivers:
        clones = list(map(short_path, plan.merge_drivers))
        steps.append(f"Remove the merge driver from {_counted(clones, 'clone')}.")
    if plan.repos:
        steps.append(f"Remove .prd_plugin/ from {_counted(plan.repos, 'repo')}.")
    for step in steps:
        paragraph(step, label="-", indent=2, err=err)


def _print_kept(result: Undone) -> None:
    for reason, title in _KEPT_TITLES.items():
        paths = [kept.path for kept in result.kept if kept.reason == reason]
        if paths:
            echo("\n", Styled(title, "bold"))
        for path in paths:
            echo("  ", one_line(short_path(path)))


def _print_undone(result: Undone) -> None:
    if result.up_to_date:
        paragraph(f"Nothing to undo in {one_line(result.root)}.")
    elif result.applied:
        files = pluralize(len({change.file for change in result.changes}), "file")
        clones = pluralize(len(result.merge_drivers), "clone")
        paragraph(f"Changed or deleted {files}, and removed the merge driver from {clones}.")
    else:
        _print_undo_plan(result)
    _print_kept(result)
    if result.applied and result.changes:
        echo("\nRestart your agent hosts. If you had committed these files, commit the change.")
    elif not (result.applied or result.up_to_date):
        echo("\nDry run: nothing was written." if result.dry_run else "\nTo apply it, add --yes.")


def _print_setup(result: Setup) -> None:
    if result.up_to_date and not result.applied:
        _print_up_to_date(result)
        return
    if not result.applied:
        _print_plan(result)
        echo("Dry run: nothing was written." if result.dry_run else "To apply it, add --yes.")
        return
    changed = pluralize(len({change.file for change in result.changes}), "file")
    echo(f"\nChanged {changed} for {pluralize(len(result.repos), 'repo')}. ", _verdict(result))
    for host in result.hosts:
        title = HOSTS[host.host].title
        echo("\n", Styled(f"{title}: in each repo, unless already done", "bold"))
        for step in host.next_steps:
            paragraph(step, label="-", indent=2)
        if not host.wake and host.host in HEADLESS_HOSTS:
            answer = f"`wsctl dispatch --all --host {host.host}`"
            paragraph(f"To have waiting mail answered, run {answer}.", label="-", indent=2)
        for check in host.failed_checks:
            text = one_line(f"{check.repo or title}, {check.part}: {check.detail}")
            paragraph(text, label=Styled("failed", "red"), indent=2)
        for check in host.skipped_checks:
            text = f"{check.repo or title}, {check.part}: `{check.command}`: {check.detail}"
            paragraph(one_line(text), label=Styled("not run", "yellow"), indent=2)
        if host.skipped_checks:
            command = f"`wsctl install {host.host} --check`"
            paragraph(
                f"If you trust such an entry, run {command} in its repo.", label="-", indent=2
            )
    if result.changes:
        echo("\nReview the new files with `git status` in each repo, and commit them.")


def _print(result: Setup | Undone) -> None:
    if isinstance(result, Undone):
        _print_undone(result)
    else:
        _print_setup(result)


def _exit_code(result: Setup | Undone) -> int:
    if result.applied:
        return int(not result.ok)
    return 0 if result.dry_run or result.up_to_date else 2


def _can_ask(*, is_json: bool) -> bool:
    return not is_json and bool(sys.stdin) and sys.stdin.isatty()


def _confirm() -> None:
    if not typer.confirm("Apply it?"):
        echo("Nothing was written.")
        raise typer.Exit(2)


def _undo(context: Context, *, yes: bool, dry_run: bool, is_json: bool) -> Undone:
    plan = undo_setup(context, dry_run=dry_run)
    if dry_run or plan.up_to_date or not (yes or _can_ask(is_json=is_json)):
        return plan
    _print_undo_plan(plan, err=is_json)
    if not yes:
        _print_kept(plan)
        _confirm()
    return undo_setup(context, apply=True)


@command(
    _print,
    example="wsctl setup --wake\nwsctl setup --host claude-code --host codex --yes\n"
    "wsctl setup --undo",
    exit_code=_exit_code,
    interactive=True,
)
def setup(
    context: Context,
    hosts: Annotated[
        list[str] | None,
        typer.Option(
            "--host",
            metavar="HOST",
            help="Install for HOST (default: the hosts on PATH).",
            autocompletion=lambda: list(HOSTS),
        ),
    ] = None,
    wake: Annotated[
        bool,
        typer.Option("--wake", help="Wake your idle sessions for mail. This spends your tokens."),
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Remove what setup added. Mail and your edits stay.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Apply the plan without asking.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan; write nothing.")
    ] = False,
    format: Format = "text",
) -> Setup | Undone:
    """Adopt the repos, declare their dependencies, and set up your agent hosts.

    Shows its plan, and asks first. With no terminal and no --yes, it only prints the plan and exits
    with 2, or with 0 if there is nothing to do. It is safe to repeat. Exits with 1 if a step or a
    check fails.
    """
    is_json = format == "json"
    if undo and (hosts or wake):
        message = "--undo cannot be combined with --host or --wake."
        raise BadInput("usage", message, "To remove one host, run `wsctl uninstall HOST --all`.")
    if undo:
        return _undo(context, yes=yes, dry_run=dry_run, is_json=is_json)
    plan = plan_setup(context, hosts or (), wake=wake, dry_run=dry_run)
    may_ask = not plan.up_to_date and _can_ask(is_json=is_json)
    if dry_run or not (yes or may_ask):
        return plan
    _print_plan(plan, err=is_json)
    if not yes:
        _confirm()
    return apply_setup(context, plan, lambda step: echo(Styled(f"{step}...", "dim"), err=True))
