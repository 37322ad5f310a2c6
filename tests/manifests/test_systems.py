"""Where Windows and macOS differ from Linux."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest

from tests.support import IS_WINDOWS, WSCTL, codes, needs_posix
from workspace_tool.hosts.registry import HOSTS
from wsctl_manifests.base import atomic
from wsctl_manifests.base.processes import created_at


@pytest.mark.parametrize("arguments", [("repos",), ("repos", "--json"), ("schema", "contract")])
def test_a_closed_pipe_ends_a_command_quietly(pair, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run(
            [*WSCTL, *arguments],
            cwd=pair.root,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            stdout=pipe,
            stderr=subprocess.PIPE,
        )
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_nearest_ancestor_of_the_installed_command_is_the_program_that_ran_it(tmp_path):
    script = shutil.which("wsctl", path=sysconfig.get_path("scripts"))
    (tmp_path / "sitecustomize.py").write_text(
        "import atexit, sys\n"
        "@atexit.register\n"
        "def show():\n"
        "    from wsctl_manifests.base.processes import ancestor_processes\n"
        "    print(ancestor_processes()[0].pid, file=sys.stderr)\n"
    )
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(f'"{script}" --version', shell=True, env=env, capture_output=True)
    assert int(done.stderr) == os.getpid()


def test_a_start_time_does_not_move_when_macos_sets_its_clock():
    def create_time(monotonic=False):
        return 1000.5 if monotonic else 4600.5

    process = SimpleNamespace(
        create_time=create_time, _proc=SimpleNamespace(create_time=create_time)
    )
    assert created_at(process) == 1000.5
    assert created_at(psutil.Process()) == created_at(psutil.Process()) > 0


def test_a_root_in_another_letter_case_is_the_same_tree(tree):
    tree.repo("code/a", peers={"b": "../B"})
    tree.repo("code/b", consumes=["a"])
    if not (tree / "Code").exists():
        pytest.skip("needs a file system that ignores case")
    audit = tree.json("code/a", "audit", "identity", "--root", tree / "Code")
    assert (codes(audit), audit["summary"]["repos"]) == ([], 2)


@needs_posix("fcntl")
@pytest.mark.parametrize(("failure", "plain_syncs"), [(None, 0), (OSError, 2)])
def test_macos_flushes_the_drive_where_the_file_system_can(tmp_path, failure, plain_syncs):
    with (
        mock.patch.object(sys, "platform", "darwin"),
        mock.patch("fcntl.F_FULLFSYNC", 51, create=True),
        mock.patch("fcntl.fcntl", side_effect=failure) as control,
        mock.patch("os.fsync") as fsync,
    ):
        atomic.replace_file(str(tmp_path / "file"), b"data")
    assert [call.args[1] for call in control.call_args_list] == [51, 51]
    assert fsync.call_count == plain_syncs


@pytest.fixture
def batch_arguments(tmp_path, monkeypatch):
    """Put `codex.cmd` on PATH, and return a function that reads the arguments of its last run."""
    if not IS_WINDOWS:
        pytest.skip("needs cmd.exe")
    output = tmp_path / "arguments.json"
    (tmp_path / "host.py").write_text(
        f"import json, sys\nwith open({str(output)!r}, 'w') as f: json.dump(sys.argv[1:], f)"
    )
    (tmp_path / "codex.cmd").write_text(f'@"{sys.executable}" "%~dp0host.py" %*\n')
    (tmp_path / "codex").write_text("#!/bin/sh\n")  # npm installs this beside it.
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return lambda: json.loads(output.read_text())


@pytest.mark.parametrize("command", [("agents", "run", "bob"), ("exec",)])
def test_a_batch_file_is_found_by_its_name_and_gets_its_arguments(
    batch_arguments, company, command
):
    words = ["a&b", "two words", "x|y>z", "(^)"]
    only = ("--only", "storefront") if command == ("exec",) else ()
    outcome = company.spawn("shop/storefront", *command, *only, "--", "codex", *words)
    assert outcome.code == 0, outcome
    assert batch_arguments() == words


def test_codex_is_woken_through_its_batch_file_with_one_line(batch_arguments, tmp_path):
    start_turn = HOSTS["codex"].waker.start_turn
    assert start_turn("s", str(tmp_path), "Mail has arrived.\ngoal event #4 (goal-ready)") == 0
    text = "Mail has arrived. / goal event #4 (goal-ready)"
    assert batch_arguments() == ["queue", "--thread", "s", "--message", text]
