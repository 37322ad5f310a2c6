"""One plan's goals in memory, for the changes that can touch any number of them."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator

from workspace_tool.runtime.goals.state.history import holder_of, record
from workspace_tool.runtime.goals.state.model import GoalSpec
from workspace_tool.runtime.goals.state.rows import (
    HELD,
    LIVE,
    GoalRow,
    row_of,
    save,
    save_needs,
    select,
)
from workspace_tool.runtime.goals.state.transitions import allows, apply, state_of
from workspace_tool.runtime.goals.state.validation import format_list
from workspace_tool.runtime.store.auth import WSCTL, Caller
from workspace_tool.runtime.store.database import Transaction
from wsctl_manifests.base.findings import Finding

_UNMET = "SELECT 1 FROM goal_needs JOIN goals ON id = needs WHERE goal = ? AND stage != 'done'"


def propagate_completion(tx: Transaction, suspects: Iterable[str]) -> list[GoalRow]:
    """Look again at these goals, and at all that a change to them touches. Gives what changed.

    Goals only move forward here, so the order in which they are looked at does not matter.
    """
    changed: dict[str, GoalRow] = {}
    wave = dict.fromkeys(suspects)
    while wave:
        following: list[str] = []
        for goal_id in wave:
            goal = row_of(tx, goal_id)
            if goal.waiting and not _must_wait(tx, goal):
                apply(goal, "wait", waiting=False)
                save(tx, changed.setdefault(goal.id, goal))
                following += _ids(tx, "SELECT id FROM goals WHERE parent = ?", goal.id)
            if allows(goal, "finish") and _has_no_work_left(tx, goal):
                apply(goal, "finish", finished_at=goal.finished_at if goal.leaf else tx.now)
                save(tx, goal)
                changed[goal.id] = goal
                record(tx, WSCTL, goal, "finished", "is done, as no work is left in it")
                following += affected_by(tx, goal)
        wave = dict.fromkeys(following)
    return list(changed.values())


def affected_by(tx: Transaction, done: GoalRow) -> list[str]:
    """The goals to look at when this one is done."""
    dependents = _ids(tx, "SELECT goal FROM goal_needs WHERE needs = ?", done.id)
    return [done.parent, *dependents] if done.parent else dependents


def _must_wait(tx: Transaction, goal: GoalRow) -> bool:
    inherited = _any(tx, "SELECT 1 FROM goals WHERE id = ? AND waiting", goal.parent)
    return inherited or _any(tx, _UNMET, goal.id)


def _has_no_work_left(tx: Transaction, goal: GoalRow) -> bool:
    children = "SELECT 1 FROM goals WHERE parent = ? AND stage"
    if _any(tx, f"{children} IN {LIVE}", goal.id):
        return False
    return bool(goal.completed_by) or _any(tx, f"{children} = 'done'", goal.id)


def _any(tx: Transaction, query: str, goal_id: str | None) -> bool:
    return tx.db.execute(f"{query} LIMIT 1", (goal_id,)).fetchone() is not None


def _ids(tx: Transaction, query: str, goal_id: str) -> list[str]:
    return [found for [found] in tx.db.execute(query, (goal_id,))]


class PlanTree:
    """Change `goals`, call `settle`, and then `commit`. Each step is linear in the plan."""

    def __init__(self, rows: Iterable[GoalRow]) -> None:
        self.goals = {row.id: row for row in rows}
        self.before = {goal_id: copy.copy(row) for goal_id, row in self.goals.items()}

    @property
    def root(self) -> GoalRow:
        """The plan's own goal."""
        return next(iter(self.goals.values()))

    def children(self) -> dict[str | None, list[GoalRow]]:
        """The goals below each goal: those of the plan first, in its order."""
        found: dict[str | None, list[GoalRow]] = defaultdict(list)
        for goal in sorted(self.goals.values(), key=_sibling_order):
            found[goal.parent].append(goal)
        return found

    def walk(self, top: GoalRow | None = None) -> Iterator[tuple[GoalRow, int]]:
        """A goal, by default the plan's own, and all below it, with how far below they are."""
        children = self.children()
        stack = [(goal, 0) for goal in ([top] if top else children[None])]
        while stack:
            goal, depth = stack.pop()
            yield goal, depth
            stack += [(child, depth + 1) for child in reversed(children[goal.id])]

    def recompute(self) -> None:
        """Derive what follows from the goals' shape, short of finishing any."""
        self.goals = {goal.id: goal for goal, _ in self.walk()}
        self._inherit()
        children = self.children()
        for goal in reversed(self.goals.values()):
            _follow_children(goal, [c for c in children[goal.id] if c.stage != "retired"])
        for position, goal in enumerate(self.goals.values()):
            goal.position = position
            inherited = goal.parent is not None and self.goals[goal.parent].waiting
            unmet = any(self.goals[needed].stage != "done" for needed in goal.depends_on)
            apply(goal, "wait", waiting=inherited or unmet)

    def changed(self) -> list[str]:
        """The goals that are new, or differ in a way that belongs in their history."""
        return [
            goal.id
            for goal in self.goals.values()
            if (old := self.before.get(goal.id)) is None
            or differences(old, goal)
            or old.stage != goal.stage
            or (old.paused != goal.paused and goal.stage in LIVE)
        ]

    def superseded(self) -> list[GoalRow]:
        """The goals that lose their holder, as they were."""
        return [old for old in self.before.values() if old.session != self.goals[old.id].session]

    def commit(
        self,
        tx: Transaction,
        caller: Caller,
        subject: GoalRow,
        kind: str,
        what: str,
        note: str = "",
    ) -> None:
        """Store the settled goals as one event, tell the holders, and finish what can finish."""
        goals, changed = self.goals.values(), self.changed()
        save(tx, *(goal for goal in goals if goal != self.before.get(goal.id)))
        save_needs(tx, (goal for goal in goals if goal.depends_on != self._old_needs(goal)))
        record(tx, caller, subject, kind, what, note, also=changed, changed=len(changed))
        for old in filter(None, map(self.before.get, changed)):
            if old.session:
                goal = self.goals[old.id]
                news = _news_for_holder(old, goal, tx.now)
                record(tx, caller, goal, "notice", news, note, to=holder_of(tx, old))
        parents = (goal.parent for goal in goals if goal.stage == "done" and goal.parent)
        completed = (goal.id for goal in goals if goal.completed_by)
        propagate_completion(
            tx, (id for id in (*completed, *parents) if self.goals[id].stage == "open")
        )
        finished = select(tx, "WHERE plan = ? AND stage = 'done' AND waiting", subject.plan)
        tx.findings.extend(done_too_early(finished))

    def _old_needs(self, goal: GoalRow) -> tuple[str, ...]:
        return self.before[goal.id].depends_on if goal.id in self.before else ()

    def _inherit(self) -> None:
        """Retiring, cancelling and pausing reach all that is below, however it came there."""
        cancelled: set[str | None] = set()
        for goal in self.goals.values():
            parent = self.goals.get(goal.parent or "")
            is_out = goal.dropped or (parent is not None and parent.stage == "retired")
            if is_out != (goal.stage == "retired"):
                apply(goal, "retire" if is_out else "restore")
            if goal.parent in cancelled and allows(goal, "cancel"):
                apply(goal, "cancel")
            if goal.parent in cancelled or goal.stage == "cancelled":
                cancelled.add(goal.id)
            if parent and parent.paused and allows(goal, "pause"):
                apply(goal, "pause", paused=True)


