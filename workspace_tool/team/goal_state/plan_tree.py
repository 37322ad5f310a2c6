"""One plan's goals in memory, for changes that can affect any number of them."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator

from workspace_tool.team.goal_state.history import holder_of, record
from workspace_tool.team.goal_state.model import GoalSpec
from workspace_tool.team.goal_state.notifications import (
    announce_ready,
    is_offered,
    orchestrators,
    withdraw_ready,
)
from workspace_tool.team.goal_state.rows import (
    HELD,
    LIVE,
    UNFINISHED,
    GoalRow,
    row_of,
    save,
    save_needs,
    select,
)
from workspace_tool.team.goal_state.transitions import allows, apply, state_of
from workspace_tool.team.store.auth import WSCTL, Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.sessions import Session
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list

_UNMET = "SELECT 1 FROM goal_needs JOIN goals ON id = needs WHERE goal = ? AND stage != 'done'"


def propagate_completion(tx: Transaction, goal_ids: Iterable[str]) -> list[GoalRow]:
    """Re-evaluate these goals and all that depend on them, and return those that changed.

    Goals only move towards done here, so the order of evaluation does not matter.
    """
    changed: dict[str, GoalRow] = {}
    current = dict.fromkeys(goal_ids)
    while current:
        upcoming: list[str] = []
        for goal_id in current:
            goal = row_of(tx, goal_id)
            if goal.waiting and not _must_wait(tx, goal):
                apply(goal, "wait", waiting=False)
                save(tx, changed.setdefault(goal.id, goal))
                upcoming += _ids(tx, "SELECT id FROM goals WHERE parent = ?", goal.id)
            if allows(goal, "finish") and _has_no_work_left(tx, goal):
                apply(goal, "finish", finished_at=goal.finished_at if goal.leaf else tx.now)
                save(tx, goal)
                changed[goal.id] = goal
                to = [] if goal.parent else orchestrators(tx)
                record(tx, WSCTL, goal, "finished", "is done, as no work is left in it", to=to)
                upcoming += affected_by(tx, goal)
        current = dict.fromkeys(upcoming)
    announce_ready(tx, changed.values())
    return list(changed.values())


def affected_by(tx: Transaction, done: GoalRow) -> list[str]:
    """Return the goals to re-evaluate when this one is done."""
    dependents = _ids(tx, "SELECT goal FROM goal_needs WHERE needs = ?", done.id)
    return [done.parent, *dependents] if done.parent else dependents


def _must_wait(tx: Transaction, goal: GoalRow) -> bool:
    inherited = _exists(tx, "SELECT 1 FROM goals WHERE id = ? AND waiting", goal.parent)
    return inherited or _exists(tx, _UNMET, goal.id)


def _has_no_work_left(tx: Transaction, goal: GoalRow) -> bool:
    children = "SELECT 1 FROM goals WHERE parent = ? AND stage"
    if _exists(tx, f"{children} IN {UNFINISHED}", goal.id):
        return False
    return bool(goal.completed_by) or _exists(tx, f"{children} = 'done'", goal.id)


def _exists(tx: Transaction, query: str, goal_id: str | None) -> bool:
    return tx.db.execute(f"{query} LIMIT 1", (goal_id,)).fetchone() is not None


def _ids(tx: Transaction, query: str, goal_id: str) -> list[str]:
    return [found for [found] in tx.db.execute(query, (goal_id,))]


class PlanTree:
    """Edit `goals`, call `recompute`, then call `commit`. Each is linear in plan size."""

    def __init__(self, rows: Iterable[GoalRow]) -> None:
        self.goals = {row.id: row for row in rows}
        self.before = {goal_id: copy.copy(row) for goal_id, row in self.goals.items()}

    @property
    def root(self) -> GoalRow:
        """The goal that represents the whole plan."""
        return next(iter(self.goals.values()))

    def children(self) -> dict[str | None, list[GoalRow]]:
        """Return each goal's children: planned goals first, in plan order."""
        found: dict[str | None, list[GoalRow]] = defaultdict(list)
        for goal in sorted(self.goals.values(), key=_sibling_order):
            found[goal.parent].append(goal)
        return found

    def walk(self, top: GoalRow | None = None) -> Iterator[tuple[GoalRow, int]]:
        """Yield a goal (by default the root) and its descendants, each with its depth."""
        children = self.children()
        stack = [(goal, 0) for goal in ([top] if top else children[None])]
        while stack:
            goal, depth = stack.pop()
            yield goal, depth
            stack += [(child, depth + 1) for child in reversed(children[goal.id])]

    def recompute(self) -> None:
        """Update the fields that follow from the plan's structure. This finishes no goal."""
        self.goals = {goal.id: goal for goal, _ in self.walk()}
        self._inherit()
        children = self.children()
        for goal in reversed(self.goals.values()):
            _derive_from_children(goal, [c for c in children[goal.id] if c.stage != "retired"])
        for position, goal in enumerate(self.goals.values()):
            goal.position = position
            inherited = goal.parent is not None and self.goals[goal.parent].waiting
            unmet = any(self.goals[needed].stage != "done" for needed in goal.depends_on)
            apply(goal, "wait", waiting=inherited or unmet)

    def changed(self) -> list[str]:
        """Return the goals that are new, or have a change that belongs in their history."""
        return [
            goal.id
            for goal in self.goals.values()
            if (old := self.before.get(goal.id)) is None
            or differences(old, goal)
            or old.stage != goal.stage
            or old.reopened_upstream != goal.reopened_upstream
            or (old.paused != goal.paused and goal.stage in LIVE)
        ]

    def superseded(self) -> list[GoalRow]:
        """Return the previous rows of the goals that lose their holder."""
        return [old for old in self.before.values() if old.session != self.goals[old.id].session]

    def commit(
        self,
        tx: Transaction,
        caller: Caller,
        subject: GoalRow,
        kind: str,
        summary: str,
        note: str = "",
        to: Iterable[Session] = (),
    ) -> None:
        """Save the goals, log one event for `to`, notify holders, and finish goals with no work."""
        goals, changed = self.goals.values(), self.changed()
        save(tx, *(goal for goal in goals if goal != self.before.get(goal.id)))
        save_needs(tx, (goal for goal in goals if goal.depends_on != self._old_needs(goal)))
        record(tx, caller, subject, kind, summary, note, to=to, also=changed, changed=len(changed))
        for old in filter(None, map(self.before.get, changed)):
            if old.session:
                goal = self.goals[old.id]
                notice = _notice_for_holder(old, goal, tx.now)
                record(tx, caller, goal, "notice", notice, note, to=holder_of(tx, old))
        self._update_offers(tx)
        parents = (goal.parent for goal in goals if goal.stage == "done" and goal.parent)
        completed = (goal.id for goal in goals if goal.completed_by)
        propagate_completion(
            tx, (id for id in (*completed, *parents) if self.goals[id].stage == "open")
        )
        finished = select(tx, "WHERE plan = ? AND stage = 'done' AND waiting", subject.plan)
        tx.findings.extend(done_too_early(finished))

    def _update_offers(self, tx: Transaction) -> None:
        """Announce the tasks that became ready, and withdraw those that no longer are."""
        before = {(g.id, g.repo) for g in self.before.values() if is_offered(g, tx.now)}
        after = {(g.id, g.repo): g for g in self.goals.values() if is_offered(g, tx.now)}
        for goal_id, _ in before - after.keys():
            withdraw_ready(tx, self.goals[goal_id])
        # A restored task that was completed before is about to finish again.
        new = (goal for offer, goal in after.items() if offer not in before)
        announce_ready(tx, (goal for goal in new if not goal.completed_by))

    def _old_needs(self, goal: GoalRow) -> tuple[str, ...]:
        return self.before[goal.id].depends_on if goal.id in self.before else ()

    def _inherit(self) -> None:
        """Apply each retirement, cancellation and pause to all descendants, including new ones."""
        cancelled: set[str | None] = set()
        for goal in self.goals.values():
            parent = self.goals.get(goal.parent or "")
            is_retired = goal.dropped or (parent is not None and parent.stage == "retired")
            if is_retired != (goal.stage == "retired"):
                apply(goal, "retire" if is_retired else "restore")
            if parent and not goal.planned:
                goal.review = parent.review
            if goal.parent in cancelled and allows(goal, "cancel"):
                apply(goal, "cancel")
            if goal.parent in cancelled or goal.stage == "cancelled":
                cancelled.add(goal.id)
            if parent and parent.paused and allows(goal, "pause"):
                apply(goal, "pause", paused=True)


