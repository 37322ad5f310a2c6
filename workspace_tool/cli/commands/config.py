"""`wsctl config`."""

import json
from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.options import DryRun
from workspace_tool.cli.output import Styled, echo, print_changes, table
from workspace_tool.core.config import SettingChanged, SettingList, set_setting, show_settings
from workspace_tool.core.context import Context

COMMANDS = {"show": "commands.config:show", "set": "commands.config:set_"}


def _print_settings(result: SettingList) -> None:
    echo(f"Settings from {result.file}" if result.file else f"No wsctl.toml at {result.root}")
    echo()
    rows = [
        (
            setting.key,
            Styled(setting.source, "dim" if setting.source == "default" else "cyan"),
            "not set" if setting.value is None else json.dumps(setting.value, ensure_ascii=False),
        )
        for setting in result.settings
    ]
    table(("setting", "source", "value"), rows)


def _print_change(result: SettingChanged) -> None:
    echo(f"{result.key} = {json.dumps(result.value, ensure_ascii=False)}")
    print_changes(result.changes, dry_run=result.dry_run)


@command(_print_settings, example="wsctl config show")
def show(context: Context) -> SettingList:
    """Print each setting that is in force, with its source."""
    return show_settings(context)


@command(_print_change, example="wsctl config set workspaces.shop.substrate embedded")
def set_(
    context: Context,
    key: Annotated[str, typer.Argument(help="A setting, such as scan.max_depth.")],
    value: Annotated[str, typer.Argument(help="Its value. Separate list items with commas.")],
    dry_run: DryRun = False,
) -> SettingChanged:
    """Write one setting into wsctl.toml, keeping its comments."""
    return set_setting(context, key, value, dry_run=dry_run)
