"""`wsctl init`."""

from typing import Annotated

import typer

from workspace_tool.adopt.batch import left_undone
from workspace_tool.adopt.init import InitReport, init_repo
from workspace_tool.adopt.init_all import init_all, init_tree
from workspace_tool.cli.command import command
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import Styled, echo, paragraph, print_changes, table
from workspace_tool.core.context import Context
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.declarations import relative_path

_EXAMPLE = """\
wsctl init --id storefront --workspace shop
wsctl init --all --dry-run"""


def _print(result: InitReport) -> None:
    is_many = len(result.repos) > 1
    if is_many:
        _print_table(result)
    elif result.repos:
        [repo] = result.repos
        verb = "would be" if result.dry_run and result.changes else "is"
        echo(Styled(repo.id, "bold"), f" {verb} the repo at {repo.path}")
        if repo.aliases:
            paragraph(f"It also answers to {', '.join(repo.aliases)}.")
    else:
        echo(f"The tree's root is {result.root}")
    if is_many and result.changes and not result.dry_run:
        echo(f"Wrote {pluralize(len(result.changes), 'file')}.")
    else:
        print_changes(result.changes, dry_run=result.dry_run)
    if not result.dry_run and any(repo.outcome == "created" for repo in result.repos):
        step = "`wsctl peers suggest`" if is_many else "`wsctl peers add ID`"
        paragraph(f"Commit .prd_plugin/, and declare routes with {step}.")


def _print_table(result: InitReport) -> None:
    echo(f"{pluralize(len(result.repos), 'repo')} under {result.root}\n")
    rows = [
        (
            Styled(repo.id, "bold"),
            Styled(repo.outcome, "dim" if repo.outcome == "unchanged" else "green"),
            relative_path(repo.path, result.root),
        )
        for repo in result.repos
    ]
    table(("repo", "would be" if result.dry_run else "outcome", "path"), rows)
    echo()


@command(_print, example=_EXAMPLE, exit_code=lambda result: int(left_undone(result.findings)))
def init(
    context: Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="The folder; with --all, any number."),
    ] = None,
    repo_id: Annotated[
        str | None,
        typer.Option("--id", metavar="ID", help="Pin this id. A former id becomes an alias."),
    ] = None,
    workspace: Annotated[
        str | None, typer.Option("--workspace", metavar="NAME", help="Join this workspace.")
    ] = None,
    tree: Annotated[
        bool, typer.Option("--tree", help="Only mark the tree's root, with wsctl.toml.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Adopt every git repo under the root, and mark the root.")
    ] = False,
    dry_run: DryRun = False,
) -> InitReport:
    """Make a folder a repo, or adopt a folder of repos.

    A repo gets a pinned id and an inbox; one that has them is left as it is. With no PATH, the
    folder is the nearest repo, git checkout or package at or above the current one. A worktree
    stands for its main checkout.
    """
    paths = paths or []
    if everything and repo_id is None:
        return init_all(context, paths, workspace=workspace, dry_run=dry_run)
    if everything or (tree and (paths or repo_id is not None or workspace is not None)):
        message = "--id is for one repo." if everything else "--tree sets up no repo."
        raise BadInput("usage", message, "Run the two as separate commands; see --help.")
    if tree:
        return init_tree(context, dry_run=dry_run)
    if len(paths) > 1:
        raise BadInput("usage", "Several folders were named.", "Add --all to adopt them all.")
    return init_repo(context, *paths, repo_id=repo_id, workspace=workspace, dry_run=dry_run)
