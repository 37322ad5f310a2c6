"""Tell whether a process still runs. Ids are reused, so each is kept with its start."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct

_SHELLS = (
    *("sh", "ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "mksh", "nu", "tcsh", "zsh"),
    *("cmd", "powershell", "pwsh"),
)
_MAX_ANCESTORS = 64


class Process(Struct, frozen=True):
    """One process. `space` is where its id has meaning: a sandbox may number them afresh."""

    pid: int
    started: str
    pid_namespace: str

    def is_running(self) -> bool | None:
        """Whether this very process still runs; None if that cannot be seen from here."""
        try:
            return _started(self.pid) == self.started if self.pid_namespace == _space() else None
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


def ancestor_processes() -> list[Process]:
    """The ancestors of this process that are not shells, nearest first, as far as can be seen."""
    programs, pid = [], os.getppid()
    with suppress(OSError):
        for _ in range(_MAX_ANCESTORS):
            if not pid or not (process := identify(pid)):
                break
            programs += [] if is_shell(process) else [process]
            _name, pid = _name_and_parent(pid)
    return programs


def is_shell(process: Process) -> bool:
    """Whether a process has a shell's name. Raises `OSError` if it has ended."""
    name, _ = _name_and_parent(process.pid)
    return name.lower().removeprefix("-").removesuffix(".exe") in _SHELLS


def pane_in(env: Mapping[str, str]) -> Pane | None:
    """The pane that tmux's variables name. `TMUX` is `socket,server's pid,session`."""
    parts, pane = env.get("TMUX", "").rsplit(",", 2), env.get("TMUX_PANE")
    server = identify(int(parts[1])) if len(parts) == 3 and parts[1].isdecimal() else None
    return Pane(parts[0], pane, server) if pane and server else None


def proc_stat(pid: int) -> tuple[str, list[str]]:
    """On Linux, a process's name, and the fields of `/proc/PID/stat` from its state on."""
    with open(f"/proc/{pid}/stat", errors="replace") as file:
        name, _, fields = file.read().partition("(")[2].rpartition(")")
    return name, fields.split()


if sys.platform == "linux":
    # psutil adds the time of boot to the start, and that moves whenever the clock is set.

    def _started(pid: int) -> str | None:
        with open("/proc/sys/kernel/random/boot_id") as file:
            boot = file.read().strip()
        try:
            _, fields = proc_stat(pid)
        except (FileNotFoundError, ProcessLookupError):
            return None
        state, ticks = fields[0], int(fields[19])
        return None if state in ("Z", "X") else f"{boot} {ticks}"

    def _name_and_parent(pid: int) -> tuple[str, int]:
        name, fields = proc_stat(pid)
        return name, int(fields[1])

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

    def _name_and_parent(pid: int) -> tuple[str, int]:
        import psutil

        try:
            process = psutil.Process(pid)
            return process.name(), process.ppid()
        except psutil.Error:
            raise ProcessLookupError(pid) from None

    def _space() -> str:
        return os.name
