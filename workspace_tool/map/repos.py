"""`wsctl repos`: list the repos under the root."""

from msgspec import UNSET, Struct, UnsetType, structs

from workspace_tool.change.selectors import EVERY_REPO, Selectors, select_repos
from workspace_tool.core.context import Context
from workspace_tool.map.git_state import GitState, read_git_states
from wsctl_manifests.base.findings import Report
from wsctl_manifests.repo.info import IdSource
from wsctl_manifests.repo.owners import owners_of
from wsctl_manifests.repo.paths import is_within


class RepoSummary(Struct, frozen=True):
    """One repo of the tree. `git` is set on request, and is None outside a git repository."""

    id: str
    path: str
    workspace: str | None
    owners: list[str]
    id_source: IdSource
    git: GitState | UnsetType | None = UNSET


class RepoList(Report):
    """Every repo of the tree, sorted by id."""

    root: str
    repos: list[RepoSummary]


def list_repos(
    context: Context, selectors: Selectors = EVERY_REPO, *, git: bool = False
) -> RepoList:
    """List the repos under the root, optionally with their git state."""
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
    if selectors.narrows or selectors.since is not None:
        selected = select_repos(context, selectors)
        paths = {selected.graph.nodes[key]["info"].path for key in selected.folders}
        repos = [repo for repo in repos if repo.path in paths]
        findings = list(dict.fromkeys(findings + selected.findings))
    if git:
        states = read_git_states([(repo.id, repo.path) for repo in repos], findings)
        repos = [structs.replace(r, git=state) for r, state in zip(repos, states, strict=True)]
    return RepoList(tree.root, repos, findings=findings)
