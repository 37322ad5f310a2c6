"""Suggested commands reach the program unchanged, through real shells."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import IS_WINDOWS, PROJECT
from wsctl_manifests.base import shell

WORDS = [
    *("plain", "a b", r"C:\my code\lib", r"C:\code", r"\\server\share", "@0f3a", "a,b", "-a.b"),
    *("a&b|c>d^e", "(x);y", "it's", "it’s “so”", "$HOME", "`n", "%PATH%", "100% !", "é#~*"),
]
SHOW = "import json, os, sys\nprint(json.dumps([os.environ.get('TOKEN'), *sys.argv[1:]]))"


@pytest.fixture(params=["posix", "powershell", "cmd"])
def run(request, monkeypatch, tmp_path):
    """Quote as on Windows, and return a function that types lines into that shell."""
    name = request.param
    program = shutil.which({"posix": "sh", "powershell": "pwsh", "cmd": "cmd"}[name])
    if not program:
        pytest.skip(f"no {name} shell is installed")
    monkeypatch.setattr(shell, "_is_windows", lambda: True)
    monkeypatch.setattr(shell, "current_shell", lambda: name)
    (tmp_path / "show.py").write_text(SHOW)

    def run(first, words):
        start = "& " if name == "powershell" else ""
        second = start + shell.join([sys.executable, "show.py", *words])
        command = {
            "posix": [program, "-c", f"{first}\n{second}"],
            "powershell": [program, "-NoProfile", "-Command", f"{first}\n{second}"],
            "cmd": f'"{program}" /d /s /c "{first}&{second}"',
        }[name]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, stdin=subprocess.DEVNULL))

    return run


def test_words_and_a_variable_arrive_unchanged(run):
    value = "a b&c'$d"
    assert run(shell.set_variable("TOKEN", value), WORDS) == [value, *WORDS]


@pytest.mark.parametrize(
    ("name", "variable", "word"),
    [
        ("posix", "export TOKEN=abc", "'$5 50%'"),
        ("powershell", "$env:TOKEN = 'abc'", "'$5 50%'"),
        ("cmd", "set TOKEN=abc", '"$5 50%"'),
    ],
)
def test_on_windows_only_unusual_words_depend_on_the_shell(monkeypatch, name, variable, word):
    monkeypatch.setattr(shell, "_is_windows", lambda: True)
    monkeypatch.setattr(shell, "current_shell", lambda: name)
    assert shell.join(["init", r"C:\my code", "$5 50%"]) == rf'init "C:\my code" {word}'
    assert shell.set_variable("TOKEN", "abc") == variable


@pytest.mark.skipif(not IS_WINDOWS, reason="needs cmd.exe")
def test_the_shell_is_detected():
    code = "from wsctl_manifests.base.shell import current_shell; print(current_shell())"
    output = subprocess.check_output(f'"{sys.executable}" -c "{code}"', shell=True, input=b"")
    assert output.strip() == b"cmd"


def test_no_other_module_quotes_for_a_shell():
    files = [
        p for top in ("workspace_tool", "graph", "manifests") for p in (PROJECT / top).rglob("*.py")
    ]
    signs = (b"shlex.quote", b"shlex.join", b"list2cmdline", b'"export {', b"export WSCTL")
    quoting = {file.name for file in files if any(sign in file.read_bytes() for sign in signs)}
    # Git runs a driver with sh, on Windows too, and sshd uses the shell of the other machine.
    assert quoting == {"shell.py", "merge_driver.py", "protocol.py"}
