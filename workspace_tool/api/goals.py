"""A workspace's goals, for Python."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from workspace_tool.core.context import Context
from workspace_tool.runtime.goals import manage, query, work
from workspace_tool.runtime.goals.manage import GoalEditResult
from workspace_tool.runtime.goals.query import PAGE, GoalHistory, GoalTree, Ready, Receipts
from workspace_tool.runtime.goals.state.views import GoalDetail
from workspace_tool.runtime.goals.work import DEFAULT_TTL, Completed

if TYPE_CHECKING:  # These load networkx.
    from workspace_tool.runtime.goals.audit import GoalAudit
    from workspace_tool.runtime.goals.compile import Compiled, Emitted


class Goals:
    """The verbs of `wsctl goals`, for the caller of a `Workspace`. Get it as `workspace.goals`."""

    def __init__(self, caller: Callable[[], Context]) -> None:
        self._caller = caller

    def tree(
        self, id: str | None = None, *, depth: int | None = None, retired: bool = False
    ) -> GoalTree:
        """The goals with their progress, each right before those below it."""
        return query.goal_tree(self._caller(), id, depth=depth, retired=retired)

    def show(self, id: str) -> GoalDetail:
        """One goal in full."""
        return query.show_goal(self._caller(), id)

    def ready(self, *, repo: str | None = None, limit: int | None = PAGE) -> Ready:
        """What can be claimed now."""
        return query.list_ready(self._caller(), repo=repo, limit=limit)

    def history(self, id: str) -> GoalHistory:
        """Who did what to a goal, and when."""
        return query.goal_history(self._caller(), id)

    def receipts(self, id: str | None = None, *, repo: str | None = None) -> Receipts:
        """Finished goals and their evidence. It writes nothing."""
        return query.list_receipts(self._caller(), id, repo=repo)

    def audit(self) -> GoalAudit:
        """Drift from the plans, expired leases and blocked chains."""
        from workspace_tool.runtime.goals.audit import audit_goals

        return audit_goals(self._caller())

    def claim(self, id: str | None = None, *, ttl: int = DEFAULT_TTL) -> GoalDetail:
        """Take a ready leaf; by default, the next for this agent or its repo."""
        return work.claim(self._caller(), id, ttl=ttl)

    def renew(self, id: str, *, ttl: int = DEFAULT_TTL, attempt: int | None = None) -> GoalDetail:
        """Make the lease end `ttl` seconds from now."""
        return work.renew(self._caller(), id, ttl=ttl, attempt=attempt)

    def progress(self, id: str, note: str, *, attempt: int | None = None) -> GoalDetail:
        """Say how the work stands."""
        return work.report_progress(self._caller(), id, note, attempt=attempt)

    def block(self, id: str, reason: str, *, attempt: int | None = None) -> GoalDetail:
        """Say what stops the work."""
        return work.block(self._caller(), id, reason, attempt=attempt)

    def unblock(self, id: str, *, note: str = "", attempt: int | None = None) -> GoalDetail:
        """Lift a block."""
        return work.unblock(self._caller(), id, note=note, attempt=attempt)

    def evidence(self, id: str, name: str, ref: str, *, attempt: int | None = None) -> GoalDetail:
        """Record a validation or a piece of evidence."""
        return work.add_evidence(self._caller(), id, name, ref, attempt=attempt)

    def handoff(
        self,
        id: str,
        to: str,
        *,
        note: str = "",
        ttl: int = DEFAULT_TTL,
        attempt: int | None = None,
    ) -> GoalDetail:
        """Pass a goal to a session or an agent."""
        return work.handoff(self._caller(), id, to, note=note, ttl=ttl, attempt=attempt)

    def release(self, id: str, *, note: str = "", attempt: int | None = None) -> GoalDetail:
        """Give a goal back."""
        return work.release(self._caller(), id, note=note, attempt=attempt)

    def complete(self, id: str, *, note: str = "", attempt: int | None = None) -> Completed:
        """Finish a goal that has all its entries."""
        return work.complete(self._caller(), id, note=note, attempt=attempt)

    def compile(self, plan: str | os.PathLike[str], *, dry_run: bool = False) -> Compiled:
        """Make the goals say what a plan's file says."""
        from workspace_tool.runtime.goals.compile import compile_plan

        return compile_plan(self._caller(), os.fspath(plan), dry_run=dry_run)

    def emit(self, plan: str | os.PathLike[str]) -> Emitted:
        """A plan's goal graph. It needs no substrate, and stores nothing."""
        from workspace_tool.runtime.goals.compile import emit_plan

        return emit_plan(self._caller(), os.fspath(plan))

    def add(
        self,
        parent: str,
        title: str,
        *,
        id: str | None = None,
        description: str = "",
        repo: str | None = None,
        depends_on: Sequence[str] = (),
        validations: Sequence[str] = (),
        evidence: Sequence[str] = (),
    ) -> GoalEditResult:
        """Add a task that the plan does not have."""
        return manage.add(
            self._caller(),
            parent,
            title,
            name=id,
            description=description,
            repo=repo,
            depends_on=depends_on,
            validations=validations,
            evidence=evidence,
        )

    def edit(
        self,
        id: str,
        *,
        title: str | None = None,
        description: str | None = None,
        repo: str | None = None,
        depends_on: Sequence[str] | None = None,
        validations: Sequence[str] | None = None,
        evidence: Sequence[str] | None = None,
    ) -> GoalEditResult:
        """Replace some of a task's fields."""
        return manage.edit(
            self._caller(),
            id,
            title=title,
            description=description,
            repo=repo,
            depends_on=depends_on,
            validations=validations,
            evidence=evidence,
        )

    def move(self, id: str, parent: str) -> GoalEditResult:
        """Put a task under another goal of its plan."""
        return manage.move(self._caller(), id, parent)

    def split(self, id: str, titles: Sequence[str]) -> GoalEditResult:
        """Divide a leaf into tasks."""
        return manage.split(self._caller(), id, titles)

    def remove(self, id: str, *, reason: str = "") -> GoalEditResult:
        """Retire a goal and all below it."""
        return manage.remove(self._caller(), id, reason=reason)

    def assign(
        self,
        id: str,
        to: str | None = None,
        *,
        anyone: bool = False,
        note: str = "",
        ttl: int = DEFAULT_TTL,
    ) -> GoalDetail:
        """Give a leaf to a session or an agent, or free it for `anyone`."""
        return manage.assign(self._caller(), id, to, anyone=anyone, note=note, ttl=ttl)

    def pause(self, id: str, *, reason: str = "") -> GoalEditResult:
        """Stop new claims at and below a goal."""
        return manage.pause(self._caller(), id, reason=reason)

    def resume(self, id: str, *, reason: str = "") -> GoalEditResult:
        """Lift the pauses at and below a goal."""
        return manage.resume(self._caller(), id, reason=reason)

    def cancel(self, id: str, *, reason: str = "") -> GoalEditResult:
        """End the unfinished work at and below a goal."""
        return manage.cancel(self._caller(), id, reason=reason)
