"""`wsctl contract`."""

import json
from typing import Annotated

import typer
from msgspec import to_builtins

from workspace_tool.cli.command import command
from workspace_tool.cli.output import Styled, echo, paragraph
from workspace_tool.core.context import Context
from workspace_tool.team.contract.export import (
    ContractChecked,
    ExportedContract,
    check_contract,
    export_contract,
)
from wsctl_manifests.base.findings import first_error

COMMANDS = {"export": "commands.contract:export", "check": "commands.contract:check"}


def _print_contract(result: ExportedContract) -> None:
    document = to_builtins(result)
    del document["findings"]
    print(json.dumps(document, indent=2))


def _print_check(result: ContractChecked) -> None:
    if result.matches:
        paragraph(f"{result.file} matches the current contract.")
        return
    paragraph(f"{result.file} differs from the current contract. Export it again to update it.")
    for difference in result.differences:
        echo("\n", Styled(difference.key, "bold"))
        for side, value in (("file:", difference.file), ("current:", difference.current)):
            shown = "absent" if value is None else json.dumps(value, ensure_ascii=False)
            paragraph(shown, label=side, indent=2)


@command(
    _print_contract,
    example="wsctl contract export > contract.json",
    scans=False,
    exit_code=lambda result: int(bool(first_error(result.findings))),
)
def export(context: Context) -> ExportedContract:
    """Print the members, channels and policy as JSON.

    An external substrate imports this. If some policy is invalid, the command exits with 1, and
    the contract has the last valid form of that part, or else the strictest.
    """
    return export_contract(context)


@command(
    _print_check,
    example="wsctl contract check contract.json",
    scans=False,
    exit_code=lambda result: int(bool(first_error(result.findings)) or not result.matches),
)
def check(
    context: Context, file: Annotated[str, typer.Argument(help="An exported contract.")]
) -> ContractChecked:
    """Validate a saved contract, and compare it with the current one.

    It exits with 1 if they differ.
    """
    return check_contract(context, file)
