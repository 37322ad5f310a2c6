"""Read a file or a stream, up to a limit. Every read of outside input goes through this module.

The prompt hook loads it, so it imports only modules that are built into Python.
"""

import errno
import io
import os
import stat

TYPE_CHECKING = False  # `typing` is slow to import.
if TYPE_CHECKING:
    from typing import BinaryIO

# O_NONBLOCK keeps the open of a FIFO from waiting for a writer. It does not affect regular files.
_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NONBLOCK", "O_NOCTTY", "O_BINARY"))
_CHUNK_BYTES = 2**16


class ReadRefused(OSError):
    """The input was not read. `strerror` is the cause, as a clause: "it is ..."."""


class LimitExceeded(ReadRefused):
    """The input exceeds its limit."""


def read_file(path: str, limit: int) -> bytes:
    """Return a regular file's content. Raise `ReadRefused` for a FIFO, device or larger file."""
    try:
        descriptor = os.open(path, _FLAGS)
    except OSError:
        if os.name == "nt" and os.path.isdir(path):  # Windows cannot open a folder at all.
            raise _not_regular(path) from None
        raise
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise _not_regular(path)
        if status.st_size > limit:
            raise _too_large(path, limit)
        data = os.read(descriptor, status.st_size + 1)
        if len(data) == status.st_size:
            return data
        # The size was wrong: the file is being written, or is generated, as in /proc.
        os.lseek(descriptor, 0, os.SEEK_SET)
        return read_stream(io.FileIO(descriptor, closefd=False), limit, path)
    finally:
        os.close(descriptor)


def read_stream(stream: "io.RawIOBase | BinaryIO", limit: int, name: str) -> bytes:
    """Read a stream to its end. Raise `LimitExceeded` as soon as it exceeds the limit."""
    chunks, remaining = [], limit + 1
    while chunk := stream.read(min(remaining, _CHUNK_BYTES)):
        chunks.append(chunk)
        remaining -= len(chunk)
        if not remaining:
            raise _too_large(name, limit)
    return b"".join(chunks)


def _not_regular(path: str) -> ReadRefused:
    return ReadRefused(errno.EINVAL, "it is not a regular file", path)


def _too_large(name: str, limit: int) -> LimitExceeded:
    size = f"{limit // 2**20} MiB" if limit % 2**20 == 0 else f"{limit:,} bytes"
    return LimitExceeded(errno.EFBIG, f"it is larger than the limit of {size}", name)
