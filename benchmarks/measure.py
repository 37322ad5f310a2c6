"""Time commands against each other, and format each result as a table row."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

WSCTL = str(Path(sys.executable).with_name("wsctl"))
ROUNDS = 15

# A child's peak memory starts at its parent's size, so a small process has to start it.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Run:
    """A command to time. `expect` checks its JSON, so that a quick failure is never a result."""

    def __init__(self, command, cwd=None, *, expect=None, env=None, stdin=b"", before=None, code=0):
        self.command = [str(part) for part in command]
        self.options = {"cwd": cwd, "env": os.environ | (env or {}), "input": stdin}
        self.expect, self.before, self.code = expect, before, code

    def __call__(self):
        if self.before:
            self.before()
        start = time.perf_counter()
        done = subprocess.run(self.command, capture_output=True, **self.options)
        seconds = time.perf_counter() - start
        assert done.returncode == self.code, (self.command, done.stdout[-500:], done.stderr[-500:])
        self.output = json.loads(done.stdout) if self.expect and done.stdout else None
        assert not self.expect or self.expect(self.output), (self.command, done.stdout[:500])
        return seconds

    def peak_mib(self):
        command = [sys.executable, "-c", _PEAK, *self.command]
        peak = int(subprocess.run(command, capture_output=True, **self.options).stdout)
        return peak / (2**20 if sys.platform == "darwin" else 2**10)


bare = Run([sys.executable, "-c", "pass"])


def wsctl(cwd, arguments, **options):
    return Run([WSCTL, *arguments.split()], cwd, **options)


def in_turn(*runs, rounds=ROUNDS):
    """Return each run's median time. The runs alternate, after one round to warm the caches."""
    times = [[run() for run in runs] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def row(work, value, unit, budget=None):
    verdict = (
        "" if budget is None else f"{budget:.3g}" + ("" if value <= budget else ", **missed**")
    )
    return (
        f"| {work} | {value:,.{2 if value < 3 else 1 if value < 100 else 0}f} {unit} | {verdict} |"
    )
