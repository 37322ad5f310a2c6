"""Turn a function into a command: add the shared options, build the context, print the result."""

import gc
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Annotated, Any, Literal, TypeVar, cast

import typer
from msgspec import Struct
from typer.core import TyperCommand

from workspace_tool.cli import output
from workspace_tool.cli.output import print_findings
from workspace_tool.cli.registry import MAIL_COMMANDS
from workspace_tool.core.context import Context
from workspace_tool.core.credentials import local_credentials
from workspace_tool.core.remotes import remote_address
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.hints import acting_in
from wsctl_manifests.base.shell import wsctl_in
from wsctl_manifests.base.text import printable
from wsctl_manifests.base.urls import excerpt

R = TypeVar("R")

RepoOption = Annotated[
    str | None, typer.Option("--repo", "-C", metavar="PATH", help="Run as if started in PATH.")
]
DebugOption = Annotated[bool, typer.Option("--debug", help="Show a traceback on failure.")]
_RootOption = Annotated[
    str | None, typer.Option("--root", metavar="PATH", help="Scan PATH as the tree's root.")
]
_JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
_FormatOption = Annotated[Literal["text", "json"], typer.Option("--format", hidden=True)]


_context: ContextVar[Context] = ContextVar("context")


def wsctl_here(*, at_root: bool = False) -> str:
    """Return the start of a command that runs where this one does, or at the root of its tree."""
    context = _context.get()
    return wsctl_in(context.root if at_root else context.cwd)


class Invocation(Struct):
    """The global options that error reporting needs."""

    cwd: str = "."
    json: bool = False
    debug: bool = False


class Command(Struct, frozen=True):
    """A command: a function from a `Context` and its own arguments to a result."""

    run: Callable[..., Any]
    render: Callable[[Any], None] | None
    example: str
    scans: bool
    exit_code: Callable[[Any], int] | None
    renders_findings: bool
    selects_findings: bool
    interactive: bool
    passes_arguments: bool


def command(
    render: Callable[[R], None] | None,
    *,
    example: str,
    scans: bool = True,
    exit_code: Callable[[R], int] | None = None,
    renders_findings: bool = False,
    selects_findings: bool = False,
    interactive: bool = False,
    passes_arguments: bool = False,
) -> Callable[[Callable[..., R | Iterator[R] | None]], Command]:
    """Declare a command. The function's first parameter is the context.

    The result is printed as JSON, or by `render` followed by its findings (unless
    `renders_findings`). A function that prints its own output returns None. If it has a
    `format` parameter, `--json` sets that to `"json"`. An `interactive` command prompts, waits
    or streams, so it shows no progress line. `example` may have several lines.

    Findings about the files that the command read are added, unless it `selects_findings` itself.

    A function that yields its result is resumed only after the result has been flushed.
    """
    return lambda run: Command(
        run=run,
        render=render,
        example=example,
        scans=scans,
        exit_code=exit_code,
        renders_findings=renders_findings,
        selects_findings=selects_findings,
        interactive=interactive,
        passes_arguments=passes_arguments,
    )


class _WithExample(TyperCommand):
    spec: Command

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.ignore_unknown_options and "--" in args:
            # The parser drops one `--`, and a command that passes arguments on must see it.
            args.insert(args.index("--"), "--")
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Example"):
            for line in (self.epilog or "").splitlines():
                formatter.write(f"  {line}\n")


def build(name: str, spec: Command) -> Any:
    """Build the Typer command from the function's own parameters and the shared options."""
    own = list(inspect.signature(spec.run).parameters.values())[1:]
    has_format = any(parameter.name == "format" for parameter in own)
    shared: list[tuple[str, Any, Any]] = [("_json", _JsonOption, False)]
    shared += [("_repo", RepoOption, None)]
    shared += [("_root", _RootOption, None)] if spec.scans else []
    shared += [] if has_format else [("_format", _FormatOption, "text")]
    shared += [("_debug", DebugOption, False)]

    def callback(_click: typer.Context, **arguments: Any) -> int:
        return _invoke(spec, _click.find_root(), arguments)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter("_click", keyword, annotation=typer.Context),
        *(parameter.replace(kind=keyword) for parameter in own),
        *(inspect.Parameter(n, keyword, annotation=a, default=d) for n, a, d in shared),
    ]
    callback.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    callback.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(
        name,
        cls=_WithExample,
        help=inspect.getdoc(spec.run),
        epilog=spec.example,
        context_settings={"ignore_unknown_options": spec.passes_arguments},
    )(callback)
    built = cast(_WithExample, typer.main.get_command(app))
    built.spec = spec
    return built


def _invoke(spec: Command, top: Any, arguments: dict[str, Any]) -> int:
    invocation: Invocation = top.obj
    if arguments.pop("_json"):
        if arguments.get("format") not in (None, "text", "json"):
            message = f"--json and --format {arguments['format']} request different formats."
            raise BadInput("usage", message, "Use only one of them.")
        arguments["format" if "format" in arguments else "_format"] = "json"
    invocation.json = "json" in (arguments.pop("_format", None), arguments.get("format"))
    invocation.debug |= arguments.pop("_debug")
    cwd, root = arguments.pop("_repo") or invocation.cwd, arguments.pop("_root", None)
    invocation.cwd = cwd
    context = Context(cwd, root, credentials=local_credentials(os.environ))
    _context.set(context)
    if top.invoked_subcommand in MAIL_COMMANDS:
        _require_local_mail(context)
    with acting_in(context.cwd):
        return _run(spec, invocation, context, arguments)


def _require_local_mail(context: Context) -> None:
    """Refuse to show an inbox that nothing reaches, or to hold mail that would never leave."""
    if address := remote_address(context.cwd, context.env):
        message = f"This repo's mail and workspace are at {excerpt(address, 200)}."
        hint = (
            "Call wsctl's MCP tool for this command, such as messages_check or chat_read, "
            "or run the command on that machine."
        )
        raise Refused("repo-remote", message, hint)


def _run(spec: Command, invocation: Invocation, context: Context, arguments: dict[str, Any]) -> int:
    _check_encoding(arguments)
    if spec.interactive:  # It may run for days, so it collects garbage sooner than `main` does.
        gc.set_threshold(200_000)
    with output.progress(enabled=not spec.interactive):
        result = spec.run(context, **arguments)
    if not inspect.isgenerator(result):
        return 0 if result is None else _print_result(spec, invocation, context, result)
    code = 0
    for part in result:
        code = _print_result(spec, invocation, context, part)
        sys.stdout.flush()
    return code


def _print_result(spec: Command, invocation: Invocation, context: Context, result: object) -> int:
    code = spec.exit_code(result) if spec.exit_code else 0
    if isinstance(result, Report) and not spec.selects_findings:
        result.findings = context.with_file_findings(result.findings)
    if invocation.json:
        output.print_json(result)
    elif spec.render:
        spec.render(result)
        if not spec.renders_findings:
            print_findings(getattr(result, "findings", []), err=True)
    return code


def _check_encoding(arguments: dict[str, Any]) -> None:
    for value in arguments.values():
        try:
            str("".join(map(str, value)) if isinstance(value, list) else value).encode()
        except UnicodeEncodeError:
            message = f"An argument is not valid text: {printable(str(value))[:60]}"
            raise BadInput("text-invalid", message, "Use UTF-8.") from None
