"""`dispatch --goals`: find the repos that need a worker, and see what a worker has finished."""

from collections.abc import Iterable
from contextlib import suppress

from workspace_tool.core.context import Context
from workspace_tool.team import goal_mail
from workspace_tool.team.goals.query import repos_needing_workers, show_goal
from wsctl_manifests.base.errors import WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.info import RepoInfo


def exchange_goal_mail(tree: Context, repos: Iterable[RepoInfo]) -> list[Finding]:
    """Send the request tasks of these repos' plans, and apply the answers to them."""
    members = (tree.with_repo(repo) for repo in repos if _has_runtime(tree, repo))
    return [finding for member in members for finding in goal_mail.exchange(member).findings]


def ready_goals(
    tree: Context, repos: Iterable[RepoInfo], findings: list[Finding]
) -> dict[str, list[str]]:
    """Return the ready tasks of each member that has no session, by the repo's id."""
    members = {normalize_name(r.workspace or ""): r for r in repos if _has_runtime(tree, r)}
    ready: dict[str, list[str]] = {}
    for member in members.values():
        try:
            ready |= {r.repo: r.goals for r in repos_needing_workers(tree.with_repo(member))}
        except (WsctlError, OSError) as cause:
            error = as_wsctl_error(cause)
            findings.append(
                Finding("dispatch-failed", "error", member.id, str(error), error.full_hint)
            )
    return ready


def has_advanced(context: Context, id: str) -> bool:
    """Return whether a task has been completed, submitted or blocked."""
    with suppress(WsctlError):
        return show_goal(context, id).state in ("done", "in-review", "blocked")
    return False


def _has_runtime(tree: Context, repo: RepoInfo) -> bool:
    workspace = repo.workspace
    return workspace is not None and tree.settings.workspace(workspace).substrate == "embedded"
