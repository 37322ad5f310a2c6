"""End a command's children even if the command is killed, and so cannot do that itself.

The guard is a small process that reads a pipe from the command. The pipe closes however the command
ends, and the guard then ends what is left.
"""

import os
import subprocess
import sys
from contextlib import suppress
from typing import Any

import msgspec

from wsctl_manifests.base.process_tree import GUARD_VARIABLE, end_guarded
from wsctl_manifests.base.processes import Process


class Guard:
    """Covers the processes that carry `marker`, those passed to `add`, and their descendants."""

    def __init__(self) -> None:
        self.marker = os.urandom(12).hex()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> dict[str, str]:
        """Start the guard if it is not running yet, and return the variables to give a child."""
        if self._process is None:
            # A signal for our group or console must not reach the guard.
            options: dict[str, Any] = {"start_new_session": True}
            if sys.platform == "win32":
                options = {"creationflags": subprocess.CREATE_NO_WINDOW}
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, self.marker],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                **options,
            )
        return {GUARD_VARIABLE: self.marker}

    def add(self, child: Process) -> None:
        """Cover a child by its pid and start time too, because it may clear its environment."""
        if self._process and self._process.stdin:
            with suppress(OSError):  # Someone has ended the guard.
                self._process.stdin.write(msgspec.json.encode(child) + b"\n")

    def close(self) -> None:
        """Let the guard end what is left, and wait for that."""
        if self._process:
            self._process.communicate()


if __name__ == "__main__":
    children = [msgspec.json.decode(line, type=Process) for line in sys.stdin.buffer]
    end_guarded(sys.argv[1], children)