def differences(one: GoalSpec, other: GoalSpec) -> list[str]:
    """Return the names of the fields in which two definitions of a goal differ."""
    return [
        name for name in GoalSpec.__struct_fields__ if getattr(one, name) != getattr(other, name)
    ]


def done_too_early(goals: Iterable[GoalRow]) -> list[Finding]:
    """Warn about finished goals that now depend on unfinished ones. They stay finished."""
    early = {goal.id: goal for goal in goals if goal.stage == "done" and goal.waiting}
    for flagged in [goal for goal in early.values() if goal.reopened_upstream]:
        explained: GoalRow | None = flagged  # These and their parents have a finding of their own.
        while explained:
            early.pop(explained.id, None)
            explained = early.get(explained.parent or "")
    if not early:
        return []
    message = f"done, but now depending on unfinished work: {format_list(list(early))}"
    hint = Hint(
        "They stay done. To have one done again, run ",
        wsctl("goals reopen ID --reason TEXT", complete=False),
        ".",
    )
    return [Finding("dependency-late", "warning", None, message, hint)]


def _sibling_order(goal: GoalRow) -> tuple[bool, int]:
    return goal.dropped or not goal.planned, goal.position


def _derive_from_children(goal: GoalRow, children: list[GoalRow]) -> None:
    goal.leaf = goal.kind == "task" and not children
    if not goal.leaf and goal.stage == "in-review":
        apply(goal, "send-back")
    if (goal.request or not goal.leaf) and goal.stage in HELD:
        apply(goal, "revoke")
    if not goal.leaf and goal.stage in LIVE:
        apply(goal, "unblock", blocked=None, assignee=None)
    if goal.request:
        goal.assignee = None
    has_work = any(child.stage in UNFINISHED for child in children)
    has_result = bool(goal.completed_by) or any(child.stage == "done" for child in children)
    is_empty = not (goal.leaf or has_work or has_result)
    if (goal.stage == "done" and has_work) or (goal.stage == "emptied" and not is_empty):
        apply(goal, "reopen")
    elif goal.stage == "open" and is_empty:
        apply(goal, "empty")


def _notice_for_holder(old: GoalRow, goal: GoalRow, now: float) -> str:
    if goal.session is None:
        cause = (
            "was split" if goal.stage in LIVE and not goal.request else f"is {state_of(goal, now)}"
        )
        return f"{cause}, and {old.holder} no longer holds it"
    if goal.reopened_upstream != old.reopened_upstream:
        reopened = format_list(goal.reopened_upstream)
        return f"builds on {reopened}, which was reopened; {old.holder} still holds it"
    if goal.paused != old.paused:
        return f"is {'paused' if goal.paused else 'resumed'}; {old.holder} still holds it"
    return f"changed ({', '.join(differences(old, goal))}); {old.holder} still holds it"
