"""`wsctl repos`."""

from workspace_tool.cli.command import command
from workspace_tool.cli.output import Styled, echo, table
from workspace_tool.core.context import Context
from workspace_tool.reports.repos import RepoList, list_repos
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.declarations import relative_path


def _print(result: RepoList) -> None:
    echo(f"{pluralize(len(result.repos), 'repo')} under {result.root}")
    rows = [
        (
            Styled(repo.id, "bold"),
            "pinned" if repo.id_source == "manifest" else Styled("auto", "yellow"),
            repo.workspace or "-",
            relative_path(repo.path, result.root),
            " ".join(repo.owners),
        )
        for repo in result.repos
    ]
    if rows:
        echo()
        table(("repo", "id", "workspace", "path", "owners"), rows)


@command(_print, example="wsctl repos --root ~/code")
def repos(context: Context) -> RepoList:
    """List every repo in the tree.

    A repo is a folder with .prd_plugin/ in it. A worktree counts as its main checkout.
    """
    return list_repos(context)
