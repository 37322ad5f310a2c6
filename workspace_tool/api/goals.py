"""A workspace's goals, for Python."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from workspace_tool.core.context import Context
from workspace_tool.runtime.goals import manage as shaping
from workspace_tool.runtime.goals import manage as steering
from workspace_tool.runtime.goals import query as looking
from workspace_tool.runtime.goals import work as leases
from workspace_tool.runtime.goals import work as working
from workspace_tool.runtime.goals.manage import Revised
from workspace_tool.runtime.goals.state.views import ShownGoal
from workspace_tool.runtime.goals.work import DEFAULT_TTL
from workspace_tool.runtime.store.auth import Credentials

if TYPE_CHECKING:  # These load networkx.
    from workspace_tool.runtime.goals.audit import GoalAudit
    from workspace_tool.runtime.goals.compile import Compiled, Emitted


class Goals:
    """The verbs of `wsctl goals`, for the caller of a `Workspace`. Get it as `workspace.goals`."""

    def __init__(self, call: Callable[[], tuple[Context, Credentials]]) -> None:
        self._call = call

    def tree(
        self, id: str | None = None, *, depth: int | None = None, retired: bool = False
    ) -> looking.GoalTree:
        """The goals with their progress, each right before those below it."""
        return looking.goal_tree(*self._call(), id, depth=depth, retired=retired)

    def show(self, id: str) -> ShownGoal:
        """One goal in full."""
        return looking.show_goal(*self._call(), id)

    def ready(self, *, repo: str | None = None, limit: int | None = looking.PAGE) -> looking.Ready:
        """What can be claimed now."""
        return looking.list_ready(*self._call(), repo=repo, limit=limit)

    def history(self, id: str) -> looking.GoalHistory:
        """Who did what to a goal, and when."""
        return looking.goal_history(*self._call(), id)

    def receipts(self, id: str | None = None, *, repo: str | None = None) -> looking.Receipts:
        """Finished goals and their evidence. It writes nothing."""
        return looking.list_receipts(*self._call(), id, repo=repo)

    def audit(self) -> GoalAudit:
        """Drift from the plans, expired leases and blocked chains."""
        from workspace_tool.runtime.goals.audit import audit_goals

        return audit_goals(*self._call())

    def claim(self, id: str | None = None, *, ttl: int = DEFAULT_TTL) -> ShownGoal:
        """Take a ready leaf; by default, the next for this agent or its repo."""
        return leases.claim(*self._call(), id, ttl=ttl)

    def renew(self, id: str, *, ttl: int = DEFAULT_TTL, attempt: int | None = None) -> ShownGoal:
        """Make the lease end `ttl` seconds from now."""
        return leases.renew(*self._call(), id, ttl=ttl, attempt=attempt)

    def progress(self, id: str, note: str, *, attempt: int | None = None) -> ShownGoal:
        """Say how the work stands."""
        return working.report_progress(*self._call(), id, note, attempt=attempt)

    def block(self, id: str, reason: str, *, attempt: int | None = None) -> ShownGoal:
        """Say what stops the work."""
        return working.block(*self._call(), id, reason, attempt=attempt)

    def unblock(self, id: str, *, note: str = "", attempt: int | None = None) -> ShownGoal:
        """Lift a block."""
        return working.unblock(*self._call(), id, note=note, attempt=attempt)

    def evidence(self, id: str, name: str, ref: str, *, attempt: int | None = None) -> ShownGoal:
        """Record a validation or a piece of evidence."""
        return working.add_evidence(*self._call(), id, name, ref, attempt=attempt)

    def handoff(
        self,
        id: str,
        to: str,
        *,
        note: str = "",
        ttl: int = DEFAULT_TTL,
        attempt: int | None = None,
    ) -> ShownGoal:
        """Pass a goal to a session or an agent."""
        return leases.handoff(*self._call(), id, to, note=note, ttl=ttl, attempt=attempt)

    def release(self, id: str, *, note: str = "", attempt: int | None = None) -> ShownGoal:
        """Give a goal back."""
        return leases.release(*self._call(), id, note=note, attempt=attempt)

    def complete(self, id: str, *, note: str = "", attempt: int | None = None) -> working.Completed:
        """Finish a goal that has all its entries."""
        return working.complete(*self._call(), id, note=note, attempt=attempt)

    def compile(self, plan: str | os.PathLike[str], *, dry_run: bool = False) -> Compiled:
        """Make the goals say what a plan's file says."""
        from workspace_tool.runtime.goals.compile import compile_plan

        return compile_plan(*self._call(), os.fspath(plan), dry_run=dry_run)

    def emit(self, plan: str | os.PathLike[str]) -> Emitted:
        """A plan's goal graph. It needs no substrate, and stores nothing."""
        from workspace_tool.runtime.goals.compile import emit_plan

        return emit_plan(self._call()[0], os.fspath(plan))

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
    ) -> Revised:
        """Add a task that the plan does not have."""
        return shaping.add(
            *self._call(),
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
    ) -> Revised:
        """Replace some of a task's fields."""
        return shaping.edit(
            *self._call(),
            id,
            title=title,
            description=description,
            repo=repo,
            depends_on=depends_on,
            validations=validations,
            evidence=evidence,
        )

    def move(self, id: str, parent: str) -> Revised:
        """Put a task under another goal of its plan."""
        return shaping.move(*self._call(), id, parent)

    def split(self, id: str, titles: Sequence[str]) -> Revised:
        """Divide a leaf into tasks."""
        return shaping.split(*self._call(), id, titles)

    def remove(self, id: str, *, reason: str = "") -> Revised:
        """Retire a goal and all below it."""
        return shaping.remove(*self._call(), id, reason=reason)

    def assign(
        self,
        id: str,
        to: str | None = None,
        *,
        anyone: bool = False,
        note: str = "",
        ttl: int = DEFAULT_TTL,
    ) -> ShownGoal:
        """Give a leaf to a session or an agent, or free it for `anyone`."""
        return steering.assign(*self._call(), id, to, anyone=anyone, note=note, ttl=ttl)

    def pause(self, id: str, *, reason: str = "") -> Revised:
        """Stop new claims at and below a goal."""
        return steering.pause(*self._call(), id, reason=reason)

    def resume(self, id: str, *, reason: str = "") -> Revised:
        """Lift the pauses at and below a goal."""
        return steering.resume(*self._call(), id, reason=reason)

    def cancel(self, id: str, *, reason: str = "") -> Revised:
        """End the unfinished work at and below a goal."""
        return steering.cancel(*self._call(), id, reason=reason)
