"""How soon `hook watch` wakes a session, and what it costs while idle."""

import json
import os
import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager

import psutil

from benchmarks import trees
from benchmarks.mail import send
from benchmarks.measure import WSCTL, bare, in_turn, row, wsctl

IDLE_SECONDS = 60
SETTLE_SECONDS = 3


def rows(folder):
    root = trees.repos(folder / "tree", 10, workspace="shop")
    trees.write(root / "wsctl.toml", '[workspaces.shop]\nsubstrate = "embedded"\n')
    join = wsctl(root / "r0", "agents join --json", expect=lambda joined: joined["token"])
    join()
    wsctl(root / "r0", "messages sync")()
    env = os.environ | {"WSCTL_AGENT_TOKEN": join.output["token"]}

    [base] = in_turn(bare)
    delay = statistics.median(_delay(root, env) for _ in range(11))
    yield row("from delivery until `hook watch` wakes", delay / base, "× bare", 10)

    with _watcher(root, env) as watcher:
        process = psutil.Process(watcher.pid)
        before = sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        used, memory = sum(process.cpu_times()[:2]) - before, process.memory_info().rss
        assert watcher.poll() is None
    yield row("an idle watcher, in a workspace", used * 60 / IDLE_SECONDS, "CPU s a minute", 0.1)
    yield row("its memory", memory / 2**20, "MiB", 30)


@contextmanager
def _watcher(root, env):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([WSCTL, "hook", "watch"], cwd=root / "r0", env=env, **pipes) as watcher:
        with watcher.stdin:
            watcher.stdin.write(
                json.dumps({"session_id": "one", "hook_event_name": "Stop"}).encode()
            )
        time.sleep(SETTLE_SECONDS)
        assert watcher.poll() is None
        try:
            yield watcher
        finally:
            watcher.kill()


def _delay(root, env):
    """Return the time from a package's last change, which is its delivery, to the exit."""
    inbox = root / "r0/.prd_plugin/inbox/r1/incoming"
    with _watcher(root, env) as watcher:
        with subprocess.Popen(send(root).command, cwd=root / "r1", stdout=subprocess.DEVNULL):
            code, woke = watcher.wait(), time.time()
        assert code == 2
        assert b"request r1:REQ-" in watcher.stderr.read()
    delivered = max(file.stat().st_ctime for file in inbox.iterdir())
    shutil.rmtree(root / "r0/.prd_plugin/local/wake")  # Or the caps would end the measurement.
    return woke - delivered
