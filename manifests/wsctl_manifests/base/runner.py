"""Run child processes in parallel, and report their output and their ends as events.

Threads watch the children. The caller handles every event on its own thread, so it needs no locks.
"""

import codecs
import io
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

from msgspec import Struct

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.process_tree import MARKER_VARIABLE, end_tree, kill_group
from wsctl_manifests.base.programs import command_line, find_program

MAX_LINE_BYTES = 65536
_MAX_QUEUED_EVENTS = 64
_POLL_SECONDS = 0.2  # On Windows, Ctrl-C does not interrupt a wait on a lock.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")


class Job(Struct, frozen=True):
    """A command to run in a folder. `key` names it in events."""

    key: str
    command: Sequence[str]
    folder: str
    env: Mapping[str, str]
    stdin: bytes | None = b""
    """What the child reads. With None, it shares our stdin and our terminal."""
    timeout: float | None = None
    ends_daemons: bool = False
    """Whether a normal exit also ends descendants that have left the child's process group."""


class Started(Struct, frozen=True):
    """A child is running."""

    key: str
    pid: int


class Output(Struct, frozen=True):
    """Lines of a child's stdout and stderr."""

    key: str
    lines: list[str]
    is_open: bool = False
    """Whether the last line has not ended yet. This happens only if the child shares our stdin."""


class Ended(Struct, frozen=True):
    """A job is over. `failure` says why it failed, and `exit_code` is None if it never started."""

    key: str
    exit_code: int | None
    seconds: float
    failure: str | None
    timed_out: bool = False


Event = Started | Output | Ended


class Runner:
    """The children of one command. Use `open_runner`, which ends them all on the way out."""

    def __init__(self) -> None:
        self.running: dict[str, _Child] = {}
        self._events: queue.Queue[Event] = queue.Queue(_MAX_QUEUED_EVENTS)

    def start(self, job: Job) -> None:
        """Start a job. It gives exactly one `Ended` event, even if it cannot be started."""
        self.running[job.key] = child = _Child(job, self._events)
        child.start()

    def next_event(self) -> Event | None:
        """Return the next event, or None if there is none for a moment."""
        try:
            event = self._events.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            return None
        if isinstance(event, Ended):
            del self.running[event.key]
        return event

    def close(self) -> None:
        """End every child that still runs, with its descendants, and drop the remaining events."""
        children = list(self.running.values())
        threads = [threading.Thread(target=child.stop) for child in children]
        for thread in threads:
            thread.start()
        while any(thread.is_alive() for thread in (*threads, *children)):
            with suppress(queue.Empty):
                self._events.get(timeout=0.01)


@contextmanager
def open_runner() -> Iterator[Runner]:
    """Yield a runner. Any signal to stop raises `KeyboardInterrupt`, and no child outlives it."""
    runner, is_closing = Runner(), False

    def interrupt(*_: object) -> None:
        nonlocal is_closing
        if not is_closing:  # A second Ctrl-C must not cut the cleanup short.
            is_closing = True
            raise KeyboardInterrupt

    with ExitStack() as stack:
        for name in _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        try:
            yield runner
        finally:
            is_closing = True
            runner.close()


