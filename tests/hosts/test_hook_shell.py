"""`install --check` runs a hook in the shell that its host would use."""

import os
import sys
import sysconfig
from unittest import mock

import pytest

from workspace_tool.hosts.install.hook_shell import hook_command

OWN = '"$CLAUDE_PROJECT_DIR"/bin/wsctl hook prompt'
POWERSHELL = ("-NoProfile", "-Command")
GIT = ("Git/cmd/git.exe", "Git/bin/bash.exe")


@pytest.mark.parametrize(
    ("programs", "prefers_git_bash", "expected"),
    [
        ((*GIT, "bin/bash.exe", "bin/pwsh.exe"), True, ("Git/bin/bash.exe", "-c")),
        ((*GIT, "chosen.exe"), True, ("chosen.exe", "-c")),
        (("bin/bash.exe", "bin/powershell.exe"), True, ("bin/powershell.exe", *POWERSHELL)),
        ((*GIT, "bin/powershell.exe", "bin/pwsh.exe"), False, ("bin/pwsh.exe", *POWERSHELL)),
    ],
)
def test_windows_uses_the_hosts_shell(tree, programs, prefers_git_bash, expected):
    for program in programs:
        tree.write(program, "").chmod(0o755)
    path = os.pathsep.join(str(tree / folder) for folder in ("bin", "Git/cmd"))
    env = {"PATH": path, "CLAUDE_CODE_GIT_BASH_PATH": str(tree / "chosen.exe")}
    variable = "CLAUDE_CODE_GIT_BASH_PATH" if prefers_git_bash else None
    with mock.patch.object(sys, "platform", "win32"):
        own = hook_command(OWN, env, variable)
        plain = hook_command("wsctl hook prompt", env, variable)
    assert own == [str(tree / expected[0]), *expected[1:], OWN]
    assert plain == "wsctl hook prompt"


def test_the_installed_command_passes_the_check_on_every_system(pair):
    env = {"PATH": os.pathsep.join((sysconfig.get_path("scripts"), os.environ["PATH"]))}
    pair.json("a", "install", "codex")
    checks = pair.json("a", "install", "codex", "--check", env=env)["checks"]
    assert [check["ok"] for check in checks] == [True] * 4
