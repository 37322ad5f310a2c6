"""`wsctl repos`: list the repos under the root."""

from msgspec import UNSET, Struct, UnsetType, structs

from workspace_tool.change.selectors import EVERY_REPO, Selectors, select_repos
from workspace_tool.core.context import Context
from workspace_tool.map.git_state import GitState, read_git_states
from wsctl_graph.model import UnadoptedRepo
from wsctl_manifests.base.findings import Report
from wsctl_manifests.repo.info import IdSource, RepoInfo
from wsctl_manifests.repo.owners import folder_owners, owners_of
from wsctl_manifests.repo.paths import is_within


class RepoSummary(Struct, frozen=True):
    """One repo of the tree. `git` is set on request, and is None outside a git repository."""

    id: str
    path: str
    workspace: str | None
    owners: list[str]
    id_source: IdSource
    git: GitState | UnsetType | None = UNSET
    adopted: bool = True
    """False for a plain git repo, which only a selector that follows dependencies lists."""


class RepoList(Report):
    """Every repo of the tree, sorted by id."""

    root: str
    repos: list[RepoSummary]


def list_repos(
    context: Context, selectors: Selectors = EVERY_REPO, *, git: bool = False
) -> RepoList:
    """List the repos under the root, optionally with their git state."""
    if selectors.narrows or selectors.since is not None:
        selected = select_repos(context, selectors)
        tree, findings = selected.tree, selected.findings
        nodes = [selected.graph.nodes[key] for key in selected.folders]
        chosen: list[RepoInfo | UnadoptedRepo] = [node["info"] for node in nodes]
    else:
        tree = context.without_repo()
        chosen, findings = list(tree.scan.repos), tree.tree_findings()
    scan, here = tree.scan, context.current_repo
    repos = [_summary(repo, tree.root) for repo in chosen]
    findings += filter(None, map(scan.duplicate_finding, scan.repos))
    is_inside = here and is_within(here.path, tree.root)
    is_reported = here and any(finding.file == here.path for finding in findings)
    if here and is_inside and not is_reported and all(r.path != here.path for r in scan.repos):
        findings.append(scan.unscanned_finding(here.id, here.path))
    if git:
        states = read_git_states([(repo.id, repo.path) for repo in repos], findings)
        repos = [structs.replace(r, git=state) for r, state in zip(repos, states, strict=True)]
    return RepoList(tree.root, repos, findings=findings)


def _summary(repo: RepoInfo | UnadoptedRepo, root: str) -> RepoSummary:
    if isinstance(repo, UnadoptedRepo):
        owners = folder_owners(repo.path, root)
        return RepoSummary(repo.id, repo.path, None, owners, "folder", adopted=False)
    return RepoSummary(repo.id, repo.path, repo.workspace, owners_of(repo, root), repo.id_source)
