"""Each host gets its arguments and its prompt whole, also as the batch file that npm installs."""

import json
import os
import sys
import tomllib

import pytest

from tests.support import IS_WINDOWS, PROJECT, Sandbox
from wsctl_manifests.base.programs import wsctl_command

HOST = f"""
import json, runpy, sys
with open("received.json", "w") as file:
    json.dump([sys.argv[1:], sys.stdin.read()], file)
runpy.run_path({str(PROJECT / "tests/hosts/dispatch/stand_in.py")!r})
"""
FOLDER = "R&D (x86)"


@pytest.fixture
def dispatch(tmp_path):
    """Return a function that dispatches to a stand-in, and returns the arguments that it got."""
    tree, programs = Sandbox(tmp_path / FOLDER), Sandbox(tmp_path / "my npm")
    tree.repo("a", consumes=["b"])
    tree.repo("b")
    tree.json("a", "messages", "send", "--to", "b", "-s", "Subject", "--body", "Body")
    tree.json("b", "install", "gemini")
    script = programs.write("host.py", HOST)

    def run(program, *options):
        shim = programs.write(program, f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
        shim.chmod(0o755)
        if IS_WINDOWS:
            programs.write(f"{program}.cmd", f'@"{sys.executable}" "%~dp0host.py" %*\n')
        env = {"PATH": os.pathsep.join((str(programs.root), os.environ["PATH"]))}
        outcome = tree.run(".", "dispatch", "--all", "--json", *options, env=env)
        assert [run["status"] for run in outcome.json["runs"]] == ["answered"], outcome
        arguments, prompt = json.loads((tree / "b/received.json").read_text())
        assert "\nrequest a:REQ-001\n" in prompt
        return arguments

    return run


def test_codex_gets_settings_that_hold_quotes_and_paths(dispatch, tmp_path):
    arguments = dispatch("codex", "--host", "codex")
    settings = tomllib.loads("\n".join(word for word in arguments if "=" in word))
    assert settings["projects"] == {str(tmp_path / FOLDER / "b"): {"trust_level": "untrusted"}}
    assert settings["mcp_servers"]["wsctl"]["command"] == wsctl_command()[0]
    assert (settings["approval_policy"], arguments[-1]) == ("never", "-")


@pytest.mark.parametrize(
    ("host", "program", "option", "value"),
    [
        ("claude-code", "claude", "--tools", "Read,Glob,Grep"),
        ("opencode", "opencode", "--agent", "wsctl-dispatch"),
        ("gemini", "gemini", "--approval-mode", "default"),
    ],
)
def test_a_host_is_found_by_its_bare_name(dispatch, host, program, option, value):
    arguments = dispatch(program, "--host", host)
    assert arguments[arguments.index(option) + 1] == value


def test_a_command_gets_each_argument_as_one(dispatch):
    words = ["a&b", "two words", "x|y>z", "(^)", 'say "a&b"', "", "c:\\x y\\"]
    assert dispatch("own", "--", "own", *words) == words
