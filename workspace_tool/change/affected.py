"""`wsctl graph affected`: what changed according to git, and which repos that reaches."""

from concurrent.futures import ThreadPoolExecutor

from workspace_tool.change.repo_change import RepoChange, read_change
from workspace_tool.core.context import Context
from workspace_tool.map.graph_gaps import find_gaps
from workspace_tool.map.graph_selection import Infer, load_graph
from wsctl_graph.dependencies.affected import AffectedRepo, find_affected
from wsctl_graph.network import Graph
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.repo.paths import is_within


class Affected(Report):
    """The repos that changed, and those that the changes reach, nearest first."""

    changed: list[RepoChange]
    affected: list[AffectedRepo]


def list_affected(
    context: Context, since: str | None = None, *, everyone: bool = False, infer: Infer = None
) -> Affected:
    """Find the changes in the current repo, or in every repo, and the repos that they reach."""
    view = load_graph(context.without_repo(), infer=infer)
    result = affected_in(context, view.graph, since, everyone=everyone)
    if result.changed and not result.affected:
        paths = {view.graph.nodes[change.repo]["info"].path for change in result.changed}
        result.findings += find_gaps(context.without_repo(), infer, paths)
    result.findings += view.findings
    return result


def affected_in(context: Context, graph: Graph, since: str | None, *, everyone: bool) -> Affected:
    """Do the work of `list_affected` on a graph that is already loaded.

    A repo for which git cannot tell is a finding. If that is true of all, it is an error.
    """
    folders = checkout_folders(context, graph)
    if not everyone and (current := _current_key(context, folders)):
        folders = {current: folders[current]}
    with ThreadPoolExecutor() as pool:
        futures = {key: pool.submit(read_change, key, at, since) for key, at in folders.items()}
    changes, findings, errors = [], [], []
    for key, future in futures.items():
        try:
            change, warnings = future.result()
        except BadInput as error:
            errors.append(error)
            findings.append(Finding("change-unknown", "error", key, error.message, error.hint))
        else:
            changes.append(change)
            findings += warnings
    if errors and not changes:
        raise errors[0]
    if since is None and changes and all(change.is_base_head for change in changes):
        message = "HEAD is already on the default branch, and nothing is uncommitted"
        hint = "Say what to compare with, such as --since HEAD~1 or --since v1.2.0."
        repo = changes[0].repo if len(folders) == 1 else None
        findings.append(Finding("base-is-head", "warning", repo, message, hint))
    changed = [change for change in changes if change.files]
    affected = find_affected(graph, {change.repo: change.unchanged_services for change in changed})
    return Affected(changed, affected, findings=findings)


def checkout_folders(context: Context, graph: Graph) -> dict[str, str]:
    """Return the folder of each repo under the root. For the current repo it may be a worktree."""
    checkout = context.checkout
    current = {checkout.paths.repo: checkout.folder} if checkout else {}
    return {
        key: current.get(node["info"].path, node["info"].path)
        for key, node in graph.nodes(data=True)
        if node["kind"] in ("repo", "plain") and is_within(node["info"].path, context.root)
    }


def _current_key(context: Context, folders: dict[str, str]) -> str | None:
    """Return the innermost repo around the current folder, or None at the root."""
    if context.cwd == context.root:
        return None
    around = [key for key, folder in folders.items() if is_within(context.cwd, folder)]
    repo = context.current_repo
    if repo and not around and is_within(repo.path, context.root):
        finding = context.scan.unscanned_finding(repo)
        raise NotFound("repo-unknown", f"{repo.id}: {finding.message}.", finding.hint)
    return max(around, key=lambda key: len(folders[key]), default=None)
