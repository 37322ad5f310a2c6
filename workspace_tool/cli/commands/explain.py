"""`wsctl explain`."""

import itertools
from typing import Annotated

import typer

from workspace_tool.audit.explain import TITLES, CodeList, Explanation, explain_code, list_codes
from workspace_tool.cli.command import command
from workspace_tool.cli.output import SEVERITY_STYLES, Styled, echo, paragraph
from workspace_tool.core.context import Context


def _print(result: Explanation | CodeList) -> None:
    if isinstance(result, CodeList):
        return _print_list(result)
    severity = Styled(result.severity, SEVERITY_STYLES[result.severity])
    echo(Styled(result.code, "bold"), " (", severity, f", {TITLES[result.group].lower()})\n")
    paragraph(result.meaning)
    for title, text in (("How to fix it", result.remedy), ("With --fix", result.fix)):
        if text:
            echo("\n", Styled(title, "bold"))
            paragraph(text, indent=2)
    return None


def _print_list(result: CodeList) -> None:
    code_width = max(len(known.code) for known in result.codes)
    for group, members in itertools.groupby(result.codes, lambda known: known.group):
        echo(Styled(TITLES[group], "bold"))
        for known in members:
            severity = Styled(known.severity, SEVERITY_STYLES[known.severity])
            fixable = " " * (9 - len(known.severity)) + "--fix" if known.fix else ""
            echo("  ", known.code.ljust(code_width + 2), severity, fixable)
        echo()
    echo("`wsctl explain CODE` describes one code.")


@command(_print, example="wsctl explain identity-auto", scans=False)
def explain(
    context: Context,
    code: Annotated[str | None, typer.Argument(help="A finding code. Omit it to list all.")] = None,
) -> Explanation | CodeList:
    """Explain a finding code and how to fix it."""
    return list_codes() if code is None else explain_code(code)
