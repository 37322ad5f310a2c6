"""`wsctl goals show|ready|history|receipts`."""

from workspace_tool.cli.chat import print_event
from workspace_tool.cli.command import command
from workspace_tool.cli.goals.options import GoalId, InRepo, TopId
from workspace_tool.cli.goals.words import print_goal
from workspace_tool.cli.options import Limit
from workspace_tool.cli.terminal import Styled, paragraph, quote, say, table
from workspace_tool.runtime.callers import local_credentials
from workspace_tool.runtime.goals import looking
from workspace_tool.runtime.goals.looking import GoalHistory, Ready, Receipts
from workspace_tool.runtime.goals.views import ShownGoal
from workspace_tool.tree.context import Context


def _print_ready(result: Ready) -> None:
    if not result.goals:
        say("Nothing is ready. See `wsctl goals tree`.")
        return
    rows = [
        [goal.id, goal.repo or "", goal.assignee or "anyone", goal.title] for goal in result.goals
    ]
    table(["goal", "repo", "for", "title"], rows)
    if result.total > len(rows):
        say(f"{result.total - len(rows):,} more: raise --limit.")


def _print_history(result: GoalHistory) -> None:
    for event in result.events:
        print_event(event)


def _print_receipts(result: Receipts) -> None:
    for receipt in result.receipts:
        paragraph(receipt.title, label=Styled(receipt.id, "bold"))
        who = f"by {receipt.by} in {receipt.repo}" if receipt.by else "with its tasks"
        paragraph(
            f"done {receipt.finished_at} {who}{', since retired' * receipt.retired}", indent=2
        )
        for entry in receipt.entries:
            quote(f"{entry.name}: {entry.ref}")
    if result.receipts:
        say("\nThis is a proposal; nothing was written. To keep it in a repo, save its --json.")
    else:
        say("No goal is finished yet.")


@command(print_goal, example="wsctl goals show IMP-007/T1", scans=False)
def show(context: Context, id: GoalId) -> ShownGoal:
    """Show one goal: its state, its holder and its evidence."""
    return looking.show_goal(context, local_credentials(context), id)


@command(_print_ready, example="wsctl goals ready --in storefront", scans=False)
def ready(context: Context, repo: InRepo = None, limit: Limit = looking.PAGE) -> Ready:
    """List the goals that can be claimed now.

    That includes those whose lease has run out.
    """
    return looking.list_ready(context, local_credentials(context), repo=repo, limit=limit)


@command(_print_history, example="wsctl goals history IMP-007/T1", scans=False)
def history(context: Context, id: GoalId) -> GoalHistory:
    """Show who did what to a goal, and when."""
    return looking.goal_history(context, local_credentials(context), id)


@command(
    _print_receipts,
    example="wsctl goals receipts IMP-007 --in storefront --json > IMP-007.receipts.json",
    scans=False,
)
def receipts(context: Context, id: TopId = None, repo: InRepo = None) -> Receipts:
    """Propose a record of finished goals and their evidence.

    It writes nothing. Whoever keeps a repo's records decides what goes into them.
    """
    return looking.list_receipts(context, local_credentials(context), id, repo=repo)
