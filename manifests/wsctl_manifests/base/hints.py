"""Hints, and the wsctl commands that they suggest.

A hint without a command is a plain string. So is one that only points at `explain`, `schema` or
`--help`, which give the same answer in every folder.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct, structs

from wsctl_manifests.base import shell

_acting_folder: ContextVar[str | None] = ContextVar("acting_folder", default=None)


class SuggestedCommand(Struct, frozen=True):
    """A wsctl command for the reader to run. Create one with `wsctl`."""

    folder: str | None
    """Where it runs. None stands for the folder of the call that suggested it."""
    arguments: tuple[str, ...]
    complete: bool
    """False if the reader must first replace a word such as `ID`."""
    line: str
    """The command for the reader's shell, with `-C` if it runs in another folder."""

    def __str__(self) -> str:
        return self.line

    def relative_to(self, root: str) -> "SuggestedCommand":
        """Return the command as it is typed at `root`, with no path of this machine in it."""
        folder = os.path.relpath(self.folder or root, root).replace(os.sep, "/")
        option = () if folder == "." else ("-C", folder)
        line = shell.join(("wsctl", *option, *self.arguments))
        return structs.replace(self, folder=folder, line=line)


def wsctl(
    words: str, *values: str, folder: str | None = None, complete: bool = True
) -> SuggestedCommand:
    """Suggest a command, as in `wsctl("goals claim", goal.id, folder=repo.path)`.

    `words` is split at spaces, and each of the `values` stays one argument. Without a `folder`,
    the command runs where the current one does, so do not call this while a module is imported.
    """
    folder = folder or _acting_folder.get()
    arguments = (*words.split(), *values)
    start = shell.wsctl_in(folder) if folder else "wsctl"
    return SuggestedCommand(folder, arguments, complete, f"{start} {shell.join(arguments)}")


@contextmanager
def acting_in(folder: str) -> Iterator[None]:
    """Say where the current command runs, which `-C` can make differ from the reader's folder."""
    token = _acting_folder.set(folder)
    try:
        yield
    finally:
        _acting_folder.reset(token)


class Hint(str):
    """A hint's text, printed from its parts: `Hint("Run ", wsctl("messages sync"), ".")`.

    A finding or an error stores the text as its `hint`, and the commands as its `commands`. A part
    can be another hint. Joining hints in any other way keeps their text and drops their commands.
    """

    commands: tuple[SuggestedCommand, ...]

    def __new__(cls, *parts: str | SuggestedCommand) -> "Hint":
        texts: list[str] = []
        commands: list[SuggestedCommand] = []
        for part in parts:
            if isinstance(part, SuggestedCommand):
                texts.append(f"`{part.line}`")
                commands.append(part)
            else:
                texts.append(part)
                commands += commands_of(part)
        hint = super().__new__(cls, "".join(texts))
        hint.commands = tuple(commands)
        return hint

    @classmethod
    def restore(cls, text: str, commands: tuple[SuggestedCommand, ...]) -> "Hint":
        """Return the hint that a finding or an error has stored."""
        hint = cls(text)
        hint.commands = commands
        return hint

    def relative_to(self, root: str) -> "Hint":
        """Print the hint again for a reader at `root`."""
        parts: list[str | SuggestedCommand] = []
        rest = str(self)
        for command in self.commands:
            before, _, rest = rest.partition(f"`{command.line}`")
            parts += [before, command.relative_to(root)]
        return Hint(*parts, rest)


def commands_of(hint: str) -> tuple[SuggestedCommand, ...]:
    """Return the commands that a hint suggests. A plain string has none."""
    return hint.commands if isinstance(hint, Hint) else ()
