"""Read the host's messages from stdin, with a limit on each. The SDK's own reader has none."""

import os
from collections.abc import AsyncIterator

from anyio import to_thread

from wsctl_manifests.base.bounded import LimitExceeded, read_line

MAX_MESSAGE_BYTES = 32 * 2**20


class HostLines:
    """The lines of stdin. One that exceeds the limit ends them, and sets `error`."""

    def __init__(self) -> None:
        self.error: LimitExceeded | None = None

    async def __aiter__(self) -> AsyncIterator[str]:
        # As in the SDK, the pipe moves to a private descriptor, so that no child can inherit it.
        with open(os.dup(0), "rb") as pipe, open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
            name = "a message on stdin"
            try:
                while line := await to_thread.run_sync(read_line, pipe, MAX_MESSAGE_BYTES, name):
                    yield line.decode(errors="replace")
            except LimitExceeded as error:
                self.error = error
