"""What the two ends of a connection say to each other. Both must be the same version of wsctl.

The far end prints its greeting, and gets a request. It answers with `Output` or `Failed`. Each of
these is one line of JSON. After the first `Output` of an MCP server, its own lines follow.
"""

import queue
import shlex
import threading
from contextlib import suppress
from typing import IO

import msgspec
from msgspec import Struct

from wsctl_manifests.base.bounded import read_line
from wsctl_manifests.base.processes import Process

GREETING = b"wsctl-remote "
"""The start of the far end's first line. Its version follows."""
HEARTBEAT_SECONDS = 15
# A machine that is switched off closes no connection, so the far end takes silence for a loss.
SILENCE_SECONDS = 60
_MAX_WAITING_LINES = 8


def server_command(path: str) -> str:
    """Return the command that starts the far end, for the shell of its machine."""
    return shlex.join(["wsctl", "serve-remote", path])


def key_options(path: str) -> str:
    """Return the start of a line of `authorized_keys` that lets its key run only that command."""
    command = server_command(path).replace('"', '\\"')
    return f'restrict,command="{command}"'


class _Request(Struct, tag=True, kw_only=True):
    path: str
    """The repo that the address names. The key may be restricted to another."""
    variables: dict[str, str]
    ancestors: list[Process]


class McpRequest(_Request):
    """A request to start the MCP server."""


class HookRequest(_Request):
    """A request to run a hook. `age` is how many seconds ago the host called it."""

    event: str
    payload: str
    age: float
    host: str


class Input(Struct, tag=True):
    """Part of what the host has written to its MCP server."""

    data: bytes


class Heartbeat(Struct, tag=True):
    """A sign that the agent's machine is still there, and whether its transcript has grown."""

    is_working: bool = False


class Shown(Struct, tag=True):
    """The host has been given an `Output`, or the result of the MCP request with this `id`."""

    id: str = ""


class Output(Struct, tag=True):
    """What a hook prints, or the prompt of a wake. It is empty if there is nothing to show."""

    text: str = ""


class Failed(Struct, tag=True):
    """The far end has refused the request, or could not finish it."""

    cause: str


Request = McpRequest | HookRequest
Message = Request | Input | Heartbeat | Shown | Output | Failed
_DECODER = msgspec.json.Decoder(Message)


class Link:
    """One end of a connection. A thread reads it, so that a wait can time out on any system."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], *, max_line_bytes: int) -> None:
        self._writer = writer
        self._lines: queue.Queue[bytes] = queue.Queue(_MAX_WAITING_LINES)
        self.write_lock = threading.RLock()
        threading.Thread(target=self._read, args=(reader, max_line_bytes), daemon=True).start()

    def send(self, message: Message) -> None:
        """Send a message. If the connection is lost, the next `receive` says so."""
        self.send_line(msgspec.json.encode(message))

    def send_line(self, line: bytes) -> None:
        """Send a line that is not a message."""
        with self.write_lock, suppress(OSError, ValueError):
            self._writer.write(line + b"\n")
            self._writer.flush()

    def stop_sending(self) -> None:
        """Tell the other end that nothing more will come."""
        with suppress(OSError):
            self._writer.close()

    def receive(self, timeout: float | None) -> Message:
        """Return the next message. Raise `EOFError` or `TimeoutError` if there is none."""
        try:
            message: Message = _DECODER.decode(self.receive_line(timeout))
        except (msgspec.MsgspecError, ValueError, RecursionError):
            raise EOFError from None
        return message

    def receive_line(self, timeout: float | None) -> bytes:
        """Like `receive`, for a line that is not a message."""
        try:
            line = self._lines.get(timeout=timeout)
        except queue.Empty:
            raise TimeoutError from None
        if not line:
            self._lines.put(line)  # For the next caller.
            raise EOFError
        return line

    def _read(self, reader: IO[bytes], limit: int) -> None:
        with suppress(OSError), reader:
            # A line without its end was cut off by a lost connection.
            while (line := read_line(reader, limit, "a line")).endswith(b"\n"):
                self._lines.put(line)
        self._lines.put(b"")
