"""`wsctl repos`: list the repos under the root."""

from msgspec import Struct

from workspace_tool.core.context import Context
from wsctl_manifests.base.findings import Report
from wsctl_manifests.owners import owners_of
from wsctl_manifests.paths import is_within
from wsctl_manifests.repo import IdSource


class RepoSummary(Struct, frozen=True):
    """One repo of the tree."""

    id: str
    path: str
    workspace: str | None
    owners: list[str]
    id_source: IdSource


class RepoList(Report):
    """Every repo of the tree, sorted by id."""

    root: str
    repos: list[RepoSummary]


def list_repos(context: Context) -> RepoList:
    """List every repo under the root."""
    tree = context.without_repo()
    scan = tree.scan
    repos = [
        RepoSummary(repo.id, repo.path, repo.workspace, owners_of(repo, tree.root), repo.id_source)
        for repo in scan.repos
    ]
    duplicates = [finding for repo in scan.repos if (finding := scan.duplicate_finding(repo))]
    findings = tree.tree_findings() + duplicates
    here = context.current_repo
    if here and is_within(here.path, tree.root) and all(r.path != here.path for r in repos):
        findings.append(scan.unscanned_finding(here))
    return RepoList(tree.root, repos, findings=findings)
