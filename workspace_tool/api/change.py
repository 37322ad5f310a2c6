"""The Python API for one change across repos."""

import os
from collections.abc import Mapping, Sequence

from workspace_tool.change.branches import Finished, Started, finish_change, start_change
from workspace_tool.change.fix.run import Fixed, Options, fix_change
from workspace_tool.change.plan.apply import apply_plan
from workspace_tool.change.plan.plan import plan_release
from workspace_tool.change.plan.results import ReleasePlan
from workspace_tool.change.release.acceptances import Accepted, accept
from workspace_tool.change.release.status import ChangeStatus, change_status
from workspace_tool.core.context import Context


class Change:
    """The change in one repo's checkout. Each method is a subcommand of `wsctl change`."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def start(self, name: str, repos: Sequence[str] = (), *, dry_run: bool = False) -> Started:
        """Switch the repo to a branch, and give each of `repos` a worktree that has it."""
        listed = [repos] if isinstance(repos, str) else repos
        return start_change(self._context.reloaded(), name, listed, dry_run=dry_run)

    def status(
        self,
        since: str | None = None,
        *,
        allow_untested: bool = False,
        results: Sequence[str | os.PathLike[str]] = (),
    ) -> ChangeStatus:
        """Say whether the change can be released, and who is in the way. Nothing runs."""
        paths = [results] if isinstance(results, str) else [os.fspath(each) for each in results]
        return change_status(
            self._context.reloaded(), since=since, allow_untested=allow_untested, results=paths
        )

    def fix(
        self,
        host: str | None = None,
        *,
        command: Sequence[str] = (),
        subject: str | None = None,
        since: str | None = None,
        tries: int = 2,
        yes: bool = False,
        dry_run: bool = False,
    ) -> Fixed:
        """Have agents fix what the change breaks. Raise `Refused` unless `yes` allows them."""
        options = Options(
            host=host,
            command=command,
            subject=subject,
            since=since,
            tries=tries,
            yes=yes,
            dry_run=dry_run,
        )
        return fix_change(self._context.reloaded(), options)

    def accept(
        self, repo: str, reason: str, *, since: str | None = None, dry_run: bool = False
    ) -> Accepted:
        """Record that the owner releases despite the state of one dependant."""
        return accept(self._context.reloaded(), repo, reason, since=since, dry_run=dry_run)

    def plan(
        self,
        since: str | None = None,
        *,
        versions: Mapping[str, str] | None = None,
        apply: bool = False,
        dry_run: bool = False,
    ) -> ReleasePlan:
        """Give the order of release, with versions and ranges. `apply` edits the ranges."""
        context = self._context.reloaded()
        if apply:
            return apply_plan(context, since=since, versions=versions, dry_run=dry_run)
        return plan_release(context, since=since, versions=versions)

    def finish(self, name: str, *, dry_run: bool = False) -> Finished:
        """Remove the worktrees of a change. Branches that are not merged stay."""
        return finish_change(self._context.reloaded(), name, dry_run=dry_run)
