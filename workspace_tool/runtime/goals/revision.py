"""What the orchestrators' verbs share: a goal, the rest of its plan, and one commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec import structs

from workspace_tool.runtime.access import entered
from workspace_tool.runtime.callers import Caller, Credentials
from workspace_tool.runtime.goals.board import Board
from workspace_tool.runtime.goals.rows import Row, goal_named, rows_of
from workspace_tool.runtime.goals.views import ShownGoal, shown
from workspace_tool.runtime.transaction import Transaction
from workspace_tool.tree.context import Context


class Revised(ShownGoal, kw_only=True):
    """A goal after a change, how many goals that reached, and the holders who lost one.

    `added` lists the new goals.
    """

    changed: int
    added: list[str]
    superseded: list[str]


@dataclass(frozen=True)
class Revision:
    """A change to one plan, under way. `goal` is the one that was named."""

    tx: Transaction
    caller: Caller
    board: Board
    goal: Row

    def finish(self, goal: Row, kind: str, what: str, note: str = "") -> Revised:
        """Settle the plan, and store it if anything is different."""
        board = self.board
        board.settle()
        changed = board.changed()
        if board.goals != board.before:
            board.commit(self.tx, self.caller, goal, kind, what, note)
        return Revised(
            **structs.asdict(shown(self.tx, goal.id)),
            changed=len(changed),
            added=[goal_id for goal_id in changed if goal_id not in board.before],
            superseded=sorted({old.holder for old in board.superseded() if old.holder}),
        )


@contextmanager
def revising(
    context: Context, credentials: Credentials, name: str, verb: str
) -> Iterator[Revision]:
    """A revision of the plan that has this goal, if the caller may make one."""
    with entered(context, credentials) as (tx, caller):
        caller.require_governor(f"{verb} a goal")
        named = goal_named(tx, name)
        board = Board(rows_of(tx, named.plan))
        yield Revision(tx, caller, board, board.goals[named.id])
