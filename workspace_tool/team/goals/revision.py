"""The transaction in which an orchestrator changes one plan."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.team.access import open_workspace
from workspace_tool.team.goal_state.plan_tree import PlanTree
from workspace_tool.team.goal_state.rows import GoalRow, get_goal, rows_of
from workspace_tool.team.goal_state.views import GoalDetail, load_goal_detail
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.sessions import Session


class GoalEditResult(GoalDetail, kw_only=True):
    """A goal after a change, the number of goals affected, and the holders who lost a goal.

    `added` lists the new goals.
    """

    changed: int
    added: list[str]
    superseded: list[str]


@dataclass(frozen=True)
class Revision:
    """A change to one plan that is in progress. `goal` is the goal that the command named."""

    tx: Transaction
    caller: Caller
    tree: PlanTree
    goal: GoalRow

    def finish(
        self, goal: GoalRow, kind: str, summary: str, note: str = "", to: Iterable[Session] = ()
    ) -> GoalEditResult:
        """Recompute the plan, and save it if anything changed."""
        tree = self.tree
        tree.recompute()
        changed = tree.changed()
        if tree.goals != tree.before:
            tree.commit(self.tx, self.caller, goal, kind, summary, note, to)
        return GoalEditResult(
            **structs.asdict(load_goal_detail(self.tx, goal.id)),
            changed=len(changed),
            added=[goal_id for goal_id in changed if goal_id not in tree.before],
            superseded=sorted({old.holder for old in tree.superseded() if old.holder}),
        )


@contextmanager
def revising(context: Context, name: str, verb: str) -> Iterator[Revision]:
    """Start a revision of the plan that contains this goal. The caller must be an orchestrator."""
    with open_workspace(context) as (tx, caller):
        caller.require_orchestrator(f"{verb} a goal")
        named = get_goal(tx, name)
        tree = PlanTree(rows_of(tx, named.plan))
        yield Revision(tx, caller, tree, tree.goals[named.id])
