"""`wsctl init`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import Styled, echo, paragraph, print_changes, table
from workspace_tool.core.batch import has_skipped_edits
from workspace_tool.core.context import Context
from workspace_tool.setup.init import InitReport, init_repo
from workspace_tool.setup.init_all import init_all, init_tree
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.repo.declarations import relative_path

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
            paragraph(f"Aliases: {', '.join(repo.aliases)}")
    else:
        echo(f"The tree's root is {result.root}")
    if is_many and result.changes and not result.dry_run:
        echo(f"Wrote {pluralize(len(result.changes), 'file')}.")
    else:
        print_changes(result.changes, dry_run=result.dry_run)
    if not result.dry_run and any(repo.outcome == "created" for repo in result.repos):
        step = "`wsctl deps suggest`" if is_many else "`wsctl peers add ID`"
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


@command(_print, example=_EXAMPLE, exit_code=lambda result: int(has_skipped_edits(result.findings)))
def init(
    context: Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="The folder to adopt. With --all, one or more."),
    ] = None,
    repo_id: Annotated[
        str | None,
        typer.Option("--id", metavar="ID", help="Pin this id. The previous id becomes an alias."),
    ] = None,
    workspace: Annotated[
        str | None, typer.Option("--workspace", metavar="NAME", help="Join this workspace.")
    ] = None,
    tree: Annotated[
        bool, typer.Option("--tree", help="Only write wsctl.toml to mark the tree's root.")
    ] = False,
    all_repos: Annotated[
        bool, typer.Option("--all", help="Adopt every git repo under the root, and mark the root.")
    ] = False,
    packages: Annotated[
        bool, typer.Option("--packages", help="With --all, adopt the packages of monorepos too.")
    ] = False,
    dry_run: DryRun = False,
) -> InitReport:
    """Adopt a repo, or every repo in a folder.

    Pin an id and create an inbox, if the repo lacks them. Without PATH, use the nearest repo, git
    checkout or package at or above the current folder. In a worktree, write to the main checkout.
    """
    paths = paths or []
    if all_repos and repo_id is None:
        return init_all(context, paths, workspace=workspace, packages=packages, dry_run=dry_run)
    if packages and not all_repos:
        raise BadInput("usage", "--packages applies only to --all.", "Add --all.")
    if all_repos or (tree and (paths or repo_id is not None or workspace is not None)):
        message = (
            "--id cannot be used with --all."
            if all_repos
            else "--tree takes no PATH, --id or --workspace."
        )
        raise BadInput("usage", message, "Run the two as separate commands; see --help.")
    if tree:
        return init_tree(context, dry_run=dry_run)
    if len(paths) > 1:
        raise BadInput(
            "usage", "More than one folder was specified.", "Add --all to adopt them all."
        )
    return init_repo(context, *paths, repo_id=repo_id, workspace=workspace, dry_run=dry_run)
