"""Measure every budget in one run, or only some: `python -m benchmarks [SUITE]...`."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    affected,
    agents,
    commands,
    growth,
    inference,
    mail,
    page,
    routing,
    setup,
    symbols,
    testing,
    waking,
    workspace,
)
from benchmarks.measure import bare, in_turn

SUITES = {
    "routing": routing,
    "inference": inference,
    "affected": affected,
    "symbols": symbols,
    "setup": setup,
    "exec": commands,
    "test": testing,
    "mail": mail,
    "growth": growth,
    "agents": agents,
    "workspace": workspace,
    "waking": waking,
    "page": page,
}


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Users have bytecode in what they install.
    [seconds] = in_turn(bare)
    print(
        f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}; ", end=""
    )
    print(f"bare is {seconds * 1000:.1f} ms\n\n| Work | Measured | Budget |\n|---|---|---|")
    for name in sys.argv[1:] or SUITES:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["HOME"] = folder
            for row in SUITES[name].rows(Path(folder)):
                print(row, flush=True)


main()
