"""Choose the shell in which a host would run a hook. On Windows, that is not cmd."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.programs import find_program
from wsctl_manifests.repo.paths import self_and_parents

_GIT_BASH_VARIABLE = "CLAUDE_CODE_GIT_BASH_PATH"
_PLAIN_WORDS = re.compile(r"[\w. -]+", re.ASCII)


def hook_command(line: str, env: Mapping[str, str], *, prefers_git_bash: bool) -> str | list[str]:
    """Return the arguments that run a hook, or its line if the system's own shell will do."""
    if sys.platform != "win32" or _PLAIN_WORDS.fullmatch(line):
        return line
    if prefers_git_bash and (bash := _git_bash(env)):
        return [bash, "-c", line]
    powershell = _first_program(("pwsh", "powershell"), env)
    return [powershell, "-NoProfile", "-Command", line] if powershell else line


def _git_bash(env: Mapping[str, str]) -> str | None:
    """Look beside git, because the `bash` on PATH may start WSL."""
    git = _first_program(("git",), env)
    folders = self_and_parents(os.path.dirname(git))[1:3] if git else ()
    paths = (os.path.join(folder, "bin", "bash.exe") for folder in folders)
    return next(filter(os.path.isfile, (env.get(_GIT_BASH_VARIABLE, ""), *paths)), None)


def _first_program(names: Iterable[str], env: Mapping[str, str]) -> str | None:
    for name in names:
        with suppress(BadInput):
            return find_program(name, "", env)
    return None
