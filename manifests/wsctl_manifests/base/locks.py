"""An inter-process lock. The operating system releases it if its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from wsctl_manifests.base.errors import TryAgain

LOCK_TIMEOUT_SECONDS = 30


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Hold the lock file at `path`. It is not reentrant."""
    import filelock

    lock = filelock.FileLock(path)
    try:
        lock.acquire(timeout=LOCK_TIMEOUT_SECONDS, poll_interval=0.01)
    except filelock.Timeout:
        raise TryAgain(
            "busy",
            f"Another wsctl command has held {path} for {LOCK_TIMEOUT_SECONDS} seconds.",
            "Run the command again when that one has finished.",
        ) from None
    try:
        yield
    finally:
        lock.release()