def differences(one: GoalSpec, other: GoalSpec) -> list[str]:
    """The fields in which two shapes of a goal differ."""
    return [
        name for name in GoalSpec.__struct_fields__ if getattr(one, name) != getattr(other, name)
    ]


def done_too_early(goals: Iterable[GoalRow]) -> list[Finding]:
    """Finished goals stay finished, even if they are now said to depend on unfinished ones."""
    early = [goal.id for goal in goals if goal.stage == "done" and goal.waiting]
    if not early:
        return []
    message = f"done, but now said to depend on work that is not: {format_list(early)}"
    hint = "They stay done. If the work must be done again, add a task for that."
    return [Finding("dependency-late", "warning", None, message, hint)]


def _sibling_order(goal: GoalRow) -> tuple[bool, int]:
    return goal.dropped or not goal.planned, goal.position


def _follow_children(goal: GoalRow, children: list[GoalRow]) -> None:
    goal.leaf = goal.kind == "task" and not children
    if not goal.leaf and goal.stage in HELD:
        apply(goal, "revoke")
    if not goal.leaf and goal.stage in LIVE:
        apply(goal, "unblock", blocked=None, assignee=None)
    has_work = any(child.stage in LIVE for child in children)
    has_result = bool(goal.completed_by) or any(child.stage == "done" for child in children)
    is_empty = not (goal.leaf or has_work or has_result)
    if (goal.stage == "done" and has_work) or (goal.stage == "emptied" and not is_empty):
        apply(goal, "reopen")
    elif goal.stage == "open" and is_empty:
        apply(goal, "empty")


def _news_for_holder(old: GoalRow, goal: GoalRow, now: float) -> str:
    if goal.session is None:
        cause = "was divided" if goal.stage in LIVE else f"is {state_of(goal, now)}"
        return f"{cause}, and {old.holder} no longer holds it"
    if goal.paused != old.paused:
        return f"is {'paused' if goal.paused else 'resumed'}; {old.holder} still holds it"
    return f"changed ({', '.join(differences(old, goal))}); {old.holder} still holds it"
