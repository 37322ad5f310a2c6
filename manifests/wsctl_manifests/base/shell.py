"""Write suggested commands, so that they work in the user's shell and current folder.

On Windows, the reader may use PowerShell, cmd or Git Bash, and need not use the one that started
wsctl. Words are therefore quoted in a way that all three accept, wherever there is one.
"""

import functools
import os
import re
import shlex
import sys
from collections.abc import Iterable
from typing import Literal

Shell = Literal["posix", "powershell", "cmd"]

_WINDOWS_SHELLS: dict[str, Shell] = {"cmd": "cmd", "powershell": "powershell", "pwsh": "powershell"}
_PLAIN_ON_WINDOWS = r"(?!-[^-].*[.:])[\w+=:./-][\w@+=:./-]*"  # PowerShell splits `-a.b` in two.
_ACTIVE_IN_DOUBLE_QUOTES = r'[$`%!"“”„\x00-\x1f]|\\(\\|\Z)'


def quote(word: str) -> str:
    """Return `word` as one argument for the user's shell."""
    if not _is_windows():
        return _quote_for("posix", word)
    if re.fullmatch(_PLAIN_ON_WINDOWS, word):
        return word
    if word and not re.search(_ACTIVE_IN_DOUBLE_QUOTES, word):
        return f'"{word}"'
    return _quote_for(current_shell(), word)


def join(words: Iterable[str]) -> str:
    """Return a command line for the user's shell."""
    return " ".join(map(quote, words))


def set_variable(name: str, value: str) -> str:
    """Return the command that sets an environment variable in the user's shell."""
    shell = current_shell()
    if shell == "cmd":
        return f"set {name}=" + re.sub(r'[&|<>()^%"]', r"^\g<0>", value)
    start = f"$env:{name} = " if shell == "powershell" else f"export {name}="
    return start + _quote_for(shell, value)


def wsctl_in(folder: str) -> str:
    """Return the start of a command that runs in `folder`: `wsctl`, or `wsctl -C PATH`."""
    try:
        relative = os.path.relpath(folder)
    except (OSError, ValueError):  # The current folder has gone, or is on another drive.
        relative = folder
    return "wsctl" if relative == "." else f"wsctl -C {quote(min(relative, folder, key=len))}"


@functools.cache
def current_shell() -> Shell:
    """Return the syntax of the nearest shell above this process. Windows defaults to PowerShell."""
    if sys.platform == "win32":
        import shellingham

        try:
            return _WINDOWS_SHELLS.get(shellingham.detect_shell()[0], "posix")
        except OSError:
            return "powershell"
    return "posix"


def _is_windows() -> bool:
    return sys.platform == "win32"


def _quote_for(shell: Shell, word: str) -> str:
    if shell == "powershell":  # It takes typographic quotes for plain ones.
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    if shell == "cmd":
        if word.count("%") < 2:
            return double_quote(word)
        # It expands %NAME% even in quotes, so each % stands outside them.
        return "^%".join(part and double_quote(part) for part in word.split("%"))
    return shlex.quote(word)


def double_quote(word: str) -> str:
    """Quote a word for cmd.exe and for the program that it starts. `%` stays active."""
    # The C runtime reads backslashes before a quote as escapes. A doubled quote is one quote to
    # it, and keeps cmd.exe inside the quotes.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
