"""`wsctl deps`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.inference_options import Dev, Infer, Scopes, inference
from workspace_tool.cli.options import AllowSecret, DryRun
from workspace_tool.cli.output import Styled, echo, format_location, paragraph, print_changes, table
from workspace_tool.core.batch import has_skipped_edits
from workspace_tool.core.context import Context
from workspace_tool.map.dependencies import DependencyList, Related, list_dependencies
from workspace_tool.setup.deps import (
    DependencyAdded,
    DependencyRemoved,
    add_dependency,
    remove_dependency,
)
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import pluralize

COMMANDS = {
    "list": "commands.deps:list_",
    "outdated": "commands.outdated:outdated",
    "add": "commands.deps:add",
    "remove": "commands.deps:remove",
    "suggest": "commands.suggest:suggest",
}

_SERVICES_WIDTH = 30

_Provider = Annotated[str, typer.Argument(metavar="PROVIDER", help="The repo that is used.")]


def _one(services: list[str] | None) -> str:
    if services and services[1:]:
        raise BadInput("usage", "--service takes one service.", "Run the command once for each.")
    return services[0] if services else ""


def _services(other: Related) -> str:
    """Name a few services. The column cannot wrap, and a monorepo can provide dozens."""
    if len(names := ", ".join(other.services)) <= _SERVICES_WIDTH or len(other.services) == 1:
        return names or "-"
    return f"{other.services[0]} +{len(other.services) - 1}"


def _origin(other: Related) -> str:
    if other.via or not other.sources:
        return f"via {other.via}" if other.via else "-"
    first, more = other.sources[0], len(other.sources) - 1
    scope = "" if first.scope == "runtime" else f" ({first.scope})"
    return format_location(first.file, first.line).text + scope + (f" +{more}" if more else "")


def _print_related(heading: str, others: list[Related]) -> None:
    if not others:
        return echo(f"{heading} no repo that wsctl could find.")
    echo(f"{heading} {pluralize(len(others), 'repo')}.\n")
    rows = [
        (
            Styled(other.repo, "bold"),
            Styled("yes", "green") if other.declared else Styled("no", "yellow"),
            _services(other),
            _origin(other),
        )
        for other in others
    ]
    return table(("repo", "declared", "services", "required in"), rows)


def _print_list(result: DependencyList) -> None:
    _print_related(f"{result.repo} depends on", result.depends_on)
    echo()
    _print_related("It is used by", result.used_by)


def _print_added(result: DependencyAdded) -> None:
    verb = "would depend" if result.dry_run and result.changes else "depends"
    service = f" for {result.service}" if result.service else ""
    paragraph(f"{result.repo} {verb} on {result.provider}{service}.")
    print_changes(result.changes, dry_run=result.dry_run)


def _print_removed(result: DependencyRemoved) -> None:
    verb, number = "Would remove" if result.dry_run else "Removed", len(result.removed)
    repos = ", ".join(dict.fromkeys(entry.repo for entry in result.removed)) or "any repo"
    paragraph(f"{verb} {pluralize(number, 'declaration')} from {repos}.")
    print_changes(result.changes, dry_run=result.dry_run)
    if result.still_provided:
        paragraph(f"{result.provider} still provides to it. Add --mutual to remove that too.")


@command(_print_list, example="wsctl deps list\nwsctl deps list --indirect")
def list_(
    context: Context,
    indirect: Annotated[bool, typer.Option("--indirect", help="Include indirect ones.")] = False,
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
) -> DependencyList:
    """List what this repo depends on, and what uses it.

    This covers what manifests declare and what package files state.
    """
    return list_dependencies(context, indirect=indirect, infer=inference(infer, dev, scopes))


@command(_print_added, example="wsctl deps add ledger --service postings --mutual")
def add(
    context: Context,
    provider: _Provider,
    service: Annotated[list[str] | None, typer.Option(metavar="NAME", help="What is used.")] = None,
    mutual: Annotated[
        bool, typer.Option("--mutual", help="Declare it in the provider too.")
    ] = False,
    allow_secret: AllowSecret = False,
    dry_run: DryRun = False,
) -> DependencyAdded:
    """Declare that this repo depends on another."""
    return add_dependency(
        context,
        provider,
        service=_one(service),
        mutual=mutual,
        dry_run=dry_run,
        allow_secret=allow_secret,
    )


@command(
    _print_removed,
    example="wsctl deps remove ledger\nwsctl deps remove old-api --all --dry-run",
    exit_code=lambda result: int(has_skipped_edits(result.findings)),
)
def remove(
    context: Context,
    provider: _Provider,
    service: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this service.")
    ] = None,
    mutual: Annotated[
        bool, typer.Option("--mutual", help="Remove it from the provider too.")
    ] = False,
    everywhere: Annotated[
        bool, typer.Option("--all", help="Remove every declaration of it, in every repo.")
    ] = False,
    dry_run: DryRun = False,
) -> DependencyRemoved:
    """Remove a dependency, or every declaration of a retired repo."""
    return remove_dependency(
        context,
        provider,
        service=_one(service),
        mutual=mutual,
        everywhere=everywhere,
        dry_run=dry_run,
    )
