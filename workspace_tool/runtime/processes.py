"""Tell whether a process still runs. Ids are reused, so each is kept with its start."""

import os
import sys
from collections.abc import Mapping

from msgspec import Struct


class Process(Struct, frozen=True):
    """One process. `space` is where its id has meaning: a sandbox may number them afresh."""

    pid: int
    started: str
    space: str

    def is_running(self) -> bool | None:
        """Whether this very process still runs; None if that cannot be seen from here."""
        try:
            return _started(self.pid) == self.started if self.space == _space() else None
        except OSError:
            return None


class Pane(Struct, frozen=True):
    """A tmux pane. A new server gives out the same pane ids, so the server is part of it."""

    socket: str
    id: str
    server: Process


def identify(pid: int) -> Process | None:
    """The process that has this id now, if there is one and it can be seen."""
    try:
        started = _started(pid)
        return Process(pid, started, _space()) if started else None
    except OSError:
        return None


def pane_in(env: Mapping[str, str]) -> Pane | None:
    """The pane that tmux's variables name. `TMUX` is `socket,server's pid,session`."""
    parts, pane = env.get("TMUX", "").rsplit(",", 2), env.get("TMUX_PANE")
    server = identify(int(parts[1])) if len(parts) == 3 and parts[1].isdecimal() else None
    return Pane(parts[0], pane, server) if pane and server else None


if sys.platform == "linux":
    # psutil adds the time of boot to the start, and that moves whenever the clock is set.

    def _started(pid: int) -> str | None:
        with open("/proc/sys/kernel/random/boot_id") as file:
            boot = file.read().strip()
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            return None
        state, ticks = fields[0], int(fields[19])
        return None if state in (b"Z", b"X") else f"{boot} {ticks}"

    def _space() -> str:
        return os.readlink("/proc/self/ns/pid")

else:

    def _started(pid: int) -> str | None:
        import psutil

        try:
            process = psutil.Process(pid)
            return None if process.status() == psutil.STATUS_ZOMBIE else str(process.create_time())
        except psutil.NoSuchProcess:
            return None
        except psutil.AccessDenied:
            raise PermissionError(pid) from None

    def _space() -> str:
        return os.name