class _Child(threading.Thread):
    """One job, from its start to its `Ended` event."""

    def __init__(self, job: Job, events: "queue.Queue[Event]") -> None:
        super().__init__(daemon=True)
        self._job = job
        self._events = events
        self._marker = os.urandom(12).hex()
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False

    def stop(self) -> None:
        """End the process tree, or keep the process from starting."""
        with self._lock:
            self._is_stopped = True
            if self._process:
                is_running = self._process.returncode is None
                end_tree(self._marker, [self._process.pid] if is_running else [])

    def run(self) -> None:
        start, code = time.monotonic(), None
        try:
            code = self._run_to_end()
            failure = _describe_exit(code)
        except BadInput as error:
            failure = error.message.removesuffix(".")
        except Exception as error:  # Without an `Ended` event, the caller would wait forever.
            failure = f"it could not be run: {error}"
        if self._is_stopped:
            failure = f"stopped after {self._job.timeout or 0:g} s"
        exit_code = 128 - code if code and code < 0 else code
        seconds = round(time.monotonic() - start, 3)
        self._events.put(Ended(self._job.key, exit_code, seconds, failure, self._is_stopped))

    def _run_to_end(self) -> int:
        job = self._job
        read_end, write_end = os.pipe()
        with open(read_end, "rb", 0) as reader, open(write_end, "wb", 0) as writer:
            process = self._spawn(writer)
            self._events.put(Started(job.key, process.pid))
            copier = threading.Thread(target=self._copy_output, args=(reader,), daemon=True)
            copier.start()
            try:
                code = process.wait(job.timeout)
            except subprocess.TimeoutExpired:
                self.stop()
                code = process.wait()
            with self._lock:
                if job.ends_daemons:
                    end_tree(self._marker)
                if job.stdin is not None:
                    kill_group(process.pid)
            # A descendant may hold the pipe open, so the end of the output is marked, not awaited.
            writer.write(self._end_mark)
            copier.join()
        return code

    def _spawn(self, output: IO[bytes]) -> "subprocess.Popen[bytes]":
        job = self._job
        program = find_program(job.command[0], job.folder, job.env)
        options: dict[str, Any] = {"stdout": output, "stderr": output, "cwd": job.folder}
        options["env"] = {**job.env, "PWD": job.folder, MARKER_VARIABLE: self._marker}
        with ExitStack() as stack, self._lock:
            if self._is_stopped:
                raise InterruptedError
            if job.stdin is not None:
                options["stdin"] = stack.enter_context(_readable(job.stdin))
                options["start_new_session"] = sys.platform != "win32"
            self._process = subprocess.Popen(command_line(program, job.command[1:]), **options)
            return self._process

    @property
    def _end_mark(self) -> bytes:
        return f"\0{self._marker}\0".encode()

    def _copy_output(self, reader: IO[bytes]) -> None:
        if self._job.stdin is None:
            return self._copy_at_once(reader)
        pending, mark = b"", b""
        while not mark:
            data, mark, _ = (pending + reader.read(MAX_LINE_BYTES)).partition(self._end_mark)
            cut = len(data) if mark else data.rfind(b"\n") + 1
            if len(data) - cut > MAX_LINE_BYTES:
                cut = len(data) - len(self._end_mark)
            pending = data[cut:]
            if cut:
                lines = [line.decode(errors="replace") for line in data[:cut].splitlines()]
                self._events.put(Output(self._job.key, lines))
        return None

    def _copy_at_once(self, reader: IO[bytes]) -> None:
        """Pass on unfinished lines too, because one may be a prompt that waits for an answer."""
        utf8 = codecs.getincrementaldecoder("utf-8")("replace")
        decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
        pending, mark, is_open = b"", b"", False
        while not mark:
            data, mark, _ = (pending + reader.read(MAX_LINE_BYTES)).partition(self._end_mark)
            # A read may have ended inside the mark, which starts with a null byte.
            start = -1 if mark else data.rfind(b"\0", -len(self._end_mark))
            cut = start if start >= 0 and self._end_mark.startswith(data[start:]) else len(data)
            pending, text = data[cut:], decoder.decode(data[:cut], final=bool(mark))
            if mark and not text.endswith("\n") and (text or is_open):
                text += "\n"
            if text:
                is_open = not text.endswith("\n")
                lines = text.removesuffix("\n").split("\n")
                self._events.put(Output(self._job.key, lines, is_open))


@contextmanager
def _readable(data: bytes) -> Iterator[IO[bytes] | int]:
    """Yield a stdin that holds `data`. Unlike a pipe, a file does not need the child to read it."""
    if not data:
        yield subprocess.DEVNULL
        return
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file


def _describe_exit(code: int) -> str | None:
    if code < 0:
        return f"killed by signal {-code} ({signal.strsignal(-code)})"
    return f"exit code {code}" if code else None
