"""The command tree. A command's module is imported only when it is used."""

import importlib
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from workspace_tool.cli.command import Command, DebugOption, Invocation, RepoOption, build
from workspace_tool.cli.registry import ENTRIES, FOLDED_SECTIONS, SECTIONS
from workspace_tool.version import VERSION
from wsctl_manifests.base.errors import BadInput, did_you_mean

_SYNONYMS = {
    "list": ("check", "tree", "log", "show"),
    "read": ("show",),
    "withdraw": ("reply", "close"),
    "send": ("post",),
    "post": ("send",),
}
_EXAMPLE = (
    "wsctl graph affected",
    "wsctl test",
    "wsctl change fix --host HOST",
    "wsctl change status --check",
    "wsctl change plan",
)
_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


class _LazyGroup(TyperGroup):
    """A group that imports its commands from `targets`, as described in `registry`."""

    targets: dict[str, str]

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.targets)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.targets:
            return None
        module, _, attribute = self.targets[cmd_name].partition(":")
        found = getattr(importlib.import_module(f"{__package__}.{module}"), attribute)
        if isinstance(found, Command):
            return build(cmd_name, found)
        group = _LazyGroup(name=cmd_name, help=ENTRIES[cmd_name].summary, rich_markup_mode=None)
        group.targets = found
        return group

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args or ctx.resilient_parsing else ["--help"])

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name = args[0]
        if name not in self.targets and not name.startswith("-") and not ctx.resilient_parsing:
            intended = next((w for w in _SYNONYMS.get(name, ()) if w in self.targets), name)
            hint = f"{self.suggest(intended)}See `{ctx.command_path} --help`."
            raise BadInput("usage", f"`{ctx.command_path}` has no command '{name}'.", hint)
        return super().resolve_command(ctx, args)

    def suggest(self, name: str) -> str:
        """Return a question about the command that was probably meant, or nothing."""
        return did_you_mean(name, self.targets)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        commands = [(name, self.get_command(ctx, name)) for name in self.targets]
        with formatter.section("Commands"):
            formatter.write_dl([(name, found.help.splitlines()[0]) for name, found in commands])
        with formatter.section("Example"):
            formatter.write(f"  {commands[0][1].epilog.splitlines()[0]}\n")


class _RootGroup(_LazyGroup):
    targets = {name: entry.target for name, entry in ENTRIES.items()}

    def suggest(self, name: str) -> str:
        groups = (word for word, target in self.targets.items() if target.endswith("COMMANDS"))
        owners = [word for word in groups if name in self.get_command(None, word).targets]
        meant = " or ".join(f"'{word} {name}'" for word in owners[:3])
        return f"Did you mean {meant}? " if meant else super().suggest(name)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, ENTRIES))
        for title, entries in SECTIONS.items():
            rows = [(name.ljust(width), entry.summary) for name, entry in entries.items()]
            with formatter.section(title):
                if title in FOLDED_SECTIONS:
                    formatter.write_text(f"See `wsctl COMMAND --help` for {', '.join(entries)}.")
                else:
                    formatter.write_dl(rows)
        records = (parameter.get_help_record(ctx) for parameter in self.get_params(ctx))
        with formatter.section("Options"):
            formatter.write_dl([record for record in records if record])
        with formatter.section("Example"):
            formatter.write("".join(f"  {line}\n" for line in _EXAMPLE))


def _print_version(requested: bool) -> None:
    if requested:
        print(f"wsctl {VERSION}")
        raise typer.Exit


def _root_callback(
    click: typer.Context,
    repo: RepoOption = None,
    debug: DebugOption = False,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Check a change against the repos that use it, before you release it."""
    invocation = click.ensure_object(Invocation)
    invocation.cwd, invocation.debug = repo or ".", invocation.debug or debug


def build_app(*, with_completion: bool = True) -> Any:
    """Build the root of the command tree. Its completion options are slow to build."""
    app = typer.Typer(
        cls=_RootGroup,
        add_completion=with_completion,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback(context_settings=_SETTINGS)(_root_callback)
    return typer.main.get_command(app)


def every_command() -> Iterator[tuple[str, Any]]:
    """Yield each command with its full name, such as `messages send`. This imports them all."""
    top = build_app()
    for name in top.list_commands(None):
        found = top.get_command(None, name)
        if isinstance(found, _LazyGroup):
            yield from ((f"{name} {sub}", found.get_command(None, sub)) for sub in found.targets)
        else:
            yield name, found
