"""Run the command line, and turn any failure into a message and an exit code."""

import io
import itertools
import sys
import traceback

import typer

from workspace_tool.cli import output
from workspace_tool.cli.app import build_app
from workspace_tool.cli.command import Invocation
from workspace_tool.cli.registry import ENTRIES
from workspace_tool.core.stdout import discard_output, is_closed_pipe
from wsctl_manifests.base.errors import BadInput, TryAgain, WsctlError, as_wsctl_error

_INTERRUPTED = 130


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        code = _run(arguments)
        sys.stdout.flush()
    except OSError as failure:
        return _output_failed(failure)
    except SystemExit as system_exit:  # Typer turns a closed pipe into an exit of its own.
        if not isinstance(system_exit.__context__, BrokenPipeError):
            raise
        return _output_failed(system_exit.__context__)
    return code


def _output_failed(failure: OSError) -> int:
    """Handle a failed write to stdout. A closed pipe is not an error, but a full disk is."""
    is_closed = is_closed_pipe(failure)
    discard_output()
    if is_closed:
        return 0
    message = f"The output could not be written: {failure.strerror}."
    hint = "The command itself may have taken effect."
    return _report(TryAgain("io-error", message, hint), Invocation())


def _run(arguments: list[str]) -> int:
    # If parsing fails, this guess decides whether the error is printed as JSON.
    pairs = itertools.pairwise(arguments)
    wants_json = not {"--json", "--format=json"}.isdisjoint(arguments)
    invocation = Invocation(json=wants_json or ("--format", "json") in pairs)
    try:
        app = build_app(with_completion=not arguments or arguments[0] not in ENTRIES)
        code = app.main(arguments, "wsctl", standalone_mode=False, obj=invocation)
    except typer.Abort:
        return _INTERRUPTED
    except Exception as failure:
        if is_closed_pipe(failure):
            raise
        if invocation.debug:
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
        output.print_json(error.as_json())
    else:
        label = output.Styled(f"error [{error.code}]:", "red")
        output.paragraph(error.message, label=label, err=True)
        if error.hint:
            output.paragraph(error.hint, indent=2, err=True)
    return error.exit_code
