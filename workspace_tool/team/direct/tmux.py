"""The tmux adapter. Every failure is an `OSError` with a message that the sender can be shown."""

import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from workspace_tool.team.direct.screen import Screen
from wsctl_manifests.base.processes import Pane, Process, proc_stat
from wsctl_manifests.base.text import one_line

TerminalStatus = Literal["foreground", "background", "detached"]
# Linux updates a terminal's timestamps only if they are at least 8 seconds old.
_MARK_AGE_NS = 16 * 10**9


def terminal_status(process: Process, tty: str) -> TerminalStatus:
    """Return whether a process is in this terminal's foreground, background, or not on it."""
    if not process.is_running():
        return "detached"
    is_attached, state, group, foreground = _process_info(process.pid, tty)
    if not is_attached:
        return "detached"
    return "foreground" if group == foreground and state[0] not in "Tt" else "background"


def _process_info(pid: int, tty: str) -> tuple[bool, str, str, str]:
    if sys.platform == "linux":
        state, _, group, _, device, foreground = proc_stat(pid)[1][:6]
        return int(device) == os.stat(tty).st_rdev, state, group, foreground
    return _process_info_from_ps(pid, tty)


def _process_info_from_ps(pid: int, tty: str) -> tuple[bool, str, str, str]:
    command = ["ps", "-o", "tty=", "-o", "stat=", "-o", "pgid=", "-o", "tpgid=", "-p", str(pid)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise OSError("ps timed out") from None
    fields = os.fsdecode(done.stdout).split()
    name, state, group, foreground = fields if len(fields) == 4 else "????"
    return tty in (f"/dev/{name}", f"/dev/tty{name}"), state, group, foreground


def was_read_since(tty: str, mark: int) -> bool:
    """Return whether a program has read input from this terminal since `mark_input`."""
    return os.stat(tty).st_atime_ns != mark


def mark_input(tty: str) -> int | None:
    """Set a terminal's access time back, so that later input is detectable. None if unsupported."""
    return _set_back(tty) if _input_moves_access_time() else None


def _set_back(tty: str) -> int:
    os.utime(tty, ns=(time.time_ns() - _MARK_AGE_NS, os.stat(tty).st_mtime_ns))
    return os.stat(tty).st_atime_ns


if sys.platform == "win32":

    def reads_lines(tty: str) -> bool:
        """Return True: Windows has no tmux, so no terminal is known to be safe."""
        return True

    def _input_moves_access_time() -> bool:
        return False

else:
    import termios

    def reads_lines(tty: str) -> bool:
        """Return whether the terminal is in line mode, which would split a frame."""
        handle = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return bool(termios.tcgetattr(handle)[3] & termios.ICANON)
        except termios.error:
            return True
        finally:
            os.close(handle)

    def _input_moves_access_time() -> bool:
        """Test this on a new terminal, because sandboxes that emulate the kernel may not."""
        keyboard, terminal = os.openpty()
        try:
            mark = _set_back(os.ttyname(terminal))
            os.write(keyboard, b"\n")
            os.read(terminal, 1)
            return was_read_since(os.ttyname(terminal), mark)
        finally:
            os.close(terminal)
            os.close(keyboard)


TIMEOUT_SECONDS = 3
_FIELDS = (
    *("pid", "pane_id", "pane_tty", "pane_input_off", "pane_synchronized", "bracket_paste_flag"),
    *("pane_active", "window_active", "session_activity", "session_last_attached"),
    *("cursor_flag", "cursor_y"),
)


class View(NamedTuple):
    """A snapshot of a pane."""

    tty: str
    screen: Screen
    last_key: int
    """The time of the last key press in any pane of its sessions; 0 if no one ever attached."""
    is_current: bool
    refuses_paste: bool
    """Whether the program has not enabled bracketed paste. Old tmux versions cannot tell."""
    is_shared_or_off: bool


class TmuxPane:
    """One pane of one server."""

    def __init__(self, pane: Pane, env: Mapping[str, str]) -> None:
        self._pane = pane
        self._env = env

    def snapshot(self) -> View:
        """Return a snapshot of the pane, without sending it any input."""
        listing = self._run("list-panes", "-a", "-F", " ".join(f"#{{{f}}}" for f in _FIELDS))
        # A pane is listed once for each session that its window is linked to.
        listed = (dict(zip(_FIELDS, row.split(" "), strict=False)) for row in listing.splitlines())
        wanted = str(self._pane.server.pid), self._pane.id
        rows = [row for row in listed if (row["pid"], row.get("pane_id")) == wanted]
        if not rows:
            raise OSError("Its tmux pane is gone")
        pane, text = rows[0], self._run("capture-pane", "-p", "-e", "-t", self._pane.id)
        attached = [row for row in rows if row["session_last_attached"].strip("0")]
        return View(
            tty=pane["pane_tty"],
            screen=Screen(text, int(pane["cursor_y"]) if pane["cursor_flag"] == "1" else None),
            last_key=max((int(row["session_activity"]) for row in attached), default=0),
            is_current=any(row["pane_active"] == row["window_active"] == "1" for row in rows),
            refuses_paste=pane["bracket_paste_flag"] == "0",
            is_shared_or_off="1" in (pane["pane_input_off"], pane["pane_synchronized"]),
        )

    def paste(self, text: str) -> None:
        """Paste text in one piece. tmux adds the paste markers; it would escape any in the text."""
        buffer = f"wsctl-{secrets.token_hex(8)}"
        try:
            self._run("load-buffer", "-b", buffer, "-", stdin=text)
            self._send_input("paste-buffer", "-d", "-p", "-r", "-b", buffer, "-t", self._pane.id)
        except BaseException:
            with suppress(OSError):
                self._run("delete-buffer", "-b", buffer)
            raise

    def press_enter(self) -> None:
        """Press Enter once."""
        self._send_input("send-keys", "-t", self._pane.id, "Enter")

    def _send_input(self, *command: str) -> None:
        """Leave copy mode first: in it, tmux consumes keys and omits the paste markers."""
        self._run("copy-mode", "-q", "-t", self._pane.id, ";", *command)

    def _run(self, *command: str, stdin: str = "") -> str:
        program = shutil.which("tmux", path=self._env.get("PATH"))
        if program is None:
            raise OSError("tmux is not installed here")
        if not self._pane.server.is_running():
            raise OSError("Its tmux server has exited, or is not visible from here")
        try:
            result = subprocess.run(
                [program, "-u", "-S", self._pane.socket, *command],
                input=stdin.encode(),
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise OSError("tmux timed out") from None
        if result.returncode:
            raise OSError(f"tmux failed: {one_line(result.stderr.decode(errors='replace'), 200)}")
        return result.stdout.decode(errors="replace")


def mark_pane(pane: Pane, env: Mapping[str, str]) -> int | None:
    """Return the input mark of a pane's terminal, or None if it is not available."""
    try:
        return mark_input(TmuxPane(pane, env).snapshot().tty)
    except OSError:
        return None
