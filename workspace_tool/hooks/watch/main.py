"""The watcher's loop. The host starts one with each prompt and stop, and the newest one stays."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from workspace_tool.core.file_events import file_events
from workspace_tool.core.settings import WakeSettings, variable_for
from workspace_tool.hooks.announced import AnnouncedMail
from workspace_tool.hooks.payload import HookCall
from workspace_tool.hooks.watch.events import EventSource
from workspace_tool.hooks.watch.mail import MailSource
from workspace_tool.hosts.entries.hook_entries import HookEntries
from workspace_tool.hosts.host import Host
from workspace_tool.hosts.wake import host_to_wake, should_watch, wake_text
from workspace_tool.waking import watchers
from workspace_tool.waking.ledger import Item, Ledger, ledger_file, lock_file
from workspace_tool.waking.turns import modified
from workspace_tool.waking.watchers import HEARTBEAT_SECONDS, Watcher
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.base.locks import locked
from wsctl_manifests.base.processes import ancestor_processes, identify
from wsctl_manifests.documents.errors import MAX_BYTES
from wsctl_manifests.repo.paths import nearest_tree_file

_COMMAND_TIMEOUT_SECONDS = 120
_POLL_SECONDS = 3.0
_STEP_MS = 60
# Modification times are coarse on some file systems, so a recent one may hide a second change.
_COARSEST_MTIME_SECONDS = 2


def watch(call: HookCall, host_name: str) -> int:
    """Wait until there is something to wake the session for. Return the hook's exit code."""
    host = host_to_wake(host_name)
    if not call.checkout or not should_watch(host, call.checkout.paths.repo, call.session_id):
        return 0
    with suppress(KeyboardInterrupt):
        return Watch(call, host).run()
    return 0


