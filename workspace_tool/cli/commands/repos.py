"""`wsctl repos`."""

from typing import Annotated

import typer

from workspace_tool.change.selectors import Selectors
from workspace_tool.cli.command import command
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import Cell, Styled, echo, print_changes, table
from workspace_tool.cli.selectors import with_selectors
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import is_incomplete
from workspace_tool.map.git_state import GitState
from workspace_tool.map.repos import RepoList, RepoSummary, list_repos
from workspace_tool.setup.saved_repos import ReposSaved, save_repos
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.repo.declarations import relative_path


def _row(repo: RepoSummary, root: str) -> tuple[Cell, ...]:
    unpinned = "auto" if repo.adopted else "not adopted"
    return (
        Styled(repo.id, "bold"),
        "pinned" if repo.id_source == "manifest" else Styled(unpinned, "yellow"),
        repo.workspace or "-",
        relative_path(repo.path, root),
        " ".join(repo.owners),
    )


def _git_row(repo: RepoSummary) -> tuple[Cell, ...]:
    if not isinstance(git := repo.git, GitState):
        return Styled(repo.id, "bold"), "-", "-", "-"
    states = ["dirty"] * git.dirty
    states += [f"{n} {word}" for n, word in ((git.ahead, "ahead"), (git.behind, "behind")) if n]
    state = Styled(", ".join(states), "yellow") if states else "clean"
    return Styled(repo.id, "bold"), git.branch or "(detached)", state, git.remote or "-"


def _print(result: RepoList) -> None:
    if isinstance(result, ReposSaved):
        print_changes(result.changes, dry_run=result.dry_run)
        echo(Hint(wsctl("clone"), f" can then restore {pluralize(len(result.saved), 'checkout')}."))
        return
    echo(f"{pluralize(len(result.repos), 'repo')} under {result.root}")
    if not result.repos:
        return
    echo()
    if any(isinstance(repo.git, GitState | None) for repo in result.repos):
        table(("repo", "branch", "state", "remote"), list(map(_git_row, result.repos)))
    else:
        rows = [_row(repo, result.root) for repo in result.repos]
        table(("repo", "id", "workspace", "path", "owners"), rows)


@command(
    _print,
    example="wsctl repos --root ~/code\nwsctl repos --git --owner @payments\nwsctl repos --save",
    exit_code=lambda result: int(is_incomplete(result.findings)),
)
@with_selectors
def repos(
    context: Context,
    selectors: Selectors,
    git: Annotated[
        bool, typer.Option("--git", help="Show each branch, state and remote, without fetching.")
    ] = False,
    save: Annotated[
        bool, typer.Option("--save", help="Record paths and remotes in wsctl.toml, for `clone`.")
    ] = False,
    dry_run: DryRun = False,
) -> RepoList:
    """List every repo in the tree, or the selected ones.

    It lists adopted repos, and with --infer the others too. A worktree counts as its main checkout.
    """
    if save:
        return save_repos(context, selectors, git=git, dry_run=dry_run)
    if dry_run:
        raise BadInput("usage", "--dry-run applies only to --save.", "Add --save.")
    return list_repos(context, selectors, git=git)
