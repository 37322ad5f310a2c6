"""The one place where a failure becomes a message and an exit code."""

import io
import itertools
import os
import sys

import typer

from workspace_tool.cli import terminal
from workspace_tool.cli.app import build_app
from workspace_tool.cli.command import Invocation
from wsctl_manifests.base.errors import BadInput, WsctlError, as_wsctl_error

_INTERRUPTED = 130


def run(arguments: list[str]) -> int:
    """Run one command line, and give its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        code = _run(arguments)
        sys.stdout.flush()
    except (BrokenPipeError, SystemExit) as ending:
        # Typer turns a closed pipe into an exit of its own.
        if not any(isinstance(e, BrokenPipeError) for e in (ending, ending.__context__)):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    return code


def _run(arguments: list[str]) -> int:
    # If parsing fails, this first guess decides how the error is printed.
    pairs = itertools.pairwise(arguments)
    wants_json = not {"--json", "--format=json"}.isdisjoint(arguments)
    invocation = Invocation(json=wants_json or ("--format", "json") in pairs)
    try:
        code = build_app().main(arguments, "wsctl", standalone_mode=False, obj=invocation)
    except typer.Abort:
        return _INTERRUPTED
    except BrokenPipeError:
        raise
    except Exception as failure:
        if invocation.debug:
            import traceback

            traceback.print_exc()
        return _report(_translate(failure), invocation)
    return int(code or 0)


def _translate(failure: Exception) -> WsctlError:
    if not isinstance(failure, typer.TyperException):
        return as_wsctl_error(failure)
    path = getattr(getattr(failure, "ctx", None), "command_path", "wsctl")
    return BadInput("usage", " ".join(failure.format_message().split()), f"See `{path} --help`.")


def _report(error: WsctlError, invocation: Invocation) -> int:
    if invocation.json:
        terminal.print_json(error.as_json())
    else:
        label = terminal.Styled(f"error [{error.code}]:", "red")
        terminal.paragraph(error.message, label=label, aside=True)
        if error.hint:
            terminal.paragraph(error.hint, indent=2, aside=True)
    return error.exit_code
