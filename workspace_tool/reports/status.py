"""`wsctl status`: both directions, and the health of the transport. This only reads."""

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.transport.health import Awaiting, Health, Inbound
from wsctl_manifests.base.findings import Report


class RepoStatus(Struct):
    """One repo, in a report on the whole tree."""

    repo: str
    awaiting: dict[str, Awaiting]
    inbound: dict[str, Inbound]


class Status(Report):
    """For the whole tree, `repo` is None, `repos` has each one, and the counts are their sums."""

    repo: str | None
    root: str
    awaiting: dict[str, Awaiting]
    inbound: dict[str, Inbound]
    repos: list[RepoStatus] = []


def status(context: Context, *, everyone: bool = False) -> Status:
    """What the acting repo waits for and what waits for it. Outside a repo, every repo's."""
    if context.current_repo and not everyone:
        health = Health(context)
        counts = health.awaiting(), health.inbound()
        return Status(context.repo.id, context.root, *counts, findings=health.findings())
    tree = context.without_repo()
    result = Status(None, tree.root, {}, {}, findings=tree.tree_findings())
    for repo in tree.scan.repos:
        health = Health(tree.acting_as(repo))
        result.repos.append(own := RepoStatus(repo.id, health.awaiting(), health.inbound()))
        result.findings += health.findings()
        for name, asked in own.awaiting.items():
            total = result.awaiting.setdefault(name, Awaiting())
            total.open += asked.open
            total.unacknowledged += asked.unacknowledged
            total.held += asked.held
        for name, received in own.inbound.items():
            inbound = result.inbound.setdefault(name, Inbound())
            inbound.unread += received.unread
            inbound.open += received.open
    return result
