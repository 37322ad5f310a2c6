"""Find a program, and build a command line in which each argument stays one argument."""

import ntpath
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.shell import double_quote

AS_MODULE = ["-P", "-m", "workspace_tool"]
_BATCH_EXTENSIONS = (".bat", ".cmd")
_WINDOWS_EXTENSIONS = (".com", ".exe", *_BATCH_EXTENSIONS)


def is_wsctl(program: str) -> bool:
    """Return True if a program name, or a POSIX or Windows path, refers to wsctl."""
    return ntpath.splitext(ntpath.basename(program))[0].lower() == "wsctl"


def wsctl_command() -> list[str]:
    """Return the absolute command for this wsctl. Symlinks stay unresolved, to survive upgrades."""
    started_as = shutil.which(sys.argv[0]) if is_wsctl(sys.argv[0]) else None
    script = started_as or shutil.which(os.path.join(sysconfig.get_path("scripts"), "wsctl"))
    return [os.path.abspath(script)] if script else [sys.executable, *AS_MODULE]


def find_program(name: str, folder: str, env: Mapping[str, str]) -> str:
    """Return the path of a program on PATH, or of one that is given by its path from `folder`.

    Unlike `shutil.which` on Windows, this never searches the current folder by itself, and never
    returns the Unix script that npm installs beside a `.cmd` file.
    """
    search_path = [""] if os.path.dirname(name) else filter(None, os.get_exec_path(env))
    needs_extension = sys.platform == "win32" and not name.lower().endswith(_WINDOWS_EXTENSIONS)
    for entry in search_path:
        for extension in _WINDOWS_EXTENSIONS if needs_extension else ("",):
            path = os.path.join(folder, entry.strip('"'), name + extension)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    hint = "After `--`, pass a program on PATH or the path to one."
    raise BadInput("command-missing", f"'{name}' is not an executable program.", hint)


def command_line(program: str, arguments: Sequence[str]) -> str | list[str]:
    """Return what to pass to `subprocess.Popen` to run a program that `find_program` found."""
    if sys.platform == "win32" and program.lower().endswith(_BATCH_EXTENSIONS):
        return batch_command_line(os.path.normpath(program), arguments)
    return [program, *arguments]


def batch_command_line(script: str, arguments: Sequence[str]) -> str:
    """Return a command line for a batch file, which Windows can run only through cmd.exe."""
    if any(re.search("[\r\n]", argument) for argument in arguments):
        message = f"{script} is a batch file, and cannot take an argument with a line break."
        raise BadInput("usage", message, "Put that text in a file, and pass the file's name.")
    shell = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    words = " ".join(map(_quote_for_cmd, [script, *arguments]))
    return f'"{shell}" /d /e:on /v:off /s /c "{words}"'


def _quote_for_cmd(word: str) -> str:
    if re.fullmatch(r"[\w@+:./\\-]+", word, re.ASCII):
        return word
    # cmd.exe expands %NAME% even in quotes. An empty expansion after each % breaks the name up.
    return double_quote(word).replace("%", "%%cd:~,%")
