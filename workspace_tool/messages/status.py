"""`wsctl status`: open mail in both directions, and transport problems. Writes nothing."""

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.messages.dispatch_history import gave_up_findings
from workspace_tool.messages.transport.health import Awaiting, Health, Inbound
from workspace_tool.messages.transport.remote import RemoteCache
from workspace_tool.waking.findings import cap_findings
from wsctl_manifests.base.findings import Report


class RepoStatus(Struct):
    """One repo's counts in a report on the whole tree."""

    repo: str
    awaiting: dict[str, Awaiting]
    inbound: dict[str, Inbound]


class Status(Report):
    """Mail counts. For the whole tree, `repo` is None and the counts are the totals of `repos`."""

    repo: str | None
    root: str
    awaiting: dict[str, Awaiting]
    inbound: dict[str, Inbound]
    repos: list[RepoStatus] = []


def status(context: Context, *, everyone: bool = False) -> Status:
    """Count the current repo's open mail in both directions. Outside a repo, count every repo's."""
    if context.current_repo and not everyone:
        health = Health(context)
        return Status(
            repo=context.repo.id,
            root=context.root,
            awaiting=health.awaiting(),
            inbound=health.inbound(),
            findings=health.findings() + cap_findings(context.repo) + gave_up_findings(health),
        )
    tree = context.without_repo()
    result = Status(None, tree.root, {}, {}, findings=tree.tree_findings())
    cache = RemoteCache()
    for repo in tree.scan.repos:
        health = Health(tree.with_repo(repo), cache)
        result.repos.append(counts := RepoStatus(repo.id, health.awaiting(), health.inbound()))
        result.findings += health.findings() + cap_findings(repo) + gave_up_findings(health)
        for name, sent in counts.awaiting.items():
            total = result.awaiting.setdefault(name, Awaiting())
            total.open += sent.open
            total.unacknowledged += sent.unacknowledged
            total.held += sent.held
        for name, received in counts.inbound.items():
            inbound = result.inbound.setdefault(name, Inbound())
            inbound.unread += received.unread
            inbound.open += received.open
    return result
