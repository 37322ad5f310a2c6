"""Track a watched session's turns, as the modification times of empty files.

The prompt hook loads this module, so it uses only the standard library and takes no lock.
"""

import os
import zlib

from wsctl_manifests.base.bounded import append_to_file
from wsctl_manifests.repo.paths import RepoPaths

WAKE_HEADING = "wsctl has new items for this session."
QUIET_TURN_SECONDS = 60
# Claude Code submits the results of background tasks as prompts.
_AUTOMATIC_PROMPTS = (WAKE_HEADING, "<task-notification>")


def session_file_name(session_id: str) -> str:
    """Return a file name for a host's session id, which can hold any text."""
    prefix = "".join(c for c in session_id if c.isascii() and c.isalnum())[:40]
    return f"{prefix}-{zlib.crc32(session_id.encode(errors='replace')):08x}"


def wake_folder(paths: RepoPaths) -> str:
    """Return the folder of a repo's wake state."""
    return os.path.join(paths.local, "wake")


def session_folder(paths: RepoPaths, session_id: str) -> str:
    """Return the folder of one session's wake state."""
    return os.path.join(wake_folder(paths), session_file_name(session_id))


class Turns:
    """The turns of the session that owns `folder`. Nothing is recorded if that does not exist."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def begin(self, prompt: str, at: float) -> None:
        """Record the start of a turn."""
        self._touch("turn-began", at)
        if not any(marker in prompt for marker in _AUTOMATIC_PROMPTS):
            self._touch("user-prompt", at)

    def end(self, at: float) -> None:
        """Record that the session is waiting at its prompt."""
        self._touch("turn-ended", at)

    @property
    def began(self) -> float:
        """When the latest turn began, or 0."""
        return modified(os.path.join(self._folder, "turn-began"))

    @property
    def last_user_prompt(self) -> float:
        """When the user last submitted a prompt, or 0."""
        return modified(os.path.join(self._folder, "user-prompt"))

    def is_running(self, transcript: str, now: float) -> bool:
        """Return whether a turn is in progress.

        No hook reports an interrupted turn, so a turn also ends when its transcript stops growing.
        If it was only slow, the host queues the wake.
        """
        if self.began <= modified(os.path.join(self._folder, "turn-ended")):
            return False
        return not transcript or now - max(self.began, modified(transcript)) < QUIET_TURN_SECONDS

    def _touch(self, name: str, at: float) -> None:
        path = os.path.join(self._folder, name)
        try:
            append_to_file(path)
            os.utime(path, (at, at))
        except OSError:
            pass  # A sandbox may forbid it.


def modified(path: str) -> float:
    """Return a file's modification time, or 0 if it does not exist."""
    try:
        return os.path.getmtime(path)
    except (OSError, ValueError):
        return 0
