"""`wsctl graph impact`, `path`, `cycles` and `order`."""

from typing import Annotated

import typer

from workspace_tool.change.selectors import Selectors
from workspace_tool.cli.command import command
from workspace_tool.cli.inference_options import Dev, Infer, Packages, Scopes, inference
from workspace_tool.cli.output import Styled, echo, paragraph, table
from workspace_tool.cli.selectors import with_selectors
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import has_gaps, is_incomplete
from workspace_tool.map.graph_queries import (
    Cycles,
    DependencyPath,
    Impact,
    Order,
    find_cycles,
    find_impact,
    find_order,
    find_path,
)
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import pluralize


def _caveat(result: Report) -> str:
    return ", as far as the files could be read" if has_gaps(result.findings) else ""


def _print_impact(result: Impact) -> None:
    if not result.impacted and has_gaps(result.findings):
        return paragraph(f"No dependency on {result.repo} was found, but not everything was read.")
    if not result.impacted:
        return paragraph(f"No repo depends on {result.repo}.")
    paragraph(f"A change in {result.repo} can affect {pluralize(len(result.impacted), 'repo')}.")
    echo()
    rows = [
        (Styled(found.id, "bold"), str(found.distance), found.via, " ".join(found.owners))
        for found in result.impacted
    ]
    return table(("repo", "steps", "via", "owners"), rows)


def _print_path(result: DependencyPath) -> None:
    missing = f"{result.source} does not depend on {result.target}{_caveat(result)}."
    paragraph(" → ".join(result.path) or missing)


def _print_cycles(result: Cycles) -> None:
    for chain in result.cycles:
        paragraph(" → ".join(chain), label=Styled("cycle", "yellow"))
    named = {key for chain in result.cycles for key in chain}
    if others := sum(len(group) for group in result.knots) - len(named):
        echo(f"\nOther cycles pass through {pluralize(others, 'more repo')}: --json lists them.")
    if not result.cycles:
        echo(f"No repo depends on itself{_caveat(result)}.")


def _print_order(result: Order) -> None:
    rows = [(str(number), ", ".join(stage)) for number, stage in enumerate(result.stages, 1)]
    if rows:
        table(("stage", "repos"), rows)
    if in_cycles := sum(len(group) for group in result.knots):
        echo()
        paragraph(
            Hint(
                f"{in_cycles:,} repos are in cycles, and share stages. See ",
                wsctl("graph cycles"),
                ".",
            )
        )


@command(_print_impact, example="wsctl graph impact ledger")
def impact(
    context: Context,
    repo: Annotated[str, typer.Argument(help="An id, an alias or a path.")],
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
    packages: Packages = False,
) -> Impact:
    """List the repos that depend on a repo, and their owners.

    A depends on B if a package file of A requires B, if A consumes from B, or if B provides to A.
    """
    return find_impact(context, repo, infer=inference(infer, dev, scopes, packages))


@command(
    _print_path, example="wsctl graph path storefront ledger", exit_code=lambda r: int(not r.path)
)
def path(
    context: Context,
    source: Annotated[str, typer.Argument(help="The dependant.")],
    target: Annotated[str, typer.Argument(help="The repo that it depends on.")],
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
    packages: Packages = False,
) -> DependencyPath:
    """Show a shortest chain by which one repo depends on another.

    Exits with 1 if there is none.
    """
    return find_path(context, source, target, infer=inference(infer, dev, scopes, packages))


@command(
    _print_cycles,
    example="wsctl graph cycles",
    exit_code=lambda result: int(bool(result.cycles) or is_incomplete(result.findings)),
)
def cycles(
    context: Context,
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
    packages: Packages = False,
) -> Cycles:
    """List dependency cycles.

    Exits with 1 if there are any, or if a repo could not be read.
    """
    return find_cycles(context, infer=inference(infer, dev, scopes, packages))


@command(
    _print_order,
    example="wsctl graph order --dependents-of ledger",
    exit_code=lambda result: int(is_incomplete(result.findings)),
)
@with_selectors
def order(context: Context, selectors: Selectors) -> Order:
    """List repos in dependency order, providers first.

    The repos of one stage can be built or released together.
    """
    return find_order(context, selectors)
