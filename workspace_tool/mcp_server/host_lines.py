"""Read the host's messages from stdin, with a limit on each. The SDK's own reader has none."""

import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import IO

import pydantic_core
from anyio import to_thread
from mcp.types import INVALID_REQUEST, ErrorData, JSONRPCError

from wsctl_manifests.base.bounded import LimitExceeded, read_or_skip_line

MAX_MESSAGE_BYTES = 32 * 2**20
MAX_SKIPPED_BYTES = 256 * 2**20


class HostLines:
    """The lines of stdin. One that exceeds the limit is skipped, and answered through `reply`.

    One that is too long even to skip ends them, and sets `error`.
    """

    reply: Callable[[JSONRPCError], Awaitable[None]]
    error: LimitExceeded | None = None

    async def __aiter__(self) -> AsyncIterator[str]:
        # As in the SDK, the pipe moves to a private descriptor, so that no child can inherit it.
        with open(os.dup(0), "rb") as pipe, open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
            try:
                while line := await to_thread.run_sync(_next_line, pipe):
                    if isinstance(line, JSONRPCError):
                        await self.reply(line)
                    else:
                        yield line
            except LimitExceeded as error:
                self.error = error


def _next_line(pipe: IO[bytes]) -> str | JSONRPCError:
    """Return the next line, "" at the end, or the answer to a line that is too long."""
    line = read_or_skip_line(pipe, MAX_MESSAGE_BYTES, MAX_SKIPPED_BYTES, "a message on stdin")
    if isinstance(line, bytes):
        return line.decode(errors="replace")
    message = f"The message is larger than the limit of {MAX_MESSAGE_BYTES // 2**20} MiB."
    error = ErrorData(code=INVALID_REQUEST, message=message)
    return JSONRPCError(jsonrpc="2.0", id=_request_id(*line), error=error)


def _request_id(head: bytes, tail: bytes) -> int | str | None:
    """Find a request's id, so that the host's call ends. Some hosts write it first, some last."""
    # From a key of the outermost object, and only from there, the rest parses as an object.
    endings = (b"{" + tail[key.end() :] for key in re.finditer(rb',(?=\s*"id")', tail))
    # Cutting at a comma keeps half of a number from being taken for the id.
    for text, is_partial in [(head.rpartition(b",")[0], True), *((e, False) for e in endings)]:
        with suppress(ValueError):
            match pydantic_core.from_json(text, allow_partial=is_partial):
                case {"id": int() | str() as id} if not isinstance(id, bool):
                    return id
    return None
