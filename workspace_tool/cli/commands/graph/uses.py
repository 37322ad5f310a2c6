"""`wsctl graph uses`."""

from itertools import groupby
from typing import Annotated

import typer

from workspace_tool.change.uses import SymbolUses, list_uses
from workspace_tool.cli.command import command
from workspace_tool.cli.inference_options import Dev, Infer, Scopes, inference
from workspace_tool.cli.output import Styled, echo, paragraph, table
from workspace_tool.core.context import Context
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list, one_line, pluralize

_NAMES_SHOWN = 3


def _print(result: SymbolUses) -> None:
    names = format_list(result.symbols, _NAMES_SHOWN)
    caveat = ", but not everything was read" if result.findings else ""
    if not result.searched:
        paragraph(f"No repo depends on this one{caveat}.")
        return
    dependants = pluralize(len(result.searched), "dependant")
    if result.uses:
        lines = pluralize(len({(use.repo, use.file, use.line) for use in result.uses}), "line")
        repos = len({use.repo for use in result.uses})
        paragraph(f"{lines} in {repos:,} of {dependants}{caveat}.", label=f"{one_line(names)}:")
    else:
        paragraph(f"no use was found in {dependants}{caveat}.", label=f"{one_line(names)}:")
    is_ambiguous = len(result.symbols) > 1
    for repo, uses in groupby(result.uses, key=lambda use: use.repo):
        echo("\n", Styled(one_line(repo), "bold"))
        table((), [("", f"{use.file}:{use.line}", use.symbol * is_ambiguous) for use in uses])
    echo()
    paragraph(
        Hint("Some uses may be missing. To be sure, make the change and run ", wsctl("test"), ".")
    )


@command(_print, example="wsctl graph uses Client.send")
def uses(
    context: Context,
    symbol: Annotated[
        str, typer.Argument(metavar="SYMBOL", help="Its qualified name, or the end of that.")
    ],
    since: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Also find a symbol that has been removed since REF."),
    ] = None,
    infer: Infer = None,
    dev: Dev = False,
    scopes: Scopes = None,
) -> SymbolUses:
    """List the lines in other repos that use one of this repo's symbols.

    It follows imports, aliases and declared types in every dependant, and runs no code.
    """
    return list_uses(context, symbol, since, infer=inference(infer, dev, scopes))
