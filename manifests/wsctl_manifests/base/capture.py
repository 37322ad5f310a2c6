"""Run a program to its end, and capture a bounded amount of its output.

This is for a command from a user's file. A program that wsctl trusts needs only `subprocess.run`.
"""

import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any

from wsctl_manifests.base.bounded import read_stream

MAX_OUTPUT_BYTES = 16 * 2**20


def capture(
    command: str | Sequence[str],
    *,
    stdin: bytes = b"",
    limit: int = MAX_OUTPUT_BYTES,
    timeout: float | None = None,
    **options: Any,
) -> "subprocess.CompletedProcess[bytes]":
    """Work like `subprocess.run` with `capture_output`, and pass `options` to `Popen`.

    If stdout or stderr exceeds `limit`, kill the program and raise `LimitExceeded`.
    """
    deadline = None if timeout is None else time.monotonic() + timeout
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command, 0, stdin=pipe if stdin else subprocess.DEVNULL, stdout=pipe, stderr=pipe, **options
    )
    name = f"the output of {command if isinstance(command, str) else command[0]}"
    readers = [_Reader(process, s, limit, name) for s in (process.stdout, process.stderr) if s]

    def remaining() -> float | None:
        return None if deadline is None else max(0, deadline - time.monotonic())

    try:
        if process.stdin:
            threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
        for reader in readers:
            reader.start()
        for reader in readers:
            reader.join(remaining())
            if reader.error:
                raise reader.error
        if any(reader.is_alive() for reader in readers):
            raise subprocess.TimeoutExpired(command, timeout or 0)
        code = process.wait(remaining())
    finally:
        process.kill()
        process.wait()
    return subprocess.CompletedProcess(command, code, *(reader.data for reader in readers))


class _Reader(threading.Thread):
    """Reads one pipe. A descendant may hold it open, so only this thread closes it."""

    def __init__(
        self, process: "subprocess.Popen[bytes]", pipe: IO[bytes], limit: int, source: str
    ) -> None:
        super().__init__(daemon=True)
        self._process, self._pipe, self._limit, self._source = process, pipe, limit, source
        self.data = b""
        self.error: OSError | None = None

    def run(self) -> None:
        with self._pipe:
            try:
                self.data = read_stream(self._pipe, self._limit, self._source)
            except OSError as error:
                self.error = error
                self._process.kill()


def _feed(pipe: IO[bytes], data: bytes) -> None:
    unwritten = memoryview(data)
    with suppress(OSError), pipe:  # A program need not read its input.
        while unwritten:
            unwritten = unwritten[pipe.write(unwritten) :]
