"""`wsctl goals audit`."""

from workspace_tool.cli.command import command
from workspace_tool.cli.findings import print_findings
from workspace_tool.cli.terminal import say
from workspace_tool.runtime.callers import local_credentials
from workspace_tool.runtime.goals.auditing import GoalAudit, audit_goals
from workspace_tool.tree.context import Context
from wsctl_manifests.base.text import counted


def _print(result: GoalAudit) -> None:
    found = counted(len(result.findings), "finding") if result.findings else "nothing is wrong"
    say(f"Checked {counted(len(result.plans), 'plan')}: {found}.")
    print_findings(result.findings)


@command(
    _print,
    example="wsctl goals audit",
    scans=False,
    exit_code=lambda result: 0 if result.ok else 1,
    renders_findings=True,
)
def audit(context: Context) -> GoalAudit:
    """Find drift from the plans, expired leases and blocked chains.

    It exits with 1 if it finds any.
    """
    return audit_goals(context, local_credentials(context))
