"""A lock is free once its holder lets go, whatever that process was starting meanwhile."""

import os
import signal

from tests.support import needs_posix
from wsctl_manifests.base.locks import locked


@needs_posix("fork")
def test_a_child_that_has_not_started_its_program_does_not_keep_the_lock(tmp_path):
    import fcntl

    path = tmp_path / "lock"
    with locked(str(path)):
        child = os.fork()
        while child == 0:
            signal.pause()
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # This raises if it is still held.
    finally:
        os.kill(child, signal.SIGKILL)
        _, status = os.waitpid(child, 0)
    assert os.WTERMSIG(status) == signal.SIGKILL, "the child ended before the lock was tried"
