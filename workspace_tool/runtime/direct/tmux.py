"""The tmux adapter. Whatever goes wrong is an `OSError` whose text a sender can be shown."""

import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from workspace_tool.runtime.direct.screen import Screen
from workspace_tool.runtime.model.processes import Pane, Process, proc_stat
from wsctl_manifests.base.text import one_line

Place = Literal["front", "behind", "away"]
# Linux moves a terminal's times only when they are at least 8 seconds out.
_MARK_AGE_NS = 16 * 10**9


def terminal_status(process: Process, tty: str) -> Place:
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


TIMEOUT_SECONDS = 3
_FIELDS = (
    *("pid", "pane_id", "pane_tty", "pane_input_off", "pane_synchronized", "bracket_paste_flag"),
    *("pane_active", "window_active", "session_activity", "session_last_attached"),
    *("cursor_flag", "cursor_y"),
)


class View(NamedTuple):
    """A pane at one moment."""

    tty: str
    screen: Screen
    last_key: int
    """When a person last pressed a key in any pane of its sessions; 0 if none was ever there."""
    is_current: bool
    refuses_paste: bool
    """Whether tmux knows that the program has not asked for bracketed paste. Old ones do not."""
    is_shared_or_off: bool


class TmuxPane:
    """One pane of one server."""

    def __init__(self, pane: Pane, env: Mapping[str, str]) -> None:
        self._pane = pane
        self._env = env

    def look(self) -> View:
        """The pane as it is now. This sends it nothing."""
        listing = self._run("list-panes", "-a", "-F", " ".join(f"#{{{f}}}" for f in _FIELDS))
        # A pane is listed once for each session that its window is linked to.
        listed = (dict(zip(_FIELDS, row.split(" "), strict=False)) for row in listing.splitlines())
        wanted = str(self._pane.server.pid), self._pane.id
        rows = [row for row in listed if (row["pid"], row.get("pane_id")) == wanted]
        if not rows:
            raise OSError("Its tmux pane is gone")
        pane, text = rows[0], self._run("capture-pane", "-p", "-e", "-t", self._pane.id)
        attended = [row for row in rows if row["session_last_attached"].strip("0")]
        return View(
            tty=pane["pane_tty"],
            screen=Screen(text, int(pane["cursor_y"]) if pane["cursor_flag"] == "1" else None),
            last_key=max((int(row["session_activity"]) for row in attended), default=0),
            is_current=any(row["pane_active"] == row["window_active"] == "1" for row in rows),
            refuses_paste=pane["bracket_paste_flag"] == "0",
            is_shared_or_off="1" in (pane["pane_input_off"], pane["pane_synchronized"]),
        )

    def paste(self, text: str) -> None:
        """Paste text in one piece. tmux adds the markers: it would show ours as text."""
        buffer = f"wsctl-{secrets.token_hex(8)}"
        try:
            self._run("load-buffer", "-b", buffer, "-", stdin=text)
            self._type("paste-buffer", "-d", "-p", "-r", "-b", buffer, "-t", self._pane.id)
        except BaseException:
            with suppress(OSError):
                self._run("delete-buffer", "-b", buffer)
            raise

    def press_enter(self) -> None:
        """Press Enter once."""
        self._type("send-keys", "-t", self._pane.id, "Enter")

    def _type(self, *command: str) -> None:
        """In copy mode tmux would keep keys for itself, and leave the markers off a paste."""
        self._run("copy-mode", "-q", "-t", self._pane.id, ";", *command)

    def _run(self, *command: str, stdin: str = "") -> str:
        program = shutil.which("tmux", path=self._env.get("PATH"))
        if program is None:
            raise OSError("tmux is not installed here")
        if not self._pane.server.is_running():
            raise OSError("Its tmux server is gone, or cannot be seen from here")
        try:
            done = subprocess.run(
                [program, "-u", "-S", self._pane.socket, *command],
                input=stdin.encode(),
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise OSError("tmux did not answer") from None
        if done.returncode:
            raise OSError(f"tmux said: {one_line(done.stderr.decode(errors='replace'), 200)}")
        return done.stdout.decode(errors="replace")


def mark_pane(pane: Pane, env: Mapping[str, str]) -> int | None:
    """The mark of a pane's input, if it can be had."""
    try:
        return mark_input(TmuxPane(pane, env).look().tty)
    except OSError:
        return None
