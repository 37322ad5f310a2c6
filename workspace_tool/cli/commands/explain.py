"""`wsctl explain`."""

import itertools
from typing import Annotated

import typer

from workspace_tool.audit import explain as codes
from workspace_tool.cli.command import command
from workspace_tool.cli.output import SEVERITY_STYLES, Styled, echo, paragraph
from workspace_tool.core.context import Context


def _print(result: codes.Explanation | codes.CodeList) -> None:
    if isinstance(result, codes.CodeList):
        return _print_list(result)
    severity = Styled(result.severity, SEVERITY_STYLES[result.severity])
    echo(Styled(result.code, "bold"), " (", severity, f", {codes.TITLES[result.group].lower()})\n")
    paragraph(result.meaning)
    for title, text in (("To mend it", result.remedy), ("With --fix", result.fix)):
        if text:
            echo("\n", Styled(title, "bold"))
            paragraph(text, indent=2)
    return None


def _print_list(result: codes.CodeList) -> None:
    room = max(len(known.code) for known in result.codes)
    for group, members in itertools.groupby(result.codes, lambda known: known.group):
        echo(Styled(codes.TITLES[group], "bold"))
        for known in members:
            severity = Styled(known.severity, SEVERITY_STYLES[known.severity])
            fixable = " " * (9 - len(known.severity)) + "--fix" if known.fix else ""
            echo("  ", known.code.ljust(room + 2), severity, fixable)
        echo()
    echo("`wsctl explain CODE` says more about one.")


@command(_print, example="wsctl explain identity-auto", scans=False)
def explain(
    context: Context,
    code: Annotated[str | None, typer.Argument(help="Without one, list them all.")] = None,
) -> codes.Explanation | codes.CodeList:
    """Say what a finding's code means, and how to mend it."""
    return codes.list_codes() if code is None else codes.explain(code)
