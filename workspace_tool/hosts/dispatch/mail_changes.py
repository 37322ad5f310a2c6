"""Notice cheaply that the tree's mail has changed, so that `--watch` rarely has to read it."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from wsctl_manifests.repo.paths import STATE_FOLDERS, RepoPaths

_CHECK_SECONDS = 0.5


class MailChanges:
    """Compares the times of mail folders. Unlike file events, that works on every mount."""

    def __init__(self, repos: Iterable[RepoPaths], max_seconds: float) -> None:
        self._repos = list(repos)
        self._times = self._read_times()
        self._checked_at = time.monotonic()
        self._deadline = self._checked_at + max_seconds

    def is_due(self) -> bool:
        """Return whether mail has moved, or `max_seconds` have passed."""
        if (now := time.monotonic()) < self._checked_at + _CHECK_SECONDS:
            return False
        self._checked_at = now
        return now > self._deadline or self._read_times() != self._times

    def _read_times(self) -> dict[str, int]:
        times = {}
        for paths in self._repos:
            boxes = (
                (paths.inbox, STATE_FOLDERS["unread"]),
                (paths.outbox, ""),
                (paths.mailboxes, ""),
            )
            for box, below in boxes:
                with suppress(OSError):
                    for peer in os.listdir(box):
                        with suppress(OSError):
                            folder = os.path.join(box, peer, below)
                            times[folder] = os.stat(folder).st_mtime_ns
        return times
