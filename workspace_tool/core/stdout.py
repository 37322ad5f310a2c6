"""Handle a reader that stops early, as `head` does. Hooks load this module."""

import errno
import os
import stat
import sys


def is_closed_pipe(error: BaseException | None) -> bool:
    """Return whether an error means that nothing reads stdout any more."""
    if isinstance(error, BrokenPipeError):
        return True
    if sys.platform == "win32" and isinstance(error, OSError):
        # Windows reports it as EINVAL, which a bad file name gives too.
        is_bare = error.errno == errno.EINVAL and error.filename is None and not error.winerror
        return is_bare and stat.S_ISFIFO(os.fstat(1).st_mode)
    return False


def discard_output() -> None:
    """Send stdout to the null device, so that Python's last flush cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
