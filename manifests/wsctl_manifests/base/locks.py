"""An inter-process lock. The operating system releases it if its holder dies.

On POSIX this calls `flock` itself: importing filelock would add a tenth to the time of a send.
"""

import errno
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from wsctl_manifests.base.errors import TryAgain
from wsctl_manifests.base.privacy import PRIVATE_FILE, give_to_folder_owner

LOCK_TIMEOUT_SECONDS = 30
_POLL_SECONDS = 0.01
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)
_thread_locks: dict[str, threading.Lock] = {}


@contextmanager
def locked(path: str, timeout: float | None = None) -> Iterator[None]:
    """Hold the lock file at `path`, or raise `TryAgain` after a timeout. It is not reentrant."""
    timeout = LOCK_TIMEOUT_SECONDS if timeout is None else timeout
    deadline = time.monotonic() + timeout

    def wait_for(acquire: Callable[[], bool]) -> None:
        while not acquire():
            if time.monotonic() >= deadline:
                message = f"Another wsctl command has held {path} for {timeout:g} seconds."
                raise TryAgain("busy", message, "Run the command again when that one has finished.")
            time.sleep(_POLL_SECONDS)

    with ExitStack() as held:
        # A record lock belongs to the whole process, so threads must exclude each other first.
        thread_lock = _thread_locks.setdefault(path, threading.Lock())
        wait_for(lambda: thread_lock.acquire(blocking=False))
        held.callback(thread_lock.release)
        wait_for(_open_lock(path, held))
        yield


if sys.platform == "win32":

    def _open_lock(path: str, held: ExitStack) -> Callable[[], bool]:
        import filelock

        def acquire() -> bool:
            try:
                held.enter_context(filelock.FileLock(path, timeout=0))
            except filelock.Timeout:
                return False
            return True

        return acquire

else:
    import fcntl

    os.register_at_fork(after_in_child=_thread_locks.clear)

    def _open_lock(path: str, held: ExitStack) -> Callable[[], bool]:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, PRIVATE_FILE)
        held.callback(os.close, descriptor)
        give_to_folder_owner(path)

        def acquire() -> bool:
            for lock in (fcntl.flock, fcntl.lockf):  # Some network file systems have no `flock`.
                try:
                    lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except (BlockingIOError, PermissionError):
                    return False
                except OSError as error:
                    if error.errno not in _NO_FLOCK:
                        raise OSError(error.errno, error.strerror, path) from None
                    if lock is fcntl.lockf:
                        message = f"{path} cannot be locked: {error.strerror}."
                        hint = "Turn on locking there, or move the repo to a local disk."
                        raise TryAgain("io-error", message, hint) from None
                else:
                    # Closing would leave it held by a child that another thread is starting.
                    held.callback(lock, descriptor, fcntl.LOCK_UN)
                    break
            return True

        return acquire
