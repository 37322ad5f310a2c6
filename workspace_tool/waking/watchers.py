"""The sessions that are watching a repo. Each has a record that its `hook watch` keeps current."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import msgspec
from msgspec import Struct

from workspace_tool.core.known_hosts import CHAT_VARIABLES
from workspace_tool.waking.turns import Turns, session_folder, wake_folder
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import append_to_file, read_file
from wsctl_manifests.base.processes import Process
from wsctl_manifests.repo.paths import RepoPaths

HEARTBEAT_SECONDS = 20
# A watcher exits to wake its session. The host starts the next one with the new turn.
HANDOVER_SECONDS = 10
_MAX_ENDED_SESSIONS = 100
_MAX_RECORD_BYTES = 2**20


class Watcher(Struct, kw_only=True):
    """One session's record. `process` is None if the watcher was told to stop."""

    session_id: str
    host: str
    process: Process | None
    host_process: Process | None = None
    transcript: str = ""
    agent_session: str | None = None
    """The id of its session in the workspace runtime, if it has joined."""
    max_wakes: int
    woke_at: float = 0
    held: int = 0
    """The number of items that a cap keeps from waking it."""
    held_by: list[str] = []

    def folder(self, paths: RepoPaths) -> str:
        """Return the folder of this session's state."""
        return session_folder(paths, self.session_id)

    def turns(self, paths: RepoPaths) -> Turns:
        """Return this session's turns."""
        return Turns(self.folder(paths))

    def is_busy(self, paths: RepoPaths) -> bool:
        """Return whether its session is in a turn, or has just been woken."""
        return bool(self.woke_at) or self.turns(paths).is_running(self.transcript, time.time())

    def save(self, paths: RepoPaths) -> None:
        """Write the record."""
        atomic.make_ignored_folder(paths.local)
        atomic.make_folders(paths.local, self.folder(paths), private=True)
        atomic.replace_file(
            record_file(self.folder(paths)), msgspec.json.encode(self), private=True
        )


def is_watched(paths: RepoPaths) -> bool:
    """Return whether a repo has a running session that waking is turned on for."""
    return bool(live_watchers(paths))


def live_watchers(paths: RepoPaths) -> list[Watcher]:
    """Return the records of the sessions that are watching a repo."""
    records = ((folder, read_watcher(folder)) for folder in _session_folders(paths))
    return [watcher for folder, watcher in records if watcher and _is_live(watcher, folder)]


def watcher_of(paths: RepoPaths, agent_session: str) -> Watcher | None:
    """Return the watcher of a session of the workspace runtime."""
    return next((w for w in live_watchers(paths) if w.agent_session == agent_session), None)


def record_file(folder: str) -> str:
    """Return the path of the record in a session's folder."""
    return os.path.join(folder, "watcher.json")


def read_watcher(folder: str) -> Watcher | None:
    """Return the record in a session's folder, or None if it is missing or damaged."""
    try:
        return msgspec.json.decode(read_file(record_file(folder), _MAX_RECORD_BYTES), type=Watcher)
    except (OSError, ValueError, msgspec.MsgspecError):
        return None


def stop_watcher(paths: RepoPaths, watcher: Watcher) -> None:
    """Make a watcher exit. It does so as soon as its record no longer names it."""
    msgspec.structs.replace(watcher, process=None).save(paths)


def remove_ended_sessions(paths: RepoPaths) -> None:
    """Delete the state of all but the most recent sessions that have ended."""
    live = {watcher.folder(paths) for watcher in live_watchers(paths)}
    with suppress(OSError):
        ended = sorted(set(_session_folders(paths)) - live, key=os.path.getmtime)
        for folder in ended[:-_MAX_ENDED_SESSIONS]:
            shutil.rmtree(folder, ignore_errors=True)


def remember_asker(paths: RepoPaths, threads: Iterable[str], env: Mapping[str, str]) -> None:
    """Record which session sends requests, so that the replies wake that session.

    If the host does not identify the session, it is the only one that is in a turn.
    """
    watchers = live_watchers(paths)
    named = [w for name in CHAT_VARIABLES for w in watchers if w.session_id == env.get(name)]
    askers = named[:1] or [watcher for watcher in watchers if watcher.is_busy(paths)]
    if len(askers) == 1:
        for thread in threads:
            with suppress(OSError):
                append_to_file(_asked_file(paths, askers[0], thread))


def has_asked(paths: RepoPaths, watcher: Watcher, thread: str) -> bool:
    """Return whether a session sent the request that started a thread."""
    return os.path.exists(_asked_file(paths, watcher, thread))


def _asked_file(paths: RepoPaths, watcher: Watcher, thread: str) -> str:
    return os.path.join(watcher.folder(paths), f"asked-{thread}")


def _session_folders(paths: RepoPaths) -> Iterator[str]:
    with suppress(OSError), os.scandir(wake_folder(paths)) as entries:
        yield from (entry.path for entry in entries if entry.is_dir())


def _is_live(watcher: Watcher, folder: str) -> bool:
    host = watcher.host_process
    if watcher.process is None or (host and host.is_running() is False):
        return False
    if watcher.woke_at:
        return time.time() - watcher.woke_at < HANDOVER_SECONDS
    if (is_running := watcher.process.is_running()) is not None:
        return is_running
    with suppress(OSError):  # A sandbox hides the process, so rely on its heartbeat.
        return time.time() - os.path.getmtime(record_file(folder)) < 3 * HEARTBEAT_SECONDS
    return False