class Watch:
    """One session's watcher. It also ends when `cancelled` is set."""

    def __init__(
        self, call: HookCall, host: Host, cancelled: threading.Event | None = None
    ) -> None:
        assert call.checkout
        self._cancelled = cancelled or threading.Event()
        self._host, self._call, self._paths = host, call, call.checkout.paths
        self._tree_file = nearest_tree_file(self._paths.repo)
        self._mail = MailSource(call.checkout.mail_locations)
        self._announced = AnnouncedMail(call.checkout.mail_locations, call.session_id)
        self._events = EventSource(call, os.path.dirname(self._tree_file or self._paths.repo))
        self._own = Watcher(
            session_id=call.session_id,
            host=host.name,
            process=identify(os.getpid()),
            host_process=next(iter(ancestor_processes()), None),
            transcript=call.transcript,
            max_wakes=self._max_wakes(),
        )
        self._folder, self._turns = self._own.folder(self._paths), self._own.turns(self._paths)
        self._unread: dict[str, str] = {}
        self._event_items: list[Item] = []
        self._has_left_reply = False
        self._stamps: dict[str, object] = {}

    def run(self) -> int:
        """Wait until there is something to wake the session for. Return the hook's exit code."""
        self._register()
        for _ in self._ticks():
            if self._cancelled.is_set() or not self._is_current():
                break
            if not self._own.is_busy(self._paths) and (code := self._try_to_wake()) is not None:
                return code
        return 0

    def _register(self) -> None:
        """Take over from the session's previous watcher."""
        call, paths = self._call, self._paths
        atomic.make_ignored_folder(paths.local)
        atomic.make_folders(paths.local, self._folder, private=True)
        with locked(lock_file(paths)):
            if call.event_name == "UserPromptSubmit":
                self._turns.begin(call.prompt, call.at)
            elif call.source != "compact":
                self._turns.end(call.at)
            for other in watchers.live_watchers(paths):
                if other.session_id == call.session_id:
                    self._own.agent_session = other.agent_session
                elif (
                    call.source in ("clear", "resume")
                    and other.host_process == self._own.host_process
                ):
                    watchers.stop_watcher(paths, other)  # Its chat has been replaced by this one.
            self._own.save(paths)
        if call.event_name == "SessionStart":
            watchers.remove_ended_sessions(paths)
        if not isinstance(self._host.context_entry, HookEntries) and call.source == "startup":
            # In other hosts the session-start hook finds the folders that hold mail for us.
            self._run_wsctl("messages", "sync")

    def _ticks(self) -> Iterator[None]:
        """Yield at once, and then whenever something may have changed."""
        while True:
            roots = self._roots()
            yield
            checked = time.monotonic()
            for _ in file_events(roots, timeout=_POLL_SECONDS, step_ms=_STEP_MS):
                yield
                if time.monotonic() - checked > HEARTBEAT_SECONDS:
                    checked = time.monotonic()
                    with suppress(OSError):
                        os.utime(watchers.record_file(self._folder))
                    if self._roots() != roots:
                        break

    def _roots(self) -> set[str]:
        return self._mail.roots() | set(filter(os.path.isdir, [self._events.folder]))

    def _is_current(self) -> bool:
        """Return whether the host is running, and no newer watcher has taken over."""
        host = self._own.host_process
        if (host and host.is_running() is False) or not os.path.isdir(self._paths.plugin_dir):
            return False
        if record := watchers.read_watcher(self._folder):
            return record.process == self._own.process
        self._own.save(self._paths)  # The state was deleted, as by `git clean`.
        return True

    def _try_to_wake(self) -> int | None:
        """Wake the session if anything has changed that allows it, and return the exit code."""
        if not self._refresh():
            return None
        items = self._candidates()
        if not items and not self._own.held:
            return None
        with locked(lock_file(self._paths)):
            if not self._is_current():
                return 0
            ledger = Ledger(self._paths)
            claimed = ledger.claimed()
            caps = {i: ledger.cap_reached(self._own, i.pair) for i in items if i.key not in claimed}
            allowed = [item for item, cap in caps.items() if cap is None]
            self._report_held([cap for cap in caps.values() if cap])
            if not allowed:
                return None
            wake = ledger.claim(self._own, allowed, self._unread)
            self._own.woke_at = wake.at
            self._own.save(self._paths)
        before = self._announced.names()
        self._announced.save((before | set(wake.keys)) & self._unread.keys())
        try:
            text = wake_text(allowed)
            code = self._host.waker.start_turn(self._call.session_id, self._call.start, text)
        except (OSError, WsctlError, subprocess.SubprocessError):
            # A newer watcher may have taken over. It looks again as soon as the ledger changes.
            self._announced.save(before)
            with locked(lock_file(self._paths)):
                Ledger(self._paths).release(wake)
                if self._is_current():
                    watchers.stop_watcher(self._paths, self._own)
            raise
        if any(item.event for item in allowed):
            with suppress(WsctlError, OSError):
                self._events.mark_woken(allowed)
        return code

    def _refresh(self) -> bool:
        """Reread what has changed on disk. Return whether the session's items may have changed."""
        before = self._event_items
        if has_new_mail := self._has_changed("mail", self._mail.indicators()):
            self._mail.refresh()
            self._unread = self._mail.unread()
        if self._has_changed("events", self._events.indicators()):
            self._read_events()
        # A reply that was left to the session that asked becomes ours if that session ends.
        others = watchers.live_watchers(self._paths) if self._has_left_reply else []
        ids = {watcher.session_id for watcher in others}
        state = self._turns.began, ids, modified(ledger_file(self._paths))
        is_new_state, self._stamps["state"] = self._stamps.get("state") != state, state
        return has_new_mail or is_new_state or before != self._event_items

    def _has_changed(self, source: str, paths: list[str]) -> bool:
        stamps = {path: modified(path) for path in paths}
        is_settled = abs(time.time() - max(stamps.values(), default=0)) > _COARSEST_MTIME_SECONDS
        has_changed = self._stamps.get(source) != stamps
        self._stamps[source] = stamps if is_settled else None
        return has_changed

    def _read_events(self) -> None:
        try:
            self._event_items = self._events.items(announced_too=self._is_fresh())
        except (WsctlError, OSError):  # A damaged store must not keep mail from waking anyone.
            self._event_items = []
        if self._own.agent_session != self._events.session_id:
            self._own.agent_session = self._events.session_id
            with locked(lock_file(self._paths)):
                if self._is_current():
                    self._own.save(self._paths)

    def _is_fresh(self) -> bool:
        """Return whether no turn has run since the briefing, so that nobody has seen it."""
        call, began = self._call, self._turns.began
        if call.event_name == "SessionStart":
            return call.source != "compact" and began < call.at
        return not call.event_name and not began

    def _candidates(self) -> list[Item]:
        """Return the items that have woken no one, and that this session has not been told of."""
        skipped = Ledger(self._paths).claimed()
        if not self._is_fresh():
            skipped |= self._announced.names()
        mail = self._mail.items({n: path for n, path in self._unread.items() if n not in skipped})
        events = [item for item in self._event_items if item.key not in skipped]
        ours = [item for item in mail if not self._is_for_another_session(item)]
        self._has_left_reply = len(ours) < len(mail)
        return ours + events

    def _is_for_another_session(self, item: Item) -> bool:
        if item.thread is None:
            return False
        live = watchers.live_watchers(self._paths)
        askers = [w.session_id for w in live if watchers.has_asked(self._paths, w, item.thread)]
        return bool(askers) and self._own.session_id not in askers

    def _report_held(self, caps: list[str]) -> None:
        held = len(caps), sorted(set(caps))
        if held != (self._own.held, self._own.held_by):
            self._own.held, self._own.held_by = held
            self._own.save(self._paths)

    def _max_wakes(self) -> int:
        """Read the setting in a child process, because loading settings takes 15 MiB for good."""
        keys = ("wake", "max_between_prompts")
        is_set = variable_for(keys) in map(str.upper, os.environ)
        with suppress(OSError):
            text = read_file(self._tree_file, MAX_BYTES) if self._tree_file else b""
            is_set = is_set or b"wake" in text.replace(b"\0", b"").lower()
        settings = self._run_wsctl("config", "show").get("settings", []) if is_set else []
        values = (setting["value"] for setting in settings if setting["key"] == ".".join(keys))
        return int(next(values, WakeSettings().max_between_prompts))

    def _run_wsctl(self, *arguments: str) -> dict[str, list[dict[str, str]]]:
        command = [sys.executable, "-P", "-m", "workspace_tool", *arguments, "--json"]
        try:
            process = subprocess.run(
                command,
                cwd=self._call.start,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_COMMAND_TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return {}
        return dict(json.loads(process.stdout or "{}"))
