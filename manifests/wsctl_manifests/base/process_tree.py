"""End a child process and everything that it started."""

import os
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from wsctl_manifests.base.processes import Process, identify

# Every child gets its own value. It identifies a descendant that has lost its parent.
MARKER_VARIABLE = "WSCTL_RUN_ID"
# All the children of one command share this value, so that they can be found once it is gone.
GUARD_VARIABLE = "WSCTL_GUARD_ID"

_GRACE_SECONDS = 3.0
_POLL_SECONDS = 0.02


def kill_group(leader: int) -> None:
    """Kill what is left of the group of a child that had its own session, and has been waited for.

    A pid is not reused while its group has members. If a process has it, the group is not ours.
    """
    if sys.platform != "win32" and identify(leader) is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def end_tree(marker: str, roots: Collection[int] = ()) -> None:
    """End `roots`, all processes that carry `marker`, and their descendants.

    Each root must be a child that has not been waited for, because only then is its pid its own.
    """
    known: set[psutil.Process] = set()
    for pid in roots:
        with suppress(psutil.Error):
            known.add(psutil.Process(pid))
    _end(MARKER_VARIABLE, marker, known)


def end_guarded(marker: str, children: Collection[Process]) -> None:
    """End the children of a command that is gone, all that carry its guard's marker, and theirs."""
    known: set[psutil.Process] = set()
    for child in children:
        with suppress(psutil.Error):
            # The start time is compared after psutil has taken its own note of it. From then on,
            # psutil refuses to signal another process that has got the pid.
            process = psutil.Process(child.pid)
            if child.is_running():
                known.add(process)
    _end(GUARD_VARIABLE, marker, known)


def _end(variable: str, marker: str, known: set[psutil.Process]) -> None:
    """Ask each process to stop once. Whatever still runs after a grace period is killed."""
    asked: set[psutil.Process] = set()
    start = time.monotonic()
    while known := _find_tree(variable, marker, known):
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


def _find_tree(variable: str, marker: str, known: set[psutil.Process]) -> set[psutil.Process]:
    found = set(known)
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.environ().get(variable) == marker:
                found.add(process)
    for process in list(found):
        with suppress(psutil.Error):
            found.update(process.children(recursive=True))
    return set(filter(_is_alive, found))


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
