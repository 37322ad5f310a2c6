"""Check whether a process is still running. Pids are reused, so each is stored with its start."""

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct, structs

from wsctl_manifests.base.bounded import read_file

_SHELLS = (
    *("sh", "ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "mksh", "nu", "tcsh", "zsh"),
    *("cmd", "powershell", "pwsh"),
)
_REMOTE = "another machine"
_MAX_ANCESTORS = 64
_MAX_PROC_BYTES = 16 * 2**20


class Process(Struct, frozen=True):
    """A process. A pid is valid only in its `pid_namespace`, and a sandbox may have its own."""

    pid: int
    started: str
    pid_namespace: str

    def is_running(self) -> bool | None:
        """Return whether this process is still running, or None if it is not visible from here."""
        if _remote_ancestors and self in _remote_ancestors:
            return True
        try:
            return (
                _start_time(self.pid) == self.started
                if self.pid_namespace == _pid_namespace()
                else None
            )
        except OSError:
            return None


class Pane(Struct, frozen=True):
    """A tmux pane. A new server reuses pane ids, so the server is part of the identity."""

    socket: str
    id: str
    server: Process


_remote_ancestors: list[Process] | None = None


def stand_in_for(ancestors: Sequence[Process]) -> None:
    """Take on the ancestors of a process on another machine, for which this one does the work."""
    global _remote_ancestors
    # Two machines may give their namespaces the same name.
    _remote_ancestors = [structs.replace(each, pid_namespace=_REMOTE) for each in ancestors]


def identify(pid: int) -> Process | None:
    """Return the process that currently has this pid, or None if none is visible."""
    try:
        started = _start_time(pid)
        return Process(pid, started, _pid_namespace()) if started else None
    except OSError:
        return None


def ancestor_processes() -> list[Process]:
    """Return the visible ancestors, nearest first, without shells and wsctl's own launchers."""
    if _remote_ancestors is not None:
        return list(_remote_ancestors)
    ancestors: list[Process] = []
    pid = os.getppid()
    with suppress(OSError):
        for _ in range(_MAX_ANCESTORS):
            if not pid or not (process := identify(pid)):
                break
            if not is_shell(process) and (ancestors or not _is_launcher(pid)):
                ancestors.append(process)
            _name, pid = _name_and_parent(pid)
    return ancestors


def _is_launcher(pid: int) -> bool:
    """Windows has no `exec`, so `wsctl.exe` and a venv's `python.exe` stay as parents of Python."""
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error, OSError):
            program = psutil.Process(pid).exe()
            return os.path.basename(program).lower() in ("wsctl.exe", "py.exe") or (
                sys.prefix != sys.base_prefix and os.path.samefile(program, sys.executable)
            )
    return False


def is_shell(process: Process) -> bool:
    """Return whether a process is named like a shell. Raise `OSError` if it has exited."""
    name, _ = _name_and_parent(process.pid)
    return name.lower().removeprefix("-").removesuffix(".exe") in _SHELLS


def is_named(process: Process, programs: Collection[str]) -> bool:
    """Return whether a process is named like one of these programs."""
    if process.pid_namespace == _REMOTE:
        return False
    with suppress(OSError):
        return _name_and_parent(process.pid)[0].lower().strip(".").split(".")[0] in programs
    return False


def arguments_of(process: Process) -> list[str]:
    """Return a process's command line, or an empty list if it cannot be read."""
    if sys.platform == "linux":
        with suppress(OSError):
            return _read_proc(f"{process.pid}/cmdline").split("\0")
    else:
        import psutil

        with suppress(psutil.Error):
            return list(psutil.Process(process.pid).cmdline())
    return []


def pane_in(env: Mapping[str, str]) -> Pane | None:
    """Return the pane that tmux's variables identify. `TMUX` is `socket,server pid,session`."""
    parts, pane = env.get("TMUX", "").rsplit(",", 2), env.get("TMUX_PANE")
    server = identify(int(parts[1])) if len(parts) == 3 and parts[1].isdecimal() else None
    return Pane(parts[0], pane, server) if pane and server else None


def proc_stat(pid: int) -> tuple[str, list[str]]:
    """Return a Linux process's name, and the fields of `/proc/PID/stat` that follow it."""
    name, _, fields = _read_proc(f"{pid}/stat").partition("(")[2].rpartition(")")
    return name, fields.split()


def _read_proc(name: str) -> str:
    return read_file(f"/proc/{name}", _MAX_PROC_BYTES).decode(errors="replace")


def created_at(process: Any) -> float:
    """Return the start time that the kernel recorded for a `psutil.Process`.

    On macOS, `create_time` adds the size of any change to the clock since psutil was imported. A
    watcher or an MCP server would then take every session for ended. No public call leaves it out.
    """
    with suppress(AttributeError, TypeError):  # Windows and older versions adjust nothing.
        return float(process._proc.create_time(monotonic=True))
    return float(process.create_time())


if sys.platform == "linux":
    # psutil's start time includes the boot time, which changes whenever the clock is set.

    def _start_time(pid: int) -> str | None:
        boot = _read_proc("sys/kernel/random/boot_id").strip()
        try:
            _, fields = proc_stat(pid)
        except (FileNotFoundError, ProcessLookupError):
            return None
        state, ticks = fields[0], int(fields[19])
        return None if state in ("Z", "X") else f"{boot} {ticks}"

    def _name_and_parent(pid: int) -> tuple[str, int]:
        name, fields = proc_stat(pid)
        return name, int(fields[1])

    def _pid_namespace() -> str:
        return os.readlink("/proc/self/ns/pid")

else:

    def _start_time(pid: int) -> str | None:
        import psutil

        try:
            process = psutil.Process(pid)
            return None if process.status() == psutil.STATUS_ZOMBIE else str(created_at(process))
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

    def _pid_namespace() -> str:
        return os.name
