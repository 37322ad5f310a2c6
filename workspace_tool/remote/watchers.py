"""Record each session's newest watcher on the agent's machine.

The far end cannot end a watcher that is not connected, and each prompt starts another.
"""

import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs

from workspace_tool.core.remotes import project_folder
from workspace_tool.waking.turns import session_file_name
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.processes import Process, identify

_KEEP_SECONDS = 30 * 24 * 3600  # No host lets a watcher run for this long.
_MAX_RECORD_BYTES = 2**12


class WatcherRecord:
    """This process's claim to be the watcher of one session."""

    def __init__(self, folder: str, host: str, session_id: str) -> None:
        self._file = _records_folder(folder, host, os.environ) / session_file_name(session_id)
        self._own = identify(os.getpid())

    def save(self) -> None:
        """Take over from the session's previous watcher, and delete old records."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        for other in self._file.parent.iterdir():
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > _KEEP_SECONDS:
                    other.unlink()
        data = msgspec.json.encode(self._own)
        atomic.replace_file(str(self._file), data, durable=False, private=True)

    def is_stopped(self) -> bool:
        """Return whether the user has turned waking off."""
        return not self._file.exists()

    def is_replaced(self) -> bool:
        """Return whether a newer watcher of the session has started."""
        try:
            data = read_file(str(self._file), _MAX_RECORD_BYTES)
            newest = msgspec.json.decode(data, type=Process)
        except (OSError, msgspec.MsgspecError):
            return False
        return newest != self._own and newest.is_running() is not False


def stop_remote_watchers(folder: str, host: str, env: Mapping[str, str]) -> None:
    """End the watchers of a host's sessions in one folder."""
    shutil.rmtree(_records_folder(folder, host, env), ignore_errors=True)


def _records_folder(folder: str, host: str, env: Mapping[str, str]) -> Path:
    name = session_file_name(project_folder(folder, env))
    return platformdirs.user_cache_path() / "wsctl" / "watchers" / f"{host}-{name}"
