"""The Python API for a workspace's goals."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from workspace_tool.core.context import Context
from workspace_tool.team import goal_mail
from workspace_tool.team.goal_mail import DEFAULT_WAIT_SECONDS, reading, writing
from workspace_tool.team.goal_state.upstream import GoalWithUpstream
from workspace_tool.team.goal_state.views import GoalDetail
from workspace_tool.team.goals import claimed, control, leases, query, review, structure
from workspace_tool.team.goals.audit import GoalAudit, audit_goals
from workspace_tool.team.goals.claimed import Completed
from workspace_tool.team.goals.compile import Compiled, Emitted, compile_plan, emit_plan
from workspace_tool.team.goals.leases import DEFAULT_TTL
from workspace_tool.team.goals.query import PAGE, GoalHistory, GoalTree, Ready
from workspace_tool.team.goals.receipts import Receipts, list_receipts, save_receipts
from workspace_tool.team.goals.review import Reopened
from workspace_tool.team.goals.revision import GoalEditResult
from workspace_tool.team.goals.wait import GoalUpdates


class Goals:
    """The `wsctl goals` commands, run as the caller of a `Workspace`. Use `workspace.goals`."""

    def __init__(self, context: Callable[[], Context]) -> None:
        self._context = context

    def tree(
        self, id: str | None = None, *, depth: int | None = None, retired: bool = False
    ) -> GoalTree:
        """Return the goals and their progress, in depth-first order."""
        return reading(query.goal_tree)(self._context(), id, depth=depth, retired=retired)

    def show(self, id: str) -> GoalWithUpstream:
        """Return one goal in full, with the results of the tasks that it waited for."""
        return reading(query.show_goal)(self._context(), id)

    def ready(self, *, repo: str | None = None, limit: int | None = PAGE) -> Ready:
        """List the goals that can be claimed now."""
        return reading(query.list_ready)(self._context(), repo=repo, limit=limit)

    def history(self, id: str) -> GoalHistory:
        """Return a goal's events, oldest first."""
        return reading(query.goal_history)(self._context(), id)

    def receipts(
        self,
        id: str | None = None,
        *,
        repo: str | None = None,
        apply: bool = False,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> Receipts:
        """List finished goals and their evidence. With `apply`, save this repo's in its state."""
        if apply:
            save = reading(save_receipts)
            return save(self._context(), id, repo=repo, dry_run=dry_run, allow_secret=allow_secret)
        return reading(list_receipts)(self._context(), id, repo=repo)

    def wait(self, *, timeout: float = DEFAULT_WAIT_SECONDS) -> GoalUpdates:
        """Wait for a ready task or a goal event. Raise `TryAgain` at the timeout."""
        return goal_mail.wait(self._context(), timeout=timeout)

    def audit(self) -> GoalAudit:
        """Find drift from the plans, expired leases and blocked chains."""
        return reading(audit_goals)(self._context())

    def claim(self, id: str | None = None, *, ttl: int = DEFAULT_TTL) -> GoalWithUpstream:
        """Claim a ready leaf: by default, the next one for this agent or its repo."""
        return writing(leases.claim)(self._context(), id, ttl=ttl)

    def renew(self, id: str, *, ttl: int = DEFAULT_TTL, attempt: int | None = None) -> GoalDetail:
        """Extend the lease to `ttl` seconds from now."""
        return writing(leases.renew)(self._context(), id, ttl=ttl, attempt=attempt)

    def progress(self, id: str, note: str, *, attempt: int | None = None) -> GoalDetail:
        """Add a progress note."""
        return writing(claimed.report_progress)(self._context(), id, note, attempt=attempt)

    def block(
        self, id: str, reason: str = "", *, on: str | None = None, attempt: int | None = None
    ) -> GoalDetail:
        """Block a goal with a reason, or `on` a request from this repo until that is resolved."""
        return writing(goal_mail.block)(self._context(), id, reason, on=on, attempt=attempt)

    def unblock(self, id: str, *, note: str = "", attempt: int | None = None) -> GoalDetail:
        """Unblock a goal."""
        return writing(claimed.unblock)(self._context(), id, note=note, attempt=attempt)

    def evidence(
        self, id: str, name: str, ref: str, *, attempt: int | None = None, failed: bool = False
    ) -> GoalDetail:
        """Record a validation or a piece of evidence. A `failed` one prevents `complete`."""
        return writing(claimed.add_evidence)(
            self._context(), id, name, ref, attempt=attempt, failed=failed
        )

    def handoff(
        self,
        id: str,
        to: str,
        *,
        note: str = "",
        ttl: int = DEFAULT_TTL,
        attempt: int | None = None,
    ) -> GoalDetail:
        """Hand a goal to a session or an agent."""
        return writing(leases.handoff)(self._context(), id, to, note=note, ttl=ttl, attempt=attempt)

    def release(self, id: str, *, note: str = "", attempt: int | None = None) -> GoalDetail:
        """Release a goal so that anyone can claim it."""
        return writing(leases.release)(self._context(), id, note=note, attempt=attempt)

    def complete(self, id: str, *, note: str = "", attempt: int | None = None) -> Completed:
        """Complete a goal that has all its required entries."""
        return writing(claimed.complete)(self._context(), id, note=note, attempt=attempt)

    def compile(self, plan: str | os.PathLike[str], *, dry_run: bool = False) -> Compiled:
        """Create or update goals from a plan file."""
        return writing(compile_plan)(self._context(), os.fspath(plan), dry_run=dry_run)

    def emit(self, plan: str | os.PathLike[str]) -> Emitted:
        """Return a plan's goal graph. This needs no substrate and stores nothing."""
        return emit_plan(self._context(), os.fspath(plan))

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
        """Add a task that is not in the plan file."""
        return writing(structure.add)(
            self._context(),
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
        return writing(structure.edit)(
            self._context(),
            id,
            title=title,
            description=description,
            repo=repo,
            depends_on=depends_on,
            validations=validations,
            evidence=evidence,
        )

    def move(self, id: str, parent: str) -> GoalEditResult:
        """Move a task under another goal of its plan."""
        return writing(structure.move)(self._context(), id, parent)

    def split(self, id: str, titles: Sequence[str]) -> GoalEditResult:
        """Split a leaf into subtasks."""
        return writing(structure.split)(self._context(), id, titles)

    def remove(self, id: str, *, reason: str = "") -> GoalEditResult:
        """Retire a goal and its descendants."""
        return writing(structure.remove)(self._context(), id, reason=reason)

    def assign(
        self,
        id: str,
        to: str | None = None,
        *,
        anyone: bool = False,
        note: str = "",
        ttl: int = DEFAULT_TTL,
    ) -> GoalDetail:
        """Assign a leaf to a session or an agent, or free it for `anyone`."""
        return writing(control.assign)(self._context(), id, to, anyone=anyone, note=note, ttl=ttl)

    def accept(self, id: str, *, note: str = "") -> Completed:
        """Accept a task that is in review."""
        return writing(review.accept)(self._context(), id, note=note)

    def reopen(self, id: str, reason: str) -> Reopened:
        """Send back a task that is done or in review."""
        return writing(review.reopen)(self._context(), id, reason)

    def pause(self, id: str, *, reason: str = "") -> GoalEditResult:
        """Stop new claims on a goal and its descendants."""
        return writing(control.pause)(self._context(), id, reason=reason)

    def resume(self, id: str, *, reason: str = "") -> GoalEditResult:
        """Resume a paused goal and its descendants."""
        return writing(control.resume)(self._context(), id, reason=reason)

    def cancel(self, id: str, *, reason: str = "") -> GoalEditResult:
        """Cancel a goal and its unfinished descendants."""
        return writing(control.cancel)(self._context(), id, reason=reason)
