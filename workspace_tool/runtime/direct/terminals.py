"""What the system knows about a pane's terminal and tmux does not. Only tmux leads here."""

import os
import subprocess
import sys
import time
from typing import Literal

from workspace_tool.runtime.processes import Process, proc_stat

Place = Literal["front", "behind", "away"]
# Linux moves a terminal's times only when they are at least 8 seconds out.
_MARK_AGE_NS = 16 * 10**9


def place_of(process: Process, tty: str) -> Place:
    """Whether a process is the one that this terminal's input goes to, or is on it at all."""
    if not process.is_running():
        return "away"
    is_on_it, state, group, foreground = _ask(process.pid, tty)
    if not is_on_it:
        return "away"
    return "front" if group == foreground and state[0] not in "Tt" else "behind"


def _ask(pid: int, tty: str) -> tuple[bool, str, str, str]:
    if sys.platform == "linux":
        state, _, group, _, device, foreground = proc_stat(pid)[1][:6]
        return int(device) == os.stat(tty).st_rdev, state, group, foreground
    return _ask_ps(pid, tty)


def _ask_ps(pid: int, tty: str) -> tuple[bool, str, str, str]:
    command = ["ps", "-o", "tty=", "-o", "stat=", "-o", "pgid=", "-o", "tpgid=", "-p", str(pid)]
    words = subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()
    name, state, group, foreground = words if len(words) == 4 else "????"
    return tty in (f"/dev/{name}", f"/dev/tty{name}"), state, group, foreground


def was_read_since(tty: str, mark: int) -> bool:
    """Whether a program has had any input from this terminal since `mark_input`."""
    return os.stat(tty).st_atime_ns != mark


def mark_input(tty: str) -> int | None:
    """Set a terminal's access time back, so that any input shows. None where it would not."""
    return _set_back(tty) if _input_moves_access_time() else None


def _set_back(tty: str) -> int:
    os.utime(tty, ns=(time.time_ns() - _MARK_AGE_NS, os.stat(tty).st_mtime_ns))
    return os.stat(tty).st_atime_ns


if sys.platform == "win32":

    def reads_lines(tty: str) -> bool:
        """Windows has no tmux, and so no terminal that is known to be safe."""
        return True

    def _input_moves_access_time() -> bool:
        return False

else:
    import termios

    def reads_lines(tty: str) -> bool:
        """Whether input is handed over line by line, which would split a frame."""
        handle = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return bool(termios.tcgetattr(handle)[3] & termios.ICANON)
        except termios.error:
            return True
        finally:
            os.close(handle)

    def _input_moves_access_time() -> bool:
        """Sandboxes that emulate the kernel may not keep it, so try a terminal of our own."""
        keyboard, terminal = os.openpty()
        try:
            mark = _set_back(os.ttyname(terminal))
            os.write(keyboard, b"\n")
            os.read(terminal, 1)
            return was_read_since(os.ttyname(terminal), mark)
        finally:
            os.close(terminal)
            os.close(keyboard)
