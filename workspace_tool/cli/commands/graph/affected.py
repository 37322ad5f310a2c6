"""`wsctl graph affected`."""

from collections import defaultdict
from typing import Annotated

import typer

from workspace_tool.change.affected import Affected, list_affected
from workspace_tool.change.model import RepoChange
from workspace_tool.change.spared import Spared
from workspace_tool.cli.command import command
from workspace_tool.cli.commands.graph.options import Dev, Infer, Scopes, inference
from workspace_tool.cli.output import Styled, echo, paragraph, table
from workspace_tool.cli.selectors import Since
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import has_gaps
from wsctl_manifests.base.text import one_line, pluralize

_FILES_SHOWN = 5


def _print_change(change: RepoChange) -> None:
    since = f" since {change.base[:10]}" if change.base else ""
    services = f" Services: {', '.join(change.services)}." if change.services else ""
    summary = f"{pluralize(len(change.files), 'file')} changed{since}.{services}"
    paragraph(summary, label=Styled(f"{change.repo}:", "bold"))
    for file in change.files[:_FILES_SHOWN]:
        echo("  ", Styled(one_line(file), "dim"))
    if len(change.files) > _FILES_SHOWN:
        echo("  ", Styled(f"and {len(change.files) - _FILES_SHOWN:,} more", "dim"))
    echo()


def _git_failed(result: Affected) -> bool:
    return any(finding.code == "change-unknown" for finding in result.findings)


def _print(result: Affected) -> None:
    caveat = ", as far as git could tell" if _git_failed(result) else ""
    if not caveat and result.changed and has_gaps(result.findings):
        caveat = ", but not everything was read"
    for change in result.changed:
        _print_change(change)
    if not result.changed:
        echo(f"No changes were found{caveat}.")
    elif not result.affected:
        echo(f"No other repo is affected{caveat}.")
    else:
        echo(f"This affects {pluralize(len(result.affected), 'repo')}{caveat}.\n")
        rows = [
            (
                Styled(r.id, "bold"),
                str(r.distance),
                r.via,
                ", ".join(r.services),
                " ".join(r.owners),
            )
            for r in result.affected
        ]
        table(("repo", "steps", "via", "services", "owners"), rows)
    _print_spared(result.spared)


def _print_spared(spared: list[Spared]) -> None:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for repo in spared:
        by_reason[repo.reason].append(repo.id)
    if spared:
        echo(f"\n{pluralize(len(spared), 'repo')} left out:")
    for reason, ids in by_reason.items():
        paragraph(f"{', '.join(ids)}: {reason}", label="-", indent=2)


@command(
    _print,
    example="wsctl graph affected --since v1.2.0",
    exit_code=lambda result: int(_git_failed(result)),
)
def affected(
    context: Context,
    since: Since = None,
    everyone: Annotated[
        bool, typer.Option("--all", help="Look for changes in every repo, as at the root.")
    ] = False,
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
) -> Affected:
    """List what changed according to git, and the repos that it affects.

    Changes are those since the merge base with REF, plus uncommitted and untracked files. Exits
    with 1 if git cannot answer for some repo.
    """
    return list_affected(context, since, everyone=everyone, infer=inference(infer, dev, scopes))
