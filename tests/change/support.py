"""Stand-in child processes, and ways to wait for them."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.support import WSCTL

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs sh and POSIX signals")

# Starts a child, and a daemon that leaves the session and loses its parent. Both hold the pipe.
SPAWN_DESCENDANTS = """
import os, subprocess, sys
child = subprocess.Popen(["sleep", "600"])
code = "import subprocess; print(subprocess.Popen(['sleep', '600'], stdout=2).pid)"
daemon = subprocess.check_output([sys.executable, "-Sc", code], start_new_session=True)
with open("pids.tmp", "w") as file:
    print(os.getpid(), child.pid, int(daemon), file=file)
os.rename("pids.tmp", "pids")
"""
HANG = "\nimport time; time.sleep(600)"


def python(source):
    return [sys.executable, "-Sc", source]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never became true"
        time.sleep(0.02)


def survivors(pid_file):
    """Return the listed processes that still run."""
    alive = []
    for pid in map(int, pid_file.read_text().split()):
        try:
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                alive.append(pid)
        except psutil.NoSuchProcess:
            continue
    return alive


@contextmanager
def started(tree, *arguments):
    """Run wsctl in the background, and stop it when the block ends."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*WSCTL, *map(str, arguments)], cwd=tree.root, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()
