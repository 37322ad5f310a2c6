"""The options and the live output of commands that run child processes."""

import re
import sys
from typing import Annotated, Literal

import typer

from workspace_tool.cli.output import Styled, echo
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.runner import Output
from wsctl_manifests.base.text import one_line

Words = Annotated[
    list[str] | None, typer.Argument(metavar="-- COMMAND...", help="What to run in each repo.")
]
Format = Annotated[Literal["text", "json"], typer.Option("--format", hidden=True)]

_COLOR_CODE = re.compile("\x1b\\[[0-9;]*[mK]")


def command_after_dashes(words: list[str] | None, name: str) -> list[str]:
    """Return the words after `--`. Any other word is a mistyped option or a misplaced command."""
    if words and words[0] != "--":
        hint = f"Put the command after `--`. See `wsctl {name} --help`."
        raise BadInput("usage", f"`wsctl {name}` has no option or argument '{words[0]}'.", hint)
    return words[1:] if words else []


def print_prefixed(repo: str, lines: list[str], *, err: bool) -> None:
    """Print a child's lines behind the name of its repo, at once."""
    prefix = Styled(f"{one_line(repo)} │ ", "cyan")
    for line in lines:
        echo(prefix, _COLOR_CODE.sub("", line), err=err)
    (sys.stderr if err else sys.stdout).flush()


class OutputPrinter:
    """Prints output behind its repo's name, including a prompt that does not end its line."""

    def __init__(self, *, err: bool) -> None:
        self._err = err
        self._is_mid_line = False

    def print(self, output: Output) -> None:
        """Print one event at once. Only a child that runs alone leaves a line open."""
        stream = sys.stderr if self._err else sys.stdout
        for number, line in enumerate(output.lines, 1):
            prefix = "" if self._is_mid_line else f"{one_line(output.key)} │ "
            self._is_mid_line = output.is_open and number == len(output.lines)
            end = "" if self._is_mid_line else "\n"
            echo(Styled(prefix, "cyan"), _COLOR_CODE.sub("", line), err=self._err, end=end)
        stream.flush()
