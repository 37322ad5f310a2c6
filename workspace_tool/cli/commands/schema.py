"""`wsctl schema`."""

from typing import Annotated, Any

import msgspec
import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.output import echo
from workspace_tool.cli.schemas import FORMATS, schema_of
from workspace_tool.core.context import Context


def _print(schema: dict[str, Any]) -> None:
    echo(msgspec.json.format(msgspec.json.encode(schema)).decode())


@command(_print, example="wsctl schema manifest > services.schema.json", scans=False)
def schema(
    context: Context, name: Annotated[str, typer.Argument(help=f"One of {', '.join(FORMATS)}.")]
) -> dict[str, Any]:
    """Print the JSON Schema of a file format."""
    return schema_of(name)
