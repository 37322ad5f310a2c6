"""A stand-in for a host: it runs the hooks that Claude Code runs, as real processes."""

import json
import os
import subprocess

import psutil

from tests.support import WSCTL
from tests.team.direct.support import until
from workspace_tool.waking.turns import session_folder
from workspace_tool.waking.watchers import read_watcher
from wsctl_manifests.repo.paths import RepoPaths


class Session:
    def __init__(self, tree, at, id="one", *, env=None, arguments=()):
        self.tree, self.at, self.id, self.env = tree, at, id, env or {}
        self.arguments, self.processes = arguments, []
        self.paths = RepoPaths(str(tree / at))

    def payload(self, **fields):
        return json.dumps({"cwd": str(self.tree / self.at), "session_id": self.id, **fields})

    def hook(self, event, **fields):
        """Run an ordinary hook, and return its output."""
        stdin = self.payload(**fields)
        return self.tree.run(self.at, "hook", event, stdin=stdin, env=self.env).out

    def start(self, event="Stop", **fields):
        """Start a watcher, without waiting for it."""
        self.process = subprocess.Popen(
            [*WSCTL, "hook", "watch", *self.arguments],
            env=os.environ | self.env,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.processes.append(self.process)
        with self.process.stdin:
            self.process.stdin.write(self.payload(hook_event_name=event, **fields))
        return self

    def watch(self, event="Stop", **fields):
        """Start a watcher, and wait until it has registered."""
        started = psutil.Process(self.start(event, **fields).process.pid)

        def pids():  # On Windows, a venv's python.exe runs the real one as its child.
            return [process.pid for process in (started, *started.children())]

        until(lambda: (r := self.record()) and r.process and r.process.pid in pids())
        return self

    def record(self):
        return read_watcher(session_folder(self.paths, self.id))

    def exit(self):
        """Wait for the watcher to exit. Return its code and its text."""
        return self.process.wait(timeout=30), self.process.stderr.read()

    def woken(self):
        """Wait for a wake. Return the lines that name its items."""
        code, self.text = self.exit()
        assert code == 2, self.text
        return [line for line in self.text.splitlines()[1:] if line[0].islower()]

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
            process.stderr.close()
