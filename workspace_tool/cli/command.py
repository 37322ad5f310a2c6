"""What every command shares: its options, its context, and how its result is printed."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, TypeVar, cast

import typer
from msgspec import Struct
from typer.core import TyperCommand

from workspace_tool.cli import output
from workspace_tool.cli.output import print_findings
from workspace_tool.core.context import Context
from workspace_tool.core.credentials import local_credentials
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import printable

R = TypeVar("R")

RepoOption = Annotated[
    str | None, typer.Option("--repo", "-C", metavar="PATH", help="Act as if started in PATH.")
]
DebugOption = Annotated[bool, typer.Option("--debug", help="Show a traceback on failure.")]
_RootOption = Annotated[
    str | None, typer.Option("--root", metavar="PATH", help="Scan PATH as the tree's root.")
]
_JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
_FormatOption = Annotated[Literal["text", "json"], typer.Option("--format", hidden=True)]


class Invocation(Struct):
    """What the error boundary needs to know about the command line."""

    start: str = "."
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
    interactive: bool
    passes_arguments: bool


def command(
    render: Callable[[R], None] | None,
    *,
    example: str,
    scans: bool = True,
    exit_code: Callable[[R], int] | None = None,
    renders_findings: bool = False,
    interactive: bool = False,
    passes_arguments: bool = False,
) -> Callable[[Callable[..., R | Iterator[R] | None]], Command]:
    """Make a command of a function whose first parameter is the context.

    Its result is printed as JSON, or by `render` and then its findings (unless `render` does
    that itself). A function that has printed its own output returns None. One that has a
    `format` parameter finds `"json"` in it after `--json`. An `interactive` command prompts,
    waits or streams, so it gets no progress line. `example` may have several lines.

    A function that yields its result goes on only once that has been written out.
    """
    details = example, scans, exit_code, renders_findings, interactive, passes_arguments
    return lambda run: Command(run, render, *details)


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
    """The Typer command: the function's own parameters, and then the shared ones."""
    own = list(inspect.signature(spec.run).parameters.values())[1:]
    has_format = any(parameter.name == "format" for parameter in own)
    shared: list[tuple[str, Any, Any]] = [("_json", _JsonOption, False)]
    shared += [("_repo", RepoOption, None)]
    shared += [("_root", _RootOption, None)] if spec.scans else []
    shared += [] if has_format else [("_format", _FormatOption, "text")]
    shared += [("_debug", DebugOption, False)]

    def callback(_click: typer.Context, **arguments: Any) -> int:
        return _invoke(spec, _click.find_root().obj, arguments)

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


def _invoke(spec: Command, invocation: Invocation, arguments: dict[str, Any]) -> int:
    if arguments.pop("_json"):
        if arguments.get("format") not in (None, "text", "json"):
            message = f"--json and --format {arguments['format']} ask for two formats."
            raise BadInput("usage", message, "Give one of them.")
        arguments["format" if "format" in arguments else "_format"] = "json"
    invocation.json = "json" in (arguments.pop("_format", None), arguments.get("format"))
    invocation.debug |= arguments.pop("_debug")
    cwd, root = arguments.pop("_repo") or invocation.start, arguments.pop("_root", None)
    context = Context(cwd, root, credentials=local_credentials(os.environ))
    _check_encoding(arguments)
    with output.progress(enabled=not spec.interactive):
        result = spec.run(context, **arguments)
    if not inspect.isgenerator(result):
        return 0 if result is None else _present(spec, invocation, result)
    code = 0
    for part in result:
        code = _present(spec, invocation, part)
        sys.stdout.flush()
    return code


def _present(spec: Command, invocation: Invocation, result: object) -> int:
    if invocation.json:
        output.print_json(result)
    elif spec.render:
        spec.render(result)
        if not spec.renders_findings:
            print_findings(getattr(result, "findings", []), err=True)
    return spec.exit_code(result) if spec.exit_code else 0


def _check_encoding(arguments: dict[str, Any]) -> None:
    for value in arguments.values():
        try:
            str("".join(map(str, value)) if isinstance(value, list) else value).encode()
        except UnicodeEncodeError:
            message = f"An argument is not valid text: {printable(str(value))[:60]}"
            raise BadInput("text-invalid", message, "Use UTF-8.") from None
