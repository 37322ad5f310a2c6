"""A repo's log of wakes. It makes each item wake one session once, and enforces the caps."""

import os
import time
from collections.abc import Collection, Sequence

import msgspec
from msgspec import Struct

from workspace_tool.waking.turns import wake_folder
from workspace_tool.waking.watchers import Watcher, live_watchers
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.paths import RepoPaths

MAX_WAKES_PER_PAIR = 6
PAIR_WINDOW_SECONDS = 10 * 60
_KEEP_SECONDS = 30 * 24 * 3600
_MAX_LEDGER_BYTES = 64 * 2**20


class Item(Struct, frozen=True):
    """Something that can wake a session.

    `pair` names its sender and receiver for the cap, and is empty for wsctl's own events. A thread
    belongs to one pair of repos, so that cap also bounds each thread.
    """

    key: str
    line: str
    tool: str
    pair: str = ""
    thread: str | None = None
    """For a reply, the uid of its request."""
    event: int | None = None


def repo_pair(sender: str) -> str:
    """Return the `pair` of the mail from one repo."""
    return f"the repo {normalize_name(sender)}"


def agent_pair(sender: str, receiver: str) -> str:
    """Return the `pair` of the events from one agent to another."""
    return f"{sender}, writing to {receiver},"


def event_key(number: int, at: str, session: str) -> str:
    """Return the `key` of an event for one session, or for all if `session` is empty.

    A new database starts its numbers again, so the event's time is part of the key.
    """
    return f"{number} {at} {session}"


class Wake(Struct):
    """One wake of one session."""

    at: float
    session_id: str
    keys: list[str]
    pairs: list[str]


class Ledger:
    """The log as it was when this object was made. To change it, first take `lock_file`."""

    def __init__(self, paths: RepoPaths) -> None:
        self._paths, self._now = paths, time.time()
        try:
            data = read_file(ledger_file(paths), _MAX_LEDGER_BYTES)
            self._wakes = msgspec.json.decode(data, type=list[Wake])
        except (OSError, ValueError, msgspec.MsgspecError):
            self._wakes = []

    def claimed(self) -> set[str]:
        """Return the keys of the items that have woken a session."""
        return {key for wake in self._wakes for key in wake.keys}

    def cap_reached(self, watcher: Watcher, pair: str) -> str | None:
        """Return the cap that keeps an item of `pair` from waking a session, as a clause."""
        since = watcher.turns(self._paths).last_user_prompt
        own = [w for w in self._wakes if w.session_id == watcher.session_id and w.at > since]
        if len(own) >= watcher.max_wakes:
            return f"it has reached its maximum of {watcher.max_wakes} wakes between two prompts"
        recent = (wake for wake in self._wakes if 0 <= self._now - wake.at < PAIR_WINDOW_SECONDS)
        if sum(pair in wake.pairs for wake in recent) >= MAX_WAKES_PER_PAIR:
            minutes = PAIR_WINDOW_SECONDS // 60
            return f"{pair} has caused {MAX_WAKES_PER_PAIR} wakes in {minutes} minutes"
        return None

    def claim(self, watcher: Watcher, items: Sequence[Item], unread: Collection[str]) -> Wake:
        """Log a wake. Old wakes are dropped, unless one of their items is still `unread`."""
        pairs = sorted({item.pair for item in items if item.pair})
        wake = Wake(self._now, watcher.session_id, [item.key for item in items], pairs)
        kept = [
            old
            for old in self._wakes
            if self._now - old.at < _KEEP_SECONDS or any(key in unread for key in old.keys)
        ]
        self._save([*kept, wake])
        return wake

    def release(self, wake: Wake) -> None:
        """Undo `claim` after the host could not be reached."""
        self._save([other for other in self._wakes if other != wake])

    def _save(self, wakes: list[Wake]) -> None:
        atomic.replace_file(ledger_file(self._paths), msgspec.json.encode(wakes), private=True)


def ledger_file(paths: RepoPaths) -> str:
    """Return the path of the log."""
    return os.path.join(wake_folder(paths), "ledger.json")


def lock_file(paths: RepoPaths) -> str:
    """Return the path of the lock for the log and the watchers' records."""
    return os.path.join(wake_folder(paths), "lock")


def will_wake(paths: RepoPaths, sender: str) -> bool:
    """Return whether mail from the repo `sender` would wake a session in this repo now."""
    if not (watchers := live_watchers(paths)):
        return False
    ledger = Ledger(paths)
    return any(not ledger.cap_reached(watcher, repo_pair(sender)) for watcher in watchers)
