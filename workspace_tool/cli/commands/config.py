"""`wsctl config`."""

import json
from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.options import AllowSecret, DryRun
from workspace_tool.cli.output import Styled, echo, print_changes, table
from workspace_tool.core.config import (
    SettingChanged,
    SettingList,
    set_setting,
    show_settings,
    unset_setting,
)
from workspace_tool.core.context import Context
from workspace_tool.core.secrets import check_for_secrets

COMMANDS = {
    "show": "commands.config:show",
    "set": "commands.config:set_",
    "unset": "commands.config:unset",
}
Key = Annotated[str, typer.Argument(help="A setting, such as scan.max_depth.")]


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
    value = json.dumps(result.value, ensure_ascii=False)
    echo(f"{result.key} is not set" if result.value is None else f"{result.key} = {value}")
    print_changes(result.changes, dry_run=result.dry_run)


@command(_print_settings, example="wsctl config show")
def show(context: Context) -> SettingList:
    """Print each setting that is in force, with its source."""
    return show_settings(context)


@command(_print_change, example="wsctl config set workspaces.shop.substrate embedded")
def set_(
    context: Context,
    key: Key,
    value: Annotated[str, typer.Argument(help="Its value. Separate list items with commas.")],
    allow_secret: AllowSecret = False,
    dry_run: DryRun = False,
) -> SettingChanged:
    """Write one setting, keeping the rest of its file.

    agents.*, requests.accept and requests.dispatch go into the current repo's
    .prd_plugin/config.json. The others go into wsctl.toml.
    """
    findings = check_for_secrets(value, "the value", allow=allow_secret)
    result = set_setting(context, key, value, dry_run=dry_run)
    result.findings += findings
    return result


@command(_print_change, example="wsctl config unset agents.messaging")
def unset(context: Context, key: Key, dry_run: DryRun = False) -> SettingChanged:
    """Remove one setting, so that its default applies."""
    return unset_setting(context, key, dry_run=dry_run)
