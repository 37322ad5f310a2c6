"""Read a file or a stream, up to a limit. Every read of outside input goes through this module.

The prompt hook loads it, so it imports only modules that are built into Python.
"""

import errno
import io
import os
import stat
import sys
import time

from wsctl_manifests.base.privacy import PRIVATE_FILE, give_to_folder_owner

TYPE_CHECKING = False  # `typing` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO

# O_NONBLOCK keeps the open of a FIFO from waiting for its other end. Regular files ignore it.
_FLAGS = sum(getattr(os, name, 0) for name in ("O_NONBLOCK", "O_NOCTTY", "O_BINARY"))
# Windows denies access to a file while another process is renaming or replacing it.
_OPEN_PAUSES = (0.01, 0.02, 0.05, 0.1) if sys.platform == "win32" else ()
_CHUNK_BYTES = 2**16
_KEPT_BYTES = 2**12
_MAX_PACKAGED_BYTES = 4 * 2**20
_WRITER_TIMEOUT_SECONDS = 2


class ReadRefused(OSError):
    """The input was not read. `strerror` is the cause, as a clause: "it is ..."."""

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}"


class LimitExceeded(ReadRefused):
    """The input exceeds its limit."""


def read_file(path: str, limit: int) -> bytes:
    """Return a regular file's content. Raise `ReadRefused` for a FIFO, device or larger file."""
    descriptor, size = _open_regular(path, os.O_RDONLY)
    try:
        if size > limit:
            raise _too_large(path, limit)
        data = os.read(descriptor, size + 1)
        if len(data) == size:
            return data
        # The size was wrong: the file is being written, or is generated, as in /proc.
        os.lseek(descriptor, 0, os.SEEK_SET)
        return read_stream(io.FileIO(descriptor, closefd=False), limit, path)
    finally:
        os.close(descriptor)


def read_packaged(module_file: str, *path: str) -> str:
    """Return a text file that ships with wsctl, by its path from the folder of a module."""
    data = read_file(os.path.join(os.path.dirname(module_file), *path), _MAX_PACKAGED_BYTES)
    return data.decode().replace("\r\n", "\n")  # Git may have converted it on Windows.


def read_file_or_pipe(path: str, limit: int) -> bytes:
    """Read a path that the user gave, which may be a pipe, as in `<(make)`.

    A pipe is read until its writer closes it. Raise `ReadRefused` if it has no writer.
    """
    with open(path, "rb", 0, opener=lambda name, flags: os.open(name, flags | _FLAGS)) as file:
        is_silent = False
        if sys.platform != "win32":
            import select  # Loaded late, because the prompt hook does not need it.

            if stat.S_ISFIFO(os.fstat(file.fileno()).st_mode):
                is_silent = not select.select([file], [], [], _WRITER_TIMEOUT_SECONDS)[0]
            os.set_blocking(file.fileno(), True)
        data = read_stream(file, limit, path)
    if is_silent and not data:
        raise ReadRefused(errno.EINVAL, "it is a pipe that nothing writes to", path)
    return data


def read_stream(stream: "io.RawIOBase | IO[bytes]", limit: int, name: str) -> bytes:
    """Read a stream to its end. Raise `LimitExceeded` as soon as it exceeds the limit."""
    return b"".join(read_chunks(stream, limit, name))


def read_chunks(stream: "io.RawIOBase | IO[bytes]", limit: int, name: str) -> "Iterator[bytes]":
    """Yield what `read_stream` would return, as it arrives."""
    remaining = limit + 1
    while chunk := stream.read(min(remaining, _CHUNK_BYTES)):
        remaining -= len(chunk)
        if not remaining:
            raise _too_large(name, limit)
        yield chunk


def read_line(stream: "IO[bytes]", limit: int, name: str) -> bytes:
    """Return the next line with its ending, or b"" at the end. Raise `LimitExceeded` if longer."""
    line = stream.readline(limit + 1)
    if len(line) > limit:
        raise _too_large(name, limit)
    return line


def read_or_skip_line(
    stream: "IO[bytes]", limit: int, skip_limit: int, name: str
) -> bytes | tuple[bytes, bytes]:
    """Like `read_line`, but pass over a line of up to `skip_limit`, and return only its ends."""
    part = stream.readline(limit + 1)
    if len(part) <= limit:
        return part
    head, tail, size = part[:_KEPT_BYTES], part[-_KEPT_BYTES:], len(part)
    while not tail.endswith(b"\n") and (part := stream.readline(_CHUNK_BYTES)):
        tail, size = (tail + part)[-_KEPT_BYTES:], size + len(part)
        if size > skip_limit:
            raise _too_large(name, skip_limit)
    return head, tail


def append_to_file(path: str, data: bytes = b"") -> None:
    """Create a private file, or append to one. Raise `ReadRefused` for a FIFO or device."""
    with open(path, "ab", opener=lambda name, flags: _open_regular(name, flags)[0]) as file:
        give_to_folder_owner(path)
        file.write(data)


def _open_regular(path: str, flags: int) -> tuple[int, int]:
    """Return a descriptor and the file's size."""
    try:
        descriptor = _open(path, flags | _FLAGS)
    except OSError as error:
        # Windows cannot open a folder at all. ENXIO is a socket, or a FIFO without a reader.
        if error.errno == errno.ENXIO or (os.name == "nt" and os.path.isdir(path)):
            raise _not_regular(path) from None
        raise
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise _not_regular(path)
    return descriptor, status.st_size


def _open(path: str, flags: int) -> int:
    for pause in _OPEN_PAUSES:
        try:
            return os.open(path, flags, PRIVATE_FILE)
        except PermissionError:
            if os.path.isdir(path):
                raise
            time.sleep(pause)
    return os.open(path, flags, PRIVATE_FILE)


def _not_regular(path: str) -> ReadRefused:
    return ReadRefused(errno.EINVAL, "it is not a regular file", path)


def _too_large(name: str, limit: int) -> LimitExceeded:
    size = f"{limit // 2**20} MiB" if limit % 2**20 == 0 else f"{limit:,} bytes"
    return LimitExceeded(errno.EFBIG, f"it is larger than the limit of {size}", name)
