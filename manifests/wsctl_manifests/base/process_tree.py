"""End a child process and everything that it started."""

import os
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

# Every child gets its own value. It identifies a descendant that has lost its parent.
MARKER_VARIABLE = "WSCTL_RUN_ID"

_GRACE_SECONDS = 3.0
_POLL_SECONDS = 0.02


def kill_group(leader: int) -> None:
    """Kill what is left of the process group of a child that had a session of its own."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def end_tree(marker: str, roots: Collection[int] = ()) -> None:
    """End `roots`, all processes that carry `marker`, and their descendants.

    Each is asked to stop once. Whatever still runs after a grace period is killed.
    """
    import psutil

    known: set[psutil.Process] = set()
    for pid in roots:
        with suppress(psutil.Error):
            known.add(psutil.Process(pid))
    asked: set[psutil.Process] = set()
    start = time.monotonic()
    while known := _find_tree(marker, known):
        elapsed = time.monotonic() - start
        for process in known:
            with suppress(psutil.Error):
                if elapsed > _GRACE_SECONDS:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        if elapsed > 2 * _GRACE_SECONDS:
            return  # What is left belongs to another user, or is stuck in the kernel.
        asked |= known
        time.sleep(_POLL_SECONDS)


def _find_tree(marker: str, known: "set[psutil.Process]") -> "set[psutil.Process]":
    import psutil

    found = set(known)
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.environ().get(MARKER_VARIABLE) == marker:
                found.add(process)
    for process in list(found):
        with suppress(psutil.Error):
            found.update(process.children(recursive=True))
    return set(filter(_is_alive, found))


def _is_alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
