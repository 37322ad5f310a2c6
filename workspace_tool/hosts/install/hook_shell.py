"""Choose the shell in which a host would run a hook. On Windows, that is not cmd."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.programs import find_program
from wsctl_manifests.repo.paths import self_and_parents

_PLAIN_WORDS = re.compile(r"[\w. -]+", re.ASCII)


def hook_command(
    line: str, env: Mapping[str, str], git_bash_variable: str | None
) -> str | list[str]:
    """Return the arguments that run a hook, or its line if the system's own shell will do."""
    if sys.platform != "win32" or _PLAIN_WORDS.fullmatch(line):
        return line
    bash = _git_bash(env, git_bash_variable) if git_bash_variable else None
    if bash:
        return [bash, "-c", line]
    powershell = _first_program(("pwsh", "powershell"), env)
    return [powershell, "-NoProfile", "-Command", line] if powershell else line


def _git_bash(env: Mapping[str, str], variable: str) -> str | None:
    """Look beside git, because the `bash` on PATH may start WSL."""
    git = _first_program(("git",), env)
    folders = self_and_parents(os.path.dirname(git))[1:3] if git else ()
    paths = (os.path.join(folder, "bin", "bash.exe") for folder in folders)
    return next(filter(os.path.isfile, (env.get(variable, ""), *paths)), None)


def _first_program(names: Iterable[str], env: Mapping[str, str]) -> str | None:
    for name in names:
        with suppress(BadInput):
            return find_program(name, "", env)
    return None
