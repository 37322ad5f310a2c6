"""The tmux adapter. Whatever goes wrong is an `OSError` whose text a sender can be shown."""

import secrets
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from workspace_tool.runtime.direct.screen import Screen
from workspace_tool.runtime.processes import Pane
from wsctl_manifests.base.text import one_line

PATIENCE_SECONDS = 3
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
                timeout=PATIENCE_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise OSError("tmux did not answer") from None
        if done.returncode:
            raise OSError(f"tmux said: {one_line(done.stderr.decode(errors='replace'), 200)}")
        return done.stdout.decode(errors="replace")
