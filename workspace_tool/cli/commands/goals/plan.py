"""`wsctl goals compile|audit`."""

from typing import Annotated

import msgspec
import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import echo, paragraph, print_findings, table
from workspace_tool.core.context import Context
from workspace_tool.team.goal_mail import reading, writing
from workspace_tool.team.goal_state.model import LIMITS
from workspace_tool.team.goals.audit import GoalAudit, audit_goals
from workspace_tool.team.goals.compile import Change, Compiled, Emitted, compile_plan, emit_plan
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import pluralize


def _print_compiled(result: Compiled | Emitted) -> None:
    if isinstance(result, Emitted):
        print(msgspec.json.format(msgspec.json.encode(result), indent=2).decode())
        return
    listed = [change for change in result.changes if result.dry_run or change.change != "created"]
    table([], [[change.change, change.id, _detail(change)] for change in listed])
    paragraph(
        f"{result.plan}: {result.created:,} created, {result.updated:,} updated, "
        f"{result.retired:,} retired, {result.unchanged:,} unchanged."
    )
    if result.dry_run:
        echo("Dry run: nothing was stored.")
    elif result.created:
        echo(Hint("See ", wsctl("goals tree", result.plan), "."))


def _detail(change: Change) -> str:
    taken = [f"taken from {change.supersedes}"] if change.supersedes else []
    return ", ".join(change.fields + taken)


@command(_print_compiled, example="wsctl goals compile plans/IMP-007.json", scans=False)
def compile_(
    context: Context,
    plan: Annotated[str, typer.Argument(metavar="PLAN", help=f"A JSON or TOML file. {LIMITS}")],
    emit: Annotated[
        bool, typer.Option("--emit", help="Only print the goal graph. It needs no substrate.")
    ] = False,
    dry_run: DryRun = False,
) -> Compiled | Emitted:
    """Turn an approved plan into goals. For orchestrators.

    Any error rejects the whole plan. Compile it again after a change: progress and evidence are
    kept, and tasks that are no longer in it are retired. `wsctl schema plan` prints its format.
    """
    if emit:
        return emit_plan(context, plan)
    return writing(compile_plan)(context, plan, dry_run=dry_run)


def _print_audit_result(result: GoalAudit) -> None:
    found = pluralize(len(result.findings), "finding") if result.findings else "no problems"
    echo(f"Checked {pluralize(len(result.plans), 'plan')}: {found}.")
    print_findings(result.findings)


@command(
    _print_audit_result,
    example="wsctl goals audit",
    scans=False,
    exit_code=lambda result: 0 if result.ok else 1,
    renders_findings=True,
)
@reading
def audit(context: Context) -> GoalAudit:
    """Find drift from the plans, expired leases and blocked chains.

    Exits with 1 if it finds any. It also notes commits that are not in their repo, and work that
    builds on a reopened task.
    """
    return audit_goals(context)
