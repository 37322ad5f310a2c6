"""`wsctl mcp` on the agent's machine: pass the host's messages to the far end, and back."""

import os
import sys
import threading
import time
from contextlib import suppress

import msgspec

from workspace_tool.remote.address import Address
from workspace_tool.remote.connection import ANSWER_SECONDS, connect
from workspace_tool.remote.protocol import (
    HEARTBEAT_SECONDS,
    Heartbeat,
    Input,
    Link,
    McpRequest,
    Shown,
)

_CHUNK_BYTES = 2**16


class _Envelope(msgspec.Struct):
    """What tells a JSON-RPC response from a request or a notification."""

    id: int | str | None = None
    method: str | None = None


def relay_mcp(address: Address) -> None:
    """Serve until the host closes stdin. Raise `TryAgain` if the connection ends before that."""
    with connect(address) as connection:
        link, is_done = connection.link, threading.Event()
        link.send(McpRequest(**connection.request_fields()))
        connection.output(ANSWER_SECONDS)
        threading.Thread(target=_send_input, args=(link, is_done), daemon=True).start()
        threading.Thread(target=_send_heartbeats, args=(link,), daemon=True).start()
        try:
            while True:
                _show(link, link.receive_line(None))
        except EOFError:
            if not is_done.is_set():
                raise


def _show(link: Link, line: bytes) -> None:
    # The lock keeps the host's next request behind the confirmation, so it sees what that marks.
    with link.write_lock:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
        with suppress(msgspec.MsgspecError):
            envelope = msgspec.json.decode(line, type=_Envelope)
            if envelope.id is not None and envelope.method is None:
                link.send(Shown(str(envelope.id)))


def _send_input(link: Link, is_done: threading.Event) -> None:
    with suppress(OSError):
        while data := os.read(0, _CHUNK_BYTES):
            link.send(Input(data))
    is_done.set()
    with link.write_lock:
        link.stop_sending()


def _send_heartbeats(link: Link) -> None:
    while True:
        time.sleep(HEARTBEAT_SECONDS)
        link.send(Heartbeat())
